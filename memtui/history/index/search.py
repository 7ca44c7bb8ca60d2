"""Finds names, descriptions, facts and commit messages, best first."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from memtui import cancel
from memtui.history.index import ranking
from memtui.history.index.query import Query, folded, key_of, terms
from memtui.history.index.store import (
    DESCRIPTIONS,
    FACTS,
    MESSAGES,
    NAMES,
    PAST_FACTS,
    PAST_NAMES,
    SearchTable,
    packed,
    place_in,
    rows_for,
    unpacked,
    unpacked_place,
)
from memtui.history.index.values import Address, Hit, HitKind, Match
from memtui.memory.facts import Place

_CANDIDATES, _MANY_WORDS = 1000, 5


class Category(NamedTuple):
    """One kind of thing that can be found, and the SQL that makes a hit of its row."""

    source: SearchTable
    kind: HitKind
    present: bool
    columns: str
    """The path, the commit's id and its time."""
    joined: str = ""
    place: str = "''"

    @property
    def selection(self) -> str:
        return f"{self.source.text}, {self.columns}, {self.place} FROM {self.source.table} t {self.joined}"


_IN_FILE = "path, NULL, 0", "JOIN files ON files.n = file", place_in("place")
_MADE = "JOIN commits c ON c.n = made"
_FORMER_PLACE = place_in("coalesce(old_place, place)")
NOW = (
    Category(NAMES, "name", True, "path, NULL, 0"),
    Category(DESCRIPTIONS, "description", True, *_IN_FILE),
    Category(FACTS, "fact", True, *_IN_FILE),
)
EVER = (
    *NOW,
    Category(PAST_FACTS, "fact", False, "coalesce(old_path, path), id, time", _MADE, _FORMER_PLACE),
    Category(PAST_NAMES, "name", False, "path, id, time", _MADE),
    Category(MESSAGES, "message", False, "'', id, time"),
)
WORDINGS = tuple(category for category in EVER if category.kind in ("description", "fact"))


class Candidate(NamedTuple):
    """When these are sorted, the best comes first."""

    closeness: int
    category: int
    length: int
    age: int
    path: str
    place: Place
    text: str
    commit: str | None


def search(
    db: sqlite3.Connection, query: Query, categories: Sequence[Category], limit: int, cosines: Mapping[str, float]
) -> list[Hit]:
    """What has all the words comes first, and then what has some of them or is close in meaning."""
    exact, marking = find(db, query, categories, limit)
    found: dict[tuple[object, ...], tuple[Candidate, Match]] = {
        _identity(each, categories): (each, "all") for each in exact
    }
    if len(exact) < limit and query.words:
        loose = ranking.loosened(db, query)
        marking = replace(marking, words=marking.words * bool(exact) + loose.words)
        for each, match in _ranked(db, loose, categories, 2 * limit, cosines):
            found.setdefault(_identity(each, categories), (each, match))
    best = list(found.values())[:limit]
    writers = _writers(db, [each.text for each, _ in best if categories[each.category].present])
    hits = []
    for each, match in best:
        category, text = categories[each.category], each.text
        if category.kind == "message":
            text = _best_line(marking, text)
        writer = writers.get(Address(each.path, each.place, text)) or writers.get((each.path, text))
        commit, time = (writer or (None, 0)) if category.present else (each.commit, -each.age)
        spans = () if match == "meaning" else marking.spans(text)
        hits.append(Hit(category.kind, each.path, text, spans, category.present, commit, time, each.place, match))
    return hits


def _ranked(
    db: sqlite3.Connection, query: Query, categories: Sequence[Category], limit: int, cosines: Mapping[str, float]
) -> Iterator[tuple[Candidate, Match]]:
    ranked = ranking.rank(db, query, [each.source for each in categories], cosines, limit)
    found: dict[ranking.Row, Candidate] = {}
    for number, category in enumerate(categories):
        sql = f"SELECT t.n, {category.selection} WHERE t.n IN (?)"
        for n, text, path, commit, time, place in rows_for(db, sql, [e.row[1] for e in ranked if e.row[0] == number]):
            found[number, n] = Candidate(
                0, number, 0, -time, unpacked(path), unpacked_place(place), unpacked(text), commit
            )
    for each in ranked:
        yield found[each.row], "all" if each.has_all else "some" if each.has_some else "meaning"


def _identity(found: Candidate, categories: Sequence[Category]) -> tuple[object, ...]:
    """A key that a present fact shares with its own past."""
    kind = categories[found.category].kind
    return kind == "name", found.path, found.place, found.commit if kind == "message" else found.text


def find(
    db: sqlite3.Connection, query: Query, categories: Sequence[Category], limit: int, closest_only: bool = False
) -> tuple[list[Candidate], Query]:
    """The matches, and the query that made them: a typo is forgiven only if there are none as typed."""
    best: dict[tuple[object, ...], Candidate] = {}

    # To look for a long phrase is slow. Few texts have all its words, so it is looked for in those.
    few: dict[int, list[Candidate]] = {}
    for number, category in enumerate(categories) if len(query.words) >= _MANY_WORDS and not closest_only else ():
        if len(rows := list(_matches(db, query, query.anywhere, 0, number, category, limit))) < 2 * limit:
            few[number] = rows

    def gather(expression: str | None, level: int, phrase: str | None = None) -> None:
        """`phrase` finds the same as `expression`, in the terms of a text that has all the words."""
        for number, category in enumerate(categories):
            if sum(each.closeness <= level for each in best.values()) >= limit:
                return  # nothing on a later category could come before those
            if phrase is not None and number in few:
                holding = (each for each in few[number] if phrase in f" {' '.join(terms(each.text))} ")
                matches = [each._replace(closeness=each.closeness + level) for each in holding]
            else:
                matches = list(_matches(db, query, expression, level, number, category, limit))
            for each in sorted(matches):
                best.setdefault(_identity(each, categories), each)

    if not query.words:
        gather(None, 0)
    else:
        in_a_row = query.in_a_row.strip('"*')
        gather(query.in_a_row.removesuffix("*"), 0, f" {in_a_row} ")
        if not (best and closest_only):
            gather(query.in_a_row, 2, f" {in_a_row}")
        if len(query.words) > 1 and not (best and closest_only):
            gather(query.anywhere, 4, "")
        if not best and (forgiving := query.forgiving(db)) != query:
            query = forgiving
            gather(query.anywhere, 6)
    return sorted(best.values())[:limit], query


def _matches(
    db: sqlite3.Connection,
    query: Query,
    expression: str | None,
    level: int,
    number: int,
    category: Category,
    limit: int,
) -> Iterator[Candidate]:
    cancel.check()
    name, _, text, condition = category.source
    if expression:
        where = f"t.n IN (SELECT rowid FROM {name} WHERE {name} MATCH ?1 ORDER BY rowid DESC LIMIT ?2)"
    else:
        where = f"{condition} AND instr({text}, ?1) AND ?2"  # symbols alone, which FTS5 does not hold
    order = "time DESC, id" if category.kind == "message" else f"length({text}), 1, 2, 5"
    rows = db.execute(
        f"SELECT {category.selection} WHERE {where} ORDER BY {order} LIMIT ?3",
        (
            query.within_required(expression) if expression else packed(query.typed),
            max(_CANDIDATES, 2 * limit),
            2 * limit,
        ),
    ).fetchall()
    typed = folded(query.typed)
    has_symbols = not typed.replace(" ", "").isalnum()
    for cell, path, commit, time, place in rows:
        found = unpacked(cell)
        closeness = level + (has_symbols and typed not in folded(found))
        length = 0 if category.kind == "message" else len(found)
        yield Candidate(closeness, number, length, -time, unpacked(path), unpacked_place(place), found, commit)


def _writers(db: sqlite3.Connection, texts: list[str]) -> dict[Address | tuple[str, str], tuple[str, int]]:
    """The last commit to put each fact there; a merge only if no other did. Also by path and text, for a fact whose
    heading was reworded since."""
    query = f"""SELECT path, {place_in("place")}, text, id, time FROM events e {_MADE}
        WHERE key IN (?) AND change != 'removed' ORDER BY is_merge DESC, e.rank, id"""
    writers: dict[Address | tuple[str, str], tuple[str, int]] = {}
    for path, place, text, commit, time in rows_for(db, query, set(map(key_of, texts))):
        address = Address(unpacked(path), unpacked_place(place), unpacked(text))
        writers[address] = writers[address.path, address.text] = commit, time
    return writers


def _best_line(query: Query, message: str) -> str:
    lines = [line.strip() for line in message.splitlines()]
    return max(lines, key=lambda line: sum(end - start for start, end in query.spans(line)))
