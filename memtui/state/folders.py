"""Where memtui keeps its own files."""

import os
import stat
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

_STARTED = time.time() - 2  # some file systems round times down
_ON_THEIR_WAY = ("memtui-landing-", "scratch")


def config_folder() -> Path:
    return platformdirs.user_config_path("memtui", appauthor=False)


def cache_folder() -> Path:
    """For what can be computed or fetched again."""
    return platformdirs.user_cache_path("memtui", appauthor=False)


def data_folder() -> Path:
    """For what the user decided or wrote, which cannot be made again."""
    return platformdirs.user_data_path("memtui", appauthor=False)


def close_to_others() -> None:
    """Leave every file and folder of memtui's to its owner alone, whichever program or release made it."""
    if os.name == "posix":
        for root in (data_folder(), cache_folder()):
            with suppress(OSError):
                _close(root, root.stat())


def _close(path: Path | os.DirEntry[str], info: os.stat_result) -> None:
    is_folder, name = stat.S_ISDIR(info.st_mode), path.name
    # A file with another name elsewhere shares its mode with that one.
    if info.st_mode & 0o077 and (is_folder or (stat.S_ISREG(info.st_mode) and info.st_nlink == 1)):
        Path(path).chmod(info.st_mode & 0o700)
    elif len(name) == 2 and info.st_mtime < _STARTED:
        return  # one of git's folders of objects, which were closed when they were made; they can be very many
    # Files that are on their way into a memory keep the modes that they will have there.
    if is_folder and not name.startswith(_ON_THEIR_WAY):
        for entry in list(os.scandir(path)):
            with suppress(OSError):
                _close(entry, entry.stat(follow_symlinks=False))
