"""The memory as a model is shown it: one masked line for each fact."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from memtui import cancel, wording
from memtui.masking import for_the_record
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind, Place, normalise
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
class Line:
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


def lines_of(path: str, document: Document, role: str, dates: Dates) -> list[Line]:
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
    lines: list[Line] = []
    for fact, words in shown.items():
        if fact.kind is not Kind.MARKUP and any(map(str.isalnum, words)):
            under = wording.place_label(tuple(shown[each] for each in reversed(list(fact.ancestors))))
            date = dates.get(fact.name, file.date)
            for start in range(0, len(words), _LONGEST):
                lines.append(
                    Line(file, len(lines), fact, words[start : start + _LONGEST], date, under[-_LONGEST_PLACE:])
                )
    return lines


def written_out(lines: Sequence[Line]) -> Iterator[str]:
    before = None
    for line in sorted(lines, key=lambda each: (each.file.path, each.position)):
        if not before or before.file is not line.file:
            before = None
            yield line.file.header
        if line.position != (before.position + 1 if before else 0):
            yield line.gap
        yield line.row
        before = line
