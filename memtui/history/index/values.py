"""What the index answers with."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from memtui.memory.facts import Change, Place
from memtui.words import Span

HitKind = Literal["name", "description", "fact", "message"]


class Address(NamedTuple):
    """What names a fact at one moment."""

    path: str
    place: Place
    text: str


@dataclass(frozen=True, slots=True)
class Progress:
    """In commits. The total is 0 until they have been counted."""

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
