"""A landing's locks and working files, and taking back what an unfinished landing did, but nothing that others did."""

import errno
import os
import shutil
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memtui import cancel
from memtui.git import lockfiles
from memtui.git.journal import NO_COMMIT, JournalEntry
from memtui.git.objects import SUBMODULE, Entry
from memtui.git.obstacles import EMPTY_TREE, matching_on_disk, parents, staged_paths
from memtui.git.repository import EntryPair, Repository, pygit2
from memtui.git.runner import NO_HOOKS, GitError
from memtui.system import put_in_place, read_if_there, remove_tree

_TIMEOUT_SECONDS = 5
_SETTINGS = (*NO_HOOKS, "submodule.recurse=false", "core.sparseCheckout=false")
_ATTRIBUTES = ".gitattributes"


Stamp = tuple[int, ...] | None


class LandingFolder:
    def __init__(self, repo: Repository, record: JournalEntry, inherited_lock: tuple[int, ...]) -> None:
        self._git = replace(repo.git, inherited=inherited_lock)
        self._root = repo.location.root
        self._owner = f"memtui {record.token}\n".encode()
        self.folder = repo.git_dir / f"memtui-landing-{record.token}"
        self.real_index = repo.git_dir / "index"
        self.real_ref = repo.common_dir / "refs" / "heads" / record.branch
        self.index_lock = repo.git_dir / "index.lock"
        self.head_lock = repo.git_dir / "HEAD.lock"
        self.branch_lock = self.real_ref.with_name(f"{self.real_ref.name}.lock")
        self.files = self.folder / "files"
        """The new versions of the files, laid out as in the work tree."""
        self._index_read = self.folder / "index-read"
        self._index_stamp: Stamp = None
        self.index = self.folder / "index"
        self.ref = self.folder / "ref"
        """The branch's next content. Once the work tree is written, its absence means that the branch moved."""
        self.writing = self.folder / "writing"
        """Exists while the work tree is being changed, and then becomes `written`."""
        self.written = self.folder / "written"

    def create(self) -> None:
        self.folder.mkdir(mode=0o700)  # it will hold copies of files that may be private

    def lock(self, *locks: Path) -> None:
        """Take git's own locks, and hold none of them while waiting for another.

        They name us. git's are empty or anonymous, so it could never be proved that one was ours.
        """
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        wanted = [lock for lock in locks if read_if_there(lock) != self._owner]
        for folder in {lock.parent for lock in wanted}:
            folder.mkdir(parents=True, exist_ok=True)  # packing refs removes their folders
        while busy := next(filter(os.path.lexists, wanted), None) or self._take(wanted):
            if time.monotonic() > deadline:
                raise GitError(f"another git program is at work; try again, or if none is, remove {busy}")
            cancel.check()
            time.sleep(0.001)

    def _take(self, locks: list[Path]) -> Path | None:
        """The lock that somebody else took first, if any."""
        for lock in locks:
            if not lockfiles.publish(lock, self._owner, self.folder / "lock"):
                self.unlock(*locks)
                return lock
        return None

    def unlock(self, *locks: Path) -> None:
        for lock in locks:
            lockfiles.release(lock, self._owner)

    def copy_index(self) -> None:
        for leftover in (self.index, self._index_read, self.folder / "index.lock"):
            leftover.unlink(missing_ok=True)
        self._index_stamp = stamp(self.real_index)
        if self._index_stamp:
            preserve(self.real_index, self._index_read)  # so that no later index gets the same inode
            preserve(self._index_read, self.index)

    def index_is_current(self) -> bool:
        return stamp(self.real_index) == self._index_stamp

    def check_out(self, record: JournalEntry, paths: Collection[str]) -> None:
        """Take the copy of the index from the old commit to the new, and write what differs into `files`."""
        if self.files.exists():
            remove_tree(self.files)
        self.files.mkdir()
        for rules in {_ATTRIBUTES, *(f"{folder}/{_ATTRIBUTES}" for path in paths for folder in parents(path))}:
            if rules not in paths and (self._root / rules).is_file():  # git heeds these even if it does not track them
                (self.files / rules).parent.mkdir(parents=True, exist_ok=True)
                preserve(self._root / rules, self.files / rules)
        replace(self._git, folder=self.files).supervise(
            *("read-tree", "-m", "-u", record.old or EMPTY_TREE, record.new),
            env={"GIT_INDEX_FILE": str(self.index)},
            settings=_SETTINGS,
            check=True,
        )

    def change_index(self, changes: Mapping[str, EntryPair]) -> bool:
        """Change the copy. False, and it stays, unless it has the old entries and libgit2 can write its kind."""
        try:
            index = pygit2.Index(str(self.index))
            if index.conflicts or any(_entry(index, path) != old for path, (old, _) in changes.items()):
                return False
            for path, (old, _) in changes.items():
                if old:
                    index.remove(path)
            for path, (_, new) in changes.items():
                if new:
                    index.add(pygit2.IndexEntry(path, pygit2.Oid(hex=new.id), pygit2.enums.FileMode(new.mode)))
            index.write()
        except (pygit2.GitError, OSError, ValueError, KeyError):
            return False
        return True

    def keep_index_date(self) -> None:
        """git distrusts entries that are as new as the index. With a later date, an edit in that second would hide."""
        with suppress(FileNotFoundError):
            info = self._index_read.stat()
            os.utime(self.index, ns=(info.st_atime_ns, info.st_mtime_ns))

    def set_in_index(self, entries: Mapping[str, Entry | None]) -> None:
        """Change the real index. The caller holds its lock."""
        filled = ((path, entry or Entry(NO_COMMIT, 0)) for path, entry in entries.items())
        # Sorting puts the removals, whose mode is 0, first.
        listing = "".join(sorted(f"{entry.mode:o} {entry.id}\t{path}\0" for path, entry in filled))
        self.copy_index()
        self._git.run(
            *("update-index", "-z", "--index-info"),
            stdin=listing.encode(errors="surrogateescape"),
            env={"GIT_INDEX_FILE": str(self.index)},
            settings=_SETTINGS,
        )
        put_in_place(self.index, self.real_index)

    def move(self, source: Path, file: Path) -> None:
        """Put one of these working files into the work tree in one step, even from another file system."""
        try:
            put_in_place(source, file)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            draft = self.draft_for(file)
            if not source.is_symlink():
                draft.touch(mode=0o600, exist_ok=False)
            shutil.copy2(source, draft, follow_symlinks=False)
            put_in_place(draft, file)
            source.unlink()

    def draft_for(self, file: Path) -> Path:
        return file.with_name(f".{self.folder.name}")

    def backups(self, paths: Iterable[str]) -> Mapping[str, Path]:
        """Where each of the paths that the landing touches is kept."""
        return {path: self.folder / str(number) for number, path in enumerate(sorted(paths))}

    def clear(self) -> None:
        # The markers go first: without them nothing else here means anything.
        for marker in (self.writing, self.written):
            marker.unlink(missing_ok=True)
        self.unlock(self.index_lock, self.branch_lock, self.head_lock)
        remove_tree(self.folder)


def _entry(index: pygit2.Index, path: str) -> Entry | None:
    return Entry(str(index[path].id), int(index[path].mode)) if path in index else None


def stamp(file: Path) -> Stamp:
    """Changes whenever the file is written, replaced or given other permissions."""
    try:
        info = file.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return info.st_ino, info.st_mode, info.st_size, info.st_mtime_ns


def preserve(file: Path, copy: Path) -> None:
    """A hard link where there are any: git replaces files and never rewrites them, and a link needs no free space."""
    try:
        os.link(file, copy, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(file, copy, follow_symlinks=False)


def roll_back(repo: Repository, record: JournalEntry, own: LandingFolder) -> None:
    """`repo` is seen from its root. May itself be killed and repeated."""
    own.lock(own.index_lock)  # somebody may have removed ours
    changes = repo.differences(record.old, record.new)
    backups = own.backups(changes)
    committed_since = repo.differences(record.old, repo.head())
    changes = {path: pair for path, pair in changes.items() if path not in committed_since}
    _restore_files(repo, own, changes, backups)
    if ours := changes.keys() - staged_paths(repo, record.new):
        own.set_in_index({path: changes[path][0] for path in ours})


def _restore_files(
    repo: Repository, own: LandingFolder, changes: Mapping[str, EntryPair], backups: Mapping[str, Path]
) -> None:
    root = repo.location.root
    wanted = {
        path: new
        for path, (_, new) in changes.items()
        if new and new.mode != SUBMODULE and _reachable(root, path) and not _same_file(root / path, backups[path])
    }
    ours = matching_on_disk(repo, wanted)
    for path in changes:
        if _reachable(root, path) and os.path.lexists(draft := own.draft_for(root / path)):
            draft.unlink()
    # New files go first, since an old file may need the place of their folder.
    for path, (old, _) in changes.items():
        if old is None and _reachable(root, path):
            if path in ours:
                (root / path).unlink()
            with suppress(OSError):
                for folder in parents(path):
                    with suppress(FileNotFoundError):
                        (root / folder).rmdir()
    for path, (_, new) in changes.items():
        if not os.path.lexists(backups[path]) or not _reachable(root, path):
            continue
        if path in ours or ((new is None or new.mode == SUBMODULE) and not os.path.lexists(root / path)):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            own.move(backups[path], root / path)


def _reachable(root: Path, path: str) -> bool:
    return not any((root / folder).is_symlink() or (root / folder).is_file() for folder in parents(path))


def _same_file(file: Path, other: Path) -> bool:
    try:
        return os.path.samestat(file.lstat(), other.lstat())
    except OSError:
        return False
