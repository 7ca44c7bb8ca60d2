"""Puts the gate's git hooks beside those that are there, and takes them away. Any step can be cut short and repeated.

Where the user's hooks are kept in the checkout or shared with other repositories, the gate's must not join them. An
included config file then points this one repository at a folder in its git directory, whose hooks call the real ones.
"""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from memtui.errors import MemtuiError
from memtui.git.lockfiles import edit_config
from memtui.git.repository import Repository
from memtui.memory.memory import Memory
from memtui.review.gate.script import (
    EDITION,
    HOOK,
    HOOKS,
    digest,
    hook_names,
    hook_scripts,
    is_gate,
    read_script,
    write_script,
)
from memtui.review.gate.setting import Setting, gate_folder, read_setting, write_setting
from memtui.state.hook_calls import PACKAGE
from memtui.state.storage import locked
from memtui.system import remove_tree

_ASIDE = ".before-memtui"
_MADE = ".made-by-memtui"


def active_folder(repo: Repository) -> Path:
    """Where git looks for hooks now."""
    return repo.location.root / repo.git.run("rev-parse", "--git-path", "hooks").text


def users_hook(repo: Repository, name: str) -> Path:
    """The hook of this name that git runs, or that the gate's calls in its stead."""
    hook = repo.location.root / users_folder(repo) / name
    return _aside(hook) if is_gate(hook) else hook


def choose_place(repo: Repository, own_commits: bool = False) -> tuple[Path, str]:
    """The folder for the gate's hooks and, as a shell word, the one in which they call those that git ran before."""
    folder = users_folder(repo)
    # Letta rewrites the post-commit hook in the usual folder at each start.
    if is_private(repo, repo.location.root / folder) and not own_commits:
        folder = (repo.location.root / folder).resolve()
        # It goes by the hook's own path, so that it is still found after the repository is moved.
        return folder, '"${0%/*}"/../' + shlex.quote(_aside(folder).name)
    return own_folder(repo), users_folder_word(repo)


def _write_hooks(repo: Repository, folder: Path, scripts: Mapping[str, bytes]) -> None:
    if folder == own_folder(repo):
        folder.mkdir(exist_ok=True)
        for name, script in scripts.items():
            write_script(repo, folder / name, script)
        redirect(repo, scripts)
        return
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / _MADE).touch()
    for hook in (folder / name for name in scripts):
        if os.path.lexists(hook) and not is_gate(hook):
            # A hook that replaced the gate's would have replaced the earlier one too, so that is kept but not run.
            if os.path.lexists(aside := _aside(hook)):
                names = (aside.with_name(f"{aside.name}.{number}") for number in count(1))
                aside.rename(next(name for name in names if not os.path.lexists(name)))
            hook.rename(aside)
    if any(os.path.lexists(_aside(each)) for each in (folder, *(folder / name for name in scripts))):
        _link_stand_in(folder)
    for name, script in scripts.items():
        write_script(repo, folder / name, script)
    _undo_redirect(repo)


def remove(repo: Repository, folder: Path) -> list[Path]:
    """Returns where earlier hooks were left, if others have taken their place since."""
    if folder == own_folder(repo):
        _undo_redirect(repo)
        return []
    if not is_private(repo, folder):
        return []
    remove_tree(_aside(folder))
    for hook in (folder / name for name in HOOKS):
        if is_gate(hook) or not os.path.lexists(hook):
            if os.path.lexists(_aside(hook)):
                _aside(hook).replace(hook)
            else:
                hook.unlink(missing_ok=True)
    with suppress(OSError):
        (folder / _MADE).unlink()
        folder.rmdir()
    return sorted(folder.glob(f"post-*{_ASIDE}*"))


def is_private(repo: Repository, folder: Path) -> bool:
    """Whether the folder is in the git directory, and so neither in the checkout nor shared."""
    return repo.git_dir.resolve() in folder.resolve().parents


def _aside(path: Path) -> Path:
    return path.with_name(path.name + _ASIDE)


def _link_stand_in(folder: Path) -> None:
    """The folder as it was, in links. A hook may go by its own name, and look for files beside itself."""
    stand_in = _aside(folder)
    stand_in.mkdir(exist_ok=True)
    for name in HOOKS:  # a link from before the gate took this name would have the gate's hook call itself
        (stand_in / name).unlink(missing_ok=True)
    for name in {file.name for file in folder.iterdir()} - {*HOOKS}:
        link, file = stand_in / name.removesuffix(_ASIDE), folder / name
        try:
            link.symlink_to(Path("..", folder.name, name), target_is_directory=file.is_dir())
        except FileExistsError:
            pass
        except OSError:  # Windows allows few users to make links
            if file.is_dir():
                shutil.copytree(file, link, dirs_exist_ok=True)
            else:
                shutil.copy2(file, link)


def bring_up_to_date(memory: Memory) -> None:
    """Rewrite the hooks of an earlier memtui. Hooks that somebody changed are left for `gate status` to report."""

    def outdated() -> Setting | None:
        if not (setting := read_setting(memory)) or not setting.hook or setting.edition >= EDITION:
            return None
        if not is_private(memory.repo, setting.folder):
            return None  # this is a copy of the gated repository, and must not take its gate away
        hooks = (setting.folder / name for name in hook_names(setting.own_commits))
        return setting if digest(read_script(hook) for hook in hooks if is_gate(hook)) == setting.digest else None

    with suppress(MemtuiError):
        if outdated():
            with switching(memory):
                if setting := outdated():
                    install_gate(memory, setting)


def install_gate(memory: Memory, setting: Setting) -> Setting:
    repo = memory.repo
    folder, folder_before = choose_place(repo, setting.own_commits)
    scripts = hook_scripts(folder_before, memory.forced, setting.own_commits)
    _write_hooks(repo, folder, scripts)
    if setting.hook and setting.folder != folder:
        remove(repo, setting.folder)
    if (active := active_folder(repo)).resolve() != folder.resolve():
        remove(repo, folder)
        raise MemtuiError(f"the gate cannot be put in: a setting outside this repository forces {active}")
    setting = replace(setting, hook=str(folder / HOOK), digest=digest(scripts.values()), edition=EDITION)
    setting = replace(setting, python=sys.executable, package=str(PACKAGE))
    write_setting(memory, setting)
    return setting


@contextmanager
def switching(memory: Memory) -> Iterator[None]:
    from memtui.changes.apply import cleared_up_if_killed

    with locked(gate_folder(memory)), cleared_up_if_killed(memory):
        try:
            yield
        except OSError as error:
            raise MemtuiError(f"cannot change {error.filename or memory.repo.git_dir}: {error.strerror}") from error


_BLOCK = re.compile(rb"\n(\[include[^]]*]) # memtui's review gate\n(?:.*gate\.config.*\n?)?")
# For these, a hook that does nothing is the same as none, so they are called even if they are added later.
_USUAL = (
    *("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-merge-commit", "pre-rebase"),
    *("post-checkout", "post-rewrite", "pre-push"),
)


def own_folder(repo: Repository) -> Path:
    return repo.git_dir.resolve() / "memtui-hooks"


def users_folder(repo: Repository) -> Path:
    """Where git would look for hooks but for the gate. A relative path counts from the work tree."""
    values = repo.git.run("config", "-z", "--type=path", "--get-all", "core.hooksPath", check=False).text.split("\0")
    paths = [Path(value) for value in values if value and Path(value).name != own_folder(repo).name]
    return paths[-1] if paths else repo.git_dir / "hooks"


def users_folder_word(repo: Repository) -> str:
    """As a shell word for a hook in our own folder. The usual one goes by that hook's path, so as to outlast a move."""
    folder = users_folder(repo)
    return '"${0%/*}"/../hooks' if folder == repo.git_dir / "hooks" else shlex.quote(folder.as_posix())


def redirect(repo: Repository, taken: Collection[str]) -> None:
    """`taken` names the gate's own hooks."""
    folder, real, word = own_folder(repo), users_folder(repo), users_folder_word(repo)
    present = [file.name for file in (repo.location.root / real).glob("[a-z]*") if not file.suffix and file.is_file()]
    for name in {*_USUAL, *present} - {*taken}:
        call = f'#!/bin/sh\nhook={word}/{shlex.quote(name)}\n[ -x "$hook" ] || exit 0\n'
        write_script(repo, folder / name, os.fsencode(call + 'exec "$hook" "$@"\n'))
    section, hooks = b"[include]", folder
    if repo.git_dir == repo.location.root / ".git":
        # A relative path still holds when the memory is moved. A linked worktree skips it, as it would be wrong.
        section, hooks = b'[includeIf "gitdir:**/.git"]', Path(".git", folder.name)
    write_script(repo, folder / "gate.config", b"[core]\n\thooksPath = %s\n" % _quoted(hooks))
    block = b"\n%s # memtui's review gate\n\tpath = %s\n" % (section, _quoted(Path(folder.name, "gate.config")))
    edit_config(repo.git_dir, lambda text: _without_block(text) + block)


def _undo_redirect(repo: Repository) -> None:
    edit_config(repo.git_dir, _without_block)
    remove_tree(own_folder(repo))


def _without_block(text: bytes) -> bytes:
    if not (block := _BLOCK.search(text)):
        return text
    before, after = text[: block.start()], text[block.end() :]
    if after.startswith(b"\t"):  # git has added another include to our section
        after = block[1] + b"\n" + after
    return before + (b"\n" if after and not before.endswith(b"\n") else b"") + after


def _quoted(path: Path) -> bytes:
    escaped = os.fsencode(path.as_posix()).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    return b'"%s"' % escaped
