"""Widgets that paint `Line`s."""

from collections.abc import Callable, Sequence

from rich.color import Color
from rich.segment import Segment, Segments
from rich.style import Style
from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.scrollbar import ScrollBar, ScrollBarRender
from textual.strip import Strip
from textual.widget import Widget

from memtui.masking import masked
from memtui.ui.draw.line import Line, Run
from memtui.ui.keys import bindings
from memtui.ui.themes import Inks
from memtui.visible import visible

_UNSET = Color.default()


class ThinBar(ScrollBarRender):
    @classmethod
    def render_bar(
        cls,
        size: int = 25,
        virtual_size: float = 50,
        window_size: float = 20,
        position: float = 0,
        thickness: int = 1,
        vertical: bool = True,
        back_color: Color = _UNSET,
        bar_color: Color = _UNSET,
    ) -> Segments:
        if not (vertical and 0 < window_size < virtual_size):
            return super().render_bar(
                size, virtual_size, window_size, position, thickness, vertical, back_color, bar_color
            )

        def cell(glyph: str, action: str) -> list[Segment]:
            return [
                Segment(
                    glyph.rjust(thickness), Style(color=bar_color, bgcolor=back_color, meta={"@mouse.down": action})
                )
            ]

        thumb = max(int(size * window_size / virtual_size), 1)
        above = round((size - thumb) * min(position / (virtual_size - window_size), 1))
        cells = cell(" ", "scroll_up") * above + cell("▐", "grab") * thumb + cell(" ", "scroll_down") * size
        return Segments(cells[:size], new_lines=True)


ScrollBar.renderer = ThinBar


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

    def paint(self, line: Line, ground: str = "") -> Strip:
        self._inks = self._inks or Inks(self.app, self.background_colors[1], self.colors[3])
        return self._inks.strip(line, self.size.width, ground)

    def mask_again(self) -> None:
        if self._titles:
            self.label(*self._titles)
        self.refresh()

    def label(self, title: str, subtitle: str = "") -> None:
        """Write on the border. A plain string there would be read as markup."""
        self._titles = title, subtitle
        labels = Content(visible(masked(title))), Content(visible(masked(subtitle)))
        if labels != self._labels:
            self._labels = labels
            self.border_title, self.border_subtitle = (label if label else None for label in labels)


def run_at(line: Line, column: int) -> Run | None:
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


class Pane(Painter, ScrollView, can_focus=True, inherit_bindings=False):
    """A scrolling pane. Its first column is kept for the cursor's mark."""

    BINDINGS = bindings("down", "up", "page_down", "page_up", "first", "last", "open")

    @property
    def text_width(self) -> int:
        return max(self.size.width - 2, 8)  # less the mark and the scroll bar

    @property
    def top(self) -> int:
        return round(self.scroll_y)

    def set_height(self, rows: int) -> None:
        self.virtual_size = Size(1, rows)
        self.refresh()

    def scroll_to_row(self, row: int) -> None:
        self.scroll_target_y = self.scroll_y = max(row, 0)

    def reveal(self, first: int, last: int, margin: int = 2) -> None:
        """Scroll as little as it takes to show these rows."""
        height = self.size.height
        if height:
            margin = min(margin, max((height - 1 - (last - first)) // 2, 0))
            self.scroll_to_row(min(max(self.top, last + margin + 1 - height), first - margin))

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()
