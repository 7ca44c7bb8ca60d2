"""What a rule is, and what it is given."""

import posixpath
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from memtui import wording
from memtui.changes.open_memory import OpenMemory
from memtui.git.checkout import Checkout
from memtui.git.log import main_line
from memtui.git.objects import Entry
from memtui.health.findings import Citation, Finding, Fix, Severity, key_of
from memtui.health.prose import is_document, is_record, is_tracker
from memtui.memory.document import Document
from memtui.memory.layout import Layout, Tier
from memtui.memory.links import Resolver
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.state.marks import Marks

DAY = 86400
_DAYS_KEPT = 370


class Past:
    """Good for one day, and for any later commit on the same line."""

    def __init__(self, memory: Memory, tip: str) -> None:
        self._repo, self._tip, self._made = memory.repo, tip, wording.now()
        self._commits: list[str] = []
        """The newest commit that is at least as many days old as its position."""
        self._oldest = tip
        self.idle_days = 0
        """Since the newest commit."""
        self._answers: dict[tuple[str, str, str], bool] = {}
        self._files = lru_cache(6)(self._files_by_name)
        self._texts = lru_cache(8)(memory.texts_in)
        with closing(main_line(memory.repo, tip)) as commits:
            for time, commit in commits:
                days = min(int((self._made - time) // DAY), _DAYS_KEPT)
                self._oldest, self.idle_days = commit, self.idle_days if self._commits else max(days, 0)
                self._commits += [commit] * (days + 1 - len(self._commits))
                if days == _DAYS_KEPT:
                    break

    def serves(self, tip: str) -> bool:
        return 0 <= wording.now() - self._made < DAY and self._repo.contains(tip, self._tip)

    def held(self, path: str, text: str, days_ago: int, may_have_moved: bool = True) -> bool:
        """A file that has moved since is recognised by its name, which costs a list of all the files of that day."""
        if days_ago < len(self._commits):
            return self._holds(self._commits[days_ago], path, text, may_have_moved)
        return self._untouched_on_disk(path, days_ago) and self.predates(path, text, days_ago)

    def predates(self, path: str, text: str, days_ago: int) -> bool:
        """Whether the history is too short to tell, and has had the fact from its start."""
        return days_ago >= len(self._commits) and self._holds(self._oldest, path, text, False)

    def untouched(self, path: str, entry: Entry, days_ago: int) -> bool:
        """Whether the whole file is that old, which can be told without reading it."""
        if days_ago < len(self._commits):
            return self._repo.entry(self._commits[days_ago], path) == entry
        return self._untouched_on_disk(path, days_ago) and self._repo.entry(self._oldest, path) == entry

    def _untouched_on_disk(self, path: str, days_ago: int) -> bool:
        """Most agents keep no history, so at first use a file's time is all that there is."""
        try:
            return (self._repo.location.folder / path).stat().st_mtime <= self._made - days_ago * DAY
        except (OSError, ValueError):
            return False

    def _holds(self, commit: str, path: str, text: str, may_have_moved: bool) -> bool:
        key = commit, path, text
        if key not in self._answers:
            if entry := self._repo.entry(key[0], path):
                files = [(path, entry)]
            else:
                files = list(self._files(key[0]).get(posixpath.basename(path), {}).items()) if may_have_moved else []
            self._answers[key] = any(text in self._texts(*each) for each in files[:5])
        return self._answers[key]

    def _files_by_name(self, commit: str) -> dict[str, dict[str, Entry]]:
        found: dict[str, dict[str, Entry]] = defaultdict(dict)
        for path, entry in self._repo.files(commit).items():
            found[posixpath.basename(path)][path] = entry
        return found


Note = TypeVar("Note")


@dataclass(frozen=True)
class Survey:
    """One snapshot under examination."""

    opened: OpenMemory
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
        return self.snapshot.with_disk(self.opened.memory.unsaved(self.checkout.uncommitted))

    @cached_property
    def resolve(self) -> Resolver:
        return self.layout.resolver(self.snapshot)

    def is_record(self, path: str) -> bool:
        return self.layout.is_log(path) or is_record(path)

    def is_belief(self, path: str) -> bool:
        """Whether the agent takes what the file says to be so now."""
        if self.is_record(path) or self.is_procedure(path):
            return False
        return self.in_context(path) or not is_document(path)

    @cached_property
    def is_tracker(self) -> Callable[[str], bool]:
        """Whether a file keeps track of work, and so is meant to be up to date. Asking may read the file."""
        return cache(lambda path: is_tracker(path) or self.layout.tracks_work(self.snapshot, path))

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
    needs_project: ClassVar[bool] = False

    def note(self, document: Document) -> Note | None:
        return None

    @abstractmethod
    def find(self, survey: Survey, notes: Mapping[str, Note]) -> Iterator[Finding]:
        """`notes` are by path."""

    def finding(
        self,
        severity: Severity,
        message: str,
        places: Iterable[Citation],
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
