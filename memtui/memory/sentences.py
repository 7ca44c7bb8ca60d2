"""Cuts a paragraph into sentences."""

import re
from collections.abc import Iterator

_BREAK = re.compile(
    r"""(?P<stop>[.!?…][)\]"'”’»*_`]{0,4})\s+ | (?P<wide>[。！？][」』）”]{0,2})\s* | (?P<line>\r\n|\r|\n)[ \t]*""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(
    r"(?:^|[\s(])(?:e\.g|i\.e|vs|cf|approx|incl|mr|mrs|ms|dr|prof|st|fig|z\.b|bzw|ca|u\.s|[a-z])$", re.IGNORECASE
)
_LABEL = re.compile(r"[*_\[]{0,2}\w[\w ()/'’-]{0,30}[*_\]]{0,2}:[*_]{0,2}\s")
_TASK = re.compile(r"\[[ xX]\]\s")
_BLOCK_MARK = re.compile(r"(?:#{1,6}|[-*+]|\d{1,2}[.)])\s|>|```|~~~")
_STEP_NUMBER = re.compile(r"(?:^1|:[*_]*\s+1|[.!?]\s+\d{1,2})\.\s+$")
_CLOSED_SPAN = re.compile(r"`[^`]*`|\*\*|__")
_OPEN_SPAN = re.compile(r"""(?:^|[\s(])(?:([*_"])(?!\s)(?:(?!\1).)*+|“[^”]*+)$|「[^」]*+$""", re.DOTALL)
_SHORT_LINE = 45
_LONGEST_SPAN = 400


def split_sentences(paragraph: str, at_stops_only: bool = False) -> Iterator[str]:
    """Yield pieces that join to `paragraph`, each with the white space that follows it.

    `at_stops_only` is for a list item's words. A task stays whole, since its box speaks for all of it.
    """
    if at_stops_only and _TASK.match(paragraph):
        yield paragraph
        return
    start, line_start, length = 0, 0, len(paragraph.rstrip())
    for match in _BREAK.finditer(paragraph):
        end = match.end()
        if (
            end < length
            and not (at_stops_only and (match["line"] or _holds_together(paragraph, start, end)))
            and _ends_sentence(paragraph, match, start, line_start)
        ):
            yield paragraph[start:end]
            start = end
        if "\n" in match[0] or "\r" in match[0]:
            line_start = end
    yield paragraph[start:]


def _ends_sentence(text: str, match: re.Match[str], start: int, line_start: int) -> bool:
    at, following = match.start(), text[match.end() : match.end() + 48].lstrip("> ")
    if match.end() - start < _LONGEST_SPAN and _inside_markup(text[start : match.end()]):
        return False
    if match["wide"]:
        return True
    if match["stop"]:
        if match["stop"] == "." and _ABBREVIATION.search(text, max(0, at - 9), at):
            return False
        return not following[:1].islower() or "\n" in match[0] or "\r" in match[0]
    # Agents write one note a line, with no full stop; hard-wrapped prose has long lines.
    if _LABEL.match(following):
        return True
    return text[at - 1 : at] == ":" or (at - line_start < _SHORT_LINE and not following[:1].islower())


def _holds_together(item: str, start: int, end: int) -> bool:
    """Whether a cut at `end` would leave half a span, or words that read as a block once they take the bullet."""
    if _BLOCK_MARK.match(item, end):
        return True
    if end - start >= _LONGEST_SPAN:
        return False
    text = _CLOSED_SPAN.sub("", item[start:end])
    is_open = text.count("~~") % 2 == 1 or text.count("<!--") > text.count("-->")
    return is_open or bool(_OPEN_SPAN.search(text) or _STEP_NUMBER.search(text))


def _inside_markup(text: str) -> bool:
    unclosed_bracket = text.count("[") > text.count("]") or text.count("(") > text.count(")")
    return unclosed_bracket or text.count("`") % 2 == 1 or text.count("**") % 2 == 1
