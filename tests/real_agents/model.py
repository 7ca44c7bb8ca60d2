"""A scripted model on the loopback interface. It speaks Anthropic's Messages, and OpenAI's Responses and chat."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

REPLY = "Done."


class Call(NamedTuple):
    tool: str
    arguments: dict


class Model(ThreadingHTTPServer):
    """Answers the requests that mention `cue` with the scripted calls, one each, and every other with REPLY."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script("")
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, cue, *calls, reply=None):
        """A call may be a function of the request. With a `reply`, requests that offer no tools are answered too."""
        self.reply = reply
        self.cue, self.calls, self.requests = cue, list(calls), []

    def answer(self, request):
        # An agent also asks for titles and summaries, which offer no tools.
        if not (request.get("tools") or self.reply) or self.cue not in text_of(request):
            return None
        self.requests.append(request)
        call = self.calls.pop(0) if self.calls else self.reply
        return call(request) if callable(call) else call

    def close(self):
        self.shutdown()
        self.server_close()


def text_of(request):
    """All the text in a request's system prompt and messages, in order."""
    return "\n\n".join(_strings(request))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from _strings(each)
    elif isinstance(value, dict):
        for key in ("system", "instructions", "messages", "input", "content", "output", "text"):
            yield from _strings(value.get(key))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        call = self.server.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        call, reply = (None, call) if isinstance(call, str) else (call, REPLY)
        events = _responses_events if "/responses" in self.path else _messages_events
        events = _chat_events if "/chat/completions" in self.path else events
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(call, reply, uuid.uuid4().hex):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _messages_events(call, reply, serial):
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": f"msg_{serial}", "role": "assistant", "model": "scripted", "content": [], "usage": usage}
    if call:
        opening = {"type": "tool_use", "id": f"toolu_{serial}", "name": call.tool, "input": {}}
        rest = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    else:
        opening, rest = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": rest},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _chat_events(call, reply, serial):
    delta = {"role": "assistant", "content": None if call else reply}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        delta["tool_calls"] = [{"index": 0, "id": serial, "type": "function", "function": function}]
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}
    return [{"type": "chunk", "id": serial, "model": "scripted", "choices": [choice]}]


def _responses_events(call, reply, serial):
    if call:
        item = {"type": "function_call", "call_id": serial, "name": call.tool, "arguments": json.dumps(call.arguments)}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": serial}},
    ]
