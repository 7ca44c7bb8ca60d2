"""memtui's own folders, and the versioned JSON files in them, which are replaced whole or not at all."""

import hashlib
import json
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs

from memtui import cancel
from memtui.errors import MemtuiError, on_os_error
from memtui.state.erased import Eraser, Fingerprint, KnownText
from memtui.system import replace_file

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


def hashed_name(key: str | bytes, length: int = 20) -> str:
    """A file name that stands for `key`. Stored state is found by these, so they must never change."""
    data = key.encode(errors="surrogateescape") if isinstance(key, str) else key
    return hashlib.sha256(data).hexdigest()[:length]


def close_to_others() -> None:
    """Leave every file and folder of memtui's to its owner alone, whichever program or release made it."""
    if os.name == "posix":
        for folder in (data_folder, cache_folder):
            with suppress(OSError, RuntimeError):  # platformdirs raises the second if there is no home folder
                _close(folder(), folder().stat())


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


ERASED = "erased.json"
"""In a memory's state folder, once a text has been erased from it."""
_VERSIONS = {"marks.json": 2, "operations.json": 2, "review.json": 2}
"""The format of each file that has had more than one."""


class StateError(MemtuiError):
    pass


def read_record(file: Path) -> dict[str, Any]:
    """The file's content, or an empty record if there is no file. One that cannot be read is never overwritten."""
    try:
        record = json.loads(file.read_bytes())
        version = record["version"]
        is_newer = version > _version(file)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise StateError(f"cannot read {file}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged(file) from error
    if is_newer:
        raise StateError(f"{file} was written by a newer memtui (format {version}); upgrade memtui to use it")
    return dict(record)


def is_outdated(file: Path, record: dict[str, Any]) -> bool:
    return bool(record) and record["version"] < _version(file)


def _version(file: Path) -> int:
    return _VERSIONS.get(file.name, 1)


def damaged(file: Path) -> StateError:
    return StateError(f"{file} is damaged; repair it, or move it away to start afresh")


@contextmanager
def or_damaged(file: Path) -> Iterator[None]:
    """For taking a record apart. A missing key, or a value of the wrong type, means that its file is damaged."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise damaged(file) from error


def write_record(file: Path, record: dict[str, Any], exact: bool = False) -> None:
    """Unless it must be `exact`, a record in a memory's state folder is written without any text that was erased."""
    written = json.dumps({**record, "version": _version(file)})
    if not exact and (state := next((each for each in file.parents if os.path.lexists(each / ERASED)), None)):
        written = json.dumps(Erased(state).eraser.record(json.loads(written)))
    write_private(file, written.encode())


class Erased:
    """What was erased from one memory."""

    def __init__(self, state_folder: Path) -> None:
        self._file = state_folder / ERASED
        record = read_record(self._file)
        with or_damaged(self._file):
            self._fingerprints = [Fingerprint(*each) for each in record.get("texts", ())]
            for salt, _, lengths in self._fingerprints:
                if len(bytes.fromhex(salt)) != 16 or min(map(int, lengths)) < 1:
                    raise ValueError
            self.replaced = set[str](record.get("replaced", ()))
            """Commits that memtui kept and has rewritten. The old ones are nobody's proposal."""

    @property
    def eraser(self) -> Eraser:
        return Eraser(self._fingerprints)

    def remember(self, text: KnownText, replaced: Iterable[str] = ()) -> None:
        """The caller holds the memory's lock."""
        for spelling in text.spellings:
            if (0, len(spelling)) not in self.eraser.spans(spelling):
                self._fingerprints.append(Fingerprint.of(spelling))
        self.replaced.update(replaced)
        record = {"texts": self._fingerprints, "replaced": sorted(self.replaced)}
        write_record(self._file, record, exact=True)


def write_private(file: Path, data: bytes, mode: int = 0o600) -> None:
    with on_os_error(f"cannot write {file}", StateError):
        make_private(file.parent)
        replace_file(file, data, mode, draft=file.with_name(f".{file.name}.part"))


def make_private(folder: Path) -> None:
    """Create a folder that only its owner can enter: these files quote the memory."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


@contextmanager
def locked(folder: Path, waiting: Callable[[str], object] = lambda _: None) -> Iterator[None]:
    """Keep other memtui processes and threads out. The system releases the lock if this process dies."""
    from filelock import FileLock, Timeout

    lock, announced = FileLock(folder / "lock", mode=0o600), False
    with on_os_error(f"cannot write in {folder}", StateError):
        make_private(folder)
        while True:
            try:
                lock.acquire(timeout=0.1)
                break
            except Timeout:
                cancel.check(is_waiting=True)
                if not announced:
                    waiting("Another memtui is changing this memory.")
                announced = True
    try:
        yield
    finally:
        lock.release()
