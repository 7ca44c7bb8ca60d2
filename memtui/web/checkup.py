"""The health findings and the growth chart of a page."""

from dataclasses import dataclass

from memtui import wording
from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError
from memtui.git.checkout import Checkout
from memtui.health.checker import Checker
from memtui.health.rules.contradiction import ChangedFigure
from memtui.memory.inventory import Inventory
from memtui.memory.snapshot import Snapshot
from memtui.service.growth import Growth, growth
from memtui.web.diffs import Data
from memtui.web.limits import Limits, PrivateFiles
from memtui.wording import short_place


@dataclass(frozen=True)
class Chart:
    growth: Growth
    top: int
    path: str
    """In steps: a memory keeps its size until the next commit."""
    budget: float | None
    """The height of the budget's line, if that is near enough to show."""
    times: tuple[float, ...]
    """Those to label, evenly spaced."""


def lay_out(growth: Growth) -> Chart | None:
    if len(points := growth.points) < 2:
        return None
    start, span = points[0][0], points[-1][0] - points[0][0]
    most = max(tokens for _, tokens in points)
    top = _round_up(max(most, growth.limit) if growth.limit <= 2 * most else most)

    def height(tokens: int) -> float:
        return round(100 - 100 * tokens / top, 2)

    steps = (
        f"H{100 * ((time - start) / span if span else index / (len(points) - 1)):.2f}V{height(tokens)}"
        for index, (time, tokens) in enumerate(points)
    )
    budget = height(growth.limit) if 0 < growth.limit <= top else None
    times = tuple(start + span * part / 2 for part in range(3))
    return Chart(growth, top, f"M0 {height(points[0][1])}{''.join(steps)}", budget, times)


def _round_up(value: int) -> int:
    """To a number whose half is round too."""
    unit = int(10 ** max(len(str(value)) - 2, 0))
    return next(unit * step for step in (10, 12, 16, 20, 24, 30, 40, 50, 60, 80, 100) if unit * step >= value)


_QUOTE_THE_PAST = (ChangedFigure.id,)
_PLACES = 10
_READINGS = 100


def findings(
    opened: OpenMemory,
    snapshot: Snapshot,
    checkout: Checkout,
    history: bool,
    private: PrivateFiles,
    limits: Limits,
    left_out: list[str],
) -> list[Data]:
    report = Checker(opened).check(snapshot, checkout)
    found = [finding for finding in report.findings if history or finding.rule not in _QUOTE_THE_PAST]
    hidden = private.among(place.path for finding in found for place in finding.places)
    found = [finding for finding in found if hidden.isdisjoint(place.path for place in finding.places)]
    if len(found) > limits.findings:
        more = wording.count(len(found) - limits.findings, "finding")
        left_out.append(f"{more} after the worst {limits.findings:,}. `memtui check` lists them all.")
    return [
        {
            "rule": finding.rule,
            "severity": finding.severity,
            "message": finding.message,
            "advice": finding.advice,
            "places": [
                {
                    "path": place.path,
                    "line": place.line,
                    "text": wording.clipped(place.text, 300),
                    "under": short_place(place.under),
                }
                for place in finding.places[:_PLACES]
            ],
            "more": len(finding.places[_PLACES:]),
        }
        for finding in found[: limits.findings]
    ]


def chart(opened: OpenMemory, inventory: Inventory, left_out: list[str]) -> Chart | None:
    """It holds only numbers, so a page without history has it too."""
    try:
        return lay_out(growth(opened.memory, inventory.tokenizer, inventory.budget, _READINGS))
    except MemtuiError as error:
        left_out.append(f"The growth chart: {error}")
        return None
