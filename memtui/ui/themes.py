"""memtui's own two themes. Textual's built-in ones work too."""

from textual.theme import Theme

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
