"""Writes a small Letta local store for the demo agent: its record, one conversation and a few transcripts."""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from memtui.demo.story import AGENT_ID, AGENT_NAME, StoryCommit, conversation_id, digest, read_data

Record = dict[str, Any]

_PACE = timedelta(seconds=40)


def write_settings(store: Path) -> None:
    """The story is told as this release of Letta Code would have it: it skips a file with an accent in its name."""
    _write(store / "settings.json", {"agents": [{"agentId": AGENT_ID, "systemPromptVersion": "0.34.12"}]})


def write_store(store: Path, story: Sequence[StoryCommit], now: datetime, head: str, core_memory: str) -> None:
    script = read_data("conversations.toml")
    agent = {
        "id": AGENT_ID,
        "name": AGENT_NAME,
        "description": "The memtui demo agent",
        "system": script["system"],
        "tags": ["origin:letta-code", "git-memory-enabled"],
        "model": script["model"],
        "model_settings": {"context_window_limit": script["context_window_limit"]},
    }
    _write(store / "agents" / f"{_file_name(AGENT_ID)}.json", agent)
    _write_conversation(store, script, now - timedelta(minutes=35), head, core_memory)
    for commit in story:
        if commit.transcript:
            records = _payload(script["transcripts"][commit.transcript])
            start = commit.when - timedelta(minutes=20)
            stamped = [{**record, "timestamp": _iso(start + n * _PACE)} for n, record in enumerate(records)]
            _write(store / commit.transcript_path, [{"role": "meta", "source": "letta-code"}, *stamped])


def _write_conversation(store: Path, script: Record, start: datetime, head: str, core_memory: str) -> None:
    name, current = conversation_id(), script["current"]
    folder = store / "conversations" / _file_name(f"conversation:{name}")
    messages = list(_messages(current["turns"]))
    messages[-1]["usage"] = {**current["usage"], "totalTokens": sum(current["usage"].values())}
    entries = _entries(messages, start)
    conversation = {
        "id": name,
        "agent_id": AGENT_ID,
        "archived": False,
        "created_at": _iso(start),
        "updated_at": entries[-1]["timestamp"],
        "last_message_at": entries[-1]["timestamp"],
        "summary": current["summary"],
        "in_context_message_ids": [entry["message"]["id"] for entry in entries],
    }
    prompt = {
        "content": f"{script['system']}\n\n{core_memory}",
        "coreMemory": core_memory,
        "compiledAt": _iso(start),
        "rawSystemHash": digest(script["system"]),
        "memfsRevision": head,
    }
    _write(folder / "conversation.json", conversation)
    _write(folder / "system-prompt.json", prompt)
    _write(folder / "manifest.json", {"schema_version": 2, "message_format": "pi-session-entry-jsonl"})
    _write(folder / "messages.jsonl", {"type": "session", "version": 3, "id": name, "timestamp": _iso(start)}, *entries)


def _messages(turns: Sequence[Record]) -> Iterator[Record]:
    """The turns as a conversation stores them."""
    for n, turn in enumerate(turns):
        if "tool" in turn:
            call = {"type": "toolCall", "id": f"call_{n}", "name": turn["tool"], "arguments": turn["args"]}
            yield {"role": "assistant", "content": [call]}
            result = [{"type": "text", "text": turn["result"]}]
            yield {"role": "toolResult", "toolCallId": call["id"], "toolName": turn["tool"], "content": result}
        else:
            [(role, text)] = turn.items()
            yield {"role": role, "content": [{"type": "text", "text": text}]}


def _entries(messages: Sequence[Record], start: datetime) -> list[Record]:
    entries: list[Record] = []
    for n, message in enumerate(messages, 1):
        when = start + n * _PACE
        entries.append(
            {
                "type": "message",
                "id": digest(str(n))[:8],
                "parentId": entries[-1]["id"] if entries else None,
                "timestamp": _iso(when),
                "message": {"id": f"ui-msg-{n}", **message, "timestamp": int(when.timestamp()) * 1000},
            }
        )
    return entries


def _payload(turns: Sequence[Record]) -> Iterator[Record]:
    """The turns as a reflection reads them."""
    for n, turn in enumerate(turns):
        if "tool" in turn:
            call = {"id": f"call_{n}", "name": turn["tool"], "args": json.dumps(turn["args"])}
            yield {"role": "assistant", "content": None, "tool_calls": [call]}
            yield {"role": "tool", "tool_call_id": call["id"], "content": turn["result"]}
        else:
            [(role, text)] = turn.items()
            yield {"role": role, "content": text}


def _write(path: Path, *lines: Mapping[str, Any] | list[Record]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), encoding="utf-8")


def _file_name(key: str) -> str:
    return base64.urlsafe_b64encode(key.encode()).decode().rstrip("=")


def _iso(when: datetime) -> str:
    return f"{when:%Y-%m-%dT%H:%M:%S}.000Z"
