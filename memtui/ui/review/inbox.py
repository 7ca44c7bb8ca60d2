"""The list of items, in groups."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from itertools import accumulate

from textual.strip import Strip

from memtui.ui.draw.line import Line, rule
from memtui.ui.review.drawing import Entry, entry_row, group_label
from memtui.ui.review.feed import ItemKey, key_of
from memtui.ui.view import View
from memtui.ui.widgets.rows import Rows


class Inbox(Rows[Entry]):
    """A group's name stands beside its first item; or, as a tall column has rows to spare, above it."""

    def __init__(self) -> None:
        super().__init__(self._draw_entry, lambda entry: key_of(entry.item), id="inbox")
        self.picked: set[ItemKey] = set()
        self._has_headings = False
        self._rows: list[int] = []

    @property
    def _is_column(self) -> bool:
        return not self.query_ancestor(View).classes.isdisjoint(("-columns", "-zoomed"))

    def show(self, items: Sequence[Entry], select: Hashable = None) -> None:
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

    def render_line(self, y: int) -> Strip:
        below = self.index_at(self.top + y + 1)
        if self._has_headings and below < len(self.items) and self.items[below].group_size:
            return self.paint(Line(" ") + rule(group_label(self.items[below], whole=True), self.text_width - 1))
        return super().render_line(y)

    def _draw_entry(self, entry: Entry, width: int) -> Line:
        roomy = width >= 100
        label = Line() if self._has_headings else group_label(self._naming(entry), roomy).fit(26 if roomy else 13)
        return label + entry_row(entry, key_of(entry.item) in self.picked, width - label.width)

    def _naming(self, entry: Entry) -> Entry:
        """The top row names its group even when the group's first item has scrolled away."""
        if self.top < len(self.items) and entry is self.items[self.top]:
            return next(self.items[index] for index in range(self.top, -1, -1) if self.items[index].group_size)
        return entry
