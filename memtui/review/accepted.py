"""The memory as the person last agreed to it, kept whole outside the repository.

It follows the operation log, and records what each operation did to it. So a kill between the two loses nothing, and
undo puts back exactly what was accepted before.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from memtui import cancel
from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError, on_os_error
from memtui.git import log
from memtui.git.checkout import DiskFile
from memtui.git.objects import SUBMODULE, Entry, blob_id
from memtui.git.repository import EntryPair
from memtui.memory.snapshot import Snapshot
from memtui.review.applied import Baseline, commit_groups
from memtui.review.baseline import counted, first_state
from memtui.review.decisions import Decisions
from memtui.review.own_words import only_relinked, without_unreviewed
from memtui.review.versions import Differences, Entries, Versions
from memtui.state.memories import accepted_record
from memtui.state.operations import TYPED, Operation, is_the_persons, undone_ids
from memtui.state.storage import (
    Erased,
    StateError,
    locked,
    make_private,
    or_damaged,
    read_record,
    write_record,
)
from memtui.system import put_in_place

ACCEPTS, START = "accepts", "start"
"""Details of an operation: the files that it accepts, and the earlier baseline that it sets."""


class Accepted:
    def __init__(self, opened: OpenMemory) -> None:
        self._opened, self._memory = opened, opened.memory
        self._file = accepted_record(opened.memory.state_folder)
        self._folder = self._file.parent
        self._files: dict[str, Entry] = {}
        self._steps: dict[str, Differences] = {}
        self._first = self.baseline = Baseline(None, 0, 0)

    @classmethod
    def up_to_date(cls, opened: OpenMemory, operations: Sequence[Operation] | None = None) -> "Accepted":
        """On first use this sets the baseline, and copies the memory."""
        operations = opened.log.read() if operations is None else operations
        accepted = cls(opened)
        if not (accepted._load() and all(each.id in accepted._steps or each.landing for each in operations)):
            with locked(accepted._folder):
                if not accepted._load():
                    accepted._begin(operations)
                accepted._follow(operations)
                accepted._save()
        accepted.baseline = accepted._baseline_after(operations)
        return accepted

    @classmethod
    def at_a_glance(cls, opened: OpenMemory, operations: Sequence[Operation]) -> "Accepted":
        """On first use this copies nothing yet, which would hold up the first frame."""
        accepted = cls(opened)
        if operations or accepted._file.exists() or not opened.repo.head():
            return cls.up_to_date(opened, operations)
        accepted.baseline, state, _ = first_state(opened, operations)
        accepted._files = dict(state.files.items())
        return cls.up_to_date(opened, operations) if state.unstored else accepted

    def beside(self, live: Snapshot) -> Snapshot:
        """The accepted files. Only those that `live` has otherwise are read."""
        differing = {path for path, _ in self._files.items() ^ live.files.items()}
        return self.with_copies(live, {path: self._files.get(path) for path in differing})

    def keep(self, entries: Entries, versions: Versions) -> dict[str, Any]:
        """Copies these files, and returns them as an operation's `accepts`."""
        eraser, blobs = Erased(self._memory.state_folder).eraser, self._folder / "files"
        with on_os_error(f"cannot write in {blobs}", StateError):
            make_private(blobs)
            for path, entry in entries.items():
                cancel.check()
                if entry and entry.mode != SUBMODULE and not (blobs / _file_name(entry)).exists():
                    with suppress(MemtuiError):  # what cannot be read is accepted by its id alone
                        data, draft = versions.read(path, entry), blobs / f".{_file_name(entry)}"
                        draft.write_bytes(eraser.data(data) if eraser else data)
                        put_in_place(draft, blobs / _file_name(entry))
        return {path: entry and list(entry) for path, entry in entries.items()}

    def around(self, operation_id: str) -> tuple[Snapshot, Snapshot]:
        """The accepted files that an operation changed, before it and after."""
        step, empty = self._steps.get(operation_id, {}), self._memory.snapshot(None)
        before, after = (self.with_copies(empty, {path: pair[side] for path, pair in step.items()}) for side in (0, 1))
        return before, after

    def with_copies(self, base: Snapshot, entries: Entries) -> Snapshot:
        files, contents = dict(base.files.items()), dict(base.unstored)
        for path, entry in entries.items():
            files.pop(path, None)
            if entry and (data := self._read(entry)):
                # `erase` changes a copy and leaves its name.
                entry = Entry(blob_id(data), entry.mode)
                contents[entry.id] = DiskFile(entry.mode, len(data), data)
            elif entry and entry.id == blob_id(b""):
                contents[entry.id] = DiskFile(entry.mode, 0, b"")
            if entry:
                files[path] = entry
        return replace(base, files=files, unstored=contents) if entries else base

    def _read(self, entry: Entry) -> bytes | None:
        """Without a copy, the repository is asked, and says so if it has none either."""
        with suppress(OSError):
            return (self._folder / "files" / _file_name(entry)).read_bytes()
        return None

    def _load(self) -> bool:
        if not (record := read_record(self._file)):
            return False
        with or_damaged(self._file):
            self._first = Baseline(*record["baseline"])
            self._files = {path: Entry(*entry) for path, entry in record["files"].items()}
            self._steps = {
                operation: {path: (_entry(old), _entry(new)) for path, (old, new) in step.items()}
                for operation, step in record["steps"].items()
            }
        return True

    def _save(self) -> None:
        write_record(self._file, {"baseline": self._first, "files": self._files, "steps": self._steps}, exact=True)

    def _begin(self, operations: Sequence[Operation]) -> None:
        baseline, state, self._steps = first_state(self._opened, operations)
        self._first = counted(self._memory, baseline)
        self._files, versions = dict(state.files.items()), Versions(state)
        self.keep(self._files, versions)
        for step in self._steps.values():
            self.keep({path: old for path, (old, _) in step.items()}, versions)
            self.keep({path: new for path, (_, new) in step.items()}, versions)

    def _baseline_after(self, operations: Sequence[Operation]) -> Baseline:
        undone = undone_ids(operations)
        starts = [each.details[START] for each in operations if START in each.details and each.id not in undone]
        return Baseline(*starts[-1]) if starts else self._first

    def _follow(self, operations: Sequence[Operation]) -> None:
        latest: dict[str, str] = {}
        for at, operation in enumerate(operations):
            subject = operation.undoes or operation.redoes
            if operation.id not in self._steps and not operation.landing:
                earlier = operations[:at]
                entries = self._taken_back(latest.get(subject, "")) if subject else self._done_by(operation, earlier)
                self._steps[operation.id] = {path: (self._files.get(path), entry) for path, entry in entries.items()}
                self._files = {path: entry for path, entry in {**self._files, **entries}.items() if entry}
            latest[subject or operation.id] = operation.id

    def _done_by(self, operation: Operation, earlier: Sequence[Operation]) -> Entries:
        """What the person changed is accepted. What an agent changed, or a sync brought, is not."""
        if ACCEPTS in operation.details:
            return {path: _entry(entry) for path, entry in operation.details[ACCEPTS].items()}
        repo = self._memory.repo
        if not (operation.commit and is_the_persons(operation) and repo.has(operation.commit)):
            return {}
        commit, after = log.commit(repo, operation.commit), self._memory.snapshot(operation.commit)
        change = repo.differences(commit.parent, commit.id)
        origins = {new: old for old, new in operation.renames.items() if new in change and old in change}
        before = self._memory.snapshot(commit.parent)
        state = self.with_copies(self.beside(before), {path: self._files.get(path) for path in change})
        versions = Versions(state, after)
        is_typed, goes_back = operation.details.get(TYPED), commit.trailers.keys() & {"reverts", "restores"}
        settled = set() if is_typed or goes_back else only_relinked(versions, state, change, origins)
        unread = {path: (change[path][0], None) for path in settled if origins.get(path, path) not in state.files}
        entries: Entries = versions.carry(state, {**change, **unread}, after, origins, overrides=True)
        if not is_typed:
            unreviewed = self._unreviewed(commit.parent, change, earlier) if goes_back else ()
            entries = without_unreviewed(versions, state, before, entries, change, origins, unreviewed, settled)
        self.keep(entries, versions)
        return entries

    def _unreviewed(
        self, head: str | None, change: Differences, operations: Sequence[Operation]
    ) -> Iterator[tuple[str, EntryPair]]:
        """What the commits that still wait for a decision did to these files, under their earlier names too."""
        repo, paths = self._memory.repo, set(change)
        for operation in reversed(operations):
            paths |= {old for old, new in operation.renames.items() if new in paths}
        for group in commit_groups(self._memory, head, self._baseline_after(operations), Decisions(repo, operations)):
            if not group.is_plain_merge:
                yield from (each for each in repo.differences(group.base, group.result).items() if each[0] in paths)

    def _taken_back(self, operation_id: str) -> Entries:
        step, (before, after) = self._steps.get(operation_id, {}), self.around(operation_id)
        change = {path: (after.files.get(path), before.files.get(path)) for path in step}
        state = self.with_copies(before.only({}), {path: self._files.get(path) for path in change})
        versions = Versions(state, before, after)
        self.keep(entries := versions.carry(state, change, before, overrides=True), versions)
        return entries


def _entry(stored: Any) -> Entry | None:
    return Entry(*stored) if stored else None


def _file_name(entry: Entry) -> str:
    return "".join(filter(str.isalnum, entry.id))
