"""Keeps the index up to date in the background."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from memtui.ui.feed import Feed

if TYPE_CHECKING:
    from memtui.history.index import Index
    from memtui.ui.session import Session


class IndexFeed(Feed[tuple[float | None, str | None]]):
    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self.share: float | None = 0
        """How much of the history is indexed; None once all of it is."""
        self.indexed: str | None = None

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
        return "a shallow clone: older history is not here" * self.session.memory.repo.is_shallow

    @property
    def progress(self) -> str:
        return f"indexing {self.share:.0%}" if self.share and not self.error else ""

    def read(self) -> Iterator[tuple[float | None, str | None]]:
        head = self.session.memory.repo.head()
        for progress in self.index.update(head):
            if progress.done < progress.total:
                yield progress.done / progress.total, self.indexed
        yield None, head

    def take(self, result: tuple[float | None, str | None]) -> bool:
        before = self.share, self.indexed
        self.share, self.indexed = result
        return result != before
