"""Decides who builds the index, this thread or a process of its own, and lets one builder write at a time."""

import gc
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memtui import cancel
from memtui.agents.memories import memory_in
from memtui.errors import MemtuiError, on_os_error
from memtui.git.location import Location
from memtui.git.log import has_more_than
from memtui.git.repository import Repository
from memtui.history.index.builder import Builder
from memtui.history.index.store import Store, noted
from memtui.history.index.values import Progress
from memtui.memory.memory import Memory

STALLED_SECONDS = 8.0


class Taken(Exception):
    """Another thread or process is building."""


@contextmanager
def locked(store: Store) -> Iterator[None]:
    from filelock import FileLock, Timeout

    store.make_folder()
    lock = FileLock(store.lock, timeout=0, mode=0o600)
    try:
        lock.acquire()
    except Timeout:
        raise Taken from None
    done = threading.Event()

    def beat() -> None:
        while not done.wait(1):
            with suppress(OSError):
                _pulse(store).touch(0o600)

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
        lock.release()


class LockWatch:
    """Watches the holder of the lock, and takes the index from one that shows no sign of life."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._beat, self._since = 0, time.monotonic()

    def wait(self) -> None:
        time.sleep(0.1)
        with suppress(OSError):
            if (beat := _pulse(self._store).stat().st_mtime_ns) != self._beat:
                self._beat, self._since = beat, time.monotonic()
        if time.monotonic() - self._since > STALLED_SECONDS:
            self._store.discard()
            self._store.lock.unlink(missing_ok=True)
            self._since = time.monotonic()


def _pulse(store: Store) -> Path:
    """The file that a builder touches to show life. On some systems, touching the lock file would release it."""
    return store.path.with_suffix(".pulse")


FEW_COMMITS, FEW_FILES, BRIEF_SECONDS = 50, 50, 0.25
_ATTEMPTS = 3


def read_meta(store: Store) -> dict[str, str]:
    try:
        with store.reading() as db:
            return noted(db)
    except sqlite3.Error:
        return {}


def is_complete(store: Store, head: str | None) -> bool:
    meta = read_meta(store)
    return meta.get("complete") == "1" and meta.get("traced") == (head or "")


def update(memory: Memory, store: Store, head: str | None) -> Iterator[Progress]:
    lock_watch, attempts = LockWatch(store), 0
    while not is_complete(store, head):
        cancel.check()
        try:
            if not (_is_little(memory, store, head) and build(memory, store, head, BRIEF_SECONDS)):
                yield from _in_child(memory, store, head)
        except Taken:
            yield _progress(store)
            lock_watch.wait()
            continue
        # Again if the file was deleted meanwhile; but not for ever against a process that wants another head.
        if (attempts := attempts + 1) == _ATTEMPTS:
            break
    yield _progress(store)


def _progress(store: Store) -> Progress:
    meta = read_meta(store)
    return Progress(int(meta.get("done", 0)), int(meta.get("total", 0)))


def _is_little(memory: Memory, store: Store, head: str | None) -> bool:
    repo, traced = memory.repo, read_meta(store).get("traced")
    traced = traced if traced and repo.has(traced) else None
    if head and has_more_than(repo, FEW_COMMITS, head, traced):
        return False
    if traced and has_more_than(repo, FEW_COMMITS, traced, head):
        return False
    return len(repo.differences(traced, head)) <= FEW_FILES


def _in_child(memory: Memory, store: Store, head: str | None) -> Generator[Progress, None, None]:
    """A long build runs in its own process, because on any thread it would slow the keys."""
    with on_os_error(f"cannot write the index in {store.path.parent}"):
        with locked(store):
            pass  # This avoids starting a process that would only find the lock taken.
        with (
            tempfile.TemporaryFile() as said,
            subprocess.Popen(command(memory, store, head), stdin=subprocess.PIPE, stdout=said, stderr=said) as child,
            cancel.stopped_by(child.kill),
        ):
            try:
                while child.returncode is None:
                    yield _progress(store)
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(0.15)
                    cancel.check()
            finally:
                child.kill()
            said.seek(0)
            reason = said.read().decode(errors="replace").strip().rpartition("\n")[2]
    if child.returncode == TAKEN:
        raise Taken
    if child.returncode == FAILED:
        raise MemtuiError(reason)
    if child.returncode:
        raise MemtuiError(f"indexing stopped: {reason or 'its process was ended'}")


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
    place["stands_for"] = place["stands_for"] and Path(place["stands_for"])
    try:
        memory = memory_in(Repository(Location(**place), branch), forced=layout)
        build(memory, Store(memory, Path(path)), head)
    except Taken:
        sys.exit(TAKEN)
    except MemtuiError as error:
        sys.stderr.write(str(error))
        sys.exit(FAILED)


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)
