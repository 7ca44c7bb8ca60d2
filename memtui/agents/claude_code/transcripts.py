"""Reads a session's transcript, while Claude Code still keeps it."""

import re
from collections.abc import Iterator
from pathlib import Path

from memtui.agents.claude_code.places import MemoryFolder, key_of
from memtui.agents.settings import as_object, modified, seconds
from memtui.agents.tool_calls import Call, MemoryCalls, blocks, diff_writes, records, text_of, user_turns
from memtui.memory.conversations import Turn, Write
from memtui.patterns import lazy_pattern
from memtui.system import read_if_there

_REFUSAL = lazy_pattern(r"The user doesn't want to proceed with this tool use\.[^\n]*the user said:\n(.+)", re.DOTALL)


def sessions(place: MemoryFolder, since: float) -> dict[str, float]:
    """A session is filed by where it started: the project, a folder in it, or a worktree of it."""
    links = place.project.glob(".git/worktrees/*/gitdir") if place.project else ()
    keys = (
        place.key,
        *(key_of(Path(data.decode(errors="replace").strip()).parent) for data in map(read_if_there, links) if data),
    )
    folders = [each for each in place.home.glob("projects/*") if each.name.startswith(keys)]
    files = (file for folder in folders for name in ("*.jsonl", "*/subagents/*.jsonl") for file in folder.glob(name))
    return {file.stem: changed for file in files if (changed := modified(file)) >= since}


def read_transcript(home: Path, session: str, memory: Path) -> tuple[Turn, ...] | None:
    """The name may come from a memory file, so it can be a session's id and nothing else."""
    if not re.fullmatch(r"[\w-]{1,100}", session):
        return None
    within = "*/subagents/" * session.startswith("agent-")
    file = next(home.glob(f"projects/*/{within}{session}.jsonl"), None)
    return tuple(_turns(file, MemoryCalls(memory))) if file else None


def _turns(file: Path, memory: MemoryCalls) -> Iterator[Turn]:
    calls: dict[str, Call] = {}
    for record in records(file, b'"message"'):
        if (kind := record.get("type")) not in ("user", "assistant"):
            continue
        time = seconds(record.get("timestamp"))
        for block in blocks(as_object(record.get("message")).get("content")):
            text = str(block.get("text", ""))
            if block.get("type") == "tool_use":
                call = Call(str(block.get("name")), as_object(block.get("input")), str(record.get("cwd", "")))
                calls[str(block.get("id"))] = call
            elif block.get("type") == "tool_result":
                call = calls.pop(str(block.get("tool_use_id")), Call("", {}))
                result = text_of(block.get("content"))
                # What a person types on refusing a call comes as its error. An MCP server words its own errors.
                if block.get("is_error") and not call.tool.startswith("mcp__") and (said := _REFUSAL.match(result)):
                    yield Turn("person", said[1], time=time)
                    continue
                writes = [] if block.get("is_error") else _as_made(memory.writes(call), record.get("toolUseResult"))
                yield from memory.turns(call, result, writes, time)
            elif not text.strip():
                continue
            elif kind == "assistant":
                yield Turn("agent", text, time=time)
            elif any(map(record.get, ("isMeta", "isCompactSummary", "isSidechain"))):
                yield Turn("system", text, time=time)
            else:
                yield from user_turns(text, time)


def _as_made(asked: list[Write], result: object) -> list[Write]:
    """The result tells the lines that really changed, with the stamps that Claude Code adds to the frontmatter."""
    made = as_object(result)
    if not asked or "filePath" not in made:
        return asked
    if made.get("type") == "create" and isinstance(made.get("content"), str):
        return [Write(asked[0].path, made["content"], is_whole=True)]
    hunks = (hunk.get("lines") for hunk in blocks(made.get("structuredPatch")))
    lines = [str(line) for hunk in hunks if isinstance(hunk, list) for line in (*hunk, "")]
    return diff_writes(asked[0].path, [line for line in lines if not line.startswith("\\")]) or asked
