"""Finds and runs the repository's hooks."""

import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from memtui.git.repository import Repository
from memtui.git.runner import Git, GitError

# `git hook run` needs git 2.36. An alias runs in git's own shell on any version, Windows included.
_ALIAS = 'alias.memtui-hook=!run() { "$@" >&2; }; run'
_PATIENCE_SECONDS = 2


class HookRefused(GitError):
    """A hook said no; the message has its words."""


def hooks_folder(repo: Repository) -> Path:
    return repo.location.root / repo.git.run("rev-parse", "--git-path", "hooks").text


def find_hooks(repo: Repository, *names: str) -> dict[str, Path]:
    """Those of the named hooks that git would run in the checkout."""
    folder = hooks_folder(repo)
    return {name: folder / name for name in names if os.access(folder / name, os.X_OK) and (folder / name).is_file()}


def run_hook(git: Git, hook: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> None:
    result = git.supervise("memtui-hook", hook.as_posix(), *args, stdin=stdin, env=env, settings=[_ALIAS])
    if result.status:
        words = result.complaint.strip() or f"It gave no reason (exit status {result.status})."
        raise HookRefused(f"the repository's {hook.name} hook refused this change:\n{words}")


def notify_hook(git: Git, hook: Path, *args: str, stdin: bytes = b"") -> None:
    """Tell a hook of something that is already done. It cannot fail, and if it is slow it finishes by itself."""

    def run() -> None:
        with suppress(GitError):
            run_hook(git, hook, *args, stdin=stdin)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(_PATIENCE_SECONDS)


def run_post_commit(repo: Repository) -> None:
    with suppress(GitError):
        for hook in find_hooks(repo, "post-commit").values():
            notify_hook(repo.git, hook)
