"""What the index answers with."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from memtui.history.index.query import terms
from memtui.memory.facts import Change, Place
from memtui.words import Span

HitKind = Literal["name", "description", "fact", "message"]
Match = Literal["all", "some", "meaning"]


class Address(NamedTuple):
    """What names a fact at one moment."""

    path: str
    place: Place
    text: str


@dataclass(frozen=True, slots=True)
class Progress:
    """In commits, or in facts for vectors. The total is 0 until they have been counted."""

    done: int
    total: int


@dataclass(frozen=True, slots=True)
class Event:
    commit: str
    time: int
    author: str
    tag: str
    change: Change
    returned: bool
    """Whether this addition brings a removed fact back."""
    path: str
    """Where the fact is afterwards, or where it was if it is removed."""
    old_path: str | None
    """Where it was before; None for an addition. A rewording can also change the path."""
    text: str
    old_text: str | None
    """Only for a rewording."""
    reason: str
    place: Place = ()
    """What it stands under afterwards, or stood under if it is removed."""
    old_place: Place | None = None
    """What it stood under before; None for an addition."""

    @property
    def address(self) -> Address:
        return Address(self.path, self.place, self.text)


@dataclass(frozen=True, slots=True)
class Life:
    text: str
    path: str
    present: bool
    events: tuple[Event, ...]
    """Oldest first, and never empty."""
    place: Place = ()
    """What it stands under now, or last stood under. A heading may have been reworded since the last event."""
    elsewhere: tuple[Address, ...] = field(default=(), compare=False)
    """For a forgotten fact, the present ones that have its words in another place."""


@dataclass(frozen=True, slots=True)
class Hit:
    kind: HitKind
    path: str
    """Empty for a message."""
    text: str
    spans: tuple[Span, ...]
    present: bool
    commit: str | None
    """The commit that put a present fact there, or took a past one away. None if that is not known."""
    time: int
    """That commit's time, or 0."""
    place: Place = ()
    match: Match = "all"
    """Whether it has all of the query's words, some of them, or only a close meaning."""

    @property
    def is_present_fact(self) -> bool:
        return self.present and self.kind not in ("message", "name")

    @property
    def shown_place(self) -> Place:
        """Without a title that says only what the path says."""
        title = set(terms(self.place[0])) if self.place else None
        return self.place[1:] if title and title <= set(terms(self.path)) else self.place
