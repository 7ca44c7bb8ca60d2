"""Joins the events of a fact's successive wordings into its life, and answers questions about lives."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from memtui import cancel
from memtui.history.index.query import gist, key_of
from memtui.history.index.store import noted, packed, place_in, rows_for, unpacked, unpacked_place
from memtui.history.index.values import Address, Event, Life
from memtui.memory.facts import Change, Place

_DISTINCTIVE_TERMS = 4


@dataclass(eq=False)
class Thread:
    events: list[Event] = field(default_factory=list)
    live: dict[Address, None] = field(default_factory=dict)
    """Where the fact is now. It has several addresses only while branches disagree."""

    @property
    def is_removed(self) -> bool:
        return bool(self.events) and self.events[-1].change is Change.REMOVED


class Replay:
    def __init__(self) -> None:
        self.holders: defaultdict[Address, list[tuple[int, Thread]]] = defaultdict(list)
        """Each fact that was ever at an address, with the rank of the commit that put it there."""
        self._removed: defaultdict[str, list[Thread]] = defaultdict(list)

    def holder(self, address: Address, rank: int | None = None) -> Thread | None:
        """The last fact that had this address. With a `rank`, the last one up to that commit."""
        if not (held := self.holders.get(address)):
            return None
        return next((thread for since, thread in reversed(held) if rank is None or since <= rank), held[0][1])

    def play(self, event: Event, rank: int, is_merge: bool) -> None:
        """A merge repeats what its sides did, so its events count only where they tell something new."""
        if event.change is Change.ADDED:
            self._add(event, rank, is_merge)
        elif event.change is Change.REMOVED:
            self._remove(event, rank, is_merge)
        else:
            self._carry(event, rank, is_merge)

    def follow(self, event: Event, rank: int) -> None:
        """Give a fact its new address, after a heading or the like above it was reworded."""
        if thread := self.holder(old := _origin(event)):
            thread.live.pop(old, None)
            self._put(thread, event.address, rank)

    def _add(self, event: Event, rank: int, is_merge: bool) -> None:
        address = event.address
        thread = self.holder(address)
        if thread and thread.is_removed:
            thread.events.append(replace(event, returned=True))
        elif thread and (is_merge or address in thread.live):
            pass  # both sides have it
        elif thread := self._removed_like(event):
            thread.events.append(replace(event, returned=True))
        else:
            thread = Thread([event])
        self._put(thread, address, rank)

    def _remove(self, event: Event, rank: int, is_merge: bool) -> None:
        address = event.address
        thread = self.holder(address) or self._put(Thread(), address, rank)
        was_there = address in thread.live
        thread.live.pop(address, None)
        if not thread.is_removed and (not is_merge or (was_there and not thread.live)):
            thread.events.append(event)
            self._removed[gist(event.text)].append(thread)

    def _carry(self, event: Event, rank: int, is_merge: bool) -> None:
        old, new = _origin(event), event.address
        thread, there = self.holder(old) or self._put(Thread(), old, rank), self.holder(new)
        if there and there is not thread and new in there.live and is_merge and thread.events:
            gone = replace(event, change=Change.REMOVED, path=old.path, place=old.place, text=old.text, old_text=None)
            self._remove(gone, rank, True)
            return
        is_known = there is thread and new in thread.live
        if is_merge and not is_known:
            is_known = all(
                was == now or any(each.address[part] == now for each in thread.events)
                for part, (was, now) in enumerate(zip(old, new, strict=True))
            )
        if not is_known or thread.is_removed:
            thread.events.append(event)
        thread.live.pop(old, None)
        self._put(thread, new, rank)

    def _removed_like(self, event: Event) -> Thread | None:
        """A removed fact with these words and place. In another file, a few words such as "Done." prove nothing."""
        if not self._removed:
            return None
        words = gist(event.text)
        anywhere = words.count(" ") + 1 >= _DISTINCTIVE_TERMS
        for thread in reversed(self._removed.get(words, ())):
            last = thread.events[-1]
            is_gone = thread.is_removed and not thread.live and last.commit != event.commit
            if is_gone and last.place == event.place and (anywhere or last.path == event.path):
                return thread
        return None

    def _put(self, thread: Thread, address: Address, rank: int) -> Thread:
        thread.live[address] = None
        if self.holder(address) is not thread:
            self.holders[address].append((rank, thread))
        return thread


def _origin(event: Event) -> Address:
    place = event.place if event.old_place is None else event.old_place
    return Address(event.old_path or event.path, place, event.old_text or event.text)


_EVENTS = f"""SELECT e.n, key, old_key, e.rank, is_merge, id, time, author, tag, subject, change, path, text, old_path,
    old_text, {place_in("place")}, {place_in("old_place")} FROM events e JOIN commits c ON c.n = made"""
_ADDRESS = f"path, {place_in('place')}, text"
_CHANGES = {None: Change.MOVED} | {str(change): change for change in Change}
# Within one commit: a merge may report a fact as carried over from one parent and as new to another.
_TURNS = {None: 0, "moved": 1, "reworded": 2, "added": 3, "removed": 4}


class Lives:
    """The lives of all facts that ever had one of these texts."""

    def __init__(self, db: sqlite3.Connection, texts: Iterable[str]) -> None:
        self._replay = Replay()
        keys = set(map(key_of, texts))
        rows = _connected(db, keys)
        for row in sorted(rows, key=lambda row: (row[3], row[5], _TURNS[row[10]], row[0])):
            if row[10]:
                self._replay.play(_event(*row[5:]), rank=row[3], is_merge=row[4])
            else:
                self._replay.follow(_event(*row[5:]), rank=row[3])
        self._is_partial = noted(db).get("complete") != "1"
        self.present = sorted(_present(db, keys))
        self._present: defaultdict[Thread, list[Address]] = defaultdict(list)
        for address in self.present:
            if thread := self._replay.holder(address):
                self._present[thread].append(address)

    def at(self, address: Address, rank: int | None = None) -> Life | None:
        thread = self._replay.holder(address, rank)
        return self._life(thread, address) if thread and thread.events else None

    def ever_at(self, addresses: Iterable[Address]) -> list[Life]:
        threads = (thread for each in addresses for _, thread in reversed(self._replay.holders.get(each, ())))
        return [self._life(thread) for thread in dict.fromkeys(threads) if thread.events]

    def only_address(self, path: str, text: str) -> Address | None:
        """Where these words were in that file, if they were only ever one fact there."""
        found = [each for each in self._replay.holders if (each.path, each.text) == (path, text)]
        return found[-1] if len(set(map(self._replay.holder, found))) == 1 else None

    def _life(self, thread: Thread, asked: Address | None = None) -> Life:
        """If a merge kept both sides' wordings, the life has two addresses. The one that was asked about is used."""
        last, now = thread.events[-1].address, self._present.get(thread, [])
        if self._is_partial and not now:
            now = list(thread.live)  # The index does not yet know what became of it.
        path, place, text = next((each for each in (asked, last) if each and each in now), now[0] if now else last)
        return Life(text, path, bool(now), tuple(thread.events), place)


def _present(db: sqlite3.Connection, keys: Collection[int]) -> list[Address]:
    query = f"SELECT {_ADDRESS} FROM facts JOIN files ON files.n = file WHERE key IN (?)"
    return [_address(*row) for row in rows_for(db, query, keys)]


def life_of(db: sqlite3.Connection, path: str, text: str, at: str | None, place: Place | None) -> Life | None:
    found = db.execute("SELECT rank FROM commits WHERE id = ?", (at,)).fetchone()
    lives = Lives(db, [text])
    address = lives.only_address(path, text) if place is None else Address(path, place, text)
    return address and lives.at(address, found[0] if found else None)


def lives_at(db: sqlite3.Connection, addresses: Collection[Address]) -> dict[Address, Life]:
    lives = Lives(db, (each.text for each in addresses))
    return {address: life for address in addresses if (life := lives.at(address))}


def lives_in(db: sqlite3.Connection, path: str) -> dict[tuple[Place, str], Life]:
    query = f"SELECT {_ADDRESS} FROM facts JOIN files ON files.n = file WHERE path = ? ORDER BY facts.n"
    addresses = [_address(*row) for row in db.execute(query, (packed(path),))]
    return {(place, text): life for (_, place, text), life in lives_at(db, addresses).items()}


def forgotten(db: sqlite3.Connection, limit: int) -> list[Life]:
    found: dict[tuple[Place, str], Life] = {}
    removals = db.execute(
        f"""SELECT id, {_ADDRESS} FROM events e INDEXED BY removals JOIN commits c ON c.n = made
        WHERE change = 'removed' ORDER BY e.rank DESC, id, e.n"""
    )
    while len(found) < limit and (rows := removals.fetchmany(min(max(limit, 50), 2000))):
        removed = [(commit, _address(*rest)) for commit, *rest in rows]
        lives = Lives(db, [address.text for _, address in removed])
        known = defaultdict[str, list[Address]](list)
        for each in lives.present:
            known[gist(each.text)].append(each)
        for commit, address in removed:
            for life in lives.ever_at([address]):
                same = tuple(known[gist(life.text)])
                if not life.present and life.events[-1].commit == commit and all(e.place != life.place for e in same):
                    found.setdefault((life.place, life.text), replace(life, elsewhere=same))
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
            removal = _event(commit, time, author, tag, subject, "removed", path, "", None, None, "", None)
            found.append((unpacked(path), removal))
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


def _address(*row: Any) -> Address:
    path, place, text = row
    return Address(unpacked(path), unpacked_place(place), unpacked(text))


def _event(*row: Any) -> Event:
    commit, time, author, tag, subject, change, path, text, old_path, old_text, place, old_place = row
    old_path, old_place = (path, place) if change == "removed" else (old_path, old_place)
    return Event(
        *(commit, time, author, tag, _CHANGES[change], False),
        *(unpacked(path), old_path and unpacked(old_path), unpacked(text), old_text and unpacked(old_text), subject),
        *(unpacked_place(place), None if old_place is None else unpacked_place(old_place)),
    )
