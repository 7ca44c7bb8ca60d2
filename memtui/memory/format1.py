"""Finds today's facts from the texts that stored state of format 1 has, which named no place and were cut otherwise.

The cutting here is that of format 1, and must never change. It runs only while a file is upgraded.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from memtui import cancel
from memtui.errors import MemtuiError
from memtui.memory.document import Document, is_prose
from memtui.memory.facts import ITEM, QUOTE, Fact, Kind, Name, normalise
from memtui.memory.memory import Memory
from memtui.memory.sentences import split_item
from memtui.memory.snapshot import Snapshot
from memtui.patterns import lazy_pattern
from memtui.text import in_form

_BREAK = lazy_pattern(
    r"""(?P<stop>[.!?…][)\]"'”’»*_`]{0,4})\s+ | (?P<wide>[。！？][」』）”]{0,2})\s* | (?P<line>\r\n|\r|\n)[ \t]*""",
    re.VERBOSE,
)
_ABBREVIATION = lazy_pattern(
    r"(?:^|[\s(])(?:e\.g|i\.e|vs|cf|approx|incl|mr|mrs|ms|dr|prof|st|fig|z\.b|bzw|ca|u\.s|[a-z])$", re.IGNORECASE
)
_LABEL = lazy_pattern(r"[*_\[]{0,2}\w[\w ()/'’-]{0,30}[*_\]]{0,2}:[*_]{0,2}\s")
_BLOCK_MARK = lazy_pattern(r"(?:#{1,6}|[-*+]|\d{1,2}[.)])\s|>|```|~~~")
_STEP_NUMBER = lazy_pattern(r"(?:^1|:[*_]*\s+1|[.!?]\s+\d{1,2})\.\s+$")
_CLOSED_SPAN = lazy_pattern(r"`[^`]*`|\*\*|__")
_OPEN_SPAN = lazy_pattern(r"""(?:^|[\s(])(?:([*_"])(?!\s)(?:(?!\1).)*+|“[^”]*+)$|「[^」]*+$""", re.DOTALL)
_BLANK_LINE = lazy_pattern(r"(?>\r\n|\r|\n)[ \t]*[\r\n]")
_SHORT_LINE, _LONGEST_SPAN = 45, 400


def names_today(snapshot: Snapshot, texts: Iterable[str]) -> dict[str, list[Name]]:
    """For each text, every fact that has its words. Words that no fact has are kept, with no place."""
    parts = {
        text: [normalise(each) for each in (split_item(text) if snapshot.fact_rules.splits_items else [text])]
        for text in texts
    }
    wanted = {*parts, *(part for each in parts.values() for part in each)}
    found: defaultdict[str, dict[Name, None]] = defaultdict(dict)
    for path in filter(is_prose, snapshot.files if wanted else ()):
        cancel.check()
        if document := snapshot.find_document(path):
            for text, fact in old_texts(document):
                if text in wanted:
                    found[text][fact.name] = None
    return {
        text: list(found[text] or {name: None for part in own for name in found[part] or [(None, part)]})
        for text, own in parts.items()
    }


def upgraded_details(memory: Memory, details: Mapping[str, Any]) -> Mapping[str, Any]:
    """An operation's details. The facts that a decision refused are looked for in what it decided on."""

    def upgraded(entry: Mapping[str, Any]) -> Mapping[str, Any]:
        proposed = memory.snapshot(None, {})
        with suppress(MemtuiError):  # the commit may be gone
            changed = memory.repo.differences(entry["base"], entry["id"]) if entry["refused"] else {}
            proposed = proposed.only({path: new for path, (_, new) in changed.items() if new})
        names = names_today(proposed, entry["refused"])
        return {**entry, "refused": [name for each in names.values() for name in each]}

    return {**details, "reviewed": list(map(upgraded, details["reviewed"]))} if "reviewed" in details else details


def old_texts(document: Document) -> Iterator[tuple[str, Fact]]:
    """Each text that format 1 may have stored, with each fact that has some of those words now."""
    for block in _blocks(document.facts):
        first, source = block[0], "".join(fact.source for fact in block)
        yield from ((fact.text, fact) for fact in block)
        start, cuts = 0, list[int]()
        if first.kind is Kind.SENTENCE:
            cuts = list(_cuts(source, in_item=False))
        elif first.kind is Kind.ITEM and (marker := ITEM.match(source)):
            start = marker.end()
            yield from ((_text(source[start:]), fact) for fact in block)
            cuts = [start + cut for cut in _cuts(source[start:], in_item=True)] if document.rules.splits_items else []
        ends, index = list(accumulate(len(fact.source) for fact in block)), 0
        for cut in cuts:
            text = _text(QUOTE.sub("", source[start:cut]) if first.kind is Kind.SENTENCE else source[start:cut])
            yield text, block[index]
            while ends[index] < cut:
                index += 1
                yield text, block[index]
            start, index = cut, index + (ends[index] == cut)


def _text(source: str) -> str:
    return in_form("NFC", " ".join(source.split()))


def _blocks(facts: Sequence[Fact]) -> list[list[Fact]]:
    """The facts of each paragraph or list item together, and every other fact alone."""
    blocks: list[list[Fact]] = []
    for fact in facts:
        last = blocks[-1][-1] if blocks else None
        goes_on = last and fact.kind is last.kind is Kind.SENTENCE and not _BLANK_LINE.search(last.source)
        if goes_on or fact.kind is Kind.SEQUEL:
            blocks[-1].append(fact)
        else:
            blocks.append([fact])
    return blocks


def _cuts(text: str, in_item: bool) -> Iterator[int]:
    """Where each sentence ended."""
    start, line_start, length = 0, 0, len(text.rstrip())
    for match in _BREAK.finditer(text):
        end = match.end()
        is_kept_whole = end >= length or (in_item and (match["line"] or _holds_together(text, start, end)))
        if not is_kept_whole and _ends_sentence(text, match, start, line_start):
            yield (start := end)
        if "\n" in match[0] or "\r" in match[0]:
            line_start = end
    yield len(text)


def _ends_sentence(text: str, match: re.Match[str], start: int, line_start: int) -> bool:
    at, following = match.start(), text[match.end() : match.end() + 48].lstrip("> ")
    if match.end() - start < _LONGEST_SPAN and _inside_markup(text[start : match.end()]):
        return False
    if match["stop"]:
        if match["stop"] == "." and _ABBREVIATION.search(text, max(0, at - 9), at):
            return False
        return not following[:1].islower() or "\n" in match[0] or "\r" in match[0]
    if match["wide"] or _LABEL.match(following):
        return True
    return text[at - 1 : at] == ":" or (at - line_start < _SHORT_LINE and not following[:1].islower())


def _holds_together(item: str, start: int, end: int) -> bool:
    if _BLOCK_MARK.match(item, end) or item.startswith(("[ ] ", "[x] ", "[X] ")):
        return True
    text = _CLOSED_SPAN.sub("", item[start:end]) if end - start < _LONGEST_SPAN else ""
    is_open = text.count("~~") % 2 == 1 or text.count("<!--") > text.count("-->")
    return is_open or bool(_OPEN_SPAN.search(text) or _STEP_NUMBER.search(text))


def _inside_markup(text: str) -> bool:
    unclosed_bracket = text.count("[") > text.count("]") or text.count("(") > text.count(")")
    return unclosed_bracket or text.count("`") % 2 == 1 or text.count("**") % 2 == 1
