"""One row of styled text. All text enters through `Line.add`, which makes it safe to draw.

A line is masked before it is cut, wrapped or painted.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple, Self

from rich.cells import cell_len, chop_cells, set_cell_size

from memtui.masking import masked
from memtui.memory.facts import Change
from memtui.patterns import lazy_pattern
from memtui.visible import visible

_WORD = lazy_pattern(r"[^ ]+ *| +")
_LETTERS = r"\u3001-\u30ff\u3400-\u9fff\uff01-\uff60"
_OPENING = "「『（【《〈“"
_CLOSING = r"、。，．！？：；」』）】》〉”ー々,.!?:;)\u3099\u309a\ufe00-\ufe0f"

# Chinese and Japanese have no spaces, so a row may end at any character. Brackets and stops stay with theirs.
_UNSPACED_WORD = lazy_pattern(rf"[{_OPENING}]{{0,3}}(?:[{_LETTERS}]|[^ {_LETTERS}]+)[{_CLOSING}]* *| +")
_PATH_PART = lazy_pattern(r"[^/-]*[/-]+ *|[^/-]+")


class TextRun(NamedTuple):
    text: str
    ink: str = ""
    """Names from styles/inks.tcss, separated by spaces; later ones win."""
    stop: object = None
    """What the cursor selects when it rests here."""
    link: object = None
    """What a click here opens."""


class Line:
    __slots__ = ("runs",)

    def __init__(self, text: str = "", ink: str = "", stop: object = None) -> None:
        self.runs: list[TextRun] = []
        self.add(text, ink, stop)

    @classmethod
    def of(cls, runs: Iterable[TextRun]) -> "Line":
        line = cls()
        line.runs.extend(runs)
        return line

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)

    @property
    def width(self) -> int:
        return sum(cell_len(run.text) for run in self.runs)

    def add(self, text: str, ink: str = "", stop: object = None, link: object = None) -> Self:
        if text:
            self.runs.append(TextRun(visible(text.replace("\t", "    ")), ink, stop, link))
        return self

    def __add__(self, other: "Line") -> "Line":
        return Line.of((*self.runs, *other.runs))

    def masked(self) -> "Line":
        """This line with its secrets masked. It is masked as one text, since a secret may span several runs."""
        if (shown := masked(text := self.text)) == text:
            return self
        ends = pairwise(accumulate((len(run.text) for run in self.runs), initial=0))
        return Line.of(run._replace(text=shown[start:end]) for run, (start, end) in zip(self.runs, ends, strict=True))

    def under(self, ink: str) -> "Line":
        """This line on a background."""
        return Line.of(run._replace(ink=sys.intern(f"{ink} {run.ink}")) for run in self.runs)

    def fit(self, width: int) -> "Line":
        """Exactly `width` cells: padded, or cut with an ellipsis."""
        spare = width - self.width
        if spare >= 0:
            return Line.of(self.runs).add(" " * spare)
        line, room = Line(), width - 1
        for run in self.masked().runs if width > 0 else ():
            if (size := cell_len(run.text)) > room:
                line.runs.append(run._replace(text=set_cell_size(run.text, room) + "…"))
                break
            line.runs.append(run)
            room -= size
        return line

    def against(self, right: "Line", width: int) -> "Line":
        """This line at the left edge and `right` at the right edge."""
        return self.fit(width - right.width) + right

    def wrap(self, width: int, lead: "Line | None" = None, hang: "Line | None" = None) -> list["Line"]:
        """Rows of at most `width` cells. The first starts with `lead`, and the others with `hang` or blanks."""
        lead = lead or Line()
        room = max(width - lead.width, 4)
        line = self.masked()
        if line.width <= room:
            return [lead + line]
        hang = hang or Line(" " * lead.width)
        return [(hang if index else lead) + row for index, row in enumerate(line._cut(_row_lengths(line.text, room)))]

    def _cut(self, lengths: Iterable[int]) -> Iterator["Line"]:
        index = offset = 0
        for length in lengths:
            row = Line()
            while length:
                run = self.runs[index]
                text = run.text[offset : offset + length]
                length, offset = length - len(text), offset + len(text)
                if offset == len(run.text):
                    index, offset = index + 1, 0
                row.runs.append(run._replace(text=text if length else text.rstrip(" ")))
            yield row


def _pieces(text: str, width: int) -> Iterator[str]:
    """The stretches that are best kept on one row: words, a long path's parts, Chinese and Japanese characters."""
    words = (_WORD if text.isascii() or max(text) < "\u3000" else _UNSPACED_WORD).findall(text)
    for word in words:
        if len(word.rstrip(" ")) > width:
            yield from _PATH_PART.findall(word)
        else:
            yield word


def _row_lengths(text: str, width: int) -> Iterator[int]:
    length = used = 0
    for word in _pieces(text, width):
        letters = word.rstrip(" ")
        size = cell_len(letters)
        if used and used + size > width:
            yield length
            length = used = 0
        if size > width:
            *full, last = chop_cells(letters, width)
            yield from map(len, full)
            word = last + word[len(letters) :]
        length += len(word)
        used += cell_len(word)
    yield length


def paragraph(text: str, width: int, ink: str = "") -> list[Line]:
    return [row for line in masked(text).split("\n") for row in Line(line, ink).wrap(width)]


def into_lines(pieces: Iterable[tuple[str, str, object]]) -> Iterator[Line]:
    """Join pieces of (text, ink, stop), breaking at each newline."""
    line = Line()
    for text, ink, stop in pieces:
        *ended, rest = text.split("\n")
        for part in ended:
            yield line.add(part, ink, stop)
            line = Line()
        line.add(rest, ink, stop)
    if line.runs:
        yield line


def marked(text: str, spans: Sequence[tuple[int, int]], ink: str) -> list[Line]:
    pieces, done = [], 0
    for start, end in spans:
        pieces += [(text[done:start], "", None), (text[start:end], ink, None)]
        done = end
    return list(into_lines([*pieces, (text[done:], "", None)])) or [Line()]


def columns(cells: Sequence[Sequence[Line]], widths: Sequence[int], gap: Line) -> Iterator[Line]:
    """Blocks of rows side by side, the shorter ones padded."""
    for row in zip_longest(*cells):
        line = Line()
        for index, (cell, width) in enumerate(zip(row, widths, strict=True)):
            line.runs += [*(gap.runs if index else ()), *(cell or Line()).fit(width).runs]
        yield line


def bar(share: float, width: int) -> str:
    """A bar that grows by half cells. Any share above zero gets at least half a cell."""
    halves = max(round(min(share, 1) * width * 2), 1) if share > 0 else 0
    return ("━" * (halves // 2) + "╸" * (halves % 2)).ljust(width)


def rule(title: Line, width: int) -> Line:
    return title + Line(" " + "─" * max(width - title.width - 1, 0), "rule")


def checkbox(checked: bool, stop: object = None, link: object = None) -> Line:
    return Line().add("[✓] " if checked else "[ ] ", "bold accent" if checked else "muted", stop, link)


def ending(text: str, width: int) -> str:
    """As much of the end of the text as fits, after an ellipsis."""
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
    """Shorten a path by dropping its leading folders. A file name that is still too long loses its middle."""
    if cell_len(path) <= width:
        return path
    stump, slash, rest = (tail := ending(path, width)).partition("/")
    if not (slash and rest):
        return both_ends(path.rstrip("/").rpartition("/")[2], width)
    return tail if len(stump) > 8 else f"…/{rest}"


def empty_lines(text: str, width: int, height: int) -> list[Line]:
    """Centre a message in an empty pane. Its first line is the title, and a line with a tab is a key and its use."""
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


CHANGE_INKS = {Change.ADDED: "good", Change.REWORDED: "warning", Change.REMOVED: "bad", Change.MOVED: "accent"}
