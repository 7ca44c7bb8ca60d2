"""What changed between two snapshots, file by file and fact by fact."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from memtui import cancel, wording
from memtui.errors import MemtuiError
from memtui.git.objects import EXECUTABLE, Commit
from memtui.git.repository import EntryPair
from memtui.history.renames import find_renames
from memtui.memory.document import Document, is_prose
from memtui.memory.facts import Change, Fact, Kind
from memtui.memory.layout import Tier
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.text import line_end
from memtui.wording import short_place

if TYPE_CHECKING:
    from memtui.history.matching import ChangedFact, Matching, Stretch


_OPPOSITES = {Change.ADDED: Change.REMOVED, Change.REMOVED: Change.ADDED}
_LINE_ENDS = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}
PickKey = frozenset[Hashable]
"""Identifies a change that can be picked. A change and its reverse have the same key."""


@dataclass(frozen=True, slots=True)
class FactChange:
    change: Change
    path: str
    """Where the fact is now, or where it was if it is removed."""
    old_path: str | None
    old: Fact | None
    new: Fact | None
    changes_place: bool = False
    """Whether it now stands under something else. It then counts as removed there and added here."""

    @property
    def is_shown(self) -> bool:
        """Claims are shown. So is a reworded heading, because it changes the meaning of the facts under it."""
        return self.fact.is_claim or (self.change is Change.REWORDED and self.fact.kind is Kind.HEADING)

    @property
    def fact(self) -> Fact:
        fact = self.new or self.old
        assert fact
        return fact

    @property
    def key(self) -> PickKey:
        return frozenset((path, fact) for path, fact in ((self.old_path, self.old), (self.path, self.new)) if fact)


@dataclass(frozen=True, slots=True)
class Step:
    """One row of a file's two versions. A fact that left its place is two steps that share one change."""

    old: Fact | None
    new: Fact | None
    change: FactChange | None = None

    @property
    def move_note(self) -> str:
        """Says where the fact moved from or to. It is empty if the fact stayed where it was."""
        change = self.change
        if not (change and change.old and change.new) or (self.old and self.new and not change.changes_place):
            return ""
        way, path, other = ("from", change.old_path, change.old) if self.new else ("to", change.path, change.new)
        where = [path or ""] * (change.path != change.old_path)
        if change.changes_place:
            where.append(f"“{short_place(other.place)}”" if other.place else "the top level")
        return f"moved {way} {', '.join(where)}" if where else "moved within the file"


@dataclass(frozen=True)
class FileChange:
    old_path: str | None
    new_path: str | None
    old_tier: Tier | None
    new_tier: Tier | None
    steps: tuple[Step, ...] = ()
    notes: tuple[str, ...] = ()
    """What changed that the facts do not show."""

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @property
    def is_rename(self) -> bool:
        return bool(self.old_path and self.new_path and self.old_path != self.new_path)

    @property
    def action(self) -> str:
        was_in, is_in = self.old_tier is Tier.CONTEXT, self.new_tier is Tier.CONTEXT
        if not self.old_path:
            return "new, in context" if is_in else "new"
        if not self.new_path:
            return "deleted from context" if was_in else "deleted"
        if was_in != is_in:
            return "moved into context" if is_in else "moved out of context"
        return "renamed" if self.is_rename else "edited"

    @property
    def key(self) -> PickKey:
        return frozenset(filter(None, (self.old_path, self.new_path)))

    @property
    def pick_keys(self) -> list[PickKey]:
        """The keys of all the changes to this file that can be picked."""
        keys = [step.change.key for step in self.steps if step.change and step.change.is_shown]
        return [self.key, *keys] if self.is_rename or not keys else keys

    def fact_changes(self) -> Iterator[FactChange]:
        for step in self.steps:
            if step.change is None:
                if self.is_rename:
                    yield FactChange(Change.MOVED, self.path, self.old_path, step.old, step.new)
            elif step.new or not step.change.new:
                yield step.change


@dataclass(frozen=True)
class Comparison:
    before: Snapshot
    after: Snapshot
    files: tuple[FileChange, ...]
    omitted: int = 0
    """How many more files changed, which were not compared."""
    caveat: str = ""
    """Why the facts may not be what really changed."""

    @property
    def facts(self) -> list[FactChange]:
        return [change for file in self.files for change in file.fact_changes() if change.is_shown]

    def reversed(self) -> "Comparison":
        """The change that takes this one back, fact for fact."""

        @cache
        def back(change: FactChange) -> FactChange:
            kind = _OPPOSITES.get(change.change, change.change)
            old_path = change.path if change.new else None
            return FactChange(
                kind, change.old_path or change.path, old_path, change.new, change.old, change.changes_place
            )

        files = (
            FileChange(
                *(file.new_path, file.old_path, file.new_tier, file.old_tier),
                tuple(Step(step.new, step.old, step.change and back(step.change)) for step in file.steps),
            )
            for file in self.files
        )
        return replace(self, before=self.after, after=self.before, files=tuple(files))

    @property
    def counts(self) -> dict[Change, int]:
        counted = Counter(change.change for change in self.facts)
        return {change: counted[change] for change in Change if counted[change]}

    @property
    def summary(self) -> str:
        words = ", ".join(change.phrase(number) for change, number in self.counts.items())
        if self.caveat:
            return f"{words} ({self.caveat})" if words else self.caveat
        return words or ("no facts changed" if self.files else "nothing changed")


def compare_commit(memory: Memory, commit: Commit, max_bytes: int | None = None) -> Comparison:
    """What the commit changed; for a merge, what it brought to its first parent."""
    comparison = compare_commits(memory, commit.parent, commit.id, max_bytes)
    if commit.parent is None and memory.repo.has_lost_parents(commit.id):
        return replace(comparison, caveat="this shallow clone lacks the commit before, so everything counts as new")
    return comparison


def compare_commits(memory: Memory, old: str | None, new: str | None, max_bytes: int | None = None) -> Comparison:
    repo = memory.repo
    return compare(memory, memory.snapshot(old), memory.snapshot(new), repo.differences(old, new), max_bytes)


def compare(
    memory: Memory,
    before: Snapshot,
    after: Snapshot,
    differences: Mapping[str, EntryPair],
    max_bytes: int | None = None,
    origins: Mapping[str, str] | None = None,
) -> Comparison:
    """With `max_bytes`, it stops at the file where that much text has been read. `origins` are known renames."""
    from memtui.history.matching import Matching, Version  # rapidfuzz loads only now, after the first frame

    old_layout, new_layout = memory.layout(before), memory.layout(after)
    old_side = before.only({path: old for path, (old, _) in differences.items() if old})
    new_side = after.only({path: new for path, (_, new) in differences.items() if new})
    old_document, new_document = cache(old_side.find_document), cache(new_side.find_document)
    renames = find_renames(differences, old_document, new_document, origins or {})
    renamed = set(renames.values())

    files, versions, read, unknown = [], [], 0, 0
    for path, (old_entry, new_entry) in differences.items():
        cancel.check()
        if path in renamed or (max_bytes and read > max_bytes):
            continue
        old_path, new_path = renames.get(path, path if old_entry else None), path if new_entry else None
        old, new = old_document(old_path or ""), new_document(new_path or "")
        read += sum(len(document.text) for document in (old, new) if document)
        notes = [*_unreadable("was", old_side, old_path, old), *_unreadable("is", new_side, new_path, new)]
        if old_path and new_path:
            notes += _form_changes(old, new, old_side.files[old_path].mode, new_side.files[new_path].mode)
        tiers = old_layout.tier(old_path) if old_path else None, new_layout.tier(new_path) if new_path else None
        files.append(FileChange(old_path, new_path, *tiers, notes=tuple(notes)))
        if (old is None and _is_unknown(old_side, old_path)) or (new is None and _is_unknown(new_side, new_path)):
            old, unknown = None, unknown + 1  # An unreadable side must not look as if facts were removed.
        versions.append((Version(old_path or "", old.facts if old else ()), Version(path, new.facts if new else ())))
    matching = Matching(versions)
    changes: dict[ChangedFact, FactChange] = {}
    finished = (
        replace(file, steps=tuple(_steps(file, own, changes, matching)))
        for file, own in zip(files, matching.stretches, strict=True)
    )
    caveat = f"{wording.count(unknown, 'file')} could not be compared" if unknown else ""
    return Comparison(before, after, tuple(finished), len(differences) - len(renamed) - len(files), caveat)


def _is_unknown(snapshot: Snapshot, path: str | None) -> bool:
    """Whether a file that could not be parsed may still hold facts."""
    return path is not None and is_prose(path) and snapshot.files[path].is_file


def compare_documents(old: Document, new: Document) -> tuple[Step, ...]:
    """Compare two versions of one file."""
    from memtui.history.matching import Matching, Version

    matching = Matching([(Version("file", old.facts), Version("file", new.facts))])
    return tuple(_steps(FileChange("file", "file", None, None), matching.stretches[0], {}, matching))


def _steps(
    file: FileChange, stretches: "list[Stretch]", changes: "dict[ChangedFact, FactChange]", matching: "Matching"
) -> Iterator[Step]:
    old_path = file.old_path or ""
    for stretch in stretches:
        for gone, come in stretch.pairs():
            old, new = gone or (come.partner if come else None), come or (gone.partner if gone else None)
            key = new or old
            assert key
            if key not in changes:
                changes[key] = _fact_change(key.path, old, new, matching)
            yield Step(gone.fact if gone else None, come.fact if come else None, changes[key])
        for was, now in stretch.kept:
            is_displaced = was.place != now.place and matching.changes_place(old_path, was, file.path, now)
            yield Step(
                was, now, FactChange(Change.MOVED, file.path, old_path, was, now, True) if is_displaced else None
            )


def _fact_change(path: str, old: "ChangedFact | None", new: "ChangedFact | None", matching: "Matching") -> FactChange:
    if old and new:
        change = Change.MOVED if old.fact.text == new.fact.text else Change.REWORDED
        return FactChange(
            change, path, old.path, old.fact, new.fact, matching.changes_place(old.path, old.fact, path, new.fact)
        )
    change = Change.ADDED if new else Change.REMOVED
    return FactChange(change, path, old.path if old else None, old.fact if old else None, new.fact if new else None)


def _unreadable(verb: str, snapshot: Snapshot, path: str | None, document: Document | None) -> Iterator[str]:
    if path and document is None:
        try:
            snapshot.document(path)
        except MemtuiError as error:
            yield f"{verb}: {error}"


def _form_changes(old: Document | None, new: Document | None, old_mode: int, new_mode: int) -> Iterator[str]:
    if (old_mode == EXECUTABLE) != (new_mode == EXECUTABLE):
        yield "made executable" if new_mode == EXECUTABLE else "no longer executable"
    if old is None or new is None:
        return
    if old.encoding != new.encoding:
        yield f"encoding changed from {old.encoding.label} to {new.encoding.label}"
    if (ends := (line_end(old.text), line_end(new.text)))[0] != ends[1]:
        yield f"line ends changed from {_LINE_ENDS[ends[0]]} to {_LINE_ENDS[ends[1]]}"
    elif old.text != new.text and old.text.split() == new.text.split():
        yield "only spacing changed"
