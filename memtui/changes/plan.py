"""A change that has been worked out but not made."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from memtui.changes.merge.conflicts import Answers
from memtui.changes.staging import Staging
from memtui.git.checkout import DiskFile
from memtui.git.objects import Person
from memtui.git.repository import EntryPair
from memtui.history.comparison import Comparison, compare
from memtui.memory.layout import Budget
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot, differences_between

_MAX_PREVIEW_BYTES = 500_000


@dataclass(frozen=True)
class Intent:
    """What an action says about itself."""

    action: str
    title: str
    reason: str = ""
    """The reason that is offered; without one, the title is."""
    trailers: tuple[tuple[str, str], ...] = ()
    author: Person | None = None
    """Whose words these are, if not the person's who commits them."""
    names_reviewer: bool = False
    only_tidies: bool = False
    """What it removes is said elsewhere, so the person refuses nothing."""
    is_typed: bool = False
    """The person wrote the facts that it changes, and so has read them."""
    undoes: str | None = None
    redoes: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    """Kept in the operation log."""
    conceal: Callable[[bytes], bytes] | None = field(default=None, compare=False)
    """Hides, in the files as they were, what the preview must not show."""

    @property
    def is_worth_logging(self) -> bool:
        """Whether it means something even if no file changes."""
        return bool(self.undoes or self.redoes or self.details)


Recipe = Callable[[Staging], Intent]
"""An action with its arguments. It runs again if the memory has moved on by the time it is applied."""


@dataclass(frozen=True)
class Plan:
    memory: Memory
    recipe: Recipe
    answers: Answers
    intent: Intent
    before: Snapshot
    after: Snapshot
    differences: Mapping[str, EntryPair]
    origins: Mapping[str, str]
    tokens: tuple[int, int]
    """In context, before and after."""
    exact: bool
    budget: Budget
    warnings: tuple[str, ...]
    refusals: tuple[str, ...]
    on_disk: frozenset[str] = field(default=frozenset(), kw_only=True)
    """The files that the agent has not committed, which are changed on disk alone."""

    @property
    def committed(self) -> Mapping[str, EntryPair]:
        return {path: pair for path, pair in self.differences.items() if path not in self.on_disk}

    @property
    def reason(self) -> str:
        return self.intent.reason or self.intent.title

    @property
    def is_empty(self) -> bool:
        return not (self.differences or self.intent.is_worth_logging)

    @cached_property
    def comparison(self) -> Comparison:
        before, differences = self.before, self.differences
        if conceal := self.intent.conceal:
            shown = {path: conceal(before.read(path)) for path in differences}
            before = before.with_files(
                {path: DiskFile(before.files[path].mode, len(data), data) for path, data in shown.items()}
            )
            differences = differences_between(before, self.after)
        return compare(self.memory, before, self.after, differences, _MAX_PREVIEW_BYTES, self.origins)
