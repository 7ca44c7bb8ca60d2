"""Makes commit objects as `git commit` would, hooks and signature included, without moving any ref."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from memtui import cancel
from memtui.errors import on_os_error
from memtui.git.objects import Person, identity
from memtui.git.repository import Repository
from memtui.git.runner import Git, GitError
from memtui.git.scratch import scratch_worktree
from memtui.masking import for_the_record

# `git hook run` needs git 2.36. An alias runs in git's own shell on any version, Windows included.
_ALIAS = 'alias.memtui-hook=!run() { "$@" >&2; }; run'
_TIMEOUT_SECONDS = 2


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
    thread.join(_TIMEOUT_SECONDS)


def run_post_commit(repo: Repository) -> None:
    with suppress(GitError):
        for hook in find_hooks(repo, "post-commit").values():
            notify_hook(repo.git, hook)


def create_commit(
    repo: Repository,
    tree: str,
    parents: Sequence[str],
    message: str,
    author: Person,
    committer: Person,
    scratch: Path,
    hook_env: Mapping[str, str] = {},
    index_only_hook: Callable[[bytes], bool] = lambda _: False,
    run_hooks: bool = True,
) -> str:
    """The id of a new commit. As with git, a hook may reword the message or stage more.

    `index_only_hook` tells from a hook's content that it reads no file, which saves checking them all out.
    """
    cancel.check()
    names = identity(author, committer)
    text = for_the_record(message).encode(errors="surrogateescape")
    if run_hooks and (hooks := find_hooks(repo, "pre-commit", "prepare-commit-msg", "commit-msg")):
        with on_os_error(f"cannot run the repository's hooks in {scratch}", GitError):
            with_files = not all(index_only_hook(hook.read_bytes()) for hook in hooks.values())
            with scratch_worktree(repo, scratch, tree, parents, with_files) as git:
                tree, text = _run_hooks(git, hooks, tree, text, {**names, **hook_env})
    # commit-tree follows every signing setting but this one.
    signed = repo.git.run("config", "--type=bool", "--default=false", "commit.gpgsign").text == "true"
    # A key may need its passphrase. Work in the background must not ask: something else is drawing on the terminal.
    may_ask = threading.current_thread() is threading.main_thread()
    try:
        return repo.git.supervise(
            *("commit-tree", *["-S"] * signed, *(word for parent in parents for word in ("-p", parent)), tree),
            stdin=text,
            env=names if may_ask else {**names, "GPG_TTY": ""},
            settings=["i18n.commitEncoding=UTF-8"],
            check=True,
            terminal=may_ask,
        ).text
    except GitError as error:
        if may_ask or not signed:
            raise
        raise GitError(
            f"the commit could not be signed. If the key needs a passphrase, unlock it in gpg-agent or ssh-agent, "
            f"or make this change on the command line.\n{error}"
        ) from error


def _run_hooks(
    git: Git, hooks: Mapping[str, Path], tree: str, message: bytes, env: Mapping[str, str]
) -> tuple[str, bytes]:
    assert git.git_dir
    index, draft = git.git_dir / "index", git.git_dir / "COMMIT_EDITMSG"
    # Hooks append trailers, and count on git having ended the last line.
    offered = message.removesuffix(b"\n") + b"\n"
    draft.write_bytes(offered)
    staged = index.read_bytes()
    arguments = {"prepare-commit-msg": (draft.as_posix(), "message"), "commit-msg": (draft.as_posix(),)}
    env = {**env, "GIT_INDEX_FILE": str(index), "GIT_EDITOR": ":"}
    for name, hook in hooks.items():
        run_hook(git, hook, *arguments.get(name, ()), env=env)
    if index.read_bytes() != staged:
        tree = git.run("write-tree").text
    reworded = draft.read_bytes()
    return tree, message if reworded == offered else reworded
