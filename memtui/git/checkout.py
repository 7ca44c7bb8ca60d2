"""The state of the work tree, read without changing it."""

import os
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from memtui.git.log import scope
from memtui.git.objects import EXECUTABLE, FILE, SYMLINK
from memtui.git.repository import Repository

_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class Checkout(NamedTuple):
    branch: str | None
    """None when HEAD is detached."""
    unfinished: str | None = None
    """The git operation that is half done, if one is."""
    uncommitted: frozenset[str] = frozenset()
    upstream: str | None = None
    ahead: int = 0
    behind: int = 0


def current_branch(repo: Repository) -> str | None:
    try:
        head = (repo.git_dir / "HEAD").read_text("utf-8", errors="replace").strip()
    except OSError:
        return None
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else None


def unfinished_operation(repo: Repository) -> str | None:
    return next((name for marker, name in _UNFINISHED.items() if (repo.git_dir / marker).exists()), None)


def read_checkout(repo: Repository, was_listed: bool = False) -> Checkout:
    with reading_checkout(repo, was_listed) as checkout:
        return checkout()


@contextmanager
def reading_checkout(repo: Repository, was_listed: bool = False) -> Iterator[Callable[[], Checkout]]:
    """git looks at the files while the block does other work. The function waits for it.

    `was_listed` says that the newest commit is known to be within the limits.
    """
    # Where memtui keeps the history, a snapshot takes the place of a commit.
    if repo.side_branch or repo.location.history != "own" or repo.location.is_bare:
        yield lambda: Checkout(repo.side_branch or current_branch(repo))
        return
    if not was_listed:
        len(repo.files(repo.head()))  # refuses a tree past the limits, on which git would use up all memory
    with repo.git.started(
        *("status", "--porcelain=v2", "--branch", "-z", "--untracked-files=all", "--no-renames"),
        *("--ignore-submodules=all", "--", *scope(repo)),
    ) as finish:
        yield lambda: _from_status(repo, finish(b"").text)


def _from_status(repo: Repository, status: str) -> Checkout:
    headers, paths = {}, set()
    for record in filter(None, status.split("\0")):
        if record[0] == "#":
            _, key, value = record.split(" ", 2)
            headers[key] = value
        else:
            paths.add(record.split(" ", _FIELDS_BEFORE_PATH[record[0]])[-1].removeprefix(repo.location.prefix))
    ahead, behind = (abs(int(number)) for number in headers.get("branch.ab", "0 0").split())
    upstream = headers.get("branch.upstream")
    return Checkout(current_branch(repo), unfinished_operation(repo), frozenset(paths), upstream, ahead, behind)


class DiskFile(NamedTuple):
    mode: int
    size: int
    data: bytes | None
    """None if it is larger than the limit that was given, or cannot be read."""


def read_disk_file(folder: Path, path: str, limit: int) -> DiskFile | None:
    """A file as it is on disk, or None if it is not there. No symlink is followed, at any level."""
    file = folder / path
    try:
        if any((folder / parent).is_symlink() for parent in Path(path).parents[:-1]):
            return None
        info = file.lstat()
        if stat.S_ISLNK(info.st_mode):
            return DiskFile(SYMLINK, info.st_size, os.fsencode(os.readlink(file)))  # noqa: PTH115
    except OSError:
        return None
    if not stat.S_ISREG(info.st_mode):
        return None
    mode = EXECUTABLE if info.st_mode & stat.S_IXUSR else FILE
    try:
        return DiskFile(mode, info.st_size, file.read_bytes() if info.st_size <= limit else None)
    except OSError:
        return DiskFile(mode, info.st_size, None)


def ignored(repo: Repository, paths: Collection[str]) -> set[str]:
    """A path that git cannot judge, such as one beyond a symlink, counts as ignored."""
    inside = {f"./{repo.location.prefix}{path}": path for path in paths if not os.path.isabs(path)}  # noqa: PTH117
    listing = b"".join(name.encode(errors="surrogateescape") + b"\0" for name in inside)
    command, settings = ("check-ignore", "--no-index", "--stdin", "-z"), [f"core.excludesFile={os.devnull}"]
    result = repo.git.run(*command, stdin=listing, settings=settings, check=False)
    if result.status <= 1:
        return {inside[name.decode(errors="surrogateescape")] for name in result.output.split(b"\0") if name}
    if len(paths) == 1:
        return set(paths)
    return {each for path in paths for each in ignored(repo, [path])}
