"""Shortens names by cells, keeping the part that tells them apart."""

from rich.cells import cell_len, set_cell_size

from memtui.masking import masked


def ending(text: str, width: int) -> str:
    """The end of the text."""
    if cell_len(text) <= width:
        return text
    text, start = masked(text), max(len(text) - width, 0)
    while start < len(text) and cell_len(text[start:]) >= width:
        start += 1
    return f"…{text[start:]}" if width > 0 else ""


def both_ends(text: str, width: int) -> str:
    if cell_len(text) <= width or width < 5:
        return ending(text, width)
    tail = ending(text, width // 2)
    return set_cell_size(masked(text), width - cell_len(tail)).rstrip() + tail


def short_path(path: str, width: int) -> str:
    """Folders go first, from the top. A name that is still too long loses its middle."""
    if cell_len(path) <= width:
        return path
    stump, slash, rest = (tail := ending(path, width)).partition("/")
    if not (slash and rest):
        return both_ends(path.rstrip("/").rpartition("/")[2], width)
    return tail if len(stump) > 8 else f"…/{rest}"
