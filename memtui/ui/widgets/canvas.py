"""Widgets that paint `Line`s."""

from collections.abc import Callable, Sequence

from textual import events
from textual.content import Content
from textual.filter import ANSIToTruecolor, LineFilter
from textual.geometry import Offset, Size
from textual.message import Message
from textual.reactive import var
from textual.strip import Strip
from textual.widget import Widget

from memtui.masking import masked
from memtui.ui.base import app_of
from memtui.ui.draw.line import Line, TextRun
from memtui.ui.keys import bindings
from memtui.ui.textual_private import draw_now
from memtui.ui.themes import Inks
from memtui.visible import visible

_WHEEL_ROWS = 2


class Painter(Widget):
    ALLOW_SELECT = False
    _inks: Inks | None = None
    _titles: tuple[str, str] | None = None
    _labels: tuple[Content, Content] | None = None

    class Clicked(Message):
        """A link was clicked."""

        def __init__(self, link: object) -> None:
            super().__init__()
            self.link = link

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._inks = None

    def get_line_filters(self) -> Sequence[LineFilter]:
        """Inks are true colours already, and converting every row again takes a tenth of a frame."""
        return [each for each in super().get_line_filters() if not isinstance(each, ANSIToTruecolor)]

    def paint(self, line: Line, ground: str = "") -> Strip:
        self._inks = self._inks or Inks(self.app, self.background_colors[1], self.colors[3])
        return self._inks.strip(line, self.size.width, ground)

    def mask_again(self) -> None:
        if self._titles:
            self.label(*self._titles)
        self.refresh()

    def label(self, title: str, subtitle: str = "") -> None:
        """Set the border's titles. They are passed as Content, since Textual would read a string as markup."""
        self._titles = title, subtitle
        labels = Content(visible(masked(title))), Content(visible(masked(subtitle)))
        if labels != self._labels:
            self._labels = labels
            self.border_title, self.border_subtitle = (label if label else None for label in labels)


def run_at(line: Line, column: int) -> TextRun | None:
    for run in line.runs:
        column -= Line.of([run]).width
        if column < 0:
            return run
    return None


class Label(Painter):
    """A few lines that are cheap to draw, so they are drawn on the UI thread."""

    def __init__(self, draw: Callable[[int], Sequence[Line]], id: str | None = None, classes: str = "") -> None:
        super().__init__(id=id, classes=classes)
        self._draw = draw
        self._drawn: tuple[Size, Sequence[Line]] | None = None

    def redraw(self, layout: bool = False) -> None:
        self._drawn = None
        self.refresh(layout=layout)

    def mask_again(self) -> None:
        super().mask_again()
        self.redraw()

    def lines(self, width: int) -> Sequence[Line]:
        size = Size(width, self.size.height)  # a chart is drawn to its height
        if self._drawn is None or self._drawn[0] != size:
            self._drawn = size, self._draw(width)
        return self._drawn[1]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.lines(width))

    def render_line(self, y: int) -> Strip:
        lines = self.lines(self.size.width)
        return self.paint(lines[y] if y < len(lines) else Line())

    def on_click(self, event: events.Click) -> None:
        lines, at = self.lines(self.size.width), event.get_content_offset(self)
        if at is not None and at.y < len(lines) and (run := run_at(lines[at.y], at.x)) and run.link:
            self.post_message(self.Clicked(run.link))


class Pane(Painter, can_focus=True, inherit_bindings=False):
    """A scrolling pane. Its first column is kept for the cursor's mark, and its last for the scroll bar.

    It scrolls by itself: Textual's scroll bar is another widget, which made each frame a quarter slower.
    """

    BINDINGS = bindings("down", "up", "page_down", "page_up", "first", "last", "open")

    row_count = var(0, init=False)
    top = var(0, init=False)
    """The first row in view."""
    _holds_bar = False

    def draw_row(self, row: int) -> Strip:
        return self.paint(Line())

    def render_line(self, y: int) -> Strip:
        strip = self.draw_row(self.top + y)
        if y in self._thumb:
            last = strip.cell_length - 1
            return Strip.join([strip.crop(0, last), self.paint(Line("▐", "thumb")).crop(0, 1)])
        return strip

    @property
    def _thumb(self) -> range:
        height = self.size.height
        if self.row_count <= height:
            return range(0)
        length = max(height * height // self.row_count, 1)
        above = round((height - length) * self.top / (self.row_count - height))
        return range(above, above + length)

    @property
    def text_width(self) -> int:
        return max(self.size.width - 2, 8)  # less the mark and the scroll bar

    @property
    def last_top(self) -> int:
        """What `top` is at the end."""
        return max(self.row_count - self.size.height, 0)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self.row_count

    def set_height(self, rows: int) -> None:
        self.refresh(layout=rows != self.row_count and self.styles.auto_dimensions)
        self.row_count = rows
        self.scroll_to_row(self.top)

    def scroll_to_row(self, row: int) -> None:
        if (row := max(min(row, self.last_top), 0)) != self.top:
            self.refresh()
            self.top = row

    def on_resize(self) -> None:
        self.scroll_to_row(self.top)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_to_row(self.top + _WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_to_row(self.top - _WHEEL_ROWS)

    def clicked_at(self, event: events.MouseEvent) -> Offset | None:
        """Where in the rows a click is, unless it is on the border or began on the scroll bar."""
        at = event.get_content_offset(self)
        return None if at is None or self._holds_bar else Offset(at.x, at.y + self.top)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        at = event.get_content_offset(self)
        self._holds_bar = bool(self._thumb) and at is not None and at.x == self.size.width - 1
        if self._holds_bar:
            self.capture_mouse()
            self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self.app.mouse_captured is self:
            share = event.get_content_offset_capture(self).y / max(self.size.height - 1, 1)
            self.scroll_to_row(round(share * self.last_top))

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def reveal(self, first: int, last: int, margin: int = 2) -> None:
        """Scroll as little as it takes to show these rows."""
        height = self.size.height
        if height:
            margin = min(margin, max((height - 1 - (last - first)) // 2, 0))
            self.scroll_to_row(min(max(self.top, last + margin + 1 - height), first - margin))

    def show_move(self) -> None:
        """Draw the answer to a key at once, unless more keys wait."""
        if len(app_of(self).keyboard.waiting) == 1:
            draw_now(self)

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()
