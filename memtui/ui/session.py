"""The open memory as the screens know it, kept in step with the repository."""

import threading
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from memtui import cancel, wording
from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError
from memtui.git.checkout import Checkout, current_branch, read_checkout
from memtui.git.objects import Commit
from memtui.git.watch import watch
from memtui.masking import MASKER
from memtui.memory.inventory import MANY_FILES, Inventory, take_inventory
from memtui.memory.known_secrets import learn_secrets
from memtui.memory.measure import Scale
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.memory.tokens import Tokenizer
from memtui.memory.vocabulary import Vocabulary, download_vocabulary, load_vocabulary, may_download
from memtui.state.config import Config
from memtui.ui.base import BaseApp
from memtui.ui.health.feed import HealthFeed
from memtui.ui.jobs import WRITING
from memtui.ui.keys import display
from memtui.ui.prompt_watch import PromptWatch
from memtui.ui.review.feed import ReviewFeed
from memtui.ui.tracing.feed import IndexFeed

if TYPE_CHECKING:
    from memtui.history.bisect import Bisection, Question

_FIRST_LOOK_SECONDS = 0.03

_HEAD_START_SECONDS = 0.15
"""How long the screen may have to itself, after a reading, before the inbox, the index and Health follow."""


class _Reading(NamedTuple):
    line: Memory
    tip: str | None
    latest: Snapshot
    checkout: Checkout
    inventory: Inventory


class Session:
    def __init__(self, app: BaseApp, memory: Memory, config: Config) -> None:
        self.app, self.memory, self.config = app, memory, config
        self.line = memory
        """The memory on the branch that is shown and changed. `memory` is always on the agent's own."""
        self.past: Commit | None = None
        self.head = self.latest = memory.head()
        """What is shown, and the newest state of its branch."""
        learn_secrets(memory, _FIRST_LOOK_SECONDS)
        self._masks = MASKER.known
        """How many secrets were known when the screens were last drawn."""
        self.tip = self.head.commit
        """The live commit of the branch that is checked out."""
        self.bisection: Bisection | None = None
        self.question: Question | None = None
        """The state that the bisection wants judged."""
        self.layout = memory.layout(self.head)
        self.checkout = Checkout(current_branch(memory.repo))
        self.scale = Scale(Tokenizer())
        self.inventory: Inventory | None = None
        self.trouble: str | None = None
        """Why the repository cannot be read right now."""
        self.unrecorded: str | None = None
        """What the last snapshot of a tracked folder had to leave out."""
        self.reviews = ReviewFeed(self)
        self.health = HealthFeed(self)
        self.tracing = IndexFeed(self)
        self.listeners: list[Callable[[object], None]] = []
        """Each is told what changed: the session itself, or one of its feeds."""
        self._stop = threading.Event()
        self.prompt_watch = PromptWatch(self, self._stop)
        self._watcher: threading.Thread | None = None
        self._outdated = self._sought_vocabulary = self._tried_download = False
        self._complain: Callable[[MemtuiError], object] = app.complain

    @property
    def opened(self) -> OpenMemory:
        """What the service is given, on the branch that is shown."""
        return OpenMemory(self.line, self.config, self.scale)

    @property
    def is_past(self) -> bool:
        return self.past is not None

    def go(self, commit: Commit | None, line: Memory | None = None) -> None:
        """Show a commit, or else the present; on another branch, if one is given."""
        if line and line.branch != self.line.branch:
            self.line, self.latest = line, line.head()
            self.bisection = self.question = None
        self.past = commit if commit and commit.id != self.latest.commit else None
        self.head = self.line.snapshot(self.past.id) if self.past else self.latest
        self._reread()

    @property
    def _lanes(self) -> set[object]:
        return {self, self.tracing, self.health, self.reviews, self.prompt_watch}

    def glance(self) -> None:
        """Begin to read what is quick to read, for the first frame."""
        if self.inventory is None and not self.is_large:
            self.app.jobs.run(self, lambda: self._quickly(self.memory, self.head), self._update, self._failed)

    @cached_property
    def is_large(self) -> bool:
        """As it was when opened. Even listing all the files would hold up the first frame."""
        return any(islice(self.memory.repo.walk(self.head.commit), MANY_FILES, None))

    def start(self) -> None:
        self.app.jobs.patient |= self._lanes
        self._complain = self.app.jobs.from_any_thread(self.app.complain)
        self._reread()
        self.app.jobs.run((self, "leftovers"), self._leftovers, self._mention_drafts)
        self.prompt_watch.start()
        changed = self.app.jobs.from_any_thread(self.refresh)
        self._watcher = threading.Thread(
            target=watch, args=(self.memory.repo.location, changed, self._stop), daemon=True
        )
        self._watcher.start()

    def _leftovers(self) -> list[str]:
        """Put right what a killed memtui left, and return the files that have a draft."""
        from memtui.state.drafts import Drafts

        if self.memory.write_marker.exists():
            from memtui.changes.apply import recover_if_killed

            recover_if_killed(self.memory)
        if not (drafts := Drafts(self.memory.state_folder).all()):
            return []
        from memtui.changes.edit import has_work

        return [draft.path for draft in drafts if has_work(draft)]

    def _mention_drafts(self, paths: list[str]) -> None:
        if paths:
            self.app.tell(
                f"You have an unfinished draft of {wording.some(paths)}. {display(self.app.key_of('drafts'))} opens it."
            )

    def close(self) -> None:
        self.listeners.clear()
        self._stop.set()
        self.app.jobs.patient -= self._lanes
        for lane in self._lanes:
            self.app.jobs.cancel(lane)
        if self._watcher:
            self._watcher.join(1)
        self.scale.tokenizer.remember()

    def refresh(self) -> None:
        """Read the repository again. A reading under way ends first, so a busy agent cannot starve the screen."""
        if self._stop.is_set():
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

    def _read(self) -> Iterator[_Reading | None]:
        memory, line, past = self.memory, self.line, self.past
        if line.branch and (
            line.branch == current_branch(line.repo) or not line.repo.target(f"refs/heads/{line.branch}")
        ):
            line = memory
        self.unrecorded = memory.catch_up()
        latest = line.head()
        head = line.snapshot(past.id) if past else latest
        reading = partial(_Reading, line, memory.repo.head() if line.branch else latest.commit, latest)
        if self.inventory is None:
            yield reading(self.checkout, take_inventory(memory, head, self.scale, self.config, quick=True))
        learn_secrets(line)
        scale = self._best_scale()
        try:
            checkout = read_checkout(memory.repo)
        except MemtuiError:
            # What is committed can be shown even so.
            yield reading(self.checkout, take_inventory(memory, head, scale, self.config))
            raise
        inventory = take_inventory(
            memory, head, scale, self.config, () if past or line.branch else memory.unsaved(checkout.uncommitted)
        )
        inventory.backlinks  # noqa: B018 (worked out here, off the UI thread)
        yield reading(checkout, inventory)
        yield None

    def _quickly(self, memory: Memory, head: Snapshot) -> _Reading:
        inventory = take_inventory(memory, head, self.scale, self.config, quick=True)
        return _Reading(memory, head.commit, head, self.checkout, inventory)

    def _best_scale(self) -> Scale:
        """Looks for the vocabulary once, on the reading's thread."""
        if not self._sought_vocabulary:
            try:
                if vocabulary := load_vocabulary(self.config):
                    self.scale = Scale(Tokenizer(vocabulary))
            except MemtuiError as error:
                self._tried_download = True  # the config names a vocabulary of the user's own
                self._complain(error)
            self._sought_vocabulary = True
        return self.scale

    def _update(self, state: _Reading | None) -> None:
        if state is None:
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

    def _refresh_feeds(self) -> None:
        if not self._stop.is_set():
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
        if not (self._tried_download or self.scale.tokenizer.exact) and may_download():
            self._tried_download = True
            self.app.jobs.run(
                (self, "vocabulary"),
                lambda: download_vocabulary(self.config),
                self._downloaded,
                lambda error: self.app.tell(f"Token counts stay estimates: {error}", "warning"),
            )

    def _downloaded(self, vocabulary: Vocabulary) -> None:
        if not self._stop.is_set():
            self.scale = Scale(Tokenizer(vocabulary))
            self._reread()
