"""The reader's margin, with each fact's pin, age and author."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from memtui import wording
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Name
from memtui.ui.draw.commits import SHORT_TAGS
from memtui.ui.draw.line import Line

if TYPE_CHECKING:
    from memtui.ui.tracing.feed import IndexFeed

_AGES_WIDTH, _TAGS_WIDTH = 5, 8
_TAGS_FROM = 64
"""In a narrower reader the text needs the room, and only the age's colour says who wrote it."""


@dataclass(frozen=True)
class Gutter:
    pins: frozenset[Name] = frozenset()
    ages: "IndexFeed | None" = None
    indexed: str | None = None
    """The last indexed commit. When it changes, the gutter compares as different and is drawn again."""

    def notes(self, path: str, document: Document, width: int) -> tuple[dict[Fact, Line], int]:
        """The note beside each fact, and the width that they need."""
        shows_ages = self.ages is not None and document.is_prose and width >= 36
        shows_tags = shows_ages and width >= _TAGS_FROM
        lives = {}
        if self.ages and shows_ages and self.indexed:
            from memtui.service.search import lives_in  # the first frame does not wait for the index

            lives = lives_in(self.ages.index, path)
        has_pins = any(fact.is_among(self.pins) for fact in document.facts) if self.pins else False
        notes = {}
        for fact in document.facts if lives or has_pins else ():
            note = Line("⚑ " if fact.is_among(self.pins) else "  " * has_pins, "key")
            events = lives[fact.name].events if fact.is_claim and fact.name in lives else ()
            if worded := next((event for event in reversed(events) if event.change != "moved"), None):
                age, ink = wording.age(worded.time), f"tag-{worded.tag}"
                if shows_tags:
                    note.add(f"{age:>5} ", "faint").add(SHORT_TAGS.get(worded.tag, worded.tag), ink)
                else:
                    note.add(f"{'<1h' if 'min' in age else age.replace(' ', ''):>4}", ink)
            notes[fact] = note
        return notes, 2 * has_pins + _AGES_WIDTH * shows_ages + _TAGS_WIDTH * shows_tags


def beside(lines: Iterable[Line], notes: dict[Fact, Line], width: int) -> Iterator[Line]:
    """Put each note on the row where its fact starts. If several share a row, a pinned one is shown.

    A note that repeats the one above it is a ditto mark, so that what differs stands out.
    """
    above = Line()
    for line in lines:
        starting = [notes.pop(run.stop) for run in line.runs if isinstance(run.stop, Fact) and run.stop in notes]
        note = max(starting, key=lambda each: each.text.startswith("⚑"), default=Line())
        if note.text.strip() and note.runs == above.runs and not note.text.startswith("⚑"):
            note = Line("·".rjust(width - 1 if width < _TAGS_WIDTH else width - _TAGS_WIDTH), "faint")
        elif note.text.strip() or starting or not line.runs:
            above = note
        yield note.fit(width) + line if width else line
