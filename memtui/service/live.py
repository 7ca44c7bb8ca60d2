"""A memory that stays open while its agent works: reading it again, watching it, and finding its tokenizer."""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError
from memtui.git.checkout import Checkout, current_branch, read_checkout
from memtui.git.objects import Commit
from memtui.git.remote import last_fetch, remote_name
from memtui.git.watch import watch
from memtui.memory.conversations import Compiled
from memtui.memory.inventory import MANY_FILES, Inventory, take_inventory
from memtui.memory.known_secrets import learn_secrets
from memtui.memory.layout import Layout, Tier
from memtui.memory.measure import Measurer
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.memory.tokens import Tokenizer
from memtui.memory.vocabulary import download_vocabulary, load_vocabulary, may_download
from memtui.service.opening import memory_at, repair
from memtui.state.config import Config

_FIRST_LOOK_SECONDS = 0.03


class Reading(NamedTuple):
    line: Memory
    """The memory on the branch that was read."""
    tip: str | None
    latest: Snapshot
    checkout: Checkout
    inventory: Inventory


def compiled_prompt(layout: Layout) -> Compiled | None:
    return layout.compiled()


def why_no_lock(layout: Layout, shown: Snapshot, paths: Iterable[str], locked: bool) -> str | None:
    return layout.write_rules().why_no_lock(shown, paths, locked)


class LiveMemory:
    """Making one is quick. The first `read` repairs the memory, and learns the rest of its secrets."""

    def __init__(self, memory: Memory, config: Config) -> None:
        self.memory, self.config, self.location = memory, config, memory.repo.location
        self.first_head = memory.head()
        self.first_layout = memory.layout(self.first_head)
        learn_secrets(memory, 0 if self.is_large else _FIRST_LOOK_SECONDS)  # a large one could not finish anyway
        self.checkout = Checkout(current_branch(memory.repo))
        """The last one that could be read."""
        self.measurer = Measurer(Tokenizer())
        self.closed = threading.Event()
        self._watcher: threading.Thread | None = None
        self._repaired = self._sought_vocabulary = self._tried_download = False

    def returned(self) -> Memory | None:
        """The memory itself, if this stands in for one that was gone and is there again."""
        memory = self.memory
        return memory_at(memory.path) if memory.is_gone and memory.path.exists() else None

    def opened(self, line: Memory) -> OpenMemory:
        return OpenMemory(line, self.config, self.measurer)

    @cached_property
    def is_large(self) -> bool:
        """Whether, when it was opened, even listing all the files would hold up the first frame."""
        return any(islice(self.memory.repo.walk(self.first_head.commit), MANY_FILES, None))

    @property
    def history_caveat(self) -> str:
        return "a shallow clone: older history is not here" * self.memory.repo.is_shallow

    def snapshot(self, line: Memory, past: Commit | None = None) -> Snapshot:
        return line.snapshot(past.id) if past else line.head()

    def glance(self, head: Snapshot) -> Reading:
        """Lists the files, and measures only those that are quick to measure."""
        inventory = take_inventory(self.memory, head, self.measurer, self.config, quick=True)
        return Reading(self.memory, head.commit, head, self.checkout, inventory)

    def context_files(self, head: Snapshot) -> Inventory:
        """Only the files in context, found without listing the others."""
        tier = self.memory.layout(head).tier
        nearby = head.repo.walk(head.commit, lambda folder: tier(f"{folder}any.md") is Tier.CONTEXT)
        in_context = head.only({path: entry for path, entry in nearby if tier(path) is Tier.CONTEXT})
        return take_inventory(self.memory, in_context, self.measurer, self.config)

    def read(
        self, line: Memory, past: Commit | None, quick_first: bool, complain: Callable[[MemtuiError], object]
    ) -> Iterator[Reading]:
        """Reads a branch, at `past` or at its newest. `complain` gets the faults that do not stop the reading."""
        memory = self.memory
        if not self._repaired:
            try:
                repair(memory)
            except MemtuiError as error:
                complain(error)
            self._repaired = True
        if line.branch and (
            line.branch == current_branch(line.repo) or not line.repo.target(f"refs/heads/{line.branch}")
        ):
            line = memory
        memory.catch_up()
        latest = line.head()
        head = line.snapshot(past.id) if past else latest
        reading = partial(Reading, line, memory.repo.head() if line.branch else latest.commit, latest)
        if quick_first:
            yield reading(self.checkout, take_inventory(memory, head, self.measurer, self.config, quick=True))
        learn_secrets(line)
        self._seek_vocabulary(complain)
        try:
            self.checkout = checkout = read_checkout(memory.repo)
        except MemtuiError:
            # What is committed can be shown even so.
            yield reading(self.checkout, take_inventory(memory, head, self.measurer, self.config))
            raise
        uncommitted = () if past or line.branch else memory.unsaved(checkout.uncommitted)
        inventory = take_inventory(memory, head, self.measurer, self.config, uncommitted)
        inventory.backlinks  # noqa: B018 (worked out here, off the UI thread)
        yield reading(checkout, inventory)

    def _seek_vocabulary(self, complain: Callable[[MemtuiError], object]) -> None:
        if not self._sought_vocabulary:
            try:
                if vocabulary := load_vocabulary(self.config):
                    self.measurer = Measurer(Tokenizer(vocabulary))
            except MemtuiError as error:
                self._tried_download = True  # the config names a vocabulary of the user's own
                complain(error)
            self._sought_vocabulary = True

    def vocabulary_download(self) -> Callable[[], None] | None:
        """The work that makes token counts exact, if it is needed and allowed. It is offered once."""
        if self._tried_download or self.measurer.tokenizer.exact or not may_download():
            return None
        self._tried_download = True

        def download() -> None:
            self.measurer = Measurer(Tokenizer(download_vocabulary(self.config)))

        return download

    def fetch_time(self) -> float | None:
        """When the remote was last fetched: 0 if never, and None if there is no remote."""
        return (last_fetch(self.memory.repo) or 0) if remote_name(self.memory.repo) else None

    def unfinished_drafts(self) -> list[str]:
        if not (drafts := self.opened(self.memory).drafts.all()):
            return []
        from memtui.service.edit import has_work

        return [draft.path for draft in drafts if has_work(draft)]

    def watch(self, changed: Callable[[], None]) -> None:
        """Calls `changed` from another thread, until this is closed."""
        location, layout = self.location, self.first_layout
        self._watcher = threading.Thread(
            target=lambda: watch(location, changed, self.closed, layout.review_rules().waiting_folder), daemon=True
        )
        self._watcher.start()

    def close(self) -> None:
        self.closed.set()
        if self._watcher:
            self._watcher.join(1)
        self.measurer.tokenizer.remember()
