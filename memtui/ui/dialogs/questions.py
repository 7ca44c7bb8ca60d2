"""Asks for one line of text, or for one of several things."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from textual.app import ComposeResult
from textual.widget import Widget

from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.draw.line import Line
from memtui.ui.widgets.field import Field
from memtui.ui.widgets.rows import Rows


class Ask(Dialog[str]):
    HINTS = (("enter", "continue"), ("escape", "cancel"))

    def __init__(
        self, title: str, note: str, value: str = "", placeholder: str = "", select: bool = True, hidden: bool = False
    ) -> None:
        """Typing replaces `value`, unless `select` is off because it is only the start of an answer."""
        super().__init__(title, note)
        self._field = Field(value, placeholder, select=select and bool(value))
        self._field.password = hidden

    def body(self) -> ComposeResult:
        yield self._field

    def on_input_submitted(self) -> None:
        if self._field.text.strip():
            self.close(self._field.text.strip())


_T = TypeVar("_T")


class Choice(Dialog[_T]):
    AUTO_FOCUS = "Rows"
    above: Widget | None = None
    """What the question is about."""

    def __init__(
        self, title: str, items: Sequence[_T], draw: Callable[[_T, int], Line], note: str = "", verb: str = "choose"
    ) -> None:
        """`verb` says what choosing does."""
        super().__init__(title, note)
        self._items, self._verb = items, verb
        self.rows: Rows[_T] = Rows(lambda item, width: draw(item, width).fit(width), id)

    def body(self) -> ComposeResult:
        yield from (self.above, self.rows) if self.above else (self.rows,)

    def hint_keys(self) -> tuple[tuple[str, str], ...]:
        return ("open", self._verb), ("back", "cancel")

    def on_mount(self) -> None:
        self.rows.show(self._items)

    def on_rows_opened(self) -> None:
        self.close(self.rows.current)
