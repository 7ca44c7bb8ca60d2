"""memtui's own two themes, and the styles that ink names get from styles/inks.tcss and the current theme."""

from typing import Any

from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.color import Color
from textual.strip import Strip
from textual.theme import Theme

from memtui.memory.layout import Tag
from memtui.ui.draw.line import Line

_NAMES = """
    bold found italic strike muted faint rule accent good warning bad heading link broken key tab brand
    thumb shade-0 shade-1 shade-2 shade-3
    away badge keyword name literal well cursor resting old new shifted old-word new-word
"""
INK_CLASSES = {f"ink--{name}" for name in (*_NAMES.split(), *(f"tag-{tag}" for tag in Tag))}


class Inks:
    """The styles for text on one background."""

    def __init__(self, app: App[Any], background: Color, foreground: Color) -> None:
        self._app = app
        self._base = background, foreground
        self._styles: dict[str, Style] = {}

    def strip(self, line: Line, width: int, ground: str = "") -> Strip:
        segments = [Segment(run.text, self._style(f"{ground} {run.ink}")) for run in line.masked().runs]
        return Strip(Segment.adjust_line_length(segments, width, self._style(ground)), width)

    def _style(self, ink: str) -> Style:
        if ink not in self._styles:
            (background, foreground), emphasis = self._base, Style()
            for name in ink.split():
                rules = self._app.get_component_styles(f"ink--{name}")
                background += rules.background
                foreground = rules.color if rules.has_rule("color") else foreground
                emphasis += rules.text_style
            colours = Style.from_color((background + foreground).rich_color, background.rich_color)
            self._styles[ink] = colours + emphasis
        return self._styles[ink]


# Each surface and panel is nearly grey, or a terminal with 256 colours would round it to black, navy or yellow.
DARK = Theme(
    name="memtui-dark",
    primary="#72bfe6",
    secondary="#ab8ff0",
    accent="#f2a766",
    success="#8ed07a",
    warning="#ebc672",
    error="#ec7a82",
    foreground="#dcdfea",
    background="#13151e",
    surface="#20222a",
    panel="#2c2f3a",
    variables={
        "text-primary": "#72bfe6",
        "text-secondary": "#bda2f7",
        "text-accent": "#f2a766",
        "text-success": "#8ed07a",
        "text-warning": "#ebc672",
        "text-error": "#ec7a82",
    },
)
LIGHT = Theme(
    name="memtui-light",
    primary="#22688c",
    secondary="#6b49b0",
    accent="#a8560f",
    success="#2f8a36",
    warning="#b98500",
    error="#d23644",
    foreground="#191c26",
    background="#fbfaf6",
    surface="#efeeeb",
    panel="#e2e0db",
    dark=False,
    variables={
        "text-primary": "#22688c",
        "text-secondary": "#6b49b0",
        "text-accent": "#a8560f",
        "text-success": "#256e2b",
        "text-warning": "#825e00",
        "text-error": "#b52633",
    },
)
