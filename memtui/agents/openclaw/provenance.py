"""OpenClaw's record of what it last wrote to each memory file.

A file that differs from its record at the agent's next write is marked untrusted, and leaves the prompt for good. Only
the agent's own file tools update a record, so memtui has to change the store itself. A file with no record is trusted.
So a record is taken out for the length of a write and put back after it, and a kill between the two marks nothing.
"""

import re
import sqlite3
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from memtui.agents.openclaw.store import StoreError, database, folder_key, json_object, sha256
from memtui.agents.openclaw.workspaces import AgentFolder
from memtui.errors import MemtuiError
from memtui.git.checkout import read_disk_file
from memtui.memory.rules import Distrust, Revision
from memtui.memory.snapshot import MAX_TEXT_BYTES, Snapshot
from memtui.patterns import lazy_pattern
from memtui.state.storage import or_damaged, read_record, write_record

_RECORDED = lazy_pattern(r"MEMORY\.md|memory\.md|USER\.md|memory/(?!dreaming/|\.dreams/).*\.md", re.DOTALL)
_COLUMNS = ["plugin_id", "namespace", "entry_key", "value_json", "created_at", "expires_at"]
_OWNER = "'core:memory-artifact-provenance', 'workspace-files'"
_OWNED = f"(plugin_id, namespace) = ({_OWNER})"
MARKED = (
    "OpenClaw marked it untrusted: it was written after the agent read the web or a stranger's message, or after "
    "another program changed it."
)
ADVICE = "Read it; `memtui check` or Health then offers to trust it."


class TrustRecord(NamedTuple):
    key: str
    value_json: str
    created_at: int
    expires_at: int | None
    fields: dict[str, Any]

    @property
    def is_marked(self) -> bool:
        return bool(self.fields["originClass"] == "untrusted")

    @property
    def file_hash(self) -> str:
        return str(self.fields["fileHash"])


class Provenance:
    def __init__(self, workspace: AgentFolder) -> None:
        self._workspace, self._store = workspace, workspace.store

    def records(self, paths: Collection[str] | None = None) -> dict[str, TrustRecord]:
        """By path. Raises StoreError unless the store has the shape that memtui knows."""
        if not (self._store and self._store.exists()) or not (paths is None or any(map(_RECORDED.fullmatch, paths))):
            return {}
        with database(self._store) as connection:
            return self._read(connection, paths)

    def _read(self, connection: sqlite3.Connection, paths: Collection[str] | None) -> dict[str, TrustRecord]:
        assert self._store
        unknown = StoreError(f"OpenClaw's store {self._store} has a shape that this memtui does not know")
        if [row[1] for row in connection.execute("PRAGMA table_info(plugin_state_entries)")] != _COLUMNS:
            raise unknown
        workspace_key, found = folder_key(self._workspace.folder.as_posix()), {}
        query = f"SELECT {', '.join(_COLUMNS[2:])} FROM plugin_state_entries WHERE {_OWNED} AND entry_key GLOB ?"
        for key, value_json, created_at, expires_at in connection.execute(query, [f"{workspace_key}*"]):
            fields = json_object(value_json, self._store)
            path = str(fields.get("relativePath"))
            if not (
                fields.get("version") == 1
                and key == f"{workspace_key}:{sha256(path)}"
                and fields.get("originClass") in ("agent", "untrusted")
                and re.fullmatch("[0-9a-f]{64}", str(fields.get("fileHash")))
            ):
                raise unknown
            if _RECORDED.fullmatch(path) and ".." not in path.split("/") and (paths is None or path in paths):
                found[path] = TrustRecord(key, value_json, created_at, expires_at, fields)
        return found

    def distrusted(self) -> Iterator[Distrust]:
        for path, record in self.records().items():
            if record.is_marked:
                yield Distrust(path, MARKED, is_marked=True)
            elif sha256(self._on_disk(path)) != record.file_hash:
                why = "It changed after OpenClaw last recorded it, so the agent's next write will mark it untrusted."
                yield Distrust(path, why, is_marked=False)

    def refusals(self, revision: Revision) -> Iterator[str]:
        try:
            records = self.records(revision.paths)
        except StoreError as error:
            yield f"{error}, so OpenClaw might stop trusting a file that memtui changed"
            return
        for old in revision.origins.values():
            if old in records and records[old].is_marked:
                yield f"OpenClaw marked {old} untrusted, and a move would drop that mark. {ADVICE}"
        for path, record in records.items():
            # To record such a file would vouch for another program's change. Putting it back as recorded is harmless.
            versions = self._on_disk(path), _text_in(revision.after, path)
            if not record.is_marked and record.file_hash not in map(sha256, versions):
                yield f"{path} changed after OpenClaw last recorded it, and it would mark the file untrusted. {ADVICE}"

    def take_out(self, after: Snapshot, paths: Collection[str], journal: Path) -> None:
        """Only the records that are unmarked and match their files."""
        if not any(map(_RECORDED.fullmatch, paths)):
            return
        self.put_back(journal)
        if not (self._store and self.records(paths)):
            return
        with database(self._store, write=True) as connection:
            records = {
                path: each
                for path, each in self._read(connection, paths).items()
                if not each.is_marked and each.file_hash == sha256(self._on_disk(path))
            }
            entries = {path: [*each[:4], _fingerprint(_text_in(after, path))] for path, each in records.items()}
            write_record(journal, {"records": entries}, exact=True)
            for record in records.values():
                connection.execute(f"DELETE FROM plugin_state_entries WHERE {_OWNED} AND entry_key = ?", [record.key])

    def put_back(self, journal: Path) -> None:
        """A record follows the file only if that holds what memtui wrote. One that the agent has made since stays."""
        entries = read_record(journal).get("records")
        if entries and self._store and self._store.exists():
            with database(self._store, write=True) as connection:
                self._read(connection, ())
                with or_damaged(journal):
                    for path, (key, value_json, created_at, expires_at, expected) in entries.items():
                        if _fingerprint(text := self._on_disk(path)) == expected:
                            if not text:
                                continue  # OpenClaw too keeps no record of a file that it deleted.
                            value_json = value_json.replace(json_object(value_json, journal)["fileHash"], sha256(text))
                        insert = f"INSERT OR IGNORE INTO plugin_state_entries VALUES ({_OWNER}, ?, ?, ?, ?)"
                        connection.execute(insert, [key, value_json, created_at, expires_at])
        journal.unlink(missing_ok=True)

    def trust(self, shown: Snapshot, path: str) -> None:
        if not (self._store and self._store.exists()):
            return
        with database(self._store, write=True) as connection:
            record, text = self._read(connection, [path]).get(path), self._on_disk(path)
            if _fingerprint(text) != _fingerprint(_text_in(shown, path)):
                raise MemtuiError(f"{path} changed just now, so it is not trusted; read it again")
            if record:
                values = "value_json = json_set(value_json, '$.originClass', 'agent', '$.fileHash', ?), created_at = ?"
                update = f"UPDATE plugin_state_entries SET {values} WHERE {_OWNED} AND entry_key = ?"
                connection.execute(update, [sha256(text), int(time.time() * 1000), record.key])

    def _on_disk(self, path: str) -> str:
        """As OpenClaw reads it before a write."""
        file = read_disk_file(self._workspace.folder, path, MAX_TEXT_BYTES)
        return ((file and file.data) or b"").decode(errors="replace")


def _text_in(snapshot: Snapshot, path: str) -> str:
    return snapshot.read(path).decode(errors="replace") if path in snapshot.files else ""


def _fingerprint(text: str) -> str:
    """Git may change the line ends of a file as it writes it."""
    return sha256(text.replace("\r\n", "\n"))
