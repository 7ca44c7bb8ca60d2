"""The menu of all that can be done to what is selected."""

from typing import TYPE_CHECKING, NamedTuple

from textual import events
from textual.app import ComposeResult

from memtui.ui.dialogs.dialog import Dialog
from memtui.ui.draw.line import Line, paragraph
from memtui.ui.keys import KEYS, bindings, display, live_keys
from memtui.ui.selections import Offer
from memtui.ui.widgets.canvas import Label
from memtui.ui.widgets.rows import Rows

if TYPE_CHECKING:
    from memtui.ui.footer import FooterScreen


class _Entry(NamedTuple):
    key_id: str
    keys: list[str]
    text: str
    refusal: str | None


class Menu(Dialog[str]):
    """Its answer is the id of a key."""

    BINDINGS = bindings("menu")
    HINTS = (("open", "do it"), ("↑↓", "choose"), ("back", "close"))

    def __init__(self, screen: "FooterScreen") -> None:
        selection, live = screen.selection(), live_keys(screen)
        super().__init__(selection.title, subtitle="or press its key")
        self._entries = [
            _Entry(key_id, live[key_id], text or KEYS[key_id].help, screen.why_not(key_id))
            for key_id, _, text in (*selection.offers, Offer("help", help="Show all the keys"))
            if key_id in live
        ]
        self._margin = max(len(display(entry.keys[0])) for entry in self._entries)
        self._rows: Rows[_Entry] = Rows(self._draw_entry, lambda entry: entry.key_id)
        self._reason = Label(self._draw_reason)

    def body(self) -> ComposeResult:
        yield from (self._rows, self._reason)

    def on_mount(self) -> None:
        self._rows.show(self._entries)

    def _draw_entry(self, entry: _Entry, width: int) -> Line:
        line = Line(f"{display(entry.keys[0]):>{self._margin}}  ", "muted" if entry.refusal else "key")
        line.add(entry.text, "muted" if entry.refusal else "")
        return line.against(Line(" not now" if entry.refusal else "", "warning"), width)

    def _draw_reason(self, width: int) -> list[Line]:
        """That of the current row, or else the first. Its height is fixed, so that the rows stay where they are."""
        current = self._rows.current
        reasons = [paragraph(each.refusal, width, "warning") for each in self._entries if each.refusal]
        shown = paragraph(current.refusal, width, "warning") if current and current.refusal else [*reasons, []][0]
        height = max(map(len, reasons), default=0)
        return [Line(), *shown, *[Line()] * (height - len(shown))] if reasons else []

    def on_rows_moved(self) -> None:
        self._reason.redraw()

    def on_rows_opened(self) -> None:
        self.close(self._entries[self._rows.cursor].key_id)

    def on_key(self, event: events.Key) -> None:
        for entry in self._entries:
            if event.key in entry.keys and entry.key_id != "open":
                event.stop()
                self.close(entry.key_id)

    def action_menu(self) -> None:
        self.close(None)
