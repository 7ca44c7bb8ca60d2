"""Notices when a repository or its work tree changes."""

import os
import threading
from collections.abc import Callable
from pathlib import Path

from memtui.git.location import Location

_QUIET = ("objects", "logs", "hooks")
_POLL_SECONDS = 2


def watch(location: Location, changed: Callable[[], None], stop: threading.Event, beside: Path | None = None) -> None:
    """Call `changed` once watching has begun, and after each burst of changes, until `stop` is set.

    A file that comes or goes in the folder `beside` counts too. That folder need not exist yet.
    """
    import watchfiles

    git_dirs = {folder for folder in (location.git_dir, location.common_dir) if folder}
    folders = [location.folder, *(folder for folder in git_dirs if not folder.is_relative_to(location.folder))]
    if location.is_one_file:  # its folder may be a whole home, so nothing below that is watched
        folders = [location.folder, *git_dirs, *filter(Path.is_dir, (each / "refs" / "heads" for each in git_dirs))]
    quiet = tuple(f"{folder / name}" for folder in git_dirs for name in _QUIET)

    def matters(_: object, path: str) -> bool:
        return not path.startswith(quiet) and not (path.endswith(".lock") and f"{os.sep}.git{os.sep}" in path)

    listed = _listing(beside)
    while not stop.is_set():
        identity = _identity(location.folder)
        try:
            bursts = watchfiles.watch(
                *folders,
                watch_filter=matters,
                recursive=not location.is_one_file,
                debounce=300,
                step=60,
                stop_event=stop,
                rust_timeout=500,
                yield_on_timeout=True,
                raise_interrupt=False,
                ignore_permission_denied=True,
            )
            for number, burst in enumerate(bursts):
                earlier, listed = listed, _listing(beside)
                if burst or not number or listed != earlier:
                    changed()
                if _identity(location.folder) != identity or (watchfiles.Change.deleted, str(location.folder)) in burst:
                    break  # the folder was replaced, as by a restore, and the new one may have the old one's inode
        except (OSError, RuntimeError):
            # The folder is gone, or the system has no watches left: look at intervals instead.
            if not stop.wait(_POLL_SECONDS):
                changed()


def _listing(folder: Path | None) -> set[Path]:
    try:
        return set(folder.iterdir()) if folder else set()
    except OSError:
        return set()


def _identity(folder: Path) -> tuple[int | None, int | None]:
    return _inode(folder), _inode(folder / ".git")


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None
