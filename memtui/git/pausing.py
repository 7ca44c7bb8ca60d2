"""Keeps other git programs from starting a commit, so that a change can catch up with one that never rests."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memtui import cancel
from memtui.git.journal import Record, write_record
from memtui.git.landing import recover
from memtui.git.landing_files import Staging
from memtui.git.obstacles import writable_branch
from memtui.git.repository import Repository
from memtui.git.runner import GitError

_COMMIT_SECONDS = 0.02


@contextmanager
def others_paused(repo: Repository, journal: Path) -> Iterator[None]:
    """Hold `index.lock` until the block ends or calls `land`. It is journalled as a landing that moves nothing."""
    head = repo.head()
    record = Record(uuid.uuid4().hex, writable_branch(repo), head, head or "", "")
    staging = Staging(repo, record, ())
    try:
        try:
            write_record(journal, record)
            staging.create()
            staging.lock(staging.index_lock)
        except OSError as error:
            raise GitError(f"cannot write {error.filename or repo.location.root}: {error.strerror}") from error
        time.sleep(_COMMIT_SECONDS)  # a commit that is under way no longer needs the lock
        yield
    finally:
        with cancel.Scope().entered():
            recover(repo, journal)
