"""What a rule is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from memtui.changes.desk import Desk
from memtui.git.checkout import Checkout
from memtui.git.objects import Entry
from memtui.health.findings import Finding, Fix, Place, Severity, key_of
from memtui.health.reading import is_record
from memtui.memory.document import Document
from memtui.memory.layouts.base import Layout, Tier
from memtui.memory.links import Resolver
from memtui.memory.snapshot import Snapshot
from memtui.state.marks import Marks

Note = TypeVar("Note")


@dataclass(frozen=True)
class Survey:
    """One snapshot under examination."""

    desk: Desk
    snapshot: Snapshot
    layout: Layout
    marks: Marks
    load: Callable[[str], Document | None]
    """Reads a file, and lets every rule take its notes while it is open."""
    failures: Mapping[str, str]
    """Why files could not be read, by path."""
    checkout: Checkout | None = None
    project: Path | None = None

    @property
    def files(self) -> Mapping[str, Entry]:
        return self.snapshot.files

    @property
    def loaded(self) -> Snapshot:
        """With the changes on disk, if the agent reads those."""
        if not (self.checkout and self.layout.reads_disk):
            return self.snapshot
        return self.snapshot.with_disk(self.desk.memory.unsaved(self.checkout.uncommitted))

    @cached_property
    def resolve(self) -> Resolver:
        return self.layout.resolver(self.snapshot)

    def is_record(self, path: str) -> bool:
        return self.layout.is_log(path) or is_record(path)

    def in_context(self, path: str) -> bool:
        return path in self._context

    def is_procedure(self, path: str) -> bool:
        """Whether it is part of a skill, which must stand alone and speaks of no particular day."""
        return self.layout.tier(path) is Tier.SKILL or "/skills/" in path

    @cached_property
    def _context(self) -> set[str]:
        return {path for path in self.files if self.layout.tier(path) is Tier.CONTEXT}


class Rule(ABC, Generic[Note]):
    """A rule notes what it needs from each version of a file once, and draws its findings from those notes."""

    id: ClassVar[str]
    about_content: ClassVar[bool] = True
    """Whether the files alone decide it, so that a proposal can be judged by it."""

    def prepare(self, survey: Survey) -> None:
        """Runs before the notes are taken. Whatever it loads is not read again."""
        return

    def note(self, document: Document) -> Note | None:
        return None

    @abstractmethod
    def find(self, survey: Survey, notes: Mapping[str, Note]) -> Iterator[Finding]:
        """`notes` are by path."""

    def finding(
        self,
        severity: Severity,
        message: str,
        places: Iterable[Place],
        fixes: Iterable[Fix] = (),
        advice: str = "",
        about: Iterable[str] | None = None,
        wasted: int = 0,
    ) -> Finding:
        """`about` identifies it, where its places do not."""
        places = tuple(places)
        parts = tuple((place.text or place.path for place in places) if about is None else about)
        where = key_of("", ("\n".join((*place.under, place.text)) for place in places)) if about is None else ""
        key = key_of(self.id, parts)
        return Finding(self.id, severity, message, places, key, tuple(fixes), advice, wasted, parts, where)
