"""Linked worktrees with a branch of their own, for other programs to work in."""

import os
from collections.abc import Sequence
from pathlib import Path

from memtui.git.files import remove_tree
from memtui.git.repository import Repository
from memtui.git.runner import Git

_NO_HOOKS = [f"core.hooksPath={os.devnull}"]
_REPOSITORY_MODE = "160000"


def add_worktree(repo: Repository, folder: Path, branch: str, start: str) -> None:
    repo.git.run("worktree", "add", "--quiet", "--no-track", "-b", branch, str(folder), start, settings=_NO_HOOKS)


def remove_worktree(repo: Repository, folder: Path) -> None:
    """Whatever state it is in. Unlike `git worktree prune`, this leaves the records of other worktrees alone."""
    remove_tree(folder, ignore_errors=True)
    repo.git.run("worktree", "remove", "--force", "--force", str(folder), check=False)


def set_branch(repo: Repository, branch: str, commit_id: str | None) -> None:
    """None deletes it."""
    ref = f"refs/heads/{branch}"
    repo.git.run("update-ref", *((ref, commit_id) if commit_id else ("-d", ref)), settings=_NO_HOOKS)


def tree_on_disk(inner: Repository, base: str, left_out: Sequence[str]) -> str:
    """Stage everything in a worktree and return its tree. The paths in `left_out` stay as `base` has them."""
    git = Git(inner.location.root, inner.git_dir)
    git.run("add", "--all")
    if left_out:
        git.run("reset", "--quiet", base, "--", *(inner.location.prefix + path for path in left_out))
    return git.run("write-tree").text


def unstage_new_repositories(inner: Repository, base: str) -> list[str]:
    """Their paths. Of a repository within a worktree, git stages only a commit id, and none of its files."""
    git = Git(inner.location.root, inner.git_dir)
    fields = git.run("diff-index", "--cached", "--ignore-submodules=none", "-z", base, "--").text.split("\0")
    modes = (entry.lstrip(":").split()[:2] for entry in fields[:-1:2])
    paths = [path for (old, new), path in zip(modes, fields[1::2], strict=True) if old != new == _REPOSITORY_MODE]
    if paths:
        git.run("update-index", "--force-remove", "--", *paths)
    return paths
