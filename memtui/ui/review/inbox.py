"""The list of items, in groups."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from itertools import accumulate
from typing import NamedTuple

from textual.strip import Strip

from memtui import wording
from memtui.memory.facts import SIGNS
from memtui.review.assessment import Assessment, Mergeability
from memtui.review.items import Item, ItemKey, State
from memtui.review.runs.store import Outcome
from memtui.ui.draw.commits import without_type
from memtui.ui.draw.line import CHANGE_INKS, Line, rule
from memtui.ui.view import View
from memtui.ui.widgets.rows import Rows

_SHORT_FITS = {
    Mergeability.CONFLICT: "conflict",
    Mergeability.UNCOMMITTED: "unfinished",
    Mergeability.NOTHING: "no change",
    Mergeability.BLOCKED: "blocked",
}
_GROUP_INKS = {State.PENDING: "warning", State.RUNNING: "accent", State.APPLIED: "keyword", State.DISCARDED: "muted"}


class InboxRow(NamedTuple):
    item: Item
    assessment: Assessment | None
    group_size: int
    """Set on the first of its group; otherwise 0."""


def group_label(entry: InboxRow, whole: bool) -> Line:
    """Empty for all but the first of a group."""
    if not entry.group_size:
        return Line()
    title, ink = entry.item.group, "bad" if entry.item.lost else _GROUP_INKS[entry.item.state]
    return Line(title if whole else title.split()[0].rstrip(","), f"bold {ink}").add(f" {entry.group_size}", "muted")


def hindrance(item: Item, assessment: Assessment) -> str:
    """In a word, why it cannot simply be approved."""
    if item.run:
        return "unfinished" if item.run.outcome is Outcome.DIRTY else item.run.outcome or ""
    return _SHORT_FITS.get(assessment.fit, "") if assessment.fit else ""


def entry_row(entry: InboxRow, picked: bool, width: int) -> Line:
    item, assessment, roomy = entry.item, entry.assessment, width >= 72
    line = Line("✓ " if picked else "  ", "bold accent")
    line.add(f"{wording.age(item.time) if item.time else '':>6}  ", "muted")
    worst = assessment.risks[0] if assessment and assessment.risks else None
    line.add(
        *(("!! ", "bold bad") if worst and worst.is_serious else (" ! ", "bold warning") if worst else ("   ", ""))
    )
    if assessment and assessment.synopsis:
        line.add(assessment.synopsis.text, "italic")
    elif item.run or item.lead or item.waiting or item.state is State.APPLIED:
        line.add(without_type(item.run.request.reason.partition("\n")[0] if item.run else item.reason)[:300])
    else:
        line.add("still writing…" if item.state is State.RUNNING else "work that was never finished", "italic")
    right = Line()
    if assessment:
        right.add("  serious" * (assessment.severity == "error"), "bold bad")
        right.add(f"  {word}" if (word := hindrance(item, assessment)) else "", "warning")
        counts = Line()
        for change, number in assessment.counts.items():
            counts.add(f" {SIGNS[change]}{number:,}", CHANGE_INKS[change])
        right += Line(" " * (12 - counts.width if roomy else 1)) + counts
    return line.against(right.add(" "), width)


class InboxList(Rows[InboxRow]):
    """A group's name stands beside its first item; or, as a tall column has rows to spare, above it."""

    def __init__(self) -> None:
        super().__init__(self._draw_entry, lambda entry: entry.item.key, id="inbox")
        self.picked: set[ItemKey] = set()
        self._has_headings = False
        self._rows: list[int] = []

    @property
    def _is_column(self) -> bool:
        return not self.query_ancestor(View).classes.isdisjoint(("-columns", "-zoomed"))

    def show(self, items: Sequence[InboxRow], select: Hashable = None) -> None:
        self._has_headings = self._is_column
        steps = (3 if entry.group_size and self._has_headings else 1 for entry in items)
        self._rows = [row - 1 - self._has_headings for row in accumulate(steps)]
        super().show(items, select)
        if not self.cursor:
            self.scroll_to_row(0)

    def on_resize(self) -> None:
        if self._is_column != self._has_headings:
            self.show(self.items)

    def row_of(self, index: int) -> int:
        return self._rows[index] if 0 <= index < len(self._rows) else index

    def index_at(self, row: int) -> int:
        index = bisect_left(self._rows, row)
        return index if self._rows[index : index + 1] == [row] else len(self.items)

    def draw_row(self, row: int) -> Strip:
        below = self.index_at(row + 1)
        if self._has_headings and below < len(self.items) and self.items[below].group_size:
            return self.paint(Line(" ") + rule(group_label(self.items[below], whole=True), self.text_width - 1))
        return super().draw_row(row)

    def _draw_entry(self, entry: InboxRow, width: int) -> Line:
        roomy = width >= 100
        label = Line() if self._has_headings else group_label(self._naming(entry), roomy).fit(26 if roomy else 13)
        return label + entry_row(entry, entry.item.key in self.picked, width - label.width)

    def _naming(self, entry: InboxRow) -> InboxRow:
        """The top row names its group even when the group's first item has scrolled away."""
        if self.top < len(self.items) and entry is self.items[self.top]:
            return next(self.items[index] for index in range(self.top, -1, -1) if self.items[index].group_size)
        return entry
