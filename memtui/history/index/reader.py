"""Reads the facts of one version of a file after another, parsing only what it has not just seen."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, repeat
from typing import Generic, TypeVar

from memtui.errors import MemtuiError
from memtui.git.objects import Entry
from memtui.git.repository import Repository
from memtui.memory.document import Document, is_prose
from memtui.memory.facts import MARKDOWN, Fact, FactRules, Kind, heading_level, item_sentences, normalise
from memtui.memory.snapshot import MAX_TEXT_BYTES, has_too_many_pieces
from memtui.patterns import lazy_pattern
from memtui.state.erased import Eraser
from memtui.text import decode

_Value = TypeVar("_Value")
_OVERHEAD = 300


class SizedCache(Generic[_Value]):
    def __init__(self, byte_count: int) -> None:
        self._room = byte_count
        self._held: OrderedDict[str, tuple[_Value, int]] = OrderedDict()

    def get(self, key: str) -> _Value | None:
        if (found := self._held.get(key)) is None:
            return None
        self._held.move_to_end(key)
        return found[0]

    def put(self, key: str, value: _Value, size: int) -> None:
        self._held[key] = value, size + _OVERHEAD
        self._room -= size + _OVERHEAD
        while self._room < 0 and len(self._held) > 1:
            self._room += self._held.popitem(last=False)[1][1]


# Outside frontmatter, code and comments, each of these starts a block whatever came before.
_SECTION_START = lazy_pattern(r"\n(?=#{1,6} )")
_PARAGRAPH_START = lazy_pattern(r"\n\n(?=[A-Za-z]|\*\*\w)(?![^\n|]*+\|)")  # a line with a bar may head a table
_LONG_SECTION = 3000
_BULLET = r"[-*] (?=[^\s|:*-]|\*\*\w)"
_ITEM = rf"{_BULLET}.{{1,600}}+\n++"
# One-line items after another such item share its place, and have no bearing on the rest of the file.
_SIBLINGS = lazy_pattern(rf"\n{_ITEM}((?:{_ITEM})+)(?={_BULLET}|\Z)")
_LINE = lazy_pattern(r".++\n++")
# From the first of these on, a line that looks like an item may be something else.
_UNCLEAR = ("```", "~~~", "<!--", "\r")


@dataclass(frozen=True, eq=False)
class _List:
    """What a run of items stands under. As a cache's key it is quicker than a fact."""

    first: Fact


class FactReader:
    """Its facts have the kind, text, source and place that a Document gives them, but not the span or line."""

    def __init__(self, repo: Repository, rules: FactRules = MARKDOWN, eraser: Eraser | None = None) -> None:
        self._eraser = eraser
        self._repo, self._rules = repo, rules
        self._files: SizedCache[Sequence[Fact]] = SizedCache(6 << 20)
        self._sections: SizedCache[tuple[list[Fact], bool]] = SizedCache(16 << 20)
        self._outlines: SizedCache[list[tuple[Fact, _List]]] = SizedCache(4 << 20)
        self._item = lru_cache(20_000)(partial(_item, rules))

    def facts(self, path: str, entry: Entry | None) -> Sequence[Fact] | None:
        """None if the file may hold facts that cannot be read."""
        if entry is None or not entry.is_file or not is_prose(path):
            return ()
        if (facts := self._files.get(entry.id)) is None:
            if (text := self._text(entry)) is None:
                return None
            facts = self.parse(self._eraser.text(text) if self._eraser else text)
            self._files.put(entry.id, facts, len(text) + 100 * len(facts))
        return facts

    def parse(self, text: str) -> list[Fact]:
        """The facts of `Document(text)`, many times faster."""
        start = text.find("\n---\n", 3) if text.startswith("---\n") else 0
        if self._rules.separator or (start <= 0 and text.lstrip().startswith("---")):
            return list(Document(text, rules=self._rules).facts)
        cuts = [0, *_cuts(text, start)]
        facts: list[Fact] = []
        at, reach = 0, 1
        while at < len(cuts) - 1:
            end = min(at + reach, len(cuts) - 1)
            section = text[cuts[at] : cuts[end]]
            above = _headings_above(facts[-1], section) if facts else []
            whole = "".join(above) + section
            if (found := self._sections.get(key := f"{len(above)} {whole}")) is None:
                own = self._section(whole, len(whole) - len(section) if at else start)[len(above) :]
                found = own, bool(own) and _is_unclosed(own[-1])
                self._sections.put(key, found, len(key) + 150 * len(own))
            if found[1] and end < len(cuts) - 1:
                reach *= 2  # what looked like a heading is in code or a comment
            else:
                facts += found[0]
                at, reach = end, 1
        return facts

    def _section(self, text: str, start: int) -> list[Fact]:
        """Parse a section. Runs of simple list items after `start` are set aside first, since they parse alone."""
        end = min((at for mark in _UNCLEAR if (at := text.find(mark)) >= 0), default=len(text) + 1)
        outline, runs, done = "", {}, 0
        for run in _SIBLINGS.finditer(text, start, end):
            if run.end() < end:
                outline += text[done : run.start(1)]
                runs[len(outline)], done = run[1], run.end()
        if not runs:
            return list(Document(text, rules=self._rules).facts)
        outline += text[done:]
        if (parsed := self._outlines.get(outline)) is None:
            parsed = [(fact, _List(fact)) for fact in Document(outline, rules=self._rules).facts]
            self._outlines.put(outline, parsed, 3 * len(outline) + 300 * len(parsed))
        facts, done = [], 0
        for fact, siblings in parsed:
            facts.append(fact)
            if items := runs.get(done := done + len(fact.source)):
                facts += chain.from_iterable(map(self._item, repeat(siblings), _LINE.findall(items)))
        return facts

    def _text(self, entry: Entry) -> str | None:
        try:
            if self._repo.size(entry.id) > MAX_TEXT_BYTES:
                return None
            data = self._repo.read(entry.id)
        except MemtuiError:
            return None
        return None if (decoded := decode(data)) is None or has_too_many_pieces(decoded[0]) else decoded[0]


def _item(rules: FactRules, siblings: _List, source: str) -> tuple[Fact, ...]:
    parent, place = siblings.first.parent, siblings.first.place
    if rules.splits_items and len(item_sentences(source[2:])) > 1:
        return tuple(replace(fact, parent=parent, place=place) for fact in Document(source, rules=rules).facts)
    return (Fact(Kind.ITEM, normalise(source[2:]), source, 0, 0, 0, None, parent, place),)


def _cuts(text: str, start: int) -> Iterator[int]:
    """Where each piece ends that can be parsed alone under its headings."""
    for end in (*(found.end() for found in _SECTION_START.finditer(text, start)), len(text)):
        if end - start > _LONG_SECTION:
            yield from (found.end() for found in _PARAGRAPH_START.finditer(text, start, end))
        yield (start := end)


def _headings_above(last: Fact, section: str) -> list[str]:
    """The sources of the headings that a section stands under, if it follows that fact."""
    level = heading_level(section) if section.startswith("#") else 7
    above = (last, *last.ancestors)
    return [each.source for each in above[::-1] if each.kind is Kind.HEADING and heading_level(each.source) < level]


def _is_unclosed(fact: Fact) -> bool:
    return fact.kind in (Kind.CODE, Kind.COMMENT) and len(Document(f"{fact.source}# next").facts) == 1
