"""The health findings and the growth chart of a page."""

from memtui import wording
from memtui.changes.desk import Desk
from memtui.errors import MemtuiError
from memtui.git.checkout import Checkout
from memtui.health.checker import Checker
from memtui.health.growth import growth
from memtui.health.rules.changed_figure import ChangedFigure
from memtui.memory.inventory import Inventory
from memtui.memory.places import short_place
from memtui.memory.snapshot import Snapshot
from memtui.web.chart import Chart, lay_out
from memtui.web.diffs import Data
from memtui.web.limits import Limits
from memtui.web.private_files import PrivateFiles

_QUOTE_THE_PAST = (ChangedFigure.id,)
_PLACES = 10
_READINGS = 100


def findings(
    desk: Desk,
    snapshot: Snapshot,
    checkout: Checkout,
    history: bool,
    private: PrivateFiles,
    limits: Limits,
    left_out: list[str],
) -> list[Data]:
    report = Checker(desk).check(snapshot, checkout)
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


def chart(desk: Desk, inventory: Inventory, left_out: list[str]) -> Chart | None:
    """It holds only numbers, so a page without history has it too."""
    try:
        return lay_out(growth(desk.memory, inventory.tokenizer, inventory.budget, _READINGS))
    except MemtuiError as error:
        left_out.append(f"The growth chart: {error}")
        return None
