"""Values on their way in and out of SQLite."""

import sqlite3
from collections.abc import Collection, Iterator
from typing import Any

from memtui.memory.facts import Place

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
