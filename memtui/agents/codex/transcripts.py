"""Reads Codex's rollouts, each of which is one conversation."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memtui.agents.settings import as_object, modified, parse_object, seconds
from memtui.agents.tool_calls import Call, MemoryCalls, blocks, records, text_of
from memtui.memory.conversations import Turn
from memtui.patterns import lazy_pattern

_THREAD = lazy_pattern(r"[0-9a-f-]{36}")
_SUCCESS = lazy_pattern(r"^(?:Process exited with code 0|Exit code: 0|Success\. Updated)|\"exit_code\": ?0\b", re.M)
_HEADER = 300


def threads(home: Path, since: float) -> dict[str, float]:
    files = home.glob("sessions/*/*/*/rollout-*.jsonl")
    return {file.stem[-36:]: changed for file in files if (changed := modified(file)) >= since}


def read_thread(home: Path, thread: str, memory: Path) -> tuple[Turn, ...] | None:
    folders = ("sessions/*/*/*", "archived_sessions") if _THREAD.fullmatch(thread) else ()
    file = next((file for folder in folders for file in home.glob(f"{folder}/rollout-*{thread}.jsonl")), None)
    return tuple(_turns(file, MemoryCalls(memory))) if file else None


def _turns(file: Path, memory: MemoryCalls) -> Iterator[Turn]:
    calls: dict[str, Call] = {}
    cwd, is_attended = "", True
    for record in records(file, b'"response_item"', b'"turn_context"', b'"session_meta"'):
        item, time = as_object(record.get("payload")), seconds(record.get("timestamp"))
        kind, cwd = item.get("type"), str(item.get("cwd") or cwd)
        if record.get("type") == "session_meta":
            is_attended = not isinstance(item.get("source"), dict)  # another agent writes a subagent's messages
        elif kind in ("function_call", "custom_tool_call"):
            arguments = parse_object(item.get("arguments")) or {"input": item.get("input")}
            where = Path(cwd, str(arguments.get("workdir") or ""))
            calls[str(item.get("call_id"))] = Call(str(item.get("name")), arguments, str(where))
        elif kind in ("function_call_output", "custom_tool_call_output"):
            call, result = calls.pop(str(item.get("call_id")), Call("", {})), text_of(item.get("output"))
            yield from memory.turns(
                call, result, memory.writes(call) if _SUCCESS.search(result[:_HEADER]) else [], time
            )
        elif kind == "message" and item.get("role") in ("user", "assistant"):
            yield from _message(item, is_attended, time)


def _message(item: dict[str, Any], is_attended: bool, time: float) -> Iterator[Turn]:
    """AGENTS.md and the environment come in the user's role too. Newer versions say which part is which."""
    kinds = as_object(item.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
    for at, block in enumerate(blocks(item.get("content"))):
        if not (text := str(block.get("text", ""))).strip():
            continue
        is_typed = not text.startswith(("<", "# AGENTS.md"))
        if isinstance(kinds, list) and at < len(kinds):
            is_typed = kinds[at] == "user.text"
        speaker = "agent" if item["role"] == "assistant" else "person" if is_typed and is_attended else "system"
        yield Turn(speaker, text, time=time)
