"""The record of a landing: enough to tell after a kill what is ours and how far it got, and its note in the reflogs."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from memtui import cancel
from memtui.git.repository import Repository
from memtui.git.runner import GitError

_TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class JournalEntry:
    token: str
    """Marks this landing's locks and its folder."""
    branch: str
    old: str | None
    new: str
    reflog: str


def journal_file(journal: Path) -> Path:
    return journal / "landing.json"


def write_record(journal: Path, record: JournalEntry) -> None:
    """It is added as a line, so that a kill cannot spoil the one that it replaces."""
    journal.mkdir(parents=True, exist_ok=True)
    with journal_file(journal).open("ab") as file:
        file.write(b"\n" + json.dumps(asdict(record)).encode())


def read_record(journal: Path) -> JournalEntry | None:
    """The last whole one. None if there is none, in which case nothing else was begun."""
    with suppress(FileNotFoundError):
        for line in reversed(journal_file(journal).read_bytes().splitlines()):
            with suppress(ValueError, TypeError):
                return JournalEntry(**json.loads(line))
    return None


@contextmanager
def inherited_lock(journal: Path) -> Iterator[tuple[int, ...]]:
    """Descriptors for git to inherit. Waits until no git that outlived an earlier landing still has them."""
    if sys.platform == "win32":
        yield ()
    else:
        import fcntl

        with journal_file(journal).open("rb") as file:
            _wait_for(lambda: fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB))
            yield (file.fileno(),)


def _wait_for(lock: Callable[[], None]) -> None:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while True:
        try:
            return lock()
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise GitError("git is still busy with a change that was interrupted; try again") from None
            cancel.check()
            time.sleep(0.01)
        except OSError:  # a file system without locks
            return None


NO_COMMIT = "0" * 40


def log_move(repo: Repository, record: JournalEntry) -> None:
    """May be repeated. The branch has moved by now, so a full disk costs the note and is no failure."""
    move = f"{record.old or NO_COMMIT} {record.new} ".encode()
    note = f"memtui <memtui@localhost> {int(time.time())} {time.strftime('%z')}\t{' '.join(record.reflog.split())}\n"
    wanted = not repo.is_off("core.logAllRefUpdates")
    for log in (repo.common_dir / "logs" / "refs" / "heads" / record.branch, repo.git_dir / "logs" / "HEAD"):
        if wanted or log.exists():
            with suppress(OSError):
                _append(log, move, move + note.encode(errors="replace"))


def _append(log: Path, move: bytes, line: bytes) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - len(line) - 1))
        if file.readall().rstrip(b"\n").rpartition(b"\n")[2].startswith(move):
            return
        if file.write(line) != len(line):
            file.truncate(size)
