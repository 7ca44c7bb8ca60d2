"""Asks for one line of text."""

from textual.app import ComposeResult

from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.widgets.field import Field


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
