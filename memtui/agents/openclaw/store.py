"""Opens OpenClaw's SQLite databases, which its gateway may be using."""

import hashlib
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from memtui.agents.settings import parse_json, sqlite_uri
from memtui.errors import MemtuiError

_BUSY_SECONDS = 5


class StoreError(MemtuiError):
    """The database is damaged, busy, or of a shape that memtui does not know."""


@contextmanager
def database(file: Path, write: bool = False) -> Iterator[sqlite3.Connection]:
    """A write is one transaction. The file is never created."""
    try:
        connection = sqlite3.connect(sqlite_uri(file, write), _BUSY_SECONDS, uri=True)
        with closing(connection), connection:
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield connection
    except sqlite3.Error as error:
        raise StoreError(f"OpenClaw's store {file} cannot be {'written' if write else 'read'} ({error})") from error


def program_version(store: Path | None) -> str | None:
    if not store:
        return None
    try:
        with database(store) as connection:
            row = connection.execute("SELECT app_version FROM schema_meta WHERE meta_key = 'primary'").fetchone()
    except StoreError:
        return None
    return row[0] if row and isinstance(row[0], str) else None


def transcripts_problem(store: Path | None) -> str | None:
    try:
        if store and store.exists():
            with database(store) as connection:
                connection.execute("SELECT event_json, event_zstd FROM transcript_events, session_windows LIMIT 0")
    except StoreError as error:
        return f"{error}, so memtui cannot tell which conversation wrote what."
    return None


def json_object(text: object, file: Path) -> dict[str, Any]:
    if not isinstance(value := parse_json(text), dict):
        raise StoreError(f"OpenClaw's store {file} holds a damaged record")
    return value


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def folder_key(folder: str) -> str:
    return sha256(folder.lower() if sys.platform == "win32" else folder)
