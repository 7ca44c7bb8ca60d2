"""The SQLite file: where it is, what it holds, and opening it."""

import hashlib
import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from memtui import __version__
from memtui.history.index.query import terms
from memtui.memory.facts import Place
from memtui.memory.memory import Memory
from memtui.state.storage import cache_folder, hashed_name
from memtui.system import read_if_there

Cell = str | bytes
_AT_ONCE = 500


def packed(text: str) -> Cell:
    """SQLite takes only valid Unicode as text, and paths and files may hold stray bytes."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return text.encode(errors="surrogatepass")
    return text


def unpacked(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.decode(errors="surrogatepass")


def packed_place(place: Place) -> Cell:
    return packed("".join(f"{text}\n" for text in place))


def unpacked_place(cell: Cell) -> Place:
    return tuple(unpacked(cell).split("\n")[:-1])


def place_in(column: str) -> str:
    """SQL for the packed place that a column refers to."""
    return f"(SELECT lines FROM places WHERE places.n = {column})"


def rows_for(db: sqlite3.Connection, query: str, values: Collection[object]) -> Iterator[Any]:
    """The rows of a query that has `IN (?)`, for any number of values."""
    listed = list(values)
    for start in range(0, len(listed), _AT_ONCE):
        some = listed[start : start + _AT_ONCE]
        yield from db.execute(query.replace("(?)", f"({','.join('?' * len(some))})"), some).fetchall()


FORMAT = 11
"""Raise this when the tables change, or how facts are cut, paired or folded."""
BUSY_SECONDS = 2.0

_TABLES = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE vocabulary (term TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE files (n INTEGER PRIMARY KEY, path UNIQUE, blob);
CREATE TABLE places (n INTEGER PRIMARY KEY, lines UNIQUE);
CREATE TABLE facts (n INTEGER PRIMARY KEY, file INTEGER, place INTEGER, text, key INTEGER, is_description);
CREATE INDEX facts_by_file ON facts (file);
CREATE INDEX facts_by_key ON facts (key);
CREATE TABLE commits (n INTEGER PRIMARY KEY, id UNIQUE, rank, time, author, tag, subject, is_merge, message);
CREATE TABLE events (
    n INTEGER PRIMARY KEY, made INTEGER, rank, change, path, place, text, key, old_path, old_place, old_text, old_key
);
CREATE INDEX events_by_key ON events (key);
CREATE INDEX events_by_old_key ON events (old_key) WHERE old_key IS NOT NULL;
CREATE INDEX removals ON events (rank) WHERE change = 'removed';
CREATE TABLE departures (n INTEGER PRIMARY KEY, made INTEGER, path, is_deletion);
"""


class Outdated(sqlite3.DatabaseError):
    """The file is empty, or was built by other rules or from another depth of history."""


class Store:
    def __init__(self, memory: Memory, path: Path | None = None) -> None:
        self._memory, repo = memory, memory.repo
        name = hashed_name(os.fsencode(f"{repo.git_dir}\0{repo.location.prefix}{repo.location.names or ''}"))
        self.path = path or cache_folder() / "index" / f"{name}.sqlite"
        self.lock = self.path.with_suffix(".lock")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view, on a connection of its own, so any thread may ask."""
        with closing(self._connect(timeout=0.25)) as db:
            db.execute("BEGIN")
            self._check(db)
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """For the holder of the lock. What is not committed is dropped."""
        if not self.path.exists():
            self._create()
        with closing(self._connect(BUSY_SECONDS)) as db:
            self._check(db)
            db.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -24000; PRAGMA secure_delete = FAST")
            db.executescript("PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 4000000")
            yield db

    def make_folder(self) -> None:
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.path.parent.chmod(0o700)

    def discard(self) -> None:
        for suffix in ("", "-wal", "-shm", "-journal"):
            with suppress(FileNotFoundError):
                Path(f"{self.path}{suffix}").unlink()

    def _create(self) -> None:
        self.discard()
        self.path.touch(0o600)  # SQLite gives its side files the same permissions
        searches = "".join(source.definition for source in SOURCES)
        with closing(self._connect(BUSY_SECONDS)) as db:
            db.executescript(f"PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; BEGIN; {_TABLES} {searches}")
            note(db, stamp=self._stamp())
            db.commit()

    def _connect(self, timeout: float) -> sqlite3.Connection:
        return sqlite3.connect(f"{self.path.absolute().as_uri()}?mode=rw", timeout, uri=True)

    def _check(self, db: sqlite3.Connection) -> None:
        if noted(db).get("stamp") != self._stamp():
            raise Outdated

    def _stamp(self) -> str:
        ends = read_if_there(self._memory.repo.common_dir / "shallow") or b""
        return f"{FORMAT} {__version__} {self._memory.fact_rules} {hashlib.sha256(ends).hexdigest()}"


def noted(db: sqlite3.Connection) -> dict[str, str]:
    return dict(db.execute("SELECT name, value FROM meta"))


def note(db: sqlite3.Connection, **values: object) -> None:
    db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", [(name, str(value)) for name, value in values.items()])


class SearchTable(NamedTuple):
    """An FTS5 table over some rows of another table. It holds no text of its own."""

    name: str
    table: str
    text: str
    condition: str = "1"

    @property
    def definition(self) -> str:
        return f"CREATE VIRTUAL TABLE {self.name} USING fts5(terms, content='', columnsize=0, tokenize='ascii');"


NAMES = SearchTable("search_names", "files", "path")
DESCRIPTIONS = SearchTable("search_descriptions", "facts", "text", "is_description")
FACTS = SearchTable("search_facts", "facts", "text", "NOT is_description")
PAST_NAMES = SearchTable("search_past_names", "departures", "path")
PAST_FACTS = SearchTable("search_past_facts", "events", "coalesce(old_text, text)", "change IN ('removed', 'reworded')")
MESSAGES = SearchTable("search_messages", "commits", "message", "message != ''")
SOURCES = (NAMES, DESCRIPTIONS, FACTS, PAST_NAMES, PAST_FACTS, MESSAGES)


@contextmanager
def adding(db: sqlite3.Connection, *tables: str) -> Iterator[None]:
    """Make the rows that are added meanwhile searchable."""
    last = {table: db.execute(f"SELECT coalesce(max(n), 0) FROM {table}").fetchone()[0] for table in tables}
    yield
    seen: set[str] = set()
    for source in SOURCES:
        if source.table in last:
            rows = _rows(db, source, "n > ?", last[source.table], seen)
            db.executemany(f"INSERT INTO {source.name} (rowid, terms) VALUES (?, ?)", rows)
    words = [(term,) for term in seen if 3 <= len(term) <= 30 and term.isalpha()]
    db.executemany("INSERT OR IGNORE INTO vocabulary VALUES (?)", words)


def delete(db: sqlite3.Connection, table: str, where: str, value: object) -> None:
    for source in SOURCES:
        if source.table == table:
            query = f"INSERT INTO {source.name} ({source.name}, rowid, terms) VALUES ('delete', ?, ?)"
            db.executemany(query, _rows(db, source, where, value, set()))
    db.execute(f"DELETE FROM {table} WHERE {where}", (value,))


def _rows(
    db: sqlite3.Connection, source: SearchTable, where: str, value: object, seen: set[str]
) -> Iterator[tuple[int, Cell]]:
    query = f"SELECT n, {source.text} FROM {source.table} WHERE {where} AND {source.condition}"
    for number, cell in db.execute(query, (value,)):
        found = terms(unpacked(cell))
        seen.update(found)
        yield number, " ".join(found)
