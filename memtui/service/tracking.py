"""Keeps the history of a folder that has none of its own."""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from memtui.agents.memories import memory_in, open_memory, require_memory
from memtui.errors import MemtuiError, UsageError
from memtui.git.repository import Repository
from memtui.git.watch import watch
from memtui.memory.memory import Memory
from memtui.memory.tracking import registry
from memtui.memory.tracking.registry import Tracked, track
from memtui.memory.tracking.snapshots import SnapshotReport, catch_up
from memtui.state.operations import FINAL
from memtui.state.storage import locked
from memtui.system import expand_home


def start_tracking(path: Path) -> tuple[Tracked, SnapshotReport]:
    """Harmless if it is tracked already. Every change from now on is open for review."""
    known = registry.tracked_at(path)
    found = open_memory(path, catch_up=False)
    if found.is_gone:
        raise UsageError(found.repo.location.vanished)
    if found.layout().owns_repository():
        raise MemtuiError(f"{found.folder} needs no tracking: its agent commits every change itself")
    if found.repo.location.history not in ("none", "tracked"):
        _leave_repository(found)
    tracked, taken = track(found.folder, found.repo.location.names, found.layout_in)
    if not (known or taken.commit) and (head := found.repo.head()) and tracked.path == path:
        taken = taken._replace(commit=head, summary=found.repo.message(head).strip())  # opening it took the first
    return tracked, taken


def _leave_repository(memory: Memory) -> None:
    """Readies what the person decided for a history that has none of this repository's commits."""
    from memtui.review.accepted import Accepted
    from memtui.review.gate.setting import read_setting
    from memtui.review.ledger import Ledger
    from memtui.service.opening import with_settings
    from memtui.service.runs import list_runs

    # The hooks of the one and the worktrees of the other name the folder that is about to move.
    if read_setting(memory):
        raise MemtuiError("the gate is set up for this repository; turn it off, track the folder, and turn it on again")
    if list_runs(memory):
        raise MemtuiError("a run still has work in this repository; submit or discard it first (`memtui runs list`)")
    opened = with_settings(memory)
    if not (opened.log.read() or Ledger(memory).read().start):
        return
    Accepted.up_to_date(opened)
    with locked(opened.folder):
        opened.log.write(
            [
                replace(each, details={**each.details, FINAL: True}) if each.commit else each
                for each in opened.log.read()
            ]
        )


def reopen_tracked(memory: Memory) -> Memory:
    """Start tracking an open folder, and open it again with its history."""
    start_tracking(path := memory.repo.location.path)
    return open_memory(path, layout=memory.forced)


def tracked_folders() -> list[Tracked]:
    return registry.tracked_folders()


def folder_named(target: str) -> Path:
    """A tracked folder may be gone, and then it cannot be opened."""
    known = registry.tracked_at(expand_home(target))
    return known.path if known else require_memory(target).path


def reconnect(folder: Path, moved_from: Path | None, restore: bool) -> int:
    """Join a folder to its history again, after it was moved or deleted. Returns how many files were restored."""
    if moved_from:
        registry.repoint(moved_from.resolve(), folder)
    return registry.restore_folder(folder) if restore else 0


def keep_tracking(tracked: Tracked, report: Callable[[SnapshotReport], None], complain: Callable[[str], None]) -> None:
    """Take a snapshot at each change, until interrupted. An error that lasts is reported once."""
    repo, last_error = Repository(tracked.location), ""

    def changed() -> None:
        nonlocal last_error
        try:
            report(catch_up(repo, memory_in(repo).layout_in))
            last_error = ""
        except MemtuiError as error:
            if str(error) != last_error:
                complain(last_error := str(error))

    stop = threading.Event()
    watcher = threading.Thread(target=watch, args=(tracked.location, changed, stop))
    watcher.start()
    try:
        while watcher.is_alive():
            watcher.join(3600)
    except KeyboardInterrupt:
        stop.set()
        watcher.join()
