"""Lock files that name their owner, and replacing files in the git directory, so that a kill leaves no doubt."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from memtui import cancel
from memtui.git.processes import is_alive
from memtui.git.runner import GitError
from memtui.patterns import lazy_pattern
from memtui.system import read_if_there, replace_file


def publish(lock: Path, owner: bytes, draft: Path) -> bool:
    """Create `lock` unless it exists. It is written as `draft` and linked, so it is never seen without its owner."""
    try:
        draft.write_bytes(owner)
        try:
            os.link(draft, lock)
        except FileExistsError:
            raise
        except OSError:
            _create(lock, owner)  # some file systems have no hard links
    except FileExistsError:
        return False
    finally:
        with suppress(OSError):
            draft.unlink()
    return True


def _create(lock: Path, owner: bytes) -> None:
    file = lock.open("xb")
    try:
        with file:
            file.write(owner)
    except OSError:
        lock.unlink()
        raise


def release(lock: Path, owner: bytes) -> bool:
    """Remove `lock` if it is still this owner's."""
    if read_if_there(lock) != owner:
        return False
    lock.unlink(missing_ok=True)
    return True


_OWNER = lazy_pattern(r"memtui-draft-(\d+)")


@cancel.protected()
def replace_in_git_dir(git_dir: Path, file: Path, data: bytes, mode: int) -> None:
    """A git that is reading the old file goes on reading it."""
    replace_file(file, data, mode, _draft(git_dir))


@cancel.protected()
def edit_config(git_dir: Path, edit: Callable[[bytes], bytes]) -> None:
    """Under git's own lock, and leaving every other byte as it is."""
    config, lock = git_dir / "config", git_dir / "config.lock"
    clear_abandoned(git_dir)
    if edit(text := config.read_bytes()) == text:
        return
    owner = _draft(git_dir).name.encode()
    if not publish(lock, owner, _draft(git_dir)):
        raise GitError(f"another git program is at work; try again, or if none is, remove {lock}")
    try:
        replace_in_git_dir(git_dir, config.resolve(), edit(config.read_bytes()), stat.S_IMODE(config.stat().st_mode))
    finally:
        release(lock, owner)


def clear_abandoned(git_dir: Path) -> None:
    """Remove the lock and the drafts of a memtui that is gone."""
    lock = git_dir / "config.lock"
    with suppress(OSError):
        if (owner := read_if_there(lock)) and _is_gone(owner.decode(errors="replace")):
            release(lock, owner)
        for draft in list(git_dir.glob("memtui-draft-*")):
            if _is_gone(draft.name):
                draft.unlink()


def _draft(git_dir: Path) -> Path:
    return git_dir / f"memtui-draft-{os.getpid()}"


def _is_gone(owner: str) -> bool:
    found = _OWNER.fullmatch(owner)
    return found is not None and not is_alive(int(found[1]))
