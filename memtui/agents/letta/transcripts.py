"""Reads a local agent's own conversations, in which it may edit its memory itself."""

import re
from collections.abc import Iterator
from pathlib import Path

from memtui.agents.letta.store import local_store, owner_id, read_json
from memtui.agents.settings import as_object, modified, seconds
from memtui.agents.tool_calls import Call, MemoryCalls, blocks, records, text_of, user_turns
from memtui.git.repository import Repository
from memtui.memory.conversations import Turn


def memory_calls(repo: Repository) -> MemoryCalls:
    return MemoryCalls(repo.location.folder, "MEMORY_DIR")


def conversations(repo: Repository, since: float) -> dict[str, float]:
    agent_id = owner_id(repo)
    files = local_store(repo).glob("conversations/*/messages.jsonl") if agent_id else ()
    return {
        file.parent.name: changed
        for file in files
        if (changed := modified(file)) >= since
        and read_json(file.with_name("conversation.json")).get("agent_id") == agent_id
    }


def read_conversation(repo: Repository, name: str) -> tuple[Turn, ...] | None:
    file = local_store(repo) / "conversations" / name / "messages.jsonl"
    return tuple(_turns(file, repo)) if re.fullmatch(r"[\w-]{1,200}", name) and modified(file) else None


def _turns(file: Path, repo: Repository) -> Iterator[Turn]:
    memory, calls = memory_calls(repo), dict[str, Call]()
    for record in records(file, b'"message"'):
        message, time = as_object(record.get("message")), seconds(record.get("timestamp"))
        role, text = message.get("role"), text_of(message.get("content"))
        if role == "user":
            yield from user_turns(text, time)
        elif role == "toolResult":
            call = calls.pop(str(message.get("toolCallId")), Call(str(message.get("toolName", "")), {}))
            yield from memory.turns(call, text, [] if message.get("isError") else memory.writes(call), time)
        elif role == "assistant":
            yield from [Turn("agent", text.strip(), time=time)] * bool(text.strip())
            for block in blocks(message.get("content")):
                if block.get("type") == "toolCall":
                    tool = str(block.get("name"))
                    cwd = str(repo.location.folder) * tool.lower().startswith("memory")  # their paths begin there
                    calls[str(block.get("id"))] = Call(tool, as_object(block.get("arguments")), cwd)
