"""The open memory as the screens know it, kept in step with the repository."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from textual.message import Message

from memtui import cancel, wording
from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError
from memtui.git.objects import Commit
from memtui.masking import MASKER
from memtui.memory.inventory import Inventory
from memtui.memory.memory import Memory
from memtui.service.live import LiveMemory, Reading
from memtui.state.config import Config
from memtui.ui.base import BaseApp
from memtui.ui.health.feed import HealthFeed
from memtui.ui.jobs import WRITING
from memtui.ui.keys import display
from memtui.ui.prompt_watch import PromptWatch
from memtui.ui.review.feed import ReviewFeed
from memtui.ui.tracing.feed import IndexFeed

if TYPE_CHECKING:
    from memtui.service.bisect import Bisection, Question

_HEAD_START_SECONDS = 0.15
"""How long the screen may have to itself, after a reading, before the inbox, the index and Health follow."""


class Reopen(Message):
    """Asks for the screens to start afresh on this memory."""

    def __init__(self, memory: Memory) -> None:
        super().__init__()
        self.memory = memory


class Session:
    def __init__(self, app: BaseApp, memory: Memory, config: Config) -> None:
        self.app, self.memory, self.config = app, memory, config
        self.line = memory
        """The memory on the branch that is shown and changed. `memory` is always on the agent's own."""
        self.past: Commit | None = None
        self.live = LiveMemory(memory, config)
        self.head = self.latest = self.live.first_head
        """What is shown, and the newest state of its branch."""
        self._masks = MASKER.known
        """How many secrets were known when the screens were last drawn."""
        self.tip = self.head.commit
        """The live commit of the branch that is checked out."""
        self.bisection: Bisection | None = None
        self.question: Question | None = None
        """The state that the bisection wants judged."""
        self.layout = self.live.first_layout
        self.checkout = self.live.checkout
        self.inventory: Inventory | None = None
        self.trouble: str | None = None
        """Why the repository cannot be read right now."""
        self.reviews = ReviewFeed(self)
        self.health = HealthFeed(self)
        self.tracing = IndexFeed(self)
        self.listeners: list[Callable[[object], None]] = []
        """Each is told what changed: the session itself, or one of its feeds."""
        self.prompt_watch = PromptWatch(self, self.live.closed)
        self._outdated = False
        self._complain: Callable[[MemtuiError], object] = app.complain

    @property
    def opened(self) -> OpenMemory:
        """What the service is given, on the branch that is shown."""
        return self.live.opened(self.line)

    @property
    def agents_own(self) -> OpenMemory:
        """The same on the agent's own branch, whichever is shown."""
        return self.live.opened(self.memory)

    @property
    def is_past(self) -> bool:
        return self.past is not None

    def go(self, commit: Commit | None, line: Memory | None = None) -> None:
        """Show a commit, or else the present; on another branch, if one is given."""
        if line and line.branch != self.line.branch:
            self.line, self.latest = line, self.live.snapshot(line)
            self.bisection = self.question = None
        self.past = commit if commit and commit.id != self.latest.commit else None
        self.head = self.live.snapshot(self.line, self.past) if self.past else self.latest
        self._reread()

    @property
    def _lanes(self) -> set[object]:
        return {self, self.tracing, self.health, self.reviews, self.prompt_watch}

    def glance(self) -> None:
        """Begin to read what is quick to read, for the first frame."""
        if self.inventory is None and not self.live.is_large:
            self.app.jobs.run(self, partial(self.live.glance, self.head), self._update, self._failed)

    def start(self) -> None:
        self.app.jobs.patient |= self._lanes
        self._complain = self.app.jobs.from_any_thread(self.app.complain)
        self._reread()
        self.app.jobs.run((self, "drafts"), self.live.unfinished_drafts, self._mention_drafts)
        self.prompt_watch.start()
        self.live.watch(self.app.jobs.from_any_thread(self.refresh))

    def _mention_drafts(self, paths: list[str]) -> None:
        if paths:
            self.app.tell(
                f"You have an unfinished draft of {wording.some(paths)}. {display(self.app.key_of('drafts'))} opens it."
            )

    def close(self) -> None:
        self.listeners.clear()
        self.app.jobs.patient -= self._lanes
        for lane in self._lanes:
            self.app.jobs.cancel(lane)
        self.live.close()

    def refresh(self) -> None:
        """Read the repository again. A reading under way ends first, so a busy agent cannot starve the screen."""
        if self.live.closed.is_set():
            return
        if self.app.jobs.busy(WRITING):  # it would only slow the write, and be outdated by it
            self.app.jobs.when_idle(self.refresh, _HEAD_START_SECONDS)
            return
        self._outdated = self.app.jobs.busy(self)
        if not self._outdated:
            self._reread()

    def _reread(self) -> None:
        self._outdated = False
        self.app.jobs.stream(self, self._read, self._update, self._failed)

    def _read(self) -> Iterator[Reading | None]:
        yield from self.live.read(self.line, self.past, self.inventory is None, self._complain)
        yield None  # the reading is complete

    def _update(self, state: Reading | None) -> None:
        if state is None:
            if self.memory.is_gone:
                self.app.jobs.run((self, "returned"), self.live.returned, self._reopen)
            self._download_once()
            self.app.jobs.when_idle(self._refresh_feeds, _HEAD_START_SECONDS)
            if self._outdated:
                self._reread()
            return
        if state.line is not self.line:
            self.bisection = self.question = None
            self.app.tell(f"The branch {self.line.branch} was deleted or checked out, so this is the agent's own.")
        self.line, self.tip, self.latest, self.checkout, self.inventory = state
        self.head = self.inventory.snapshot
        self.layout, self.trouble = self.inventory.layout, None
        self.announce(self)

    def _reopen(self, memory: Memory | None) -> None:
        if memory and not self.live.closed.is_set():
            for screen in self.app.screen_stack:  # a dialog may lie over the one that answers
                screen.post_message(Reopen(memory))

    def _refresh_feeds(self) -> None:
        if not self.live.closed.is_set():
            cancel.give_way()  # to the frame that shows what was read
            self.reviews.refresh()
            self.tracing.refresh()
            self.health.refresh()

    def _failed(self, error: MemtuiError) -> None:
        self.trouble = str(error)
        self.announce(self)
        self._update(None)

    def announce(self, source: object) -> None:
        if self._masks != MASKER.known:
            self._masks = MASKER.known
            self.app.mask_again()
        for listener in self.listeners:
            listener(source)

    def _download_once(self) -> None:
        if download := self.live.vocabulary_download():
            self.app.jobs.run(
                (self, "vocabulary"),
                download,
                lambda _: self.refresh(),
                lambda error: self.app.tell(f"Token counts stay estimates: {error}", "warning"),
            )
