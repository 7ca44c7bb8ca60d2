"""A thin scroll bar, which leaves a gap beside the text and shows without colour."""

from rich.color import Color
from rich.segment import Segment, Segments
from rich.style import Style
from textual.scrollbar import ScrollBarRender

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
