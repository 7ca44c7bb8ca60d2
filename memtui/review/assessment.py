"""What the person needs to know about an item: its warnings, its cost, and whether it merges."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from memtui import wording
from memtui.memory.layout import Tag
from memtui.review.items import Item, State

if TYPE_CHECKING:
    from memtui.health.findings import Finding, Severity
    from memtui.history.synopsis import Synopsis
    from memtui.memory.facts import Change, Fact


class Mergeability(StrEnum):
    CLEAN = "clean"
    CONFLICT = "conflict"
    UNCOMMITTED = "uncommitted"
    NOTHING = "nothing"
    BLOCKED = "blocked"


FIT_WORDS = {
    Mergeability.CLEAN: "ready to approve",
    Mergeability.CONFLICT: "conflicts with the memory",
    Mergeability.UNCOMMITTED: "left unfinished",
    Mergeability.NOTHING: "changes nothing",
    Mergeability.BLOCKED: "cannot be approved",
}


_LOSSES = ("lost", "pinned", "blanked", "mass-deletion")


class Risk(NamedTuple):
    code: str
    weight: int
    text: str

    @property
    def is_serious(self) -> bool:
        return self.weight >= 60


def risk_about(code: str, weight: int, what: str, subjects: "Iterable[Fact | str]") -> Iterator[Risk]:
    """None without subjects. It quotes the first, and counts the rest."""
    if found := list(subjects):
        first, more = found[0], f", and {len(found) - 1:,} more" * (len(found) > 1)
        text, under = (first, "") if isinstance(first, str) else (first.text, wording.short_place(first.place))
        yield Risk(code, weight, f"{what}: “{wording.clipped(text, 140)}”{f' under “{under}”' * bool(under)}{more}")


class Stake(NamedTuple):
    """One fact's part in a warning."""

    code: str
    weight: int
    what: str
    fact: "Fact"


class Mildness(NamedTuple):
    """Whether a gate for risky changes lets a change through, and why."""

    is_mild: bool
    reason: str


@dataclass(frozen=True)
class Assessment:
    risks: tuple[Risk, ...]
    cost: int
    """What it adds to the context, in tokens."""
    fit: Mergeability | None = None
    """None for what is already applied, or still running."""
    escape: str | None = None
    """Why the gate did not hold it."""
    mildness: Mildness | None = None
    """None unless the gate is on for risky changes."""
    counts: "Mapping[Change, int]" = field(default_factory=dict)
    synopsis: "Synopsis | None" = None
    """What it changes, if its commit's subject does not say."""
    basis: tuple[str | None, bool] | None = None
    """The commit that it was judged against, and whether tokens were exact. A change to either redraws the item."""
    find: "Callable[[], tuple[Finding, ...]]" = field(default=tuple, compare=False, repr=False)

    @cached_property
    def findings(self) -> "tuple[Finding, ...]":
        """The health findings that it adds. Worked out when first read, which checks the whole memory."""
        return self.find()

    @property
    def losses(self) -> tuple[Risk, ...]:
        """The warnings that make it serious."""
        return tuple(risk for risk in self.risks if risk.code in _LOSSES)

    @property
    def severity(self) -> "Severity":
        return "error" if self.losses else "warning" if self.risks else "info"

    @property
    def weight(self) -> int:
        return sum(risk.weight for risk in self.risks[:1]) * 10 + len(self.risks)


def riskiest_first(item: Item, assessment: Assessment | None) -> tuple[int, bool, int, bool, int]:
    """A sort key: by group, severity and worst warning; then a person's commits last, then newest first."""
    is_a_persons = bool(item.lead and item.memory.layout().attribute(item.lead).tag is Tag.HUMAN)
    group = -1 if item.lost else list(State).index(item.state)
    is_serious, weight = (bool(assessment.losses), assessment.weight) if assessment else (False, 0)
    return group, not is_serious, -weight, is_a_persons, -item.time
