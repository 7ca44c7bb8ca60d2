"""File operations that differ between systems."""

import os
import sys
import time
from pathlib import Path
from typing import IO

_TRIES = 100


def put_in_place(draft: Path, file: Path) -> None:
    """Windows refuses to replace a file that another program is reading, so there this waits up to two seconds."""
    for tries_left in reversed(range(_TRIES if sys.platform == "win32" else 1)):
        try:
            draft.replace(file)
            return
        except PermissionError:
            if not tries_left:
                raise
            time.sleep(0.02)


def read_pointer(file: Path) -> str:
    """A path or a ref that git keeps in a file, whatever the system's encoding for text."""
    return os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip()


def read_from(temporary: IO[bytes], start: int) -> bytes:
    """The rest of a temporary file, without moving the position at which a child process writes to it."""
    if sys.platform == "win32":
        with os.fdopen(os.open(temporary.name, os.O_RDONLY | os.O_BINARY | os.O_TEMPORARY), "rb") as again:
            again.seek(start)
            return again.read()
    else:
        return os.pread(temporary.fileno(), max(os.fstat(temporary.fileno()).st_size - start, 0), start)
