"""Keeps the history of a folder that has none of its own."""

import threading
from collections.abc import Callable
from pathlib import Path

from memtui.agents.memories import memory_in, open_memory, require_memory
from memtui.errors import MemtuiError, UsageError
from memtui.git.repository import Repository
from memtui.git.watch import watch
from memtui.memory.memory import Memory
from memtui.memory.tracking import registry
from memtui.memory.tracking.registry import Tracked, track
from memtui.memory.tracking.snapshots import SnapshotReport, catch_up
from memtui.system import expand_home


def start_tracking(path: Path) -> tuple[Tracked, SnapshotReport]:
    """Harmless if it is tracked already. Every change from now on is open for review."""
    known = registry.tracked_at(path)
    found = open_memory(path, catch_up=False)
    if found.is_gone:
        raise UsageError(found.repo.location.vanished)
    if found.layout().owns_repository():
        raise MemtuiError(f"{found.folder} needs no tracking: its agent commits every change itself")
    tracked, taken = track(
        found.folder, found.repo.location.names, found.repo.location.history == "none", found.layout_in
    )
    if not (known or taken.commit) and (head := found.repo.head()) and tracked.path == path:
        taken = taken._replace(commit=head, summary=found.repo.message(head).strip())  # opening it took the first
    return tracked, taken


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
