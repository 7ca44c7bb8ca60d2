"""Keeps the index and its vectors up to date in the background."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from memtui.ui.feed import Feed

if TYPE_CHECKING:
    from memtui.history.index import Index
    from memtui.history.meaning.vectors import Vectors
    from memtui.ui.session import Session


class IndexFeed(Feed[tuple[float | None, str | None]]):
    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self.share: float | None = 0
        """How much of the history is indexed; None once all of it is."""
        self.indexed: str | None = None
        self.meaning = VectorFeed(session)

    @cached_property
    def index(self) -> "Index":
        from memtui.service.search import open_index

        return open_index(self.session.memory)

    @property
    def caveat(self) -> str:
        """What results must say about themselves."""
        if self.error:
            return self.error
        if self.share is not None:
            return f"partial: {self.share:.0%} of the history is indexed"
        if self.session.line.branch:
            return "the agent's own branch, not this one"
        return self.session.live.history_caveat

    @property
    def progress(self) -> str:
        return f"indexing {self.share:.0%}" if self.share and not self.error else ""

    def read(self) -> Iterator[tuple[float | None, str | None]]:
        from memtui.service.search import fill_index

        yield from fill_index(self.session.memory, self.index, self.indexed)

    def take(self, result: tuple[float | None, str | None]) -> bool:
        before = self.share, self.indexed
        self.share, self.indexed = result
        if self.share is None and (result != before or not self.meaning.vectors):
            self.meaning.refresh(at_once=bool(self.meaning.vectors))
        return result != before


class VectorFeed(Feed[int]):
    """Has a lane of its own, since it may take minutes. Its results are the percentage of facts that have a vector."""

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self.vectors: Vectors | None = None
        self._percent: int | None = None

    @property
    def caveat(self) -> str:
        if self.error:
            return f"by words alone. {self.error}"
        return "" if self._percent in (None, 100) else f"by meaning in {self._percent}% of the facts so far"

    def read(self) -> Iterator[int]:
        from memtui.service.search import fill_vectors, open_vectors

        index = self.session.tracing.index
        self.vectors = self.vectors or open_vectors(index)
        if self.vectors:
            yield from fill_vectors(index, self.vectors)

    def take(self, result: int) -> bool:
        before, self._percent = self._percent, result
        return result != before or result == 100
