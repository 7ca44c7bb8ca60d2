"""Reads Hermes's sessions from its state.db, which it may be writing."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from memtui import cancel, wording
from memtui.agents.hermes.homes import FOLDER, TARGETS
from memtui.agents.hermes.prompt import memory_in
from memtui.agents.settings import as_list, as_object, parse_json, parse_object, sqlite_uri
from memtui.errors import MemtuiError
from memtui.memory.conversations import Compiled, Turn, Write

STORE = "state.db"
_PARTS = "\0json:"
_ADDRESSES = ("url", "urls", "path", "query", "command")
# Hermes gives these the user's role, though no person wrote them.
_UNATTENDED = ("subagent", "cron", "webhook", "tool")
_INSERTED = ("[context ", "[system", "[important:", "[async ")


def _rows(home: Path, query: str, *values: object) -> list[Any]:
    if not (file := home / STORE).exists():
        return []
    try:
        with closing(sqlite3.connect(sqlite_uri(file), uri=True)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            return connection.execute(query, values).fetchall()
    except sqlite3.Error as error:
        raise MemtuiError(f"{file} is damaged, or from a Hermes that memtui does not know ({error})") from error


def store_problem(home: Path) -> str | None:
    try:
        _rows(home, "SELECT role, content, tool_calls, tool_call_id, timestamp FROM messages LIMIT 1")
    except MemtuiError as error:
        return f"{error}, so memtui cannot tell which conversation wrote what."
    return None


def sessions(home: Path, since: float) -> dict[str, float]:
    query = "SELECT id, (SELECT max(timestamp) FROM messages WHERE session_id = sessions.id) FROM sessions"
    with suppress(MemtuiError):
        return {str(name): last for name, last in _rows(home, query) if isinstance(last, float) and last >= since}
    return {}


def last_prompt(home: Path) -> Compiled | None:
    query = "SELECT system_prompt, started_at FROM sessions WHERE system_prompt != '' ORDER BY started_at DESC LIMIT 1"
    with suppress(MemtuiError):
        for prompt, started in _rows(home, query):
            # A subagent or a scheduled job gets no memory, which says nothing about our prediction.
            if isinstance(started, float) and (text := memory_in(str(prompt))):
                return Compiled(text, None, started, home / STORE)
    return None


def read_session(home: Path, session: str) -> tuple[Turn, ...] | None:
    if not (found := _rows(home, "SELECT source FROM sessions WHERE id = ?", session)):
        return None
    query = "SELECT role, content, tool_calls, tool_call_id, timestamp FROM messages WHERE session_id = ? ORDER BY id"
    return tuple(_turns(_rows(home, query, session), (home / FOLDER).resolve(), found[0][0] in _UNATTENDED))


def _turns(messages: list[Any], folder: Path, is_unattended: bool) -> Iterator[Turn]:
    calls: dict[object, tuple[str, dict[str, Any]]] = {}
    for role, content, made, answers, time in messages:
        cancel.check()
        text, time = _text(content), time if isinstance(time, float) else 0
        for call in map(as_object, as_list(parse_json(made))):
            function = as_object(call.get("function"))
            calls[str(call.get("id"))] = str(function.get("name")), parse_object(function.get("arguments"))
        if role == "tool":
            tool, arguments = calls.get(answers, ("", {}))
            detail = wording.clipped(f"{tool} {json.dumps(arguments, ensure_ascii=False)}", 200) if tool else ""
            path = _own_file(arguments.get("path"), folder)
            if writes := tuple(_writes(tool, arguments, _result(text), folder)):
                written = "\n".join(each.text or each.replaced for each in writes)
                yield Turn("agent", written, detail, writes=writes, time=time)
            address = next((arguments[key] for key in _ADDRESSES if arguments.get(key)), "")
            address = " ".join(map(str, address)) if isinstance(address, list) else str(address)
            yield Turn("tool", text, detail, tool, address, is_echo=tool == "memory" or bool(path or writes), time=time)
        elif text.strip():
            is_person = role == "user" and not (is_unattended or text.lstrip().lower().startswith(_INSERTED))
            yield Turn("agent" if role == "assistant" else "person" if is_person else "system", text, time=time)


def _writes(tool: str, arguments: dict[str, Any], result: dict[str, Any], folder: Path) -> Iterator[Write]:
    def words(step: dict[str, Any], key: str) -> str:
        return value if isinstance(value := step.get(key), str) else ""

    if not result or result.get("error") or result.get("success") is False:
        return
    if tool == "memory" and (path := TARGETS.get(str(arguments.get("target") or "memory"))):
        for step in map(as_object, as_list(arguments.get("operations")) or [arguments]):
            action = step.get("action")
            yield Write(
                path, words(step, "content") * (action != "remove"), words(step, "old_text") * (action != "add")
            )
    elif path := _own_file(result.get("resolved_path") or arguments.get("path"), folder):
        if tool == "write_file":
            yield Write(path, words(arguments, "content"), is_whole=True)
        elif tool == "patch":
            yield Write(path, words(arguments, "new_string"), words(arguments, "old_string"))


def _own_file(path: object, folder: Path) -> str | None:
    if not isinstance(path, str) or "\0" in path or (name := Path(path).name) not in TARGETS.values():
        return None
    return name if os.path.realpath(os.path.expanduser(path)) == os.path.realpath(folder / name) else None  # noqa: PTH111


def _text(content: object) -> str:
    if not isinstance(content, str) or not content.startswith(_PARTS):
        return content if isinstance(content, str) else ""
    parts = parse_json(content.removeprefix(_PARTS))
    return "\n".join(str(as_object(each).get("text", "")) for each in (parts if isinstance(parts, list) else [parts]))


def _result(text: str) -> dict[str, Any]:
    """Hermes may add a hint after a tool's JSON."""
    try:
        return as_object(json.JSONDecoder().raw_decode(text)[0])
    except (ValueError, RecursionError):
        return {}
