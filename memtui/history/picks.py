"""The parts of a comparison that can be taken or left on their own."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from memtui.history.comparison import Comparison, FactChange, FileChange, Step

PickKey = frozenset[Hashable]
"""The same for a change and for its reverse."""


class Pick(NamedTuple):
    """One fact; or, with no fact, what happens to the file itself: a move, or a change that no fact shows."""

    key: PickKey
    file: FileChange
    change: FactChange | None

    @property
    def label(self) -> tuple[str, str | None]:
        """Unlike the key, this outlasts an edit elsewhere in the file."""
        return self.file.path, self.change.fact.text if self.change else None


def fact_key(change: FactChange) -> PickKey:
    return frozenset((path, fact) for path, fact in ((change.old_path, change.old), (change.path, change.new)) if fact)


def file_key(file: FileChange) -> PickKey:
    return frozenset(filter(None, (file.old_path, file.new_path)))


def _claims(file: FileChange) -> list[tuple[Step, FactChange]]:
    return [(step, step.change) for step in file.steps if step.change and step.change.fact.is_claim]


def picks_in(file: FileChange) -> list[PickKey]:
    """The keys of all that touches this file."""
    keys = [fact_key(change) for _, change in _claims(file)]
    return [file_key(file), *keys] if file.is_rename or not keys else keys


def picks(comparison: Comparison) -> Iterator[Pick]:
    for file in comparison.files:
        claims = _claims(file)
        if file.is_rename or not claims:
            yield Pick(file_key(file), file, None)
        yield from (Pick(fact_key(change), file, change) for step, change in claims if step.new or not change.new)
