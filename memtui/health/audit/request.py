"""The memory as a model is shown it: one masked line for each fact, cut into pieces that each fit a request."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import accumulate, zip_longest
from math import log, sqrt
from string import Template
from typing import NamedTuple

from memtui import cancel, wording
from memtui.masking import for_the_record
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind, Place, normalise
from memtui.patterns import lazy_pattern
from memtui.visible import visible

ALWAYS_LOADED = "always loaded"
_LONGEST = 2000
"""Characters. A longer fact takes several lines, so that every line fits in a piece."""
_LONGEST_PLACE = 300
Dates = Mapping[tuple[Place, str], str]


@dataclass(frozen=True, eq=False)
class File:
    path: str
    name: str
    """The path, masked."""
    role: str
    date: str
    """The day on which most of its facts were written."""

    @property
    def header(self) -> str:
        return f"\nFILE {self.name} ({self.role}; written {self.date})\n"


@dataclass(frozen=True, eq=False)
class FactLine:
    file: File
    position: int
    """Among its file's lines."""
    fact: Fact
    words: str
    date: str
    under: str

    @property
    def row(self) -> str:
        depth = sum(above.kind is not Kind.HEADING for above in self.fact.ancestors)
        date = f" {self.date}" * (self.date != self.file.date)
        return f"{self.fact.line}{date}| {'  ' * depth}{self.words}\n"

    @property
    def gap(self) -> str:
        """What stands before the row when the line above it is not shown."""
        return f"...| (under: {self.under})\n" if self.under else "...|\n"


def _safe(text: str) -> str:
    return visible(for_the_record(text))


def lines_of(path: str, document: Document, role: str, dates: Dates) -> list[FactLine]:
    cancel.check()
    # The file is masked whole, because a line may be a secret only by the one above it.
    text = for_the_record("".join(fact.source for fact in document.facts))
    starts = accumulate((len(fact.source) for fact in document.facts), initial=0)
    shown = {
        fact: _safe(normalise(text[start : start + len(fact.body)]))
        for fact, start in zip(document.facts, starts, strict=False)
    }
    usual = Counter(dates[fact.name] for fact in shown if fact.name in dates).most_common(1)
    file = File(path, _safe(path), role, usual[0][0] if usual else "on an unknown date")
    lines: list[FactLine] = []
    for fact, words in shown.items():
        if fact.kind is not Kind.MARKUP and any(map(str.isalnum, words)):
            under = wording.place_label(tuple(shown[each] for each in reversed(list(fact.ancestors))))
            date = dates.get(fact.name, file.date)
            for start in range(0, len(words), _LONGEST):
                lines.append(
                    FactLine(file, len(lines), fact, words[start : start + _LONGEST], date, under[-_LONGEST_PLACE:])
                )
    return lines


def written_out(lines: Sequence[FactLine]) -> Iterator[str]:
    before = None
    for line in sorted(lines, key=lambda each: (each.file.path, each.position)):
        if not before or before.file is not line.file:
            before = None
            yield line.file.header
        if line.position != (before.position + 1 if before else 0):
            yield line.gap
        yield line.row
        before = line


_OWN_SHARE = 0.75
"""Of a piece. The rest is for related lines from the other pieces."""
_MOST_HOLDERS = 60
"""A word in more lines or passages than this says nothing of their subject."""
_MATCHES_FOR_A_LINE = 3
_SHORT_TEXT = 15
"""Words added to each text's length, so that one word in common does not make a scrap the best match."""
# Two characters stand for a word in scripts without spaces, and a word's first letters for its stem.
_TERM = lazy_pattern(r"(?=([\u3040-\u30ff\u3400-\u9fff]{2}))|([^\W_\u3040-\u30ff\u3400-\u9fff]{3,})")
_STEM = 6


class Piece(NamedTuple):
    own: Sequence[FactLine]
    related: Sequence[FactLine]

    def request(self, number: int, total: int, today: str) -> str:
        template = Template((files(__package__) / "request.md").read_text("utf-8"))
        memory = "".join(written_out(self.own))
        if self.related:
            memory += "\nRELATED LINES FROM THE REST OF THE MEMORY\n" + "".join(written_out(self.related))
        return template.substitute(number=number, total=total, today=today, memory=memory)


def cut(each_file: Sequence[Sequence[FactLine]], room: int) -> list[Piece]:
    """Every line is the own line of one piece. `room` is in bytes. What is always loaded comes first."""
    lines = [line for file in each_file for line in file]
    if sum(map(_size, each_file)) <= room:
        return [Piece(lines, ())] if lines else []
    terms = {line: _terms(line.words) for line in lines}
    passages = [passage for file in each_file for passage in _passages(file, room // 4)]
    by_line = _Likeness(list(terms.values()))
    by_passage = _Likeness([set[str]().union(*(terms[line] for line in passage)) for passage in passages])
    numbers = {line: number for number, line in enumerate(lines)}
    pieces = []
    loaded = {number for number, passage in enumerate(passages) if passage[0].file.role == ALWAYS_LOADED}
    for group in _groups(list(map(_size, passages)), by_passage, loaded, int(room * _OWN_SHARE)):
        own = [line for number in group for line in passages[number]]
        related = (lines[number] for number in _related({numbers[line] for line in own}, by_line))
        pieces.append(Piece(own, list(_fitting(related, room - sum(_size(passages[number]) for number in group)))))
    return pieces


def _terms(words: str) -> set[str]:
    return {pair or word[:_STEM] for pair, word in _TERM.findall(words.casefold())}


def _size(lines: Sequence[FactLine]) -> int:
    return len("".join(written_out(lines)).encode(errors="replace"))


def _passages(file: Sequence[FactLine], most: int) -> Iterator[list[FactLine]]:
    passage: list[FactLine] = []
    size = 0
    for line in file:
        size += (more := len(line.row.encode(errors="replace")))
        if passage and size > most:
            yield passage
            passage, size = [], more
        passage.append(line)
    if passage:
        yield passage


class _Likeness:
    """Texts are alike by the rare words that they share."""

    def __init__(self, terms: Sequence[set[str]]) -> None:
        self.terms = terms
        self._holders = defaultdict(list)
        for number, own in enumerate(terms):
            for term in own:
                self._holders[term].append(number)

    def scores(self, terms: Iterable[str]) -> dict[int, float]:
        found: dict[int, float] = defaultdict(float)
        for term in sorted(terms):  # so that sums round alike, and each run cuts the same pieces
            if len(holders := self._holders[term]) <= _MOST_HOLDERS:
                weight = log(1 + len(self.terms) / len(holders)) ** 2
                for number in holders:
                    found[number] += weight / sqrt(len(self.terms[number]) + _SHORT_TEXT)
        return found


def _groups(sizes: Sequence[int], likeness: _Likeness, first: set[int], room: int) -> Iterator[list[int]]:
    """Each group takes what is left of the `first`, and then the most alike, until it is full."""
    left = dict.fromkeys(range(len(sizes)))
    while left:
        group, free, seen = list[int](), room, set[str]()
        scores = Counter[int]()
        fitting = [next(iter(left))]
        while fitting:
            cancel.check()
            group.append(best := max(fitting, key=lambda number: (number in first, scores[number])))
            del left[best]
            free -= sizes[best]
            scores.update(likeness.scores(likeness.terms[best] - seen))
            seen |= likeness.terms[best]
            fitting = [number for number in left if sizes[number] <= free]
        yield group


def _related(own: set[int], likeness: _Likeness) -> Iterator[int]:
    """Each own line's best match from outside, closest first; then their second best. A copy tells nothing new."""
    matches = []
    for number in sorted(own):
        cancel.check()
        terms = likeness.terms[number]
        scores = likeness.scores(terms).items()
        others = ((score, other) for other, score in scores if other not in own and likeness.terms[other] != terms)
        matches.append(sorted(others, reverse=True)[:_MATCHES_FOR_A_LINE])
    ranks = (sorted(filter(None, rank), reverse=True) for rank in zip_longest(*matches))
    return iter(dict.fromkeys(other for rank in ranks for _, other in rank))


def _fitting(lines: Iterable[FactLine], room: int) -> Iterator[FactLine]:
    named = set()
    for line in lines:
        size = len(f"{line.file.header * (line.file not in named)}{line.gap}{line.row}".encode(errors="replace"))
        if size <= room:
            room -= size
            named.add(line.file)
            yield line
