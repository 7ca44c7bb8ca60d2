"""The frame that every dialog shares: a title, a note, a body and its keys."""

from collections.abc import Iterable
from functools import lru_cache
from typing import ClassVar, TypeVar

from rich.console import RenderableType
from rich.segment import Segment
from rich.style import Style
from textual.app import ComposeResult
from textual.binding import Binding
from textual.color import Color
from textual.containers import Vertical
from textual.content import Content
from textual.renderables.background_screen import BackgroundScreen
from textual.screen import ModalScreen

from memtui.masking import masked
from memtui.ui.base import app_of
from memtui.ui.draw.line import Line, both_ends, paragraph
from memtui.ui.keys import KEYS, bindings, display
from memtui.ui.textual_private import BaseScreen
from memtui.ui.widgets.canvas import Label
from memtui.ui.widgets.page import Draw, Page
from memtui.visible import visible

_T = TypeVar("_T")


class _Backdrop(BackgroundScreen):
    """The dimmed screen behind a dialog. Textual mixes the colours anew for each run of text, in every frame."""

    @classmethod
    def process_segments(cls, segments: Iterable[Segment], color: Color) -> Iterable[Segment]:
        return [Segment(text, _dimmed(style, color), control) for text, style, control in segments]


@lru_cache(512)
def _dimmed(style: Style | None, color: Color) -> Style | None:
    return next(iter(BackgroundScreen.process_segments([Segment("", style)], color))).style


class Dialog(ModalScreen[_T | None], BaseScreen[_T | None]):
    BINDINGS = [*bindings("back", "quit"), Binding("ctrl+c", "app.quit", show=False)]
    HINTS: ClassVar[tuple[tuple[str, str], ...]] = ()
    """Each key to show, by its id or as itself, with what it does here."""

    def __init__(self, title: str, note: str = "", subtitle: str = "") -> None:
        super().__init__()
        self._labels, self._note = (title, subtitle), note
        self._frame = Vertical(id="frame")
        self.hints = Label(self.draw_hints, classes="hints")

    def render(self) -> RenderableType:
        drawn = super().render()
        return _Backdrop(drawn.screen, drawn.color) if isinstance(drawn, BackgroundScreen) else drawn

    def body(self) -> ComposeResult:
        yield from ()

    def compose(self) -> ComposeResult:
        self.retitle()
        with self._frame:
            if self._note:
                yield Label(self._draw_note, classes="note")
            yield from self.body()
            yield self.hints

    def _draw_note(self, width: int) -> list[Line]:
        """What follows a blank line is small print."""
        first, gap, rest = self._note.partition("\n\n")
        return [*paragraph(first, width), *(paragraph(f"\n{rest}", width, "muted") if gap else ())]

    def retitle(self, title: str | None = None, subtitle: str | None = None) -> None:
        self._labels = self._labels[0] if title is None else title, self._labels[1] if subtitle is None else subtitle
        room = (self._frame.size.width or self.app.size.width - 2) - 4
        self._frame.border_title = Content(both_ends(visible(masked(self._labels[0])), room))
        self._frame.border_subtitle = Content(visible(masked(self._labels[1])))

    def mask_again(self) -> None:
        self.retitle()

    def on_resize(self) -> None:
        self.call_after_refresh(self.retitle)  # by then the frame has its width

    def on_unmount(self) -> None:
        app_of(self).jobs.cancel(self)

    def hint_keys(self) -> tuple[tuple[str, str], ...]:
        return self.HINTS

    def on_field_left(self) -> None:
        self.action_back()

    def draw_hints(self, width: int) -> list[Line]:
        hints = [(display(app_of(self).key_of(key) if key in KEYS else key), text) for key, text in self.hint_keys()]
        gap = " " * (3 if len("   ".join(map(" ".join, hints))) <= width else 2)
        lines = [Line()]
        for name, text in hints:
            if lines[-1].text and len(f"{lines[-1].text}{gap}{name} {text}") > width:
                lines.append(Line())
            lines[-1].add(gap * bool(lines[-1].text)).add(name, "key").add(f" {text}", "muted")
        return [row for line in lines for row in line.wrap(width)]

    def close(self, result: _T | None) -> None:
        if self.is_active:  # a doubled key must not close the screen below too
            app_of(self).jobs.cancel(self)
            self.dismiss(result)

    def action_back(self) -> None:
        self.close(None)

    def action_quit(self) -> None:
        self.action_back()


class Sheet(Dialog[None]):
    HINTS = (("down", "down"), ("up", "up"), ("back", "close"))

    def __init__(self, title: str, subtitle: str, draw: Draw) -> None:
        super().__init__(title, subtitle=subtitle)
        self.page = Page()
        self.page.show(title, draw)

    def body(self) -> ComposeResult:
        yield self.page
