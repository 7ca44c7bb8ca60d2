"""Reads an OpenClaw agent's conversations from its SQLite store."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from memtui import cancel
from memtui.agents.openclaw.store import StoreError, database, json_object
from memtui.agents.openclaw.workspaces import AgentFolder
from memtui.agents.settings import as_object
from memtui.agents.tool_calls import Call, MemoryCalls, blocks, text_of
from memtui.git.location import Location
from memtui.memory.conversations import Turn
from memtui.patterns import lazy_pattern

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MOST_EVENT_BYTES = 4 << 20
_UNATTENDED = lazy_pattern(r":(?:subagent|cron|hook|heartbeat)(?::|$)")
_USUAL_NAMES = {"oldText": "old_string", "newText": "new_string"}


def sessions(workspace: AgentFolder, since: float) -> dict[str, float]:
    last = "SELECT created_at FROM transcript_events WHERE session_id = s.session_id ORDER BY seq DESC LIMIT 1"
    if store := workspace.agent_store:
        with suppress(StoreError), database(store) as connection:
            rows = connection.execute(f"SELECT session_id, ({last}) / 1000.0 FROM session_windows AS s")
            return {str(name): time for name, time in rows if time and time >= since}
    return {}


def read_session(workspace: AgentFolder, location: Location, name: str) -> tuple[Turn, ...] | None:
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


class _WorkspaceCalls(MemoryCalls):
    """A workspace holds more than the memory."""

    def __init__(self, location: Location) -> None:
        super().__init__(location.folder)
        self._location = location

    def inner(self, path: str, cwd: str) -> str | None:
        found = super().inner(path, cwd)
        return found if found and (found == "." or self._location.includes(found)) else None


class _Reader:
    def __init__(self, location: Location, is_unattended: bool) -> None:
        self._memory, self._is_unattended = _WorkspaceCalls(location), is_unattended
        self._cwd = str(location.folder)
        self._arguments: dict[str, dict[str, Any]] = {}

    def turns(self, event: dict[str, Any], time: float) -> Iterator[Turn]:
        if event.get("type") == "session" and isinstance(cwd := event.get("cwd"), str):
            self._cwd = cwd
        message = as_object(event.get("message"))
        for part in blocks(message.get("content")):
            if part.get("type") == "toolCall":
                self._arguments[str(part.get("id"))] = as_object(part.get("arguments"))
        text = text_of(message.get("content")).strip()
        if message.get("role") == "toolResult":
            call = self._call(message)
            has_failed = message.get("isError") or as_object(message.get("details")).get("exitCode")
            yield from self._memory.turns(call, text, [] if has_failed else self._memory.writes(call), time)
        elif text:
            yield Turn(self._speaker(message), text, time=time)

    def _call(self, result: dict[str, Any]) -> Call:
        arguments = _renamed(self._arguments.get(str(result.get("toolCallId"))))
        if isinstance(edits := arguments.get("edits"), list):
            arguments["edits"] = list(map(_renamed, edits))
        return Call(str(result.get("toolName", "")), arguments, str(Path(self._cwd, str(arguments.get("workdir", "")))))

    def _speaker(self, message: dict[str, Any]) -> str:
        """A schedule, another session and a stranger in a channel all have the user's role too."""
        if message.get("role") == "assistant":
            return "agent"
        is_relayed = as_object(message.get("provenance")).get("kind") not in (None, "external_user")
        is_stranger = as_object(message.get("__openclaw")).get("senderIsOwner") is False
        is_person = message.get("role") == "user" and not (self._is_unattended or is_relayed or is_stranger)
        return "person" if is_person else "system"


def _renamed(arguments: object) -> dict[str, Any]:
    return {_USUAL_NAMES.get(key, key): value for key, value in as_object(arguments).items()}
