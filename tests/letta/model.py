"""A scripted stand-in for the language model, served on loopback in OpenAI's protocol."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NAME = "mock"
REPLY = "Done."
SUCCESS = "script-succeeded"

REFLECTION_SUBJECT = "feat(reflection): learn from the conversation 🔮"
REFLECTION_COMMIT = "<commit as the prompt asks>"
"""In a reflection's script, this stands for the `git commit` that the release's own prompt spells out."""
_BLANKS = {
    "<type>(reflection): <summary> 🔮": REFLECTION_SUBJECT,
    "<transcript_filepath>": "$TRANSCRIPT_PATH",
    "\n- ...": "",
    "<what changed and why>": "recorded what came up",
    "<CHILD_AGENT_ID>": "$LETTA_AGENT_ID",
    "<PARENT_AGENT_ID>": "$LETTA_PARENT_AGENT_ID",
}


@dataclass
class Script:
    """One shell command for a role to run. The role's turn stays open until `released` is set."""

    command: str
    output: str = ""
    ran: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def check(self):
        assert self.ran.is_set(), f"Letta never ran the script:\n{self.command}"
        assert SUCCESS in self.output, f"the script failed:\n{self.command}\n{self.output}"


class ScriptedModel(ThreadingHTTPServer):
    """Has the role `agent` or `reflection` run its script through the Bash tool, and otherwise says REPLY."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self._scripts = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def script(self, role, command, *, hold=False):
        script = self._scripts[role] = Script(f"{command} && echo {SUCCESS}")
        if not hold:
            script.released.set()
        return script

    def forget_scripts(self):
        self._scripts.clear()

    def answer(self, request):
        first, last = request["messages"][0], request["messages"][-1]
        role = "reflection" if "Reflection Subagent <" in str(first["content"]) else "agent"
        script = self._scripts.get(role) if request.get("tools") else None
        if script and last["role"] != "tool":
            command = script.command
            if REFLECTION_COMMIT in command:
                command = command.replace(REFLECTION_COMMIT, _commit_asked_for(first["content"]))
            arguments = json.dumps({"command": command, "description": "Update memory"})
            call = {"index": 0, "id": "c1", "type": "function", "function": {"name": "Bash", "arguments": arguments}}
            return {"role": "assistant", "tool_calls": [call]}, "tool_calls"
        if script:
            del self._scripts[role]
            script.output = str(last["content"])
            script.ran.set()
            script.released.wait()
        return {"role": "assistant", "content": REPLY}, "stop"


def _commit_asked_for(prompt):
    text = prompt if isinstance(prompt, str) else "".join(part["text"] for part in prompt)
    command = re.search(r'git commit --author="Reflection Subagent [^"]*" -m "[^"]*"', text)[0]
    for blank, filled in _BLANKS.items():
        command = command.replace(blank, filled)
    return command


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send("application/json", json.dumps({"object": "list", "data": [{"id": NAME, "object": "model"}]}))

    def do_POST(self):
        delta, reason = self.server.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        choices = [{"index": 0, "delta": delta}, {"index": 0, "delta": {}, "finish_reason": reason}]
        events = [json.dumps({"id": "c", "object": "chat.completion.chunk", "choices": [each]}) for each in choices]
        self._send("text/event-stream", "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]))

    def _send(self, content_type, body):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass
