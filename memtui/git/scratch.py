"""Work trees outside the checkout that the repository never hears of, so a kill leaves nothing in it."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from memtui.git.processes import is_alive
from memtui.git.repository import Repository
from memtui.git.runner import NO_HOOKS, Git
from memtui.patterns import lazy_pattern
from memtui.system import remove_tree

_NAME = lazy_pattern(r"commit-(\d+)-\w+")
_SETTINGS = (*NO_HOOKS, "core.sparseCheckout=false", "core.splitIndex=false")


@contextmanager
def scratch_worktree(
    repo: Repository, scratch: Path, tree: str, parents: Sequence[str], with_files: bool
) -> Iterator[Git]:
    """A linked work tree as it is just before `git commit`: detached at the first parent, with `tree` staged."""
    with scratch_folder(scratch) as folder:
        work, git_dir = folder / "work", folder / "git"
        work.mkdir()
        git_dir.mkdir()
        (work / ".git").write_bytes(b"gitdir: %s\n" % bytes(git_dir))
        (git_dir / "commondir").write_bytes(bytes(repo.common_dir) + b"\n")
        (git_dir / "HEAD").write_bytes(f"{parents[0] if parents else 'ref: refs/heads/memtui-unborn'}\n".encode())
        git = Git(work, git_dir)
        git.supervise(
            *("read-tree", "--no-recurse-submodules", *(("--reset", "-u") if with_files else ()), tree),
            settings=_SETTINGS,
            check=True,
        )
        if parents[1:]:
            (git_dir / "MERGE_HEAD").write_bytes("".join(f"{parent}\n" for parent in parents[1:]).encode())
        yield git


@contextmanager
def scratch_folder(scratch: Path) -> Iterator[Path]:
    """An empty folder in `scratch`. If a kill leaves it behind, the next one clears it away."""
    scratch.mkdir(parents=True, exist_ok=True)
    clear_scratch(scratch)
    folder = Path(tempfile.mkdtemp(prefix=f"commit-{os.getpid()}-", dir=scratch)).resolve()
    try:
        yield folder
    finally:
        remove_tree(folder, ignore_errors=True)


def clear_scratch(scratch: Path) -> None:
    """Remove the work trees of processes that are gone."""
    for folder in scratch.glob("commit-*"):
        if (name := _NAME.fullmatch(folder.name)) and not is_alive(int(name[1])):
            remove_tree(folder, ignore_errors=True)
