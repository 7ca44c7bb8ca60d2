"""Cuts a paragraph into sentences, whether it is wrapped prose or one note a line."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from memtui.patterns import lazy_pattern

_STOP = lazy_pattern(r"""(?P<stop>[.!?…][)\]"'”’»*_`]{0,4})\s+ | (?P<wide>[。！？][」』）”]{0,2})\s*""", re.VERBOSE)
_STOP_MARK = lazy_pattern("[.!?…。！？]")
_LINE_BREAK = lazy_pattern(r"(?:\r\n|\r|\n)[ \t]*")
_CLOSED_OFF = lazy_pattern(r"""[.!?…:。！？：][)\]"'”’»*_`」』）]{0,4}$""")
_COLON_ENDINGS = tuple(colon + mark for colon in ":：" for mark in ("", "*", "**", "_", "__"))
_WORD_BEFORE = lazy_pattern(r"(?:(?P<earlier>[^\s>]+)[\s>]+)?\(?(?P<word>(?<![^\s(])[^\W\d]+(?:\.[^\W\d]+)*)$")
_NEVER_LAST = frozenset(["e.g", "i.e", "vs", "cf", "approx", "incl", "z.b", "bzw", "mr", "mrs", "dr", "prof"])
_SELDOM_LAST = frozenset(["Ms", "St", "ca", "fig", "Fig", "U.S", "u.s"])
_SHORTENED = frozenset(["etc", "inc", "ltd", "co", "corp", "no", "min", "max", "sec", "al", "usw", "esp", "jr", "ft"])
# These words tell a new sentence from a surname, a label from an initial, and a cut line from a whole one.
_OPENERS = frozenset(
    "A All Always An Ask Avoid Do Don Each Every He I If In It Its Keep My Never No Only Our She That The There These "  # noqa: SIM905
    "They This Use We When You".split()
)
_LETTERED = frozenset(
    "appendix block building class floor gate grade group option phase plan room section side step team tier type "  # noqa: SIM905
    "variant version vitamin zone".split()
)
_LINKING = frozenset("a an and are at by for from is of or than that the to with".split())  # noqa: SIM905
_LABEL = lazy_pattern(r"[*_\[]{0,2}\w[\w ()/'’-]{0,30}[*_\]]{0,2}:[*_]{0,2}\s")
_FIRST_WORD = lazy_pattern(r"[A-Za-z]*")
_TASK = lazy_pattern(r"\[[ xX]\]\s")
_BLOCK_MARK = lazy_pattern(r"(?:#{1,6}|[-*+]|\d{1,2}[.)])\s|>|```|~~~")
_STEP_NUMBER = lazy_pattern(r"(?:^1|:[*_]*\s+1|[.!?]\s+\d{1,2})\.\s+$")
_CLOSED_SPAN = lazy_pattern(r"`[^`]*`|\*\*|__")
_OPEN_SPAN = lazy_pattern(r"""(?:^|[\s(])(?:([*_"])(?!\s)(?:(?!\1).)*+|“[^”]*+)$|「[^」]*+$""", re.DOTALL)
_LONGEST_SPAN, _WIDEST_WRAP, _NARROWEST_WRAP = 400, 100, 12


def split_sentences(paragraph: str) -> list[str]:
    """Pieces that join to `paragraph`, each with the white space that follows it."""
    stops = list(_stops(paragraph))
    text = paragraph.rstrip()
    if "\n" in text or "\r" in text:
        stops = sorted({*stops, *_line_cuts(text, stops)})
    return [paragraph[start:end] for start, end in pairwise([0, *stops, len(paragraph)])]


def split_item(words: str) -> list[str]:
    """The same for a list item, which is cut only at stops. A task stays whole, since its box speaks for all of it."""
    stops = () if _TASK.match(words) else _stops(words, in_item=True)
    return [words[start:end] for start, end in pairwise([0, *stops, len(words)])]


def ends_with_colon(text: str) -> bool:
    return text.endswith(_COLON_ENDINGS)


def is_closed_off(text: str) -> bool:
    """Whether it ends with a full stop or the like."""
    return bool(_CLOSED_OFF.search(text[-8:]))


def dangles(line: str) -> bool:
    """Whether the line ends as no note would."""
    return line.endswith((",", "，", "、", "&")) or line.rpartition(" ")[2] in _LINKING


def _stops(text: str, in_item: bool = False) -> Iterator[int]:
    """Where sentences end by their punctuation. This never depends on where the lines break."""
    start, length = 0, len(text.rstrip())
    if not (first := _STOP_MARK.search(text, 0, length - 1)):  # much quicker, and most items have none
        return
    for match in _STOP.finditer(text, first.start()):
        end = match.end()
        if end >= length or not (match["wide"] or _ends_sentence(text, match)) or _inside_markup(text, start, end):
            continue
        if not (in_item and _holds_together(text, start, end)):
            yield (start := end)


def _ends_sentence(text: str, match: re.Match[str]) -> bool:
    following = text[match.end() : match.end() + 24].lstrip("> ")
    is_lower = following[:1].islower()
    if match["stop"] != "." or text[match.start() - 1 : match.start()] == ".":
        return not is_lower
    if not (before := _WORD_BEFORE.search(text[max(0, match.start() - 24) : match.start()])):
        return True
    word, earlier = before["word"], before["earlier"] or ""
    if word.lower() in _NEVER_LAST:
        return False
    if is_lower:
        return not (len(word) == 1 or "." in word or word in _SELDOM_LAST or word.lower() in _SHORTENED)
    if word not in _SELDOM_LAST and not (len(word) == 1 and word.isascii()):
        return True
    if (first := _FIRST_WORD.match(following)) and first[0] in _OPENERS and following[1:2] != ".":
        return True
    is_label = earlier.lower() in _LETTERED or (earlier.islower() and earlier.isalpha() and earlier not in _LINKING)
    return len(word) == 1 and is_label and following[1:2] != "."


class _Break(NamedTuple):
    end: int
    line: str
    following: str
    is_full: bool
    """Whether the next word would hardly have fitted on the line, as in wrapped text."""


def _line_cuts(text: str, stops: list[int]) -> Iterator[int]:
    """The line breaks that end a fact although no full stop does."""
    lines = [line.rstrip() for line in _LINE_BREAK.split(text)]
    width = max(min(max(map(len, lines)), _WIDEST_WRAP), _NARROWEST_WRAP)
    breaks = []
    for match, (line, following) in zip(_LINE_BREAK.finditer(text), pairwise(lines), strict=True):
        following = following.lstrip("> ")
        reach = len(line) + 1 + (1 if _is_wide(following) else len(following.partition(" ")[0]))
        breaks.append(_Break(match.end(), line, following, reach > 0.8 * width))
    ended = set(stops)
    open_breaks = [each for each in breaks if each.end not in ended]
    has_stop_in_a_line = bool(ended - {each.end for each in breaks})
    runs_on = any(dangles(at.line) or (at.following[:1].islower() and not _is_lower(at.line)) for at in open_breaks)
    is_wrapped = has_stop_in_a_line or runs_on

    ends, start = iter([*stops, len(text)]), 0
    end = next(ends)
    for each in open_breaks:
        while end <= each.end < len(text):
            start, end = end, next(ends)
        reaches_a_stop = end < len(text) or is_closed_off(text)
        began_lower = _is_lower(text[start : start + 8])
        if not (_is_wrap(each, is_wrapped, reaches_a_stop, began_lower) or _inside_markup(text, start, each.end)):
            yield (start := each.end)


def _is_wrap(at: _Break, is_wrapped: bool, reaches_a_stop: bool, began_lower: bool) -> bool:
    is_lower = at.following[:1].islower()
    if at.is_full and reaches_a_stop and is_wrapped:
        is_label = at.following[:1] in "*_[" and _LABEL.match(at.following)
        return not is_label
    if ends_with_colon(at.line) or is_closed_off(at.line):
        return is_lower and reaches_a_stop and at.is_full
    if _LABEL.match(at.following):
        return False
    if dangles(at.line):
        return at.is_full or reaches_a_stop or is_lower
    if is_lower:
        return (at.is_full and reaches_a_stop) if began_lower else (at.is_full or reaches_a_stop)
    return at.is_full and reaches_a_stop and _is_wide(at.following) and _is_wide(at.line[-1:])


def _is_lower(text: str) -> bool:
    return text.lstrip("> ")[:1].islower()


def _is_wide(text: str) -> bool:
    return "\u3000" <= text[:1] <= "\u9fff"


def _holds_together(item: str, start: int, end: int) -> bool:
    """Whether a cut at `end` would leave half a span, or words that read as a block once they take the bullet."""
    if _BLOCK_MARK.match(item, end):
        return True
    if end - start >= _LONGEST_SPAN:
        return False
    text = _CLOSED_SPAN.sub("", item[start:end])
    is_open = text.count("~~") % 2 == 1 or text.count("<!--") > text.count("-->")
    return is_open or bool(_OPEN_SPAN.search(text) or _STEP_NUMBER.search(text))


def _inside_markup(text: str, start: int, end: int) -> bool:
    """Whether a bracket or a span is open at `end`, and closes soon after."""
    if end - start >= _LONGEST_SPAN:
        return False
    before, reach = text[start:end], end + _LONGEST_SPAN
    for opening, closing in ("[]", "()"):
        if opening in before and before.count(opening) > before.count(closing):
            at = text.find(closing, end, reach)
            if at >= 0 and text.find(opening, end, at) < 0:
                return True
    return any(before.count(mark) % 2 and text.find(mark, end, reach) >= 0 for mark in ("`", "**"))
