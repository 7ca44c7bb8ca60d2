"""Answers questions about lives, from the events of every wording that is connected to the ones asked about."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from memtui import cancel
from memtui.history.comparison import Change
from memtui.history.index.cells import packed, rows_for, unpacked
from memtui.history.index.replay import Place, Replay, Thread
from memtui.history.index.store import noted
from memtui.history.index.terms import gist, key_of
from memtui.history.index.values import Event, Life

_EVENTS = """SELECT e.n, key, old_key, e.rank, is_merge, id, time, author, tag, subject, change, path, text, old_path,
    old_text FROM events e JOIN commits c ON c.n = made"""
_CHANGES = {str(change): change for change in Change}
# Within one commit: a merge may report a fact as carried over from one parent and as new to another.
_TURNS = {"moved": 0, "reworded": 1, "added": 2, "removed": 3}


class Lives:
    """The lives of all facts that ever had one of these texts."""

    def __init__(self, db: sqlite3.Connection, texts: Iterable[str]) -> None:
        self._replay = Replay()
        keys = set(map(key_of, texts))
        rows = _connected(db, keys)
        for row in sorted(rows, key=lambda row: (row[3], row[5], _TURNS[row[10]], row[0])):
            self._replay.play(_event(*row[5:]), rank=row[3], is_merge=row[4])
        self._is_partial = noted(db).get("complete") != "1"
        self._present: defaultdict[Thread, list[Place]] = defaultdict(list)
        for place in sorted(present_places(db, keys)):
            if thread := self._replay.holder(place):
                self._present[thread].append(place)

    def at(self, place: Place, rank: int | None = None) -> Life | None:
        thread = self._replay.holder(place, rank)
        return self._life(thread, place) if thread and thread.events else None

    def ever_at(self, places: Iterable[Place]) -> list[Life]:
        threads = (thread for place in places for _, thread in reversed(self._replay.holders.get(place, ())))
        return [self._life(thread) for thread in dict.fromkeys(threads) if thread.events]

    def _life(self, thread: Thread, asked: Place | None = None) -> Life:
        """A merge that keeps both sides' wordings leaves one life in two places; then the one asked about stands."""
        last = thread.events[-1].path, thread.events[-1].text
        places = self._present.get(thread, [])
        if self._is_partial and not places:
            places = list(thread.live)  # what became of it is not yet known
        path, text = next((each for each in (asked, last) if each and each in places), places[0] if places else last)
        return Life(text, path, bool(places), tuple(thread.events))


def present_places(db: sqlite3.Connection, keys: Collection[int]) -> list[Place]:
    query = "SELECT path, text FROM facts JOIN files ON files.n = file WHERE key IN (?)"
    return [(unpacked(path), unpacked(text)) for path, text in rows_for(db, query, keys)]


def life_of(db: sqlite3.Connection, path: str, text: str, at: str | None) -> Life | None:
    found = db.execute("SELECT rank FROM commits WHERE id = ?", (at,)).fetchone()
    return Lives(db, [text]).at((path, text), found[0] if found else None)


def lives_at(db: sqlite3.Connection, places: Collection[Place]) -> dict[Place, Life]:
    lives = Lives(db, (text for _, text in places))
    return {place: life for place in places if (life := lives.at(place))}


def lives_in(db: sqlite3.Connection, path: str) -> dict[str, Life]:
    query = "SELECT text FROM facts WHERE file = (SELECT n FROM files WHERE path = ?) ORDER BY n"
    places = [(path, unpacked(text)) for (text,) in db.execute(query, (packed(path),))]
    return {text: life for (_, text), life in lives_at(db, places).items()}


def forgotten(db: sqlite3.Connection, limit: int) -> list[Life]:
    found: dict[str, Life] = {}
    removals = db.execute(
        """SELECT id, path, text FROM events e INDEXED BY removals JOIN commits c ON c.n = made
        WHERE change = 'removed' ORDER BY e.rank DESC, id, e.n"""
    )
    while len(found) < limit and (rows := removals.fetchmany(min(max(limit, 50), 2000))):
        places = [(commit, (unpacked(path), unpacked(text))) for commit, path, text in rows]
        texts = [text for _, (_, text) in places]
        lives, known = Lives(db, texts), {gist(text) for _, text in present_places(db, set(map(key_of, texts)))}
        for commit, place in places:
            for life in lives.ever_at([place]):
                if not life.present and life.events[-1].commit == commit and gist(life.text) not in known:
                    found.setdefault(life.text, life)
    return list(found.values())[:limit]


def forgotten_files(db: sqlite3.Connection, limit: int) -> list[tuple[str, Event]]:
    rows = db.execute(
        """SELECT path, is_deletion, id, time, author, tag, subject FROM departures JOIN commits c ON c.n = made
        WHERE path NOT IN (SELECT path FROM files) ORDER BY rank DESC, id, path"""
    )
    found: list[tuple[str, Event]] = []
    seen = set()
    for path, is_deletion, commit, time, author, tag, subject in rows:
        if len(found) >= limit:
            break
        if is_deletion and path not in seen:
            found.append((unpacked(path), _event(commit, time, author, tag, subject, "removed", path, "", None, None)))
        seen.add(path)
    return found


def _connected(db: sqlite3.Connection, keys: set[int]) -> list[Any]:
    """The events of these keys and of all that rewordings lead to, which are added to `keys`."""
    rows: dict[int, Any] = {}
    fresh = set(keys)
    while fresh:
        cancel.check()
        found = [row for key in ("key", "old_key") for row in rows_for(db, f"{_EVENTS} WHERE {key} IN (?)", fresh)]
        rows.update((row[0], row) for row in found)
        fresh = {key for row in found for key in row[1:3] if key is not None} - keys
        keys |= fresh
    return list(rows.values())


def _event(*row: Any) -> Event:
    commit, time, author, tag, subject, change, path, text, old_path, old_text = row
    old_path = path if change == "removed" else old_path
    return Event(
        *(commit, time, author, tag, _CHANGES[change], False),
        *(unpacked(path), old_path and unpacked(old_path), unpacked(text), old_text and unpacked(old_text), subject),
    )
