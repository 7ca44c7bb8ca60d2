"""What is remembered about reviews, apart from the decisions: where they start, what was seen or held, and the pins."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from memtui import wording
from memtui.git import log, refs
from memtui.git.checkout import DiskFile
from memtui.git.objects import SUBMODULE, Commit, Person
from memtui.memory.facts import Name, Place
from memtui.memory.memory import Memory
from memtui.memory.places import prose_facts, stored_name
from memtui.memory.snapshot import Snapshot
from memtui.state.storage import StateError, damaged, is_outdated, locked, or_damaged, read_record, write_record


class SavedCopies:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._folder = memory.state_folder / "review" / "copies"

    def ids(self) -> set[str]:
        return {file.stem for file in self._folder.glob("*.json")}

    def save(self, tip: str, base: str | None, commits: Sequence[Commit]) -> None:
        """Keep both versions of each file that differs between the two commits."""
        repo = self._memory.repo
        needs = self._memory.layout().prompt_needs() or ()
        paths = {*repo.differences(base, tip), *needs}
        sides = [_files(self._memory.snapshot(commit), paths) for commit in (base, tip)]
        rows = [[each.id, each.parents, each.author, each.committer, each.time, each.message] for each in commits]
        write_record(self._folder / f"{tip}.json", {"commits": rows, "before": sides[0], "after": sides[1]})

    def load(self, tip: str) -> tuple[tuple[Commit, ...], Snapshot, Snapshot] | None:
        file = self._folder / f"{tip}.json"
        if not (record := read_record(file)):
            return None
        with or_damaged(file):
            commits = tuple(
                Commit(commit_id, tuple(parents), Person(*author), Person(*committer), time, message)
                for commit_id, parents, author, committer, time, message in record["commits"]
            )
            return commits, self._snapshot(record["before"]), self._snapshot(record["after"])

    def _snapshot(self, files: dict[str, Any]) -> Snapshot:
        decoded = {path: (mode, base64.b64decode(text)) for path, (mode, text) in files.items()}
        empty = self._memory.snapshot(None)
        return empty.with_files({path: DiskFile(mode, len(data), data) for path, (mode, data) in decoded.items()})


def _files(snapshot: Snapshot, paths: set[str]) -> dict[str, tuple[int, str]]:
    present = (path for path in sorted(paths) if path in snapshot.files and snapshot.files[path].mode != SUBMODULE)
    return {path: (snapshot.files[path].mode, base64.b64encode(snapshot.read(path)).decode()) for path in present}


class Pin(NamedTuple):
    path: str
    """Where the fact was when the person last pinned, reworded or moved it."""
    place: Place | None
    text: str

    @property
    def name(self) -> Name:
        return self.place, self.text

    @property
    def label(self) -> str:
        return f"{wording.short_place(self.place)} › {self.text}" if self.place else self.text


@dataclass
class LedgerRecord:
    start: dict[str, Any] | None = None
    """From format 1, until there is an accepted state: the `commit` at which reviews began, and its `time`."""
    seen: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each proposal by its tip: its `base`, its `branch`, and whether the gate `held` it."""
    packs: list[str] = field(default_factory=list)
    """The packs that were searched for discarded work."""
    pins: list[Pin] = field(default_factory=list)


def _is_sound(record: LedgerRecord) -> bool:
    def has(entry: object, **types: Any) -> bool:
        return isinstance(entry, dict) and all(isinstance(entry.get(key, ...), kind) for key, kind in types.items())

    return (
        (record.start is None or has(record.start, commit=str, time=int))
        and isinstance(record.seen, dict)
        and all(has(each, base=str | None, branch=str | None) for each in record.seen.values())
        and isinstance(record.packs, list)
        and all(isinstance(pin.path, str) for pin in record.pins)
    )


class Ledger:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._folder = memory.state_folder / "review"
        self._file = self._folder / "review.json"
        self.copies = SavedCopies(memory)

    def read(self) -> LedgerRecord:
        stored = read_record(self._file)
        if is_outdated(self._file, stored) and stored.get("pins"):
            with suppress(StateError), self.changing() as record:
                return record
        return self._record(stored)

    @contextmanager
    def changing(self) -> Iterator[LedgerRecord]:
        with locked(self._folder):
            record = self._record(read_record(self._file))
            yield record
            write_record(self._file, vars(record) | {"pins": [pin._asdict() for pin in record.pins]})

    def _record(self, stored: dict[str, Any]) -> LedgerRecord:
        record = LedgerRecord(**{key: stored[key] for key in vars(LedgerRecord()) if key in stored})
        with or_damaged(self._file):
            pins = stored.get("pins", ())
            record.pins = [Pin(each["path"], *stored_name(each.get("place"), each["text"])) for each in pins]
        if not _is_sound(record):
            raise damaged(self._file)
        if record.pins and is_outdated(self._file, stored):
            from memtui.memory.format1 import names_today

            names = names_today(self._memory.agents_own.head(), (pin.text for pin in record.pins))
            record.pins = list({name: Pin(pin.path, *name) for pin in record.pins for name in names[pin.text]}.values())
        return record

    def hold(self, tip: str, base: str, branch: str | None) -> None:
        """Make a proposal wait for a decision, whatever becomes of its branch or of the repository."""
        repo = self._memory.repo
        refs.keep(repo, [tip])
        self.copies.save(tip, base, [each for each in log.walk(repo, tip, f"^{base}") if len(each.parents) < 2])
        with self.changing() as record:
            record.seen[tip] = {"base": base, "branch": branch, "held": True}


def pinned_names(memory: Memory, pins: Sequence[Pin] | None = None) -> frozenset[Name]:
    """What the pins cover. One whose fact has left its place covers its words anywhere, so that it is never lost."""
    pins = Ledger(memory).read().pins if pins is None else pins
    displaced = {pin.name for pin in pins if pin.place is not None}
    if displaced:
        head, own = memory.head(), dict.fromkeys(pin.path for pin in pins)
        names = {path.rpartition("/")[2] for path in own}
        others = sorted(head.files.keys() - own.keys(), key=lambda path: path.rpartition("/")[2] not in names)
        for fact in prose_facts(head, chain(own, others)):
            displaced.discard(fact.name)
            if not displaced:
                break
    return frozenset((None, pin.text) if pin.name in displaced else pin.name for pin in pins)
