"""Something that the screens show, read in the background and again after each change."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Generic, TypeVar

from memtui import wording
from memtui.errors import MemtuiError

if TYPE_CHECKING:
    from memtui.ui.session import Session

_T = TypeVar("_T")


class Feed(ABC, Generic[_T]):
    """Each feed is its own lane of jobs, and the source that the session's listeners are told of."""

    def __init__(self, session: "Session") -> None:
        self.session = session
        self.error: str | None = None
        self._outdated = False

    @abstractmethod
    def read(self) -> Iterator[_T]:
        """Runs on another thread, so it may import slow code. It yields results, never None, as they come."""

    @abstractmethod
    def take(self, result: _T) -> bool:
        """Keep a result, on the UI thread. Returns whether the screens need to hear of it."""

    def refresh(self, at_once: bool = False) -> None:
        """A reading under way ends first, so that a busy agent cannot starve the feed. `at_once` cancels it."""
        jobs = self.session.app.jobs
        self._outdated = jobs.busy(self) and not at_once
        if not self._outdated:
            jobs.stream(self, self._read_to_end, self.receive, self.fail)

    def _read_to_end(self) -> Iterator[_T | None]:
        yield from self.read()
        yield None

    def receive(self, result: _T | None) -> None:
        """None marks the end of a reading."""
        if result is not None:
            had_error, self.error = self.error, None
            if self.take(result) or had_error:
                self.session.announce(self)
        elif self._outdated:
            self.refresh(at_once=True)

    def fail(self, error: MemtuiError) -> None:
        self.error = wording.sentence(str(error))
        self.session.announce(self)
        self.receive(None)
