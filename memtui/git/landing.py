"""Moves the checked-out branch, its index and its files to another commit while others use the same checkout.

The branch is locked and compared first, and swapped last. `git commit` reads HEAD and then the index, both without a
lock, so in any other order it could pair our commit with the old index and silently revert us.
"""

import os
import time
import uuid
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from memtui import cancel
from memtui.git import branches
from memtui.git.files import put_in_place
from memtui.git.hooks import HookRefused, find_hooks, notify_hook, run_hook, run_post_commit
from memtui.git.journal import Record, journal_file, lifeline, read_record, write_record
from memtui.git.objects import SUBMODULE, Entry
from memtui.git.obstacles import EMPTY_TREE, PathsInUse, check_paths, writable_branch
from memtui.git.reflog import NO_COMMIT, log_move
from memtui.git.repository import EntryPair, Repository
from memtui.git.rollback import roll_back
from memtui.git.runner import GitError
from memtui.git.scratch import clear_scratch
from memtui.git.staging import Staging, preserve

__all__ = ["HeadMoved", "HookRefused", "PathsInUse", "check_landable", "land", "recover", "run_post_commit"]

_LINGER_SECONDS = 0.015


class HeadMoved(GitError):
    def __init__(self) -> None:
        super().__init__("the memory got a new commit meanwhile, so nothing was changed; try again")


def check_landable(repo: Repository, paths: Collection[str]) -> None:
    """Raise what `land` would for a change to these paths, as far as can be told without running a filter."""
    if repo.side_branch:
        branches.check_movable(repo, repo.side_branch)
        return
    writable_branch(repo)
    head = repo.head()
    files = repo.files(head)
    try:
        check_paths(repo, head, {repo.location.prefix + path: files.get(path) for path in paths}, filters=False)
    except OSError as error:
        raise _failure(repo, error) from error


def land(repo: Repository, old: str | None, new: str, journal: Path, reflog: str) -> None:
    """Move the branch from `old` to `new`, which need not descend from it, or raise with everything as it was."""
    if repo.side_branch:
        if not branches.swap(repo, repo.side_branch, old, new, reflog):
            raise HeadMoved
        return
    recover(repo, journal)
    record = Record(uuid.uuid4().hex, writable_branch(repo), old, repo.resolve(new), reflog)
    _compare(repo, record)
    changes = _from_root(repo).differences(old, record.new)
    hook = find_hooks(repo, "reference-transaction").get("reference-transaction")
    update = os.fsencode(f"{old or NO_COMMIT} {record.new} refs/heads/{record.branch}\n")
    try:
        write_record(journal, record)
        with lifeline(journal) as descriptors:
            staging = Staging(repo, record, descriptors)
            backups = _prepare(repo, record, staging, changes)
            if hook:
                run_hook(repo.git, hook, "prepared", stdin=update)
            cancel.check()
            _swap(repo, record, staging, changes, backups)
    except OSError as error:
        raise _failure(repo, error) from error
    finally:
        # Success, failure and a kill all end the same way. If this fails too, the journal stays for the next try.
        with cancel.Scope().entered(), suppress(GitError):
            recover(repo, journal)
    if hook:
        notify_hook(repo.git, hook, "committed", stdin=update)


def recover(repo: Repository, journal: Path, scratch: Path | None = None) -> None:
    """End the landing that `journal` records, if any: it stands if the branch moved, and is taken back if not."""
    if scratch:
        clear_scratch(scratch)
    try:
        if not journal_file(journal).exists():
            return
        if record := read_record(journal):
            with lifeline(journal) as descriptors:
                _settle(_from_root(repo), record, Staging(repo, record, descriptors))
        journal_file(journal).unlink()
    except OSError as error:
        raise GitError(f"cannot clear up an interrupted change in {repo.location.root}: {error.strerror}") from error


def _prepare(
    repo: Repository, record: Record, staging: Staging, changes: Mapping[str, EntryPair]
) -> dict[str, tuple[Path, tuple[int, int]]]:
    """Take the locks and check everything. Returns each file's backup, and that backup's stamp."""
    staging.folder.mkdir()
    staging.ref.write_bytes(f"{record.new}\n".encode())
    staging.lock(staging.index_lock)
    _compare(repo, record)
    backups = {}
    for path, backup in staging.backups(changes).items():
        if _is_on_disk(changes[path][0]):
            with suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError):  # refused just below
                preserve(repo.location.root / path, backup)
                backups[path] = backup, _stamp(backup)
    try:
        check_paths(repo, record.old, {path: old for path, (old, _) in changes.items()})
    except PathsInUse:
        _compare(repo, record)  # the likelier news
        raise
    staging.copy_index()
    staging.run_on_copy("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
    staging.lock(*staging.ref_locks)
    _compare(repo, record)
    return backups


def _swap(
    repo: Repository,
    record: Record,
    staging: Staging,
    changes: Mapping[str, EntryPair],
    backups: Mapping[str, tuple[Path, tuple[int, int]]],
) -> None:
    staging.writing.touch()
    staging.run_on_copy("read-tree", "-m", "-u", record.old or EMPTY_TREE, record.new)
    staging.writing.rename(staging.written)
    # No lock stops the agent from writing to a file. If it did so just now, the backup has its words.
    if rewritten := [path for path, (backup, stamp) in backups.items() if _stamp(backup) != stamp]:
        raise PathsInUse([path.removeprefix(repo.location.prefix) for path in rewritten])
    for path, (backup, _) in backups.items():  # git only warns when it cannot remove a file
        if changes[path][1] is None and _is_left(repo.location.root / path, backup):
            raise GitError(f"cannot remove {repo.location.root / path}")
    put_in_place(staging.index, staging.real_index)
    put_in_place(staging.ref, staging.real_ref)
    # A `git commit` that has just read the old index would write it back. Let it find the lock taken instead.
    time.sleep(_LINGER_SECONDS)


def _settle(repo: Repository, record: Record, staging: Staging) -> None:
    if staging.writing.exists() or staging.written.exists():
        if staging.ref.exists():
            roll_back(repo, record, staging)
        elif repo.head() == record.new:
            log_move(repo, record)
    staging.clear()


def _compare(repo: Repository, record: Record) -> None:
    if writable_branch(repo) != record.branch or repo.head() != record.old:
        raise HeadMoved


def _from_root(repo: Repository) -> Repository:
    return Repository(repo.location.enclosing()[-1]) if repo.location.prefix or repo.location.names else repo


def _is_on_disk(entry: Entry | None) -> bool:
    return entry is not None and entry.mode != SUBMODULE


def _is_left(file: Path, backup: Path) -> bool:
    return os.path.lexists(file) and os.path.samestat(file.lstat(), backup.lstat())


def _stamp(file: Path) -> tuple[int, int]:
    info = file.lstat()
    return info.st_size, info.st_mtime_ns


def _failure(repo: Repository, error: OSError) -> GitError:
    return GitError(f"cannot write {error.filename or repo.location.root}: {error.strerror}")
