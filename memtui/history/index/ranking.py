"""Ranks what has only some of a query's words, or only its meaning."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from itertools import chain, groupby, pairwise
from math import isclose, log
from typing import NamedTuple

from memtui import cancel
from memtui.history.index.query import UNSPACED, Phrase, Query, key_of, terms
from memtui.history.index.store import SearchTable, rows_for, unpacked
from memtui.patterns import lazy_pattern

_MOST_ROWS, _MOST_WORDS, _CANDIDATES = 2000, 24, 300
_K1, _B = 1.2, 0.75
_WORDS_WEIGHT = 0.25
"""What a full match of the words adds to a cosine. The share is squared, since one stray word says little."""
_LEAST_COSINE, _MOST_BY_MEANING = 0.2, 10
_CYRILLIC = lazy_pattern("[а-я]")
_FILLER = lazy_pattern(
    r"[a-z]|an|the|and|or|of|to|in|on|at|by|for|with|from|about|as|if|am|is|are|was|were|be|do|does|did|has|have|had"
    r"|can|may|should|will|would|it|its|he|his|she|her|they|their|we|our|you|your|me|my|this|that|there|any"
    r"|what|which|who|when|where|why|how"
)
Row = tuple[int, int]
"""The number of a table among those that are searched, and of a row in it."""


class Ranked(NamedTuple):
    """When these are sorted, the best comes last."""

    has_all: bool
    score: float
    has_some: bool
    row: Row


def loosened(db: sqlite3.Connection, query: Query) -> Query:
    """Without filler, with each word in all its indexed forms, and with unspaced scripts in pairs of characters."""
    words: list[tuple[Phrase, ...]] = []
    for typed in query.typed.split():
        for is_unspaced, grouped in groupby(terms(typed), lambda term: bool(UNSPACED.match(term))):
            run = tuple(grouped)[:_MOST_WORDS]
            if is_unspaced:
                words += [(pair,) for pair in pairwise(run)] or [(run,)]
            elif len(words) < _MOST_WORDS:
                words += [tuple((form,) for form in _forms(db, term)) for term in run if not _FILLER.fullmatch(term)]
    return Query(query.typed, tuple(dict.fromkeys(words))[:_MOST_WORDS], query.required)


def _forms(db: sqlite3.Connection, term: str) -> list[str]:
    from snowballstemmer import stemmer

    stem = stemmer("russian" if _CYRILLIC.match(term) else "english").stemWord
    root = stem(term)
    start = root[: max(3, len(root) - 1)]  # The last letter of a stem may not be the word's: "happi".
    alike = db.execute("SELECT term FROM vocabulary WHERE term >= ?1 AND term < ?1 || char(1114111)", (start,))
    return sorted({term, *(each for (each,) in alike if stem(each) == root)})


def rank(
    db: sqlite3.Connection, query: Query, tables: Sequence[SearchTable], cosines: Mapping[str, float], limit: int
) -> list[Ranked]:
    """Best first, for a loosened query. `cosines` has the present facts that are closest in meaning."""
    shares, complete = _bm25(db, query, tables, limit)
    near: dict[Row, float] = {}
    for number, table in enumerate(tables):
        if table.table == "facts" and cosines:
            sql = f"SELECT n, text FROM facts WHERE key IN (?) AND {table.condition}"
            near |= {
                (number, n): cosines.get(unpacked(text), 0) for n, text in rows_for(db, sql, {*map(key_of, cosines)})
            }
    closest = sorted((row for row in near if near[row] >= _LEAST_COSINE), key=lambda row: (-near[row], row))
    # Names and the past have no vectors. They count as no closer than the furthest fact that is known.
    unknown = min([*cosines.values(), _LEAST_COSINE])
    ranked = (
        Ranked(row in complete, near.get(row, unknown) + _WORDS_WEIGHT * shares.get(row, 0) ** 2, row in shares, row)
        for row in {*shares, *closest[:_MOST_BY_MEANING]}
    )
    return sorted(ranked, reverse=True)[:limit]


def _bm25(
    db: sqlite3.Connection, query: Query, tables: Sequence[SearchTable], limit: int
) -> tuple[dict[Row, float], set[Row]]:
    """Each row's score, where 1 is all the words in a text of average length; and the rows that have them all.

    FTS5's own function weighs a word by one table at a time, and each of its forms apart. A word counts once in a text.
    """
    total = sum(db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in {each.table for each in tables})
    holders = []
    for forms in query.words:
        cancel.check()
        expression = query.within_required(" OR ".join(f'"{" ".join(form)}"' for form in forms))
        holders.append([_holders(db, table, expression) for table in tables])
    counts = [sum(count for _, count in each) for each in holders]
    weights = [log(1 + (total - count + 0.5) / (count + 0.5)) for count in counts]
    whole = sum(weights)
    sums: dict[Row, float] = {}
    lengths: dict[Row, int] = {}
    for number, table in enumerate(tables):
        summed = dict.fromkeys(chain.from_iterable(each[number][0] for each in holders), 0.0)
        for weight, each in zip(weights, holders, strict=True):
            for n in each[number][0]:
                summed[n] += weight
        best = sorted(summed, key=summed.__getitem__, reverse=True)[: max(_CANDIDATES, limit)]
        for n, length in rows_for(db, f"SELECT n, length({table.text}) FROM {table.table} WHERE n IN (?)", best):
            sums[number, n], lengths[number, n] = summed[n] / whole, length or 1
    average = sum(lengths.values()) / max(len(lengths), 1)
    scores = {
        row: sums[row] * (_K1 + 1) / (1 + _K1 * (1 - _B + _B * length / average)) for row, length in lengths.items()
    }
    return scores, {row for row in scores if isclose(sums[row], 1)}


def _holders(db: sqlite3.Connection, table: SearchTable, expression: str) -> tuple[list[int], int]:
    """The last indexed rows that match, and how many match in all."""
    matches = f"SELECT rowid FROM {table.name} WHERE {table.name} MATCH ?"
    sql = f"SELECT json_group_array(rowid) FROM ({matches} ORDER BY rowid DESC LIMIT {_MOST_ROWS})"
    rows = json.loads(db.execute(sql, (expression,)).fetchone()[0])
    if len(rows) < _MOST_ROWS:
        return rows, len(rows)
    earlier = db.execute(f"SELECT count(*) FROM ({matches} AND rowid < ?)", (expression, min(rows))).fetchone()[0]
    return rows, len(rows) + earlier
