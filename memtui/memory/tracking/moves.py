"""Notices that a tracked folder was renamed, so that its history and state go with it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memtui.errors import MemtuiError
from memtui.git.repository import Repository
from memtui.memory.tracking.registry import Tracked, repoint, tracked_folders
from memtui.state.memories import Sighting, last_sighting

_FILES_COMPARED = 50


def follow_move(paths: Sequence[Path]) -> None:
    """If one of these is a tracked folder or file under a new name, let its history go on there."""
    for tracked in tracked_folders():
        last = None if tracked.path.exists() else last_sighting(tracked.home / "state")
        for path in paths if last else ():
            with suppress(OSError, MemtuiError):
                folder = path.parent if tracked.location.is_one_file else path
                if last and Sighting.of(path, None)[1:3] == last[1:3] and _has_its_text(tracked, folder):
                    repoint(tracked.path, path)


def _has_its_text(tracked: Tracked, folder: Path) -> bool:
    """A new folder can get the inode of a deleted one, so half of the recorded lines must be there too."""
    repo = Repository(replace(tracked, folder=folder).location)
    kept = lost = 0
    for path, entry in list(repo.files(repo.head()).items())[:_FILES_COMPARED]:
        lines = set(repo.read(entry.id).splitlines())
        now = set((folder / path).read_bytes().splitlines()) if (folder / path).is_file() else set()
        kept, lost = kept + len(lines & now), lost + len(lines - now)
    return kept >= max(lost, 1)
