"""Moves one whole memory into another. Each gets a change of its own, and undoing either undoes both."""

import posixpath
import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from memtui.agents.memories import memory_in, open_memory
from memtui.changes.apply import Applied, PlanChanged, Refused, check_reason
from memtui.changes.merge.conflicts import Answers
from memtui.changes.merge.files import merge_into
from memtui.changes.move import rename
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent, Plan
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError, on_os_error
from memtui.git.checkout import DiskFile
from memtui.git.repository import Repository
from memtui.history.comparison import compare
from memtui.memory.snapshot import Snapshot, differences_between
from memtui.memory.tracking.registry import stand_in
from memtui.service.action import Action, apply_and_accept
from memtui.service.tracking import start_tracking


def move_memory(opened: OpenMemory, title: str, source: Path, destination: Path) -> Action:
    move = _Move(opened, title, source, destination)
    return Action(title, move.plan, move.apply, "move")


class _Move:
    def __init__(self, opened: OpenMemory, title: str, source: Path, destination: Path) -> None:
        self._opened, self._title, self._source, self._destination = opened, title, source, destination
        self._id = uuid.uuid4().hex[:16]

    def plan(self, answers: Answers) -> Plan:
        """What the destination gains. Neither folder is made or tracked until it is applied."""
        source, destination = self._open(self._source), self._open(self._destination)
        plan = destination.plan(partial(self._fill, source), answers)
        untracked = [each for each in (source, destination) if each.repo.location.history == "none"]
        notes = [f"memtui starts tracking {each.memory.path}, so that this can be undone." for each in untracked]
        warnings = (*plan.warnings, f"This empties {self._source}.", *notes)
        return replace(plan, warnings=warnings, refusals=() if destination in untracked else plan.refusals)

    def apply(self, previewed: Plan, reason: str, waiting: Callable[[str], None]) -> Applied:
        """The destination comes first, so that an interruption leaves two copies and never none."""
        check_reason(reason)
        self._opened.person()
        source, destination = self._with_history(self._source), self._with_history(self._destination)
        emptying = source.plan(self._empty)
        filling = destination.plan(partial(self._fill, source), previewed.answers)
        if refusals := filling.refusals + emptying.refusals:
            raise Refused(refusals)
        if filling.differences != previewed.differences:
            raise PlanChanged(filling)
        applied = apply_and_accept(destination, filling, reason, waiting)
        try:
            apply_and_accept(source, emptying, reason, waiting)
        except MemtuiError as error:
            raise MemtuiError(f"{self._destination} has it all, but {self._source} was not emptied: {error}") from error
        return applied

    def _open(self, folder: Path) -> OpenMemory:
        layout = self._opened.memory.layout().name
        if folder.exists():
            return self._opened.on(open_memory(folder, layout=layout))
        return self._opened.on(memory_in(Repository(stand_in(folder, None)), forced=layout))

    def _with_history(self, folder: Path) -> OpenMemory:
        with on_os_error(f"cannot make {folder}"):
            folder.mkdir(parents=True, exist_ok=True)
        if self._open(folder).repo.location.history == "none":
            start_tracking(folder)
        return self._open(folder)

    def _intent(self, other: Path) -> Intent:
        return Intent("move", self._title, details={"twin": self._id, "twin_in": str(other)})

    def _empty(self, stage: Staging) -> Intent:
        for path in list(stage.files):
            stage.remove(path)
        return self._intent(self._destination)

    def _fill(self, source: OpenMemory, stage: Staging) -> Intent:
        nothing = stage.before.only({})
        arriving = _without_clashes(source.stage(), stage)
        data = {path: arriving.read(path) for path in arriving.files}
        files = {path: DiskFile(entry.mode, len(data[path]), data[path]) for path, entry in arriving.files.items()}
        copied = nothing.with_files(files)
        merge_into(stage, compare(stage.memory, nothing, copied, differences_between(nothing, copied)))
        return self._intent(self._source)


def _without_clashes(source: Staging, destination: Staging) -> Snapshot:
    """The indexes are merged. Two topics with one name may disagree, so both are kept."""
    for path, entry in list(source.files.items()):
        if path != source.rules.index_name and destination.files.get(path, entry).id != entry.id:
            stem, suffix = posixpath.splitext(path)
            names = (f"{stem}-{number}{suffix}" for number in count(2))
            free = next(name for name in names if name not in source.files and name not in destination.files)
            rename(source, [path], free)
            destination.warnings.append(f"Both memories have {path}, so the one that moves becomes {free}.")
    return source.now
