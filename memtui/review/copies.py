"""Copies of changes in the data folder. Letta's restore and reset replace the repository, keep refs and all."""

import base64
from collections.abc import Sequence
from typing import Any

from memtui.git.checkout import DiskFile
from memtui.git.objects import SUBMODULE, Commit, Person
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.state.storage import damaged, read_record, write_record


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
        try:
            commits = tuple(
                Commit(commit_id, tuple(parents), Person(*author), Person(*committer), time, message)
                for commit_id, parents, author, committer, time, message in record["commits"]
            )
            return commits, self._snapshot(record["before"]), self._snapshot(record["after"])
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(file) from error

    def _snapshot(self, files: dict[str, Any]) -> Snapshot:
        decoded = {path: (mode, base64.b64decode(text)) for path, (mode, text) in files.items()}
        empty = self._memory.snapshot(None)
        return empty.with_files({path: DiskFile(mode, len(data), data) for path, (mode, data) in decoded.items()})


def _files(snapshot: Snapshot, paths: set[str]) -> dict[str, tuple[int, str]]:
    present = (path for path in sorted(paths) if path in snapshot.files and snapshot.files[path].mode != SUBMODULE)
    return {path: (snapshot.files[path].mode, base64.b64encode(snapshot.read(path)).decode()) for path in present}
