"""JSON files that carry a format version, and are replaced whole or not at all."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from memtui import cancel
from memtui.errors import MemtuiError
from memtui.git.files import put_in_place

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


def write_record(file: Path, record: dict[str, Any], exact: bool = False) -> None:
    """Unless it must be `exact`, a record in a memory's state folder is written without any text that was erased."""
    written = json.dumps({**record, "version": _version(file)})
    if not exact and (state := next((each for each in file.parents if os.path.lexists(each / ERASED)), None)):
        from memtui.state.erased import Erased

        written = json.dumps(Erased(state).eraser.record(json.loads(written)))
    write_private(file, written.encode())


def write_private(file: Path, data: bytes, mode: int = 0o600) -> None:
    partial = file.with_name(f".{file.name}.part")
    try:
        make_private(file.parent)
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as output:
            output.write(data)
            output.flush()
            os.fsync(output.fileno())
        put_in_place(partial, file)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise StateError(f"cannot write {file}: {error.strerror}") from error


def make_private(folder: Path) -> None:
    """Create a folder that only its owner can enter: these files quote the memory."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


@contextmanager
def locked(folder: Path, waiting: Callable[[str], object]) -> Iterator[None]:
    """Keep other memtui processes and threads out. The system releases the lock if this process dies."""
    from filelock import FileLock, Timeout

    lock, announced = FileLock(folder / "lock", mode=0o600), False
    try:
        make_private(folder)
        while True:
            try:
                lock.acquire(timeout=0.1)
                break
            except Timeout:
                cancel.check()
                if not announced:
                    waiting("Another memtui is changing this memory.")
                announced = True
    except OSError as error:
        raise StateError(f"cannot write in {folder}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()
