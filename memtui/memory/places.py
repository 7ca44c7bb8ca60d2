"""Compares the places of facts, across files and with what is stored about them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memtui import cancel
from memtui.memory.document import is_prose
from memtui.memory.facts import Fact, Kind, Name, Place
from memtui.memory.snapshot import Snapshot


def stored_name(place: object, text: object) -> Name:
    """A name as JSON has it. Raises a TypeError for anything else."""
    if isinstance(text, str) and place is None:
        return None, text
    if isinstance(text, str) and isinstance(place, list | tuple) and all(isinstance(each, str) for each in place):
        return tuple(place), text
    raise TypeError("not the name of a fact")


def prose_facts(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[Fact]:
    for path in filter(is_prose, paths):
        cancel.check()
        if document := snapshot.find_document(path):
            yield from document.facts


def title_of(facts: Iterable[Fact]) -> str | None:
    """The heading that names a whole file: its first, if that is its only one of the top level."""
    outermost = [fact for fact in facts if fact.kind is Kind.HEADING and not fact.parent]
    return outermost[0].text if len(outermost) == 1 and outermost[0].heading_level == 1 else None


class Section(NamedTuple):
    """A place, to be compared with one in another file."""

    whole: Place
    untitled: Place

    @classmethod
    def of(cls, place: Place, title: str | None) -> "Section":
        return cls(place, place[1:] if place[:1] == (title,) else place)

    def is_same(self, other: "Section") -> bool:
        """One file may have a title that the other lacks. Two titles may be two subjects: Staging and Production."""
        return self.whole in other or other.whole in self
