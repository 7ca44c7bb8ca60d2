"""Brings the tables up to one commit: first what is in memory now, then the history, oldest first."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import TypeVar

from memtui import cancel
from memtui.git.log import parents_first, scope, with_files
from memtui.git.objects import Commit, Entry
from memtui.history.index.changes import Departure, Differences, Edge, changes_of
from memtui.history.index.query import key_of
from memtui.history.index.reader import FactReader
from memtui.history.index.store import Cell, adding, delete, note, noted, packed, packed_place, rows_for, unpacked
from memtui.memory.facts import Kind, Place
from memtui.memory.memory import Memory
from memtui.state.storage import Erased

_Item = TypeVar("_Item")
BATCH_SECONDS = 0.25
_RANKS_A_SECOND = 1 << 16
_DROP_UNUSED_PLACES = """DELETE FROM places WHERE n NOT IN (
    SELECT place FROM facts UNION SELECT place FROM events UNION SELECT coalesce(old_place, place) FROM events)"""


class Builder:
    def __init__(self, memory: Memory, db: sqlite3.Connection, head: str | None) -> None:
        self._repo, self._db, self._head = memory.repo, db, head
        self._snapshot = memory.snapshot(head)
        self._layout = memory.layout(self._snapshot)
        self._eraser = Erased(memory.state_folder).eraser
        self._reader = FactReader(memory.repo, memory.fact_rules, self._eraser)
        self._place = lru_cache(20_000)(self._number_of)

    def steps(self) -> Iterator[None]:
        """Each step is one transaction, so the work can stop after any and go on later."""
        db, meta = self._db, noted(self._db)
        # The commit that the tables match exactly, if git still has it.
        traced = meta["traced"] if meta.get("complete") == "1" and self._repo.has(meta["traced"]) else None
        new = self._plan(traced, same_tags=meta.get("layout") == self._layout.name)
        db.commit()
        for _ in self._read_present(traced):
            db.commit()
            yield
        done = int(noted(db)["done"])
        for batch in _batches(with_files(self._repo, new)):
            with adding(db, "commits", "events", "departures"):
                for commit, differences in batch:
                    self._add(commit, differences)
                    done += 1
            note(db, done=done)
            db.commit()
            yield
        note(db, traced=self._head or "", complete=1)
        db.commit()

    def _plan(self, traced: str | None, same_tags: bool) -> list[str]:
        """Drop the commits that are no longer history, and list those that are not yet indexed."""
        db, repo, head = self._db, self._repo, self._head
        if head and traced and same_tags:
            gone, new = parents_first(repo, traced, head), parents_first(repo, head, traced)
        else:
            wanted = parents_first(repo, head) if head else []
            known = {commit_id for (commit_id,) in db.execute("SELECT id FROM commits")}
            gone = list(known.difference(wanted) if same_tags else known)
            new = [each for each in wanted if each not in known] if same_tags else wanted
        if gone:
            numbers = json.dumps([n for (n,) in rows_for(db, "SELECT n FROM commits WHERE id IN (?)", gone)])
            for table, column in (("events", "made"), ("departures", "made"), ("commits", "n")):
                delete(db, table, f"{column} IN (SELECT value FROM json_each(?))", numbers)
            db.execute(_DROP_UNUSED_PLACES)
        (done,) = db.execute("SELECT count(*) FROM commits").fetchone()
        note(db, complete=0, layout=self._layout.name, done=done, total=done + len(new))
        return new

    def _read_present(self, traced: str | None) -> Iterator[None]:
        db, changed = self._db, self._changed_files(traced)
        for (number,) in rows_for(db, "SELECT n FROM files WHERE path IN (?)", list(map(packed, changed))):
            delete(db, "facts", "file = ?", number)
            delete(db, "files", "n = ?", number)
        for batch in _batches((path, entry) for path, entry in changed.items() if entry):
            with adding(db, "files", "facts"):
                for path, entry in batch:
                    file = db.execute("INSERT INTO files VALUES (NULL, ?, ?)", (packed(path), entry.id)).lastrowid
                    claims = {fact.name: fact for fact in self._reader.facts(path, entry) or () if fact.is_claim}
                    rows = [
                        (file, self._place(place), packed(text), key_of(text), fact.kind is Kind.DESCRIPTION)
                        for (place, text), fact in claims.items()
                    ]
                    db.executemany("INSERT INTO facts VALUES (NULL, ?, ?, ?, ?, ?)", rows)
            yield
        yield

    def _changed_files(self, traced: str | None) -> dict[str, Entry | None]:
        if traced:
            return {path: new for path, (_, new) in self._repo.differences(traced, self._head).items()}
        known = {unpacked(path): blob for path, blob in self._db.execute("SELECT path, blob FROM files")}
        changed = {path: entry for path, entry in self._snapshot.files.items() if known.pop(path, None) != entry.id}
        return {**dict.fromkeys(known), **changed}

    def _add(self, commit: Commit, differences: Differences) -> None:
        db = self._db
        # A commit ranks by its time, but always after its parents, so the order does not depend on indexing.
        ranks = (rank + 1 for (rank,) in rows_for(db, "SELECT rank FROM commits WHERE id IN (?)", commit.parents))
        rank = max([commit.time * _RANKS_A_SECOND, *ranks])
        commit = replace(commit, message=self._eraser.text(commit.message))
        message = commit.message.strip() if differences or not scope(self._repo) else ""
        about = commit.time, commit.author.name, str(self._layout.attribute(commit).tag), commit.subject
        row = commit.id, rank, *about, len(commit.parents) > 1, message
        made = db.execute("INSERT INTO commits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
        events = []
        for each in changes_of(self._repo, self._reader, commit, differences):
            if isinstance(each, Departure):
                db.execute(
                    "INSERT INTO departures VALUES (NULL, ?, ?, ?)", (made, self._path(each.path), each.is_deletion)
                )
            else:
                events.append((made, rank, *self._cells(each)))
        db.executemany("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", events)

    def _cells(self, edge: Edge) -> tuple[object, ...]:
        change, (path, place, text), old = edge
        whence = (self._path(old.path), self._place(old.place)) if old else (None, None)
        wording = (packed(old.text), key_of(old.text)) if old and old.text != text else (None, None)
        return (
            change and str(change),
            self._path(path),
            self._place(place),
            packed(text),
            key_of(text),
            *whence,
            *wording,
        )

    def _path(self, path: str) -> Cell:
        return packed(self._eraser.text(path))

    def _number_of(self, place: Place) -> int:
        lines = (packed_place(place),)
        self._db.execute("INSERT OR IGNORE INTO places VALUES (NULL, ?)", lines)
        return int(self._db.execute("SELECT n FROM places WHERE lines = ?", lines).fetchone()[0])


def _batches(items: Iterable[_Item]) -> Iterator[Iterator[_Item]]:
    """Cut the items into batches. A batch ends once the caller has spent a short time on it."""
    rest = iter(items)

    def batch(first: _Item) -> Iterator[_Item]:
        deadline = time.monotonic() + BATCH_SECONDS
        yield first
        while time.monotonic() < deadline and (following := list(islice(rest, 1))):
            cancel.check()
            yield following[0]

    return map(batch, rest)
