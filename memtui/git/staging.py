"""A landing's locks and its working files, which lie in the git directory so that renames put them in place."""

import os
import shutil
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from memtui import cancel
from memtui.git import lockfiles
from memtui.git.files import remove_tree
from memtui.git.journal import Record
from memtui.git.repository import Repository
from memtui.git.runner import GitError

_PATIENCE_SECONDS = 5
_SETTINGS = (f"core.hooksPath={os.devnull}", "submodule.recurse=false")


class Staging:
    def __init__(self, repo: Repository, record: Record, lifeline: tuple[int, ...]) -> None:
        self._git = replace(repo.git, inherited=lifeline)
        self._owner = f"memtui {record.token}\n".encode()
        self.folder = repo.git_dir / f"memtui-landing-{record.token}"
        self.real_index = repo.git_dir / "index"
        self.real_ref = repo.common_dir / "refs" / "heads" / record.branch
        self.index_lock = repo.git_dir / "index.lock"
        self.ref_locks = (repo.git_dir / "HEAD.lock", self.real_ref.with_name(f"{self.real_ref.name}.lock"))
        self.index = self.folder / "index"
        self.ref = self.folder / "ref"
        """The branch's next content. Once the work tree is written, its absence means that the branch moved."""
        self.writing = self.folder / "writing"
        """Exists while git changes the work tree, and then becomes `written`."""
        self.written = self.folder / "written"

    def lock(self, *locks: Path) -> None:
        """Take git's own locks. git's are empty or anonymous, so it could never be proved that one was ours."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        for lock in locks:
            if lockfiles.owner_of(lock) == self._owner:
                continue
            lock.parent.mkdir(parents=True, exist_ok=True)  # packing refs removes their folders
            while not lockfiles.publish(lock, self._owner, self.folder / "lock"):
                if time.monotonic() > deadline:
                    raise GitError(f"another git program is at work; try again, or if none is, remove {lock}")
                cancel.check()
                time.sleep(0.003)

    def copy_index(self) -> None:
        for leftover in (self.index, self.folder / "index.lock"):
            leftover.unlink(missing_ok=True)
        if self.real_index.exists():
            preserve(self.real_index, self.index)

    def run_on_copy(self, *args: str, stdin: bytes = b"") -> None:
        self._git.run(*args, stdin=stdin, env={"GIT_INDEX_FILE": str(self.index)}, settings=_SETTINGS)

    def backups(self, paths: Iterable[str]) -> Mapping[str, Path]:
        """Where each of the paths that the landing touches is kept."""
        return {path: self.folder / str(number) for number, path in enumerate(sorted(paths))}

    def clear(self) -> None:
        # The markers go first: without them nothing else here means anything.
        for marker in (self.writing, self.written):
            marker.unlink(missing_ok=True)
        for lock in (*self.ref_locks, self.index_lock):
            lockfiles.release(lock, self._owner)
        remove_tree(self.folder)


def preserve(file: Path, copy: Path) -> None:
    """A hard link where there are any: git replaces files and never rewrites them, and a link needs no free space."""
    try:
        os.link(file, copy, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(file, copy, follow_symlinks=False)
