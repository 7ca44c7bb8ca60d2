"""One attempt at building, in this process or, run as a program, in one of its own."""

import gc
import json
import os
import sqlite3
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from memtui.errors import MemtuiError
from memtui.git.location import Location
from memtui.git.repository import Repository
from memtui.history.index.building import Builder
from memtui.history.index.locking import Taken, locked
from memtui.history.index.store import Store
from memtui.memory.memory import Memory

FAILED, TAKEN = 3, 4


def build(memory: Memory, store: Store, head: str | None, seconds: float = float("inf")) -> bool:
    """Whether it finished in that time. A file that cannot be used is replaced."""
    deadline = time.monotonic() + seconds

    def attempt() -> bool:
        with store.writing() as db:
            return all(time.monotonic() < deadline for _ in Builder(memory, db, head).steps())

    try:
        with locked(store):
            with suppress(sqlite3.Error):
                return attempt()
            store.discard()
            return attempt()
    except (OSError, sqlite3.Error) as error:
        reason = getattr(error, "strerror", None) or error
        raise MemtuiError(f"cannot write the index in {store.path.parent}: {reason}") from error


def command(memory: Memory, store: Store, head: str | None) -> list[str]:
    """`-P` keeps the current folder, which may be the memory, off the import path."""
    start = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import main; main(sys.argv[2])"
    job = vars(memory.repo.location), memory.branch, memory.layout(memory.snapshot(head)).name, store.path, head
    return [
        sys.executable,
        "-X",
        "utf8",
        "-P",
        "-c",
        start,
        str(Path(__file__).parents[3]),
        json.dumps(job, default=str),
    ]


def main(job: str) -> None:
    if sys.platform != "win32":
        os.nice(10)
    gc.set_threshold(20_000, 20, 50)  # the reader keeps many facts, and each collection looks at them again
    threading.Thread(target=_end_with_parent, daemon=True).start()
    place, branch, layout, path, head = json.loads(job)
    place |= {"folder": Path(place["folder"]), "git_dir": Path(place["git_dir"]), "names": tuple(place["names"])}
    try:
        memory = Memory(Repository(Location(**place), branch), forced=layout)
        build(memory, Store(memory, Path(path)), head)
    except Taken:
        sys.exit(TAKEN)
    except MemtuiError as error:
        sys.stderr.write(str(error))
        sys.exit(FAILED)


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)
