"""Begins a folder's history, and its reviews with it."""

from pathlib import Path

from memtui import wording
from memtui.agents.memories import memory_in, open_memory
from memtui.errors import MemtuiError
from memtui.git.repository import Repository
from memtui.memory.tracking.registry import Tracked, track
from memtui.memory.tracking.snapshots import Taken
from memtui.review.ledger import Ledger


def start_tracking(path: Path) -> tuple[Tracked, Taken]:
    """Harmless if it is tracked already. Every change from now on is open for review."""
    found = open_memory(path, catch_up=False)
    if found.layout().owns_repository():
        raise MemtuiError(f"{found.folder} needs no tracking: its agent commits every change itself")
    tracked, taken = track(found.folder, found.repo.location.names)
    ledger = Ledger(memory := memory_in(Repository(tracked.location)))
    if ledger.read().start is None:
        with ledger.changing() as record:
            record.start = {"commit": memory.repo.head(), "time": int(wording.now())}
    return tracked, taken
