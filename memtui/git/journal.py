"""The record of a landing under way: enough to tell, after a kill, what is ours and how far it got."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from memtui import cancel
from memtui.git.runner import GitError

_PATIENCE_SECONDS = 10


@dataclass(frozen=True)
class Record:
    token: str
    """Marks this landing's locks and its staging folder."""
    branch: str
    old: str | None
    new: str
    reflog: str


def journal_file(journal: Path) -> Path:
    return journal / "landing.json"


def write_record(journal: Path, record: Record) -> None:
    """It is added as a line, so that a kill cannot spoil the one that it replaces."""
    journal.mkdir(parents=True, exist_ok=True)
    with journal_file(journal).open("ab") as file:
        file.write(b"\n" + json.dumps(asdict(record)).encode())


def read_record(journal: Path) -> Record | None:
    """The last whole one. None if there is none, in which case nothing else was begun."""
    with suppress(FileNotFoundError):
        for line in reversed(journal_file(journal).read_bytes().splitlines()):
            with suppress(ValueError, TypeError):
                return Record(**json.loads(line))
    return None


@contextmanager
def lifeline(journal: Path) -> Iterator[tuple[int, ...]]:
    """Descriptors for git to inherit. Waits until no git that outlived an earlier landing still has them."""
    if sys.platform == "win32":
        yield ()
    else:
        import fcntl

        with journal_file(journal).open("rb") as file:
            _wait_for(lambda: fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB))
            yield (file.fileno(),)


def _wait_for(lock: Callable[[], None]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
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
