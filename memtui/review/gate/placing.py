"""Puts the hook beside those that are there, and takes it away again. Any step can be cut short and repeated."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from memtui.errors import MemtuiError
from memtui.git.repository import Repository
from memtui.review.gate import redirecting
from memtui.review.gate.script import HOOK, is_gate, write_script

_ASIDE = f"{HOOK}.before-memtui"
_MADE = ".made-by-memtui"


def active_hook(repo: Repository) -> Path:
    """Where git looks for the hook now."""
    return repo.location.root / repo.git.run("rev-parse", "--git-path", "hooks").text / HOOK


def choose_place(repo: Repository) -> tuple[Path, Path]:
    """Where the gate's hook goes, and the path by which it calls the hook that git ran before."""
    folder = redirecting.users_folder(repo)
    if _is_private(repo, repo.location.root / folder):
        folder = (repo.location.root / folder).resolve()
        return folder / HOOK, _stand_in(folder) / HOOK
    return redirecting.own_folder(repo) / HOOK, folder / HOOK


def install(repo: Repository, hook: Path, script: bytes) -> None:
    folder = hook.parent
    if folder == redirecting.own_folder(repo):
        folder.mkdir(exist_ok=True)
        write_script(repo, hook, script)
        redirecting.redirect(repo)
        return
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / _MADE).touch()
    if os.path.lexists(hook) and not is_gate(hook):
        if os.path.lexists(folder / _ASIDE):
            raise MemtuiError(f"{hook} replaced the gate, and {_ASIDE} beside it is the hook from before; remove one")
        hook.rename(folder / _ASIDE)
    if os.path.lexists(folder / _ASIDE):
        _link_stand_in(folder)
    write_script(repo, hook, script)
    redirecting.undo(repo)


def remove(repo: Repository, hook: Path) -> Path | None:
    """Returns where the earlier hook was left, if another has taken its place since."""
    folder, aside = hook.parent, hook.with_name(_ASIDE)
    if folder == redirecting.own_folder(repo):
        redirecting.undo(repo)
        return None
    if not _is_private(repo, folder):
        return None
    with suppress(FileNotFoundError):
        shutil.rmtree(_stand_in(folder))
    if os.path.lexists(aside):
        if os.path.lexists(hook) and not is_gate(hook):
            return aside
        aside.replace(hook)
    elif is_gate(hook):
        hook.unlink()
    with suppress(OSError):
        (folder / _MADE).unlink()
        folder.rmdir()
    return None


def _is_private(repo: Repository, folder: Path) -> bool:
    """Whether the folder is in the git directory, and so neither in the checkout nor shared."""
    return repo.git_dir.resolve() in folder.resolve().parents


def _stand_in(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.before-memtui")


def _link_stand_in(folder: Path) -> None:
    """The folder as it was, in links. A hook may go by its own name, and look for files beside itself."""
    stand_in = _stand_in(folder)
    stand_in.mkdir(exist_ok=True)
    for name in {file.name for file in folder.iterdir()} - {HOOK}:
        link, file = stand_in / (HOOK if name == _ASIDE else name), folder / name
        try:
            link.symlink_to(Path("..", folder.name, name), target_is_directory=file.is_dir())
        except FileExistsError:
            pass
        except OSError:  # Windows allows few users to make links
            if file.is_dir():
                shutil.copytree(file, link, dirs_exist_ok=True)
            else:
                shutil.copy2(file, link)
