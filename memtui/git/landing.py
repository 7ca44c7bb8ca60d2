"""Moves the checked-out branch, its index and its files to another commit while others use the same checkout.

Any git that meets `index.lock` fails, so the new index and files are made first, without a lock. The locks cover only
a second look at what was read, and the renames. The branch is locked and compared first, and swapped last. `git commit`
reads HEAD and then the index, both without a lock, so in any other order it could pair our commit with the old index
and silently revert us.
"""

import itertools
import os
import time
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from enum import IntEnum
from pathlib import Path

from memtui import cancel
from memtui.errors import on_os_error
from memtui.git import branches
from memtui.git.checkout import current_branch, unfinished_operation
from memtui.git.commit import find_hooks, notify_hook, run_hook
from memtui.git.journal import (
    NO_COMMIT,
    JournalEntry,
    inherited_lock,
    journal_file,
    log_move,
    read_record,
    write_record,
)
from memtui.git.landing_files import LandingFolder, preserve, roll_back, stamp
from memtui.git.objects import SUBMODULE, Entry
from memtui.git.obstacles import PathsInUse, check_paths, parents, staged_paths, writable_branch
from memtui.git.permissions import Permissions
from memtui.git.repository import EntryPair, Repository
from memtui.git.runner import GitError
from memtui.git.scratch import clear_scratch
from memtui.git.trees import write_tree
from memtui.system import put_in_place

_LINGER_SECONDS = 0.015
_UNLOCKED_TRIES = 10


class RetryMode(IntEnum):
    """How hard a landing tries to get in between an agent's commits."""

    NONE = 0
    CATCH_UP = 1
    """If commits to other files arrive meanwhile, it lands on top of them."""
    HOLD_LOCK = 2
    """It also holds `index.lock` from the start, which makes the agent's commits fail."""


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


@cancel.protected()
def land(
    repo: Repository,
    old: str | None,
    new: str,
    journal: Path,
    reflog: str,
    origins: Mapping[str, str] = {},
    retry: RetryMode = RetryMode.NONE,
) -> str:
    """Move the branch from `old` to `new`, which need not descend from it, or raise with everything as it was.

    `origins` gives each moved file's old path. Returns the commit that landed.
    """
    if repo.side_branch:
        if not branches.swap(repo, repo.side_branch, old, new, reflog):
            raise HeadMoved
        return new
    recover(repo, journal)
    record = JournalEntry(uuid.uuid4().hex, writable_branch(repo), old, repo.resolve(new), reflog)
    if not retry:
        _compare(repo, record)
    update = os.fsencode(f"{old or NO_COMMIT} {record.new} refs/heads/{record.branch}\n")
    hook, outcome = None, "aborted"
    try:
        write_record(journal, record)
        with inherited_lock(journal) as descriptors:
            own = LandingFolder(repo, record, descriptors)
            own.create()
            if retry is RetryMode.HOLD_LOCK:
                own.lock(own.index_lock)
            if hook := find_hooks(repo, "reference-transaction").get("reference-transaction"):
                run_hook(repo.git, hook, "prepared", stdin=update)
            # A hook that agreed to these commits has not agreed to others.
            landed = _Landing(repo, record, own, journal, catches_up=bool(retry and not hook)).run(origins)
            outcome = "committed"
            return landed
    except OSError as error:
        raise _failure(repo, error) from error
    finally:
        # Success, failure and a kill all end the same way. If this fails too, the journal stays for the next try.
        with cancel.Scope().entered(), suppress(GitError):
            recover(repo, journal)
        if hook:
            notify_hook(repo.git, hook, outcome, stdin=update)


@cancel.protected()
def recover(repo: Repository, journal: Path, scratch: Path | None = None) -> None:
    """End the landing that `journal` records, if any: it stands if the branch moved, and is taken back if not."""
    if scratch:
        clear_scratch(scratch)
    with on_os_error(f"cannot clear up an interrupted change in {repo.location.root}", GitError):
        if not journal_file(journal).exists():
            return
        if record := read_record(journal):
            with inherited_lock(journal) as descriptors:
                _settle(_from_root(repo), record, LandingFolder(repo, record, descriptors))
        journal_file(journal).unlink()


class _Landing:
    def __init__(
        self, repo: Repository, record: JournalEntry, own: LandingFolder, journal: Path, catches_up: bool
    ) -> None:
        self._repo, self._record, self._own, self._root = repo, record, own, repo.location.root
        self._journal, self._catches_up, self._whole = journal, catches_up, _from_root(repo)
        self._changes = self._whole.differences(record.old, record.new)
        self._files = {path: self._root / path for path in self._changes}
        self._folders = {folder for path in self._files for folder in parents(path)}
        self._stamps = {path: stamp(self._files[path]) for path, (old, _) in self._changes.items() if _is_on_disk(old)}
        self._backups = {path: file for path, file in own.backups(self._changes).items() if path in self._stamps}

    def run(self, origins: Mapping[str, str]) -> str:
        own, prefix = self._own, self._repo.location.prefix
        for path, backup in self._backups.items():
            with suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError):  # refused as it is checked
                preserve(self._files[path], backup)
        kept = {path: stamp(backup) for path, backup in self._backups.items()}
        origins = {prefix + new: prefix + old for new, old in origins.items()}
        permissions = Permissions(self._root, self._changes, origins, self._journal.with_name("permissions.json"))
        permissions.remember_removed()
        for tries in itertools.count():
            if tries >= _UNLOCKED_TRIES:  # somebody keeps rewriting the index
                own.lock(own.index_lock)
            if not (tries and self._catches_up and self._catch_up()):
                self._prepare()
                permissions.give_to(own.files)
            if self._lock_if_current():
                break
        self._refuse([path for path, was in self._stamps.items() if stamp(self._files[path]) != was])
        own.writing.touch()
        self._replace_files()
        own.writing.rename(own.written)
        # No lock stops the agent from writing to a file. If it did so just now, the backup has its words.
        self._refuse([path for path, was in kept.items() if stamp(self._backups[path]) != was])
        ours = stamp(own.index)
        put_in_place(own.index, own.real_index)
        put_in_place(own.ref, own.real_ref)
        own.unlock(own.index_lock)
        log_move(self._repo, self._record)
        own.unlock(own.branch_lock)
        # A `git commit` that has just read the old index will write it back. Unlike `index.lock`, git waits for
        # `HEAD.lock`, so keeping that fails nobody, and holds such a commit until the index is mended.
        time.sleep(_LINGER_SECONDS)
        if stamp(own.real_index) != ours:
            with cancel.Scope().entered(), suppress(GitError, OSError):  # the change has landed, come what may
                self._mend_index()
        own.unlock(own.head_lock)
        return self._record.new

    def _prepare(self) -> None:
        self._follow_head()
        self._own.copy_index()
        try:
            check_paths(self._repo, self._record.old, {path: old for path, (old, _) in self._changes.items()})
            self._own.check_out(self._record, self._changes)
        except GitError:
            _compare(self._repo, self._record)  # the likelier news
            raise

    def _catch_up(self) -> bool:
        """Carry the prepared change over to a newer commit and index. It starts no program, to outrun a busy agent."""
        self._follow_head()
        self._own.copy_index()
        return self._own.change_index(self._changes)

    def _follow_head(self) -> None:
        record, head = self._record, self._repo.head()
        if head == record.old:
            return
        if not (self._catches_up and record.old and head):
            raise HeadMoved
        if not (new := _rebased(self._whole, record.old, record.new, head, self._changes)):
            raise HeadMoved
        self._record = replace(record, old=head, new=new)
        write_record(self._journal, self._record)

    def _lock_if_current(self) -> bool:
        """Take the locks, and keep them if the branch and the index are as they were read."""
        own = self._own
        locks = own.index_lock, own.head_lock, own.branch_lock
        own.keep_index_date()
        own.ref.write_bytes(f"{self._record.new}\n".encode())
        cancel.check()
        if not (own.index_is_current() and self._repo.head() == self._record.old):
            return False
        own.lock(*locks)
        if own.index_is_current() and self._repo.head() == self._record.old:
            _compare(self._repo, self._record)
            return True
        own.unlock(*locks)
        return False

    def _replace_files(self) -> None:
        """Removals go first, since a file may take the place of a folder, and the reverse."""
        leaving = [
            path for path, (old, new) in self._changes.items() if old and not (_is_on_disk(old) and _is_on_disk(new))
        ]
        self._refuse([folder for folder in self._folders - self._stamps.keys() if (self._root / folder).is_symlink()])
        for path in leaving:
            if path in self._stamps:
                self._files[path].unlink()
            else:
                with suppress(OSError):  # git leaves a submodule's files alone
                    self._files[path].rmdir()
        for path, (_, new) in self._changes.items():
            if new:
                self._write(path, new)
        for folder in sorted({folder for path in leaving for folder in parents(path)}, reverse=True):
            with suppress(OSError):
                (self._root / folder).rmdir()

    def _write(self, path: str, new: Entry) -> None:
        file = self._files[path]
        if new.mode == SUBMODULE:
            file.mkdir(parents=True, exist_ok=True)
            return
        if path not in self._stamps:
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
                if file.is_dir() and not file.is_symlink():
                    for folder, _, _ in os.walk(file, topdown=False):
                        Path(folder).rmdir()
                os.link(self._own.files / path, file, follow_symlinks=False)  # a rename would overwrite
                return
            except (OSError, NotImplementedError):
                self._refuse([path] * os.path.lexists(file))
                self._refuse([folder for folder in parents(path) if (self._root / folder).is_file()])
        self._own.move(self._own.files / path, file)

    def _mend_index(self) -> None:
        repo, record, own = self._repo, self._record, self._own
        if differing := self._changes.keys() & staged_paths(repo, record.new):
            own.lock(own.index_lock)
            if reverted := differing - staged_paths(repo, record.old):
                own.set_in_index({path: self._changes[path][1] for path in reverted})
            own.unlock(own.index_lock)

    def _refuse(self, paths: Collection[str]) -> None:
        if paths:
            raise PathsInUse([path.removeprefix(self._repo.location.prefix) for path in paths])


def _rebased(repo: Repository, old: str, new: str, onto: str, changes: Mapping[str, EntryPair]) -> str | None:
    """The commit `new` with the parent `onto`, unless it is signed or a merge, or both changed one path.

    The files are then the same as if the other commits had come just after it. `repo` is seen from its root.
    """
    header, gap, message = repo.read(new).partition(b"\n\n")
    _, parent, *rest = header.split(b"\n")
    if parent != f"parent {old}".encode() or any(line.startswith((b"parent ", b"gpgsig")) for line in rest):
        return None
    theirs = repo.differences(old, onto).keys()
    for paths, others in ((theirs, changes.keys()), (changes.keys(), theirs)):
        if any(each in others for path in paths for each in (path, *parents(path))):
            return None
    tree = write_tree(repo, onto, {path: entry for path, (_, entry) in changes.items()}, {})
    return repo.write_object("commit", b"\n".join([f"tree {tree}\nparent {onto}".encode(), *rest]) + gap + message)


def _settle(repo: Repository, record: JournalEntry, own: LandingFolder) -> None:
    if own.writing.exists() or own.written.exists():
        if own.ref.exists():
            roll_back(repo, record, own)
        elif repo.head() == record.new:
            log_move(repo, record)
    own.clear()


def _compare(repo: Repository, record: JournalEntry) -> None:
    if current_branch(repo) != record.branch or unfinished_operation(repo) or repo.head() != record.old:
        writable_branch(repo)  # it may name a cause that trying again would not cure
        raise HeadMoved


def _from_root(repo: Repository) -> Repository:
    return Repository(repo.location.enclosing()[-1]) if repo.location.prefix or repo.location.names else repo


def _is_on_disk(entry: Entry | None) -> bool:
    return entry is not None and entry.mode != SUBMODULE


def _failure(repo: Repository, error: OSError) -> GitError:
    return GitError(f"cannot write {error.filename or repo.location.root}: {error.strerror}")


_COMMIT_SECONDS = 0.02


@contextmanager
def others_paused(repo: Repository, journal: Path) -> Iterator[None]:
    """Hold `index.lock` until the block ends or calls `land`. It is journalled as a landing that moves nothing."""
    head = repo.head()
    record = JournalEntry(uuid.uuid4().hex, writable_branch(repo), head, head or "", "")
    own = LandingFolder(repo, record, ())
    try:
        try:
            write_record(journal, record)
            own.create()
            own.lock(own.index_lock)
        except OSError as error:
            raise _failure(repo, error) from error
        time.sleep(_COMMIT_SECONDS)  # a commit that is under way no longer needs the lock
        yield
    finally:
        with cancel.Scope().entered():
            recover(repo, journal)
