"""What a list shows in place of its rows."""

from memtui.ui.draw.line import Line


def empty_lines(text: str, width: int, height: int) -> list[Line]:
    """The text in the middle of the pane. Its first line is the news; one with a tab is a key and what that does."""
    news, *rest = text.split("\n")
    measure = min(width, 64)
    rows = _centred(Line(news, "bold" if rest else "muted").wrap(measure), width)
    for line in rest:
        rows += _centred(Line(line, "muted").wrap(measure), width) if "\t" not in line else []
    keys = [line.split("\t", 1) for line in rest if "\t" in line]
    column = max((len(key) for key, _ in keys), default=0)
    hints = [row for key, does in keys for row in Line(does).wrap(width, Line(f"{key:>{column}}  ", "key"))]
    margin = Line(" " * ((width - max((hint.width for hint in hints), default=0)) // 2))
    rows += [Line()] * (bool(hints) and len(rows) + len(hints) < height) + [margin + hint for hint in hints]
    return [Line()] * ((height - len(rows)) * 2 // 5) + rows


def _centred(rows: list[Line], width: int) -> list[Line]:
    return [Line(" " * ((width - row.width) // 2)) + row for row in rows]
