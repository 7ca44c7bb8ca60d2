"""Reads a session's transcript, while Claude Code still keeps it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memtui import cancel, wording
from memtui.agents.settings import as_object
from memtui.memory.layout import Turn


def read_transcript(home: Path, session: str) -> tuple[Turn, ...] | None:
    """The name comes from a memory file, so it can be a session's id and nothing else."""
    if not re.fullmatch(r"[\w-]{1,100}", session):
        return None
    for path in home.glob(f"projects/*/{session}.jsonl"):
        calls: dict[str, str] = {}
        try:
            with path.open("rb") as file:
                return tuple(turn for line in file for turn in _turns(line, calls) if turn.text.strip())
        except OSError:
            continue
    return None


def _turns(line: bytes, calls: dict[str, str]) -> Iterator[Turn]:
    cancel.check()
    try:
        record = as_object(json.loads(line))
    except (ValueError, RecursionError):
        return  # the last line of a running session may be half written
    if record.get("type") not in ("user", "assistant"):
        return
    speaker = "agent" if record["type"] == "assistant" else "person"
    if record.get("isMeta") or record.get("isCompactSummary"):
        speaker = "system"
    for block in _blocks(as_object(record.get("message")).get("content")):
        if block.get("type") == "tool_use":
            arguments = json.dumps(block.get("input"), ensure_ascii=False)
            calls[str(block.get("id"))] = wording.clipped(f"{block.get('name')} {arguments}", 200)
        elif block.get("type") == "tool_result":
            text = "\n".join(str(each.get("text", "")) for each in _blocks(block.get("content")))
            yield Turn("tool", text, calls.get(str(block.get("tool_use_id")), ""))
        else:
            yield Turn(speaker, str(block.get("text", "")))


def _blocks(content: object) -> list[dict[str, Any]]:
    if isinstance(content, str):
        return [{"text": content}]
    return [as_object(each) for each in content] if isinstance(content, list) else []
