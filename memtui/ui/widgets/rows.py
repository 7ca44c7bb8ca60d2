"""A list with a cursor, of any length."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from memtui.ui.draw.line import Line, empty_lines
from memtui.ui.widgets.canvas import Pane

Item = TypeVar("Item")


class Rows(Pane, Generic[Item]):
    class Moved(Message):
        """The cursor is on another item, or on none."""

        def __init__(self, rows: "Rows[Any]") -> None:
            super().__init__()
            self.rows = rows

    class Opened(Message):
        def __init__(self, rows: "Rows[Any]") -> None:
            super().__init__()
            self.rows = rows

    def __init__(
        self, draw: Callable[[Item, int], Line], key: Callable[[Item], Hashable], id: str | None = None
    ) -> None:
        super().__init__(id=id)
        self._draw, self._key = draw, key
        self.items: Sequence[Item] = ()
        self.cursor = 0
        self.empty_text = ""
        """What to show when there are no items, in the form that `empty_lines` takes."""

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    def row_of(self, index: int) -> int:
        return index

    def index_at(self, row: int) -> int:
        """The index of the item on this row. For a row with no item, it is past the last one."""
        return row

    def _reveal_cursor(self) -> None:
        self.reveal(row := self.row_of(self.cursor), row)

    def show(self, items: Sequence[Item], select: Hashable = None) -> None:
        """Replace the items. The cursor goes to the key `select`, or else stays on its item and its row."""
        before = None if self.current is None else self._key(self.current)
        wanted, row = before if select is None else select, self.row_of(self.cursor) - self.top
        self.items = items
        found = (index for index, item in enumerate(items) if self._key(item) == wanted)
        self.cursor = next(found, max(min(self.cursor, len(items) - 1), 0))
        self.set_height(self.row_of(len(items) - 1) + 1)
        self.scroll_to_row(self.row_of(self.cursor) - row)
        if select is not None:
            self._reveal_cursor()
        if before != (None if self.current is None else self._key(self.current)):
            self.post_message(self.Moved(self))

    def move_to(self, index: int) -> None:
        previous, self.cursor = self.cursor, max(min(index, len(self.items) - 1), 0)
        self._reveal_cursor()
        if self.cursor != previous:
            rows = self.row_of(previous), self.row_of(self.cursor)
            self.refresh(*(Region(0, row - self.top, self.size.width, 1) for row in rows))
            self.show_move()
            self.post_message(self.Moved(self))

    def draw_row(self, row: int) -> Strip:
        index = self.index_at(row)
        if index >= len(self.items):
            empty = [] if self.items else empty_lines(self.empty_text, self.text_width, self.size.height)
            return self.paint(Line(" ") + empty[row] if row < len(empty) else Line())
        line = self._draw(self.items[index], self.text_width)
        if index != self.cursor or not (self.has_focus or self.shows_resting_cursor):
            return self.paint(Line(" ") + line)
        if self.has_focus:
            return self.paint(Line("▌", "accent") + line, "cursor")
        return self.paint(Line("▏", "muted") + line, "resting")

    shows_resting_cursor = True

    def on_resize(self) -> None:
        self._reveal_cursor()

    def on_click(self, event: events.Click) -> None:
        if (at := self.clicked_at(event)) is not None and (index := self.index_at(at.y)) < len(self.items):
            again = index == self.cursor
            self.move_to(index)
            if again:
                self.action_open()

    def action_down(self) -> None:
        self.move_to(self.cursor + 1)

    def action_up(self) -> None:
        self.move_to(self.cursor - 1)

    def action_page_down(self) -> None:
        self.move_to(self.cursor + self.size.height)

    def action_page_up(self) -> None:
        self.move_to(self.cursor - self.size.height)

    def action_first(self) -> None:
        self.move_to(0)

    def action_last(self) -> None:
        self.move_to(len(self.items) - 1)

    def action_open(self) -> None:
        if self.items:
            self.post_message(self.Opened(self))
