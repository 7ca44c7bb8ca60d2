"""How an item looks as a row of the inbox."""

from typing import NamedTuple

from memtui import wording
from memtui.review.assessment import Assessment, Fit
from memtui.review.items import Item, State
from memtui.review.notices import group_title
from memtui.review.runs.run import Outcome
from memtui.ui.draw.commits import without_type
from memtui.ui.draw.line import Line

_SHORT_FITS = {
    Fit.CONFLICT: "conflict",
    Fit.UNCOMMITTED: "unfinished",
    Fit.NOTHING: "no change",
    Fit.BLOCKED: "blocked",
}
_GROUP_INKS = {State.PENDING: "warning", State.RUNNING: "accent", State.APPLIED: "keyword", State.DISCARDED: "muted"}
SERIOUS = 60


class Entry(NamedTuple):
    item: Item
    assessment: Assessment | None
    group_size: int
    """Set on the first of its group; otherwise 0."""


def group_label(entry: Entry, whole: bool) -> Line:
    """Empty for all but the first of a group."""
    if not entry.group_size:
        return Line()
    title, ink = group_title(entry.item), "bad" if entry.item.lost else _GROUP_INKS[entry.item.state]
    return Line(title if whole else title.split()[0].rstrip(","), f"bold {ink}").add(f" {entry.group_size}", "muted")


def hindrance(item: Item, assessment: Assessment) -> str:
    """In a word, why it cannot simply be approved."""
    if item.run:
        return "unfinished" if item.run.outcome is Outcome.DIRTY else item.run.outcome or ""
    return _SHORT_FITS.get(assessment.fit, "") if assessment.fit else ""


def entry_row(entry: Entry, picked: bool, width: int) -> Line:
    item, assessment, roomy = entry.item, entry.assessment, width >= 72
    line = Line("✓ " if picked else "  ", "bold accent")
    line.add(f"{wording.age(item.time) if item.time else '':>6}  ", "muted")
    worst = assessment.risks[0].weight if assessment and assessment.risks else 0
    line.add(*(("!! ", "bold bad") if worst >= SERIOUS else (" ! ", "bold warning") if worst else ("   ", "")))
    if item.run or item.lead:
        line.add(without_type(item.run.request.reason.partition("\n")[0] if item.run else item.reason)[:300])
    else:
        line.add("still writing…" if item.state is State.RUNNING else "work that was never finished", "italic")
    right = Line()
    if assessment:
        from memtui.ui.draw.signs import CHANGE_INKS, SIGNS  # not needed in the first frame

        right.add(f"  {word}" if (word := hindrance(item, assessment)) else "", "warning")
        counts = Line()
        for change, number in assessment.counts.items():
            counts.add(f" {SIGNS[change]}{number:,}", CHANGE_INKS[change])
        right += Line(" " * (12 - counts.width if roomy else 1)) + counts
    return line.against(right.add(" "), width)
