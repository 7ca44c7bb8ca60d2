"""The index's public interface: updating it, and asking it questions."""

import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from memtui.history.index import lineage, search, worker
from memtui.history.index.query import Query
from memtui.history.index.store import Store, unpacked
from memtui.history.index.values import Address, Event, Hit, Life, Progress
from memtui.memory.facts import Place
from memtui.memory.memory import Memory

if TYPE_CHECKING:
    from memtui.history.meaning.vectors import Vectors

_Answer = TypeVar("_Answer")
_MOST_NEAR = 200
MOST_LIVES = 100


class Index:
    """Holds nothing open, so threads and processes may share it. Until it is complete, answers are partial."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._store = Store(memory)
        self.path = self._store.path

    def update(self, head: str | None) -> Iterator[Progress]:
        """Index what is new up to `head`. Closing the iterator or cancelling stops it; what was done is kept."""
        return worker.update(self._memory, self._store, head)

    def is_complete(self, head: str | None) -> bool:
        return worker.is_complete(self._store, head)

    @property
    def caveat(self) -> str:
        """Why even a complete index may miss something. It is empty if there is no such reason."""
        if self._memory.repo.is_shallow:
            return (
                "this is a shallow clone, so facts may be older than they seem; `git fetch --unshallow` gets the rest"
            )
        return ""

    def life_of(self, path: str, text: str, at: str | None = None, place: Place | None = None) -> Life | None:
        """The whole life of the fact that has, or at the commit `at` had, this path, text and place.

        Without a place, the words must only ever have been one fact in that file.
        """
        return self._ask(lambda db: lineage.life_of(db, path, text, at, place), None)

    def lives_at(self, addresses: Collection[Address]) -> dict[Address, Life]:
        """The same for many facts at once, which reads what their lives share only once."""
        return self._ask(lambda db: lineage.lives_at(db, addresses), {})

    def lives_in(self, path: str) -> dict[tuple[Place, str], Life]:
        return self._ask(lambda db: lineage.lives_in(db, path), {})

    def lives_matching(self, text: str, limit: int = MOST_LIVES) -> list[Life]:
        """The facts whose wording, now or earlier, comes closest. Raises UsageError if the text is empty."""
        query = Query.parse(text)

        def answer(db: sqlite3.Connection) -> list[Life]:
            found, _ = search.find(db, query, search.WORDINGS, limit, closest_only=True)
            lives = lineage.Lives(db, (each.text for each in found))
            return lives.ever_at(Address(each.path, each.place, each.text) for each in found)[:limit]

        return self._ask(answer, [])

    def forgotten(self, limit: int = MOST_LIVES) -> list[Life]:
        """Facts that are gone from their place, the last removed first."""
        return self._ask(lambda db: lineage.forgotten(db, limit), [])

    def forgotten_files(self, limit: int = MOST_LIVES) -> list[tuple[str, Event]]:
        """Files that were deleted, not renamed, the last first."""
        return self._ask(lambda db: lineage.forgotten_files(db, limit), [])

    def search(
        self, query: str, history: bool = False, limit: int = 100, vectors: "Vectors | None" = None
    ) -> list[Hit]:
        """By meaning too, given vectors and no quoted phrase. Raises UsageError if the query is empty."""
        parsed, categories = Query.parse(query).heeding_quotes(), search.EVER if history else search.NOW
        cosines = vectors.nearest(parsed.typed, _MOST_NEAR) if vectors and not parsed.required else {}
        return self._ask(lambda db: search.search(db, parsed, categories, limit, cosines), [])

    def texts(self) -> list[str]:
        """The words of each present fact, once, the last indexed first."""
        sql = "SELECT text FROM facts ORDER BY n DESC"
        return self._ask(lambda db: list(dict.fromkeys(unpacked(text) for (text,) in db.execute(sql))), [])

    def _ask(self, question: Callable[[sqlite3.Connection], _Answer], nothing: _Answer) -> _Answer:
        try:
            with self._store.reading() as db:
                return question(db)
        except sqlite3.Error as error:
            if _is_damage(error):
                with suppress(OSError):
                    self._store.discard()  # The next update then builds it again.
            return nothing


def _is_damage(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", None)
    if code is None:
        return isinstance(error, sqlite3.OperationalError)  # text that is not UTF-8
    return code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
