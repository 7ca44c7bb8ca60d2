"""For hooks that are kept in the checkout or shared with other repositories, where the gate's must not go.

An included config file points this one repository at a folder in its git directory, whose hooks call the real ones.
"""

import os
import re
import shlex
from collections.abc import Collection
from pathlib import Path

from memtui.git.lockfiles import edit_config
from memtui.git.repository import Repository
from memtui.review.gate.script import write_script
from memtui.system import remove_tree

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


def undo(repo: Repository) -> None:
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
