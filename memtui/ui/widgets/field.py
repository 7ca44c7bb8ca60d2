"""A one-line text field."""

from rich.text import Text
from textual.binding import Binding
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import Input
from textual.widgets.input import Selection

from memtui.masking import masked
from memtui.ui.draw.line import Line
from memtui.ui.textual_private import DrawnValue
from memtui.ui.widgets.canvas import Label
from memtui.visible import restored, visible


class Field(DrawnValue, Input):
    # These are not remappable: a letter must stay a letter while typing.
    BINDINGS = [
        Binding("escape", "leave", show=False),
        Binding("ctrl+c", "app.quit", show=False),
        Binding("down", "nudge(1)", show=False),
        Binding("up", "nudge(-1)", show=False),
    ]

    class Left(Message):
        pass

    class Nudged(Message):
        def __init__(self, direction: int) -> None:
            super().__init__()
            self.direction = direction

    def __init__(self, value: str = "", placeholder: str = "", id: str | None = None, select: bool = False) -> None:
        """With `select`, typing replaces the text that is there."""
        super().__init__(visible(value), placeholder, id=id, compact=True, select_on_focus=select)
        self.cursor_blink = False
        self._given = value

    def drawn_value(self) -> Text:
        """What Textual draws. The value keeps its secrets, so a mask can never be saved."""
        shown = "•" * len(self.value) if self.password else masked(self.value)
        return Text(shown, no_wrap=True, overflow="ignore", end="")

    @property
    def text(self) -> str:
        """The value, with any hidden characters that it was given as they were."""
        return restored(self.value, self._given)

    def offer(self, text: str) -> None:
        """Set the text without sending the message that says the person typed something."""
        self._given = text
        with self.prevent(Input.Changed):
            self.value = visible(text)
        self.cursor_position = len(self.value)
        if self.select_on_focus and self.has_focus:
            self.selection = Selection(len(self.value), 0)  # backwards, so that a long text shows its start

    def action_leave(self) -> None:
        self.post_message(self.Left())

    def action_nudge(self, direction: int) -> None:
        self.post_message(self.Nudged(direction))


def labelled(label: str, field: Field) -> Horizontal:
    return Horizontal(Label(lambda _: [Line(label, "muted")]), field, classes="labelled")
