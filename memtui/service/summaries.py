"""One memory at a glance: what was read of it, what in it needs the person, and that in a few words."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Literal, NamedTuple

from memtui import wording
from memtui.git.objects import Commit
from memtui.memory.layout import Agent, Budget
from memtui.review.assessment import Risk
from memtui.review.items import ItemKey
from memtui.service.status import Status

if TYPE_CHECKING:
    from memtui.health.findings import Severity

_STEADY = 0.02
"""A context that changed by less than this share has no trend."""


class Urgency(IntEnum):
    SERIOUS = 0
    BROKEN = 1
    WARNING = 2
    WAITING = 3
    NOTE = 4
    UNKNOWN = 5
    NONE = 6


class Waiting(NamedTuple):
    """An item of the inbox. It holds none of the memory's files, so that many memories take little room."""

    key: ItemKey
    reason: str
    group: str
    time: int
    severity: "Severity"
    weight: int
    risk: Risk | None
    """Its worst warning."""

    @property
    def urgency(self) -> Urgency:
        if self.risk is None:
            return Urgency.WAITING
        return Urgency.SERIOUS if self.severity == "error" or self.risk.is_serious else Urgency.WARNING

    @property
    def rank(self) -> tuple[Urgency, bool, int]:
        return self.urgency, self.severity != "error", -self.weight


class Concern(NamedTuple):
    """Something that needs the person."""

    urgency: Urgency
    text: str
    view: str
    """The screen that deals with it."""
    item: Waiting | None = None
    is_gate: bool = False


class Trend(NamedTuple):
    tokens: int
    """How much the context has grown."""
    since: int


class Cell(NamedTuple):
    text: str
    tone: Literal["", "muted", "accent", "good", "warning", "bad"] = ""


class Cells(NamedTuple):
    """A summary in a word or two for each column."""

    waiting: Cell
    gate: Cell
    budget: Cell
    changed: Cell
    sync: Cell


_UNREAD = Cell("…", "muted")


class Summary(NamedTuple):
    """One memory at a glance. A part that is None has not been read."""

    agent: Agent
    problem: str | None = None
    """Why the memory cannot be read."""
    layout: str | None = None
    is_gone: bool = False
    status: Status | None = None
    is_gate_tested: bool = False
    """Until it is, a gate may be known to fail, but not to hold."""
    tokens: int | None = None
    exact: bool = False
    budget: Budget | None = None
    last_change: Commit | None = None
    trend: Trend | None = None
    open_count: int | None = None
    waiting: tuple[Waiting, ...] | None = None
    """The open items with their warnings, worst first."""
    is_first_sight: bool = False
    """Review's baseline was only now set."""
    never_reviewed: int = 0
    """How many commits lie before the baseline."""
    is_outdated: bool = False
    """The memory has changed since, and is being read again."""
    stamp: str = ""
    """Of its files, just after its inbox was read."""

    def count(self, severity: "Severity") -> int:
        return sum(item.severity == severity for item in self.waiting or ())

    @property
    def is_complete(self) -> bool:
        return bool(self.problem) or (self.waiting is not None and self.is_gate_tested and not self.is_outdated)

    @property
    def concerns(self) -> list[Concern]:
        """Worst first."""
        return sorted(self._concerns(), key=lambda each: each.urgency)

    def _concerns(self) -> Iterator[Concern]:
        if self.problem:
            yield Concern(Urgency.BROKEN, f"It cannot be read: {self.problem}", "memory")
        if self.is_gone:
            yield Concern(Urgency.SERIOUS, "Its folder is gone. Rejecting the loss in Review brings it back.", "review")
        if self.waiting:
            worst = self.waiting[0]
            yield Concern(
                worst.urgency, worst.risk.text if worst.risk else f"{worst.group}: {worst.reason}", "review", worst
            )
        elif self.open_count:
            yield Concern(Urgency.WAITING, f"{self.open_count:,} to review; still looking for warnings", "review")
        if (status := self.status) and status.gate.trouble:
            yield Concern(Urgency.BROKEN, status.gate.trouble, "review", is_gate=True)
        if status and status.unrecorded:
            yield Concern(Urgency.WARNING, f"Review cannot see all of it: {status.unrecorded}", "memory")
        if status and status.checkout.unfinished:
            yield Concern(Urgency.WARNING, f"A {status.checkout.unfinished} is unfinished in its repository.", "memory")
        if (budget := self.budget) and budget.used > budget.limit:
            yield Concern(Urgency.WARNING, f"It is over its budget ({budget.source}).", "health")
        if self.agent.orphaned:
            yield Concern(Urgency.NOTE, f"Nothing loads it any more: {self.agent.orphaned}", "health")
        if status and not (status.is_live or self.is_gone):
            yield Concern(Urgency.NOTE, "The agent reads its server, which may lack what is here; sync it.", "memory")
        if status and status.checkout.behind:
            ahead = wording.count(status.checkout.behind, "commit")
            yield Concern(Urgency.NOTE, f"The remote is {ahead} ahead, which Review has not seen; sync it.", "review")

    @property
    def urgency(self) -> Urgency:
        calm = Urgency.NONE if self.is_complete else Urgency.UNKNOWN
        return min((each.urgency for each in self._concerns()), default=calm)

    @property
    def rank(self) -> tuple[Urgency, tuple[Urgency, bool, int]]:
        """A sort key, for the worst first."""
        return self.urgency, self.waiting[0].rank if self.waiting else (Urgency.NONE, True, 0)

    @property
    def share(self) -> float:
        """How much of its budget is used."""
        return self.budget.used / max(self.budget.limit, 1) if self.budget else 0

    @property
    def cells(self) -> Cells:
        if (status := self.status) is None:
            return Cells(self._waiting_cell(), *[_UNREAD] * 4)
        gate = Cell("holds", "good") if status.gate.holds else Cell("off", "muted")
        gate = Cell("fails", "bad") if status.gate.trouble else gate if self.is_gate_tested else _UNREAD
        changed = Cell(wording.age(self.last_change.time)) if self.last_change else Cell("never", "muted")
        changed = Cell("?", "muted") if self.is_gone else changed
        changed = Cell("● edits", "warning") if status.checkout.uncommitted else changed
        return Cells(self._waiting_cell(), gate, self._budget_cell(), changed, _sync_cell(status))

    def _waiting_cell(self) -> Cell:
        if self.waiting is None and self.open_count:
            return Cell(f"{self.open_count:,} · checking…")
        if self.waiting is None or self.is_outdated:
            return Cell("reading…", "muted")
        if not self.waiting:
            return Cell("baseline set", "accent") if self.is_first_sight else Cell("nothing", "muted")
        if serious := self.count("error"):
            return Cell(f"{len(self.waiting):,} · {serious:,} serious", "bad")
        if warned := self.count("warning"):
            is_grave = self.waiting[0].urgency is Urgency.SERIOUS
            return Cell(f"{len(self.waiting):,} · {warned:,} flagged", "bad" if is_grave else "warning")
        return Cell(f"{len(self.waiting):,} to review")

    def _budget_cell(self) -> Cell:
        if self.is_gone:
            return Cell("gone", "bad")
        share, change = self.share, self.trend.tokens if self.trend else 0
        about = "≈" * bool(self.budget and self.budget.unit == "token" and not self.exact)
        percent = "<1" if 0 < share < 0.01 else f"{about}{min(round(share * 100), 999)}"
        arrow = "" if abs(change) <= _STEADY * (self.tokens or 0) else " ↗" if change > 0 else " ↘"
        return Cell(f"{percent:>4}%{arrow}", "bad" if share > 1 else "warning" if share >= 0.8 else "")


def _sync_cell(status: Status) -> Cell:
    if not status.remote:
        return Cell("–", "muted")
    if not status.is_counted:
        return Cell("?", "warning")
    ahead, behind = status.checkout.ahead, status.checkout.behind
    counts = f"↑{ahead}" * bool(ahead) + f"↓{behind}" * bool(behind)
    return Cell(counts, "warning") if counts else Cell("level", "muted")


class Overview(NamedTuple):
    summaries: Sequence[Summary]
    """Worst first, and otherwise the most recently active first."""
    problems: Sequence[str]
    """Why some memories may be missing."""
