"""Reads an OpenClaw agent's conversations from its SQLite store."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from memtui import cancel, wording
from memtui.agents.openclaw.store import StoreError, database, json_object
from memtui.agents.openclaw.workspaces import Workspace
from memtui.agents.settings import as_object
from memtui.git.location import Location
from memtui.memory.layout import Turn, Write

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MOST_EVENT_BYTES = 4 << 20
_ADDRESSES = ("url", "path", "file_path", "query", "command")
_MEMORY_TOOLS = ("memory_search", "memory_get")
_UNATTENDED = re.compile(r":(?:subagent|cron|hook|heartbeat)(?::|$)")
_PATCHED_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_REDIRECT = re.compile(r"""(?:>>?|\btee(?: -a)? ) *(?:"([^"]+)"|'([^']+)'|([^\s;&|<>]+))""")


def sessions(workspace: Workspace, since: float) -> dict[str, float]:
    last = "SELECT created_at FROM transcript_events WHERE session_id = s.session_id ORDER BY seq DESC LIMIT 1"
    if store := workspace.agent_store:
        with suppress(StoreError), database(store) as connection:
            rows = connection.execute(f"SELECT session_id, ({last}) / 1000.0 FROM session_windows AS s")
            return {str(name): time for name, time in rows if time and time >= since}
    return {}


def read_session(workspace: Workspace, location: Location, name: str) -> tuple[Turn, ...] | None:
    if not ((store := workspace.agent_store) and store.exists()):
        return None
    with database(store) as connection:
        key = connection.execute("SELECT session_key FROM session_windows WHERE session_id = ?", [name]).fetchone()
        events = "SELECT event_json, event_zstd, created_at / 1000.0 FROM transcript_events WHERE session_id = ?"
        rows = connection.execute(f"{events} ORDER BY seq", [name]).fetchall()
    if not (key and rows):
        return None
    reader = _Reader(location, is_unattended=bool(_UNATTENDED.search(str(key[0]))))
    turns: list[Turn] = []
    for plain, packed, time in rows:
        cancel.check()
        with suppress(StoreError, zstd.ZstdError, TypeError):
            text = plain or zstd.ZstdDecompressor().decompress(packed, _MOST_EVENT_BYTES)
            turns += reader.turns(json_object(text, store), time or 0)
    return tuple(turns)


class _Reader:
    def __init__(self, location: Location, is_unattended: bool) -> None:
        self._location, self._is_unattended = location, is_unattended
        self._cwd = location.folder
        self._calls: dict[str, dict[str, Any]] = {}

    def turns(self, event: dict[str, Any], time: float) -> Iterator[Turn]:
        if event.get("type") == "session" and (cwd := _string(event, "cwd")):
            self._cwd = Path(cwd)
        message = as_object(event.get("message"))
        content = message.get("content")
        parts = list(map(as_object, content)) if isinstance(content, list) else [{"text": content}]
        text = "\n".join(filter(None, (_string(part, "text") for part in parts)))
        for part in parts:
            if part.get("type") == "toolCall":
                self._calls[_string(part, "id")] = as_object(part.get("arguments"))
        if message.get("role") == "toolResult":
            yield from self._result(message, text, time)
        elif text.strip():
            yield Turn(self._speaker(message), text, time=time)

    def _speaker(self, message: dict[str, Any]) -> str:
        """A schedule, another session and a stranger in a channel all have the user's role too."""
        if message.get("role") == "assistant":
            return "agent"
        is_relayed = as_object(message.get("provenance")).get("kind") not in (None, "external_user")
        is_stranger = as_object(message.get("__openclaw")).get("senderIsOwner") is False
        is_person = message.get("role") == "user" and not (self._is_unattended or is_relayed or is_stranger)
        return "person" if is_person else "system"

    def _result(self, message: dict[str, Any], text: str, time: float) -> Iterator[Turn]:
        tool, arguments = _string(message, "toolName"), self._calls.get(_string(message, "toolCallId"), {})
        detail = wording.clipped(f"{tool} {json.dumps(arguments, ensure_ascii=False)}", 200)
        has_failed = message.get("isError") or as_object(message.get("details")).get("exitCode")
        if writes := () if has_failed else tuple(self._writes(tool, arguments)):
            written = "\n".join(each.text or each.replaced for each in writes)
            yield Turn("agent", written, detail, writes=writes, time=time)
        is_echo = tool in _MEMORY_TOOLS or (tool != "exec" and bool(writes or self._path_in(arguments)))
        yield Turn("tool", text, detail, tool, _string(arguments, *_ADDRESSES), is_echo=is_echo, time=time)

    def _writes(self, tool: str, arguments: dict[str, Any]) -> Iterator[Write]:
        if tool == "write" and (path := self._path_in(arguments)):
            yield Write(path, _string(arguments, "content"), is_whole=True)
        elif tool == "edit" and (path := self._path_in(arguments)):
            edits = arguments.get("edits")
            for edit in map(as_object, edits if isinstance(edits, list) else [arguments]):
                yield Write(path, _string(edit, "newText", "new_string"), _string(edit, "oldText", "old_string"))
        elif tool == "apply_patch":
            pieces = _PATCHED_FILE.split(_string(arguments, "input"))[1:]
            for action, name, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
                added, removed = ("".join(re.findall(rf"^[{sign}](.*\n)", body, re.MULTILINE)) for sign in "+-")
                if path := self._own(name.strip(), self._cwd):
                    yield Write(path, added, removed, is_whole=action != "Update")
        elif tool == "exec":
            command, cwd = _string(arguments, "command"), self._cwd / _string(arguments, "workdir")
            for names in _REDIRECT.findall(command):
                if path := self._own("".join(names), cwd):
                    yield Write(path, command)

    def _path_in(self, arguments: dict[str, Any]) -> str | None:
        return self._own(_string(arguments, "path", "file_path"), self._cwd)

    def _own(self, name: str, cwd: Path) -> str | None:
        """The file's path within this memory."""
        try:
            file = Path(os.path.realpath(cwd / os.path.expanduser(name)))  # noqa: PTH111
            path = file.relative_to(self._location.folder).as_posix()
        except ValueError:
            return None
        return path if name and self._location.includes(path) else None


def _string(table: dict[str, Any], *keys: str) -> str:
    return next((value for key in keys if isinstance(value := table.get(key), str) and value), "")
