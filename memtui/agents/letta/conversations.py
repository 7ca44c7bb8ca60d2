"""Reads a local agent's latest conversation from Letta's store."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from memtui.agents.letta.prompt import without_framing
from memtui.agents.letta.store import agent_record, as_text, local_store, owner_id, read_json
from memtui.agents.settings import as_object, modified, parse_object, seconds
from memtui.git.repository import Repository
from memtui.memory.conversations import Compiled, Conversation
from memtui.memory.layout import Program, Prompt
from memtui.patterns import lazy_pattern

_COMMIT = lazy_pattern(r"[0-9a-f]{40}")
_VERSION = lazy_pattern(rb"\\n- \*\*Letta Code version\*\*: (\d[\w.+-]*)")
_STALE = "This conversation still runs on an older memory. Type /recompile in Letta to bring it up to date."


def latest(repo: Repository, current: Prompt) -> Conversation | None:
    store, agent_id = local_store(repo), owner_id(repo)
    records = ((file.parent, read_json(file)) for file in store.glob("conversations/*/conversation.json"))
    own = [(folder, record) for folder, record in records if agent_id and record.get("agent_id") == agent_id]
    if not own or not agent_id:
        return None
    folder, record = max(own, key=lambda pair: as_text(pair[1].get("last_message_at")) or "")
    agent = agent_record(store, agent_id)
    stored = read_json(folder / "system-prompt.json")
    system, memory, stale = _compiled(stored, as_text(agent.get("system")), current, repo.head())
    messages = _messages_in_context(folder / "messages.jsonl", record.get("in_context_message_ids"))
    limits = (record, as_object(record.get("model_settings")), as_object(agent.get("model_settings")))
    usages = (as_object(message.get("usage")).get("totalTokens") for message in reversed(messages or []))
    return Conversation(
        title=as_text(record.get("summary")) or as_text(record.get("id")) or "untitled",
        model=as_text(record.get("model")) or as_text(agent.get("model")),
        window=_first_count(each.get("context_window_limit") for each in limits),
        system_prompt=system,
        memory=memory,
        messages=None if messages is None else tuple(_text(message.get("content")) for message in messages),
        reported_tokens=_first_count(usages),
        stale_advice=_STALE if stale else None,
    )


def last_compiled(repo: Repository) -> Compiled | None:
    """`coreMemory` is always that of `memfsRevision`, even in a conversation that runs on an older one."""
    agent_id = owner_id(repo)
    files = local_store(repo).glob("conversations/*/system-prompt.json") if agent_id else ()
    for written, file in sorted(((modified(file), file) for file in files), reverse=True):
        if read_json(file.with_name("conversation.json")).get("agent_id") == agent_id:
            stored = read_json(file)
            core, commit = stored.get("coreMemory"), as_text(stored.get("memfsRevision")) or ""
            if isinstance(core, str) and _COMMIT.fullmatch(commit):
                return Compiled(without_framing(core), commit, seconds(stored.get("compiledAt")) or written, file)
    return None


def why_outdated(repo: Repository, compiled: Compiled, program: Program | None) -> str | None:
    if program and (then := _compiled_by(compiled)):
        now = program.version or (program.followed if then in program.tested else then)
        if now != then:
            return f"The agent's last prompt was compiled by Letta Code {then}, and not by its present {now}."
    if repo.setting("core.quotepath") and modified(repo.common_dir / "config") > compiled.time:
        return "core.quotepath decides which files load, and may have been set since the agent's last prompt."
    return None


def _compiled_by(compiled: Compiled) -> str | None:
    """Letta names its version whenever it joins a conversation, and may have compiled just before it does."""
    version = None
    with suppress(OSError), compiled.file.with_name("messages.jsonl").open("rb") as lines:
        for line in lines:
            if named := _VERSION.search(line):
                entry = parse_object(line)
                if version and seconds(entry.get("timestamp")) > compiled.time:
                    break
                if as_object(entry.get("message")).get("role") == "user":
                    version = named[1].decode()
    return version


def _compiled(
    stored: dict[str, Any], template: str | None, current: Prompt, head: str | None
) -> tuple[str | None, str | None, bool]:
    """The system prompt without the memory, the memory in it, and whether that is out of date."""
    content, core = as_text(stored.get("content")), stored.get("coreMemory")
    if content is None or not isinstance(core, str):
        return template, None, False
    # After an outside commit Letta refreshes coreMemory but not content, which is what the model gets.
    if core not in content:
        return template, None, True
    memory = without_framing(core)
    # Another text for the same commit is memtui's error, and compiling again would not help.
    return content.replace(core, ""), memory, memory != current.text and stored.get("memfsRevision") != head


def _messages_in_context(file: Path, ids: object) -> list[dict[str, Any]] | None:
    if not isinstance(ids, list):
        return None
    wanted, found = set(map(str, ids)), {}
    try:
        with file.open("rb") as lines:
            for line in lines:
                message = as_object(parse_object(line).get("message"))  # Letta may still be writing the last line.
                if str(message.get("id")) in wanted:
                    found[str(message["id"])] = message
    except OSError:
        return None if ids else []
    return list(found.values())


def _text(content: object) -> str:
    if not isinstance(content, list):
        return as_text(content) or ""
    blocks = map(as_object, content)
    return "\n".join(str(each.get("text") or each.get("thinking") or each.get("arguments") or "") for each in blocks)


def _first_count(values: Iterator[object]) -> int | None:
    return next((value for value in values if type(value) is int and value > 0), None)
