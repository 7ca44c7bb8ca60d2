"""A list of commits that reads history only as far as it is scrolled."""

import pickle
import sys
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import lru_cache
from time import monotonic
from typing import TYPE_CHECKING, TypeVar, overload

from memtui import cancel, wording
from memtui.errors import MemtuiError
from memtui.memory.tokens import Tokenizer
from memtui.service.history import Moment, commit_costs, commit_synopsis
from memtui.ui.base import app_of
from memtui.ui.draw.commits import commit_row
from memtui.ui.draw.line import Line
from memtui.ui.session import Session
from memtui.ui.widgets.rows import Rows

if TYPE_CHECKING:
    from memtui.history.synopsis import Synopsis

_T = TypeVar("_T")
_PAGE = 250


class PackedList(Sequence[_T]):
    """A list kept in compressed pages, which one thread may append to while others read.

    As plain objects, 100,000 commits take 45 MB and slow every garbage collection.
    """

    def __init__(self) -> None:
        # Replaced as a whole, so that a reader never sees a page both packed and open.
        self._parts: tuple[tuple[bytes, ...], list[_T]] = (), []

    def append(self, item: _T) -> None:
        packed, newest = self._parts
        if len(newest) == _PAGE:
            self._parts = (*packed, zlib.compress(pickle.dumps(newest), 1)), [item]
        else:
            newest.append(item)

    def __len__(self) -> int:
        packed, newest = self._parts
        return len(packed) * _PAGE + len(newest)

    @overload
    def __getitem__(self, index: int) -> _T: ...

    @overload
    def __getitem__(self, index: slice) -> list[_T]: ...

    def __getitem__(self, index: int | slice) -> _T | list[_T]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        page, place = divmod(range(len(self))[index], _PAGE)
        packed, newest = self._parts
        items: list[_T] = _unpack(packed[page]) if page < len(packed) else newest  # type: ignore[assignment]
        return items[place]


@lru_cache(4)
def _unpack(page: bytes) -> list[object]:
    items: list[object] = pickle.loads(zlib.decompress(page))
    return items


Source = Callable[[], Generator[Moment, None, None]]
_AHEAD = 200
_MAX_GRAPH = 11


class _Feed:
    """One reading of a timeline, which several jobs continue in turn."""

    def __init__(self, source: Source) -> None:
        self.scope = cancel.Scope(gives_way=True)
        self.moments: PackedList[Moment] = PackedList()
        self.wanted = _AHEAD
        self.ended = False
        self.error: str | None = None
        self.graph_width = 1
        self._source = source()

    def read(self) -> Iterator[None]:
        """Read until `wanted` commits are loaded, and yield now and then so that they can be drawn."""
        pause = monotonic() + 0.02
        while len(self.moments) < self.wanted and not self.ended:
            with self.scope.entered():
                try:
                    self.moments.append(moment := next(self._source))
                    self.graph_width = min(max(self.graph_width, len(moment.graph)), _MAX_GRAPH)
                except StopIteration:
                    self.ended = True
                except MemtuiError as error:
                    self.ended, self.error = True, str(error)
            if monotonic() > pause:
                yield
                pause = monotonic() + 0.15
        yield


class Commits(Rows[Moment]):
    def __init__(self, session: Session, id: str, title: Callable[["Commits"], tuple[str, str]]) -> None:
        super().__init__(self._draw_row, lambda moment: moment.commit.id, id=id)
        self._session, self._title = session, title
        self._feed: _Feed | None = None
        self._target: str | None = None
        self._to_end = False
        self._costs: dict[str, int | None] = {}
        self._synopses: dict[str, Synopsis | None] = {}
        self._is_drawn = False
        self._tokenizer: Tokenizer | None = None
        self._when_empty = ""

    @property
    def total(self) -> str:
        """How many there are, as far as is known."""
        return f"{len(self.items):,}{'' if self.is_complete else '+'}"

    @property
    def is_complete(self) -> bool:
        return bool(self._feed and self._feed.ended)

    @property
    def error(self) -> str | None:
        return self._feed.error if self._feed else None

    def load(self, source: Source, when_empty: str, select: str | None = None, at_once: int = 0) -> None:
        """Show another timeline, on `select` or at the top. `at_once` rows are read before returning."""
        self.on_unmount()
        self._feed = feed = _Feed(source)
        self._target, self._when_empty, self._to_end = select, when_empty, False
        if at_once:
            feed.wanted = at_once
            list(feed.read())
            self._receive(None)
        else:
            feed.wanted = max(feed.wanted, len(self.items) + _AHEAD if select else 0)
            self._read()

    def on_unmount(self) -> None:
        if self._feed:
            self._feed.scope.cancel()
        app_of(self).jobs.patient -= {(self, "costs"), (self, "synopses")}
        app_of(self).jobs.cancel(self)

    def _read(self) -> None:
        if self._feed:
            app_of(self).jobs.stream(self, self._feed.read, self._receive)

    def _receive(self, _: None) -> None:
        feed = self._feed
        assert feed
        if self.items is not feed.moments:
            still_reading = len(feed.moments) < feed.wanted and not feed.ended
            if still_reading and self._target and all(each.commit.id != self._target for each in feed.moments):
                return
            self.empty_text = feed.error or self._when_empty
            keep = self.current is not None and self.current.commit.id == self._target
            first = feed.moments[0].commit.id if feed.moments else None
            self.show(feed.moments, None if keep else self._target or first)
        self.set_height(len(self.items))
        if self._to_end:
            super().move_to(len(self.items) - 1)
        self.label(*self._title(self))
        self.count_costs()

    def move_to(self, index: int) -> None:
        self._to_end = False
        super().move_to(index)

    def action_last(self) -> None:
        super().action_last()
        self._to_end = True
        self._want(sys.maxsize)

    def watch_top(self) -> None:
        self.call_later(self.count_costs)  # after the frame that answers the key

    def on_resize(self) -> None:
        self.count_costs()

    def _want(self, rows: int) -> None:
        if self._feed and not self._feed.ended and rows > self._feed.wanted:
            self._feed.wanted = min(rows + _AHEAD, sys.maxsize)
            self._read()

    def count_costs(self) -> None:
        """Work out the change in tokens for the rows in view, once the first inventory is in."""
        inventory, memory = self._session.inventory, self._session.memory
        if inventory is None:
            return
        end = self.top + self.size.height
        self._want(end + _AHEAD // 2)
        if inventory.tokenizer is not self._tokenizer:
            self._tokenizer, self._costs = inventory.tokenizer, {}
        costs, tokenizer = self._costs, inventory.tokenizer
        commits = [each.commit for each in self.items[self.top : end + 5] if each.commit.id not in costs]

        def count() -> None:
            costs.update(commit_costs(memory, commits, tokenizer))

        if commits:
            app_of(self).jobs.patient.add((self, "costs"))
            app_of(self).jobs.run((self, "costs"), count, lambda _: self.refresh())
        self._find_synopses()

    def on_mount(self) -> None:
        self.call_after_refresh(self._start_synopses)  # comparing imports much, which the first frame must not wait for

    def _start_synopses(self) -> None:
        self._is_drawn = True
        self._find_synopses()

    def _find_synopses(self) -> None:
        memory, known = self._session.memory, self._synopses
        in_view = (each.commit for each in self.items[self.top : self.top + self.size.height + 5])
        commits = [each for each in in_view if each.id not in known] if self._is_drawn else []

        def find() -> Iterator[None]:
            """It reports only rows that change, so that scrolling past good subjects repaints nothing."""
            for commit in commits:
                known[commit.id] = commit_synopsis(memory, commit)
                if known[commit.id]:
                    yield

        if commits:
            app_of(self).jobs.patient.add((self, "synopses"))
            app_of(self).jobs.stream((self, "synopses"), find, lambda _: self.refresh())

    def _draw_row(self, moment: Moment, width: int) -> Line:
        cost = ""
        if self._tokenizer and moment.commit.id in self._costs:
            tokens = self._costs[moment.commit.id]
            cost = "?" if tokens is None else wording.signed(tokens, self._tokenizer.exact)
        graph_width, synopsis = self._feed.graph_width if self._feed else 1, self._synopses.get(moment.commit.id)
        words = synopsis.text if synopsis else ""
        return commit_row(moment, self._session.layout, cost, width, graph_width, synopsis=words)
