"""Notices when a repository or its work tree changes."""

import os
import stat
import threading
from collections.abc import Callable, Iterable
from hashlib import sha256
from pathlib import Path

from memtui import cancel
from memtui.git.location import Location

_QUIET = ("objects", "logs", "hooks")
_POLL_SECONDS = 2
_NOT_MEMORY = frozenset((".git", "node_modules", ".venv", "__pycache__"))
_NOT_NEWS = frozenset(("objects", "logs", "keep", "accepted", "scratch", "lock"))
"""In a git directory or in memtui's own state, what is large or changes without the memory changing."""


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


def stamp(location: Location, beside: Iterable[Path]) -> str:
    """A digest that changes when a file of the memory, of its git directory or `beside` it does. It opens no file."""
    own = () if location.is_bare else _listing(location.folder)
    signs = _signs((path for path in own if location.includes(path.name) and path.name not in _NOT_MEMORY), _NOT_MEMORY)
    others = {*filter(None, (location.git_dir, location.common_dir)), *beside}
    signs += _signs(map(os.path.realpath, others), _NOT_NEWS)
    return sha256("\0".join(sorted(signs)).encode(errors="replace")).hexdigest()


def _signs(tops: Iterable[Path | str], skipped: frozenset[str]) -> list[str]:
    pending, signs = list(map(str, tops)), []
    while pending:
        try:
            status = os.lstat(path := pending.pop())
            if stat.S_ISDIR(status.st_mode):
                cancel.check()
                names = (name for name in os.listdir(path) if name not in skipped)  # noqa: PTH208 (it is quicker)
                pending += (f"{path}{os.sep}{name}" for name in names if not name.endswith(".sample"))
            else:
                signs.append(f"{path} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}")
        except OSError:  # what is gone or cannot be read changes the stamp by its absence
            continue
    return signs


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
