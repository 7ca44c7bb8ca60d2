"""Finds the folder that holds what the user decided about a memory. It follows the memory when that is moved.

Nothing is written into the memory for this. A moved folder keeps its inode, which a copy does not have.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memtui.state.storage import StateError, data_folder, hashed_name, locked, read_record, write_record

_RECORD, _OWNER = "memory.json", "owner.json"


class MemoryIdentity(NamedTuple):
    """Where a memory was when it was last opened."""

    path: str
    device: int
    inode: int
    commit: str | None
    """One that it had then. The system gives a deleted folder's inode to the next one, so that alone proves nothing."""

    @classmethod
    def of(cls, path: Path, commit: str | None) -> "MemoryIdentity":
        status = path.stat()
        return cls(str(path), status.st_dev, status.st_ino, commit)

    def may_have_become(self, now: "MemoryIdentity") -> bool:
        """On another disk a moved folder has a new inode. If its parent is gone too, the disk may be unplugged."""
        if os.path.lexists(self.path) and not _is_same(self.path, now.path):
            return False  # what stands there now has replaced the memory, and answers for it
        return self.inode == now.inode if self.device == now.device else Path(self.path).parent.is_dir()


class Owner(NamedTuple):
    """What is needed to list and open a memory in git once its folder is gone."""

    id: str
    name: str
    home: str
    layout: str
    branch: str | None
    """None if the repository only encloses the folder."""


class Vanished(NamedTuple):
    path: Path
    state: Path
    owner: Owner


def state_folder(path: Path, agent_id: str | None, head: str | None, has_commit: Callable[[str], bool]) -> Path:
    """`agent_id` is given where the agent keeps its memory under that id, wherever its home is."""
    folder = _named(str(path))
    if agent_id and not folder.exists():
        owner = saved_identity(_named(agent_id))
        is_copy = owner and os.path.lexists(owner.path) and not _is_same(owner.path, str(path))
        folder = folder if is_copy else _named(agent_id)
    with suppress(OSError, StateError):  # browsing goes on where nothing can be stored
        now, last = MemoryIdentity.of(path, head), saved_identity(folder)
        if not (last and last[:3] == now[:3]):
            _follow(folder, now, has_commit)
        save_identity(folder, now, has_commit)
    return folder


def saved_identity(folder: Path) -> MemoryIdentity | None:
    with suppress(StateError, KeyError, TypeError, ValueError):  # a damaged one is simply written again
        record = read_record(folder / _RECORD)
        commit = record["commit"] and str(record["commit"])
        return MemoryIdentity(str(record["path"]), int(record["device"]), int(record["inode"]), commit)
    return None


def save_identity(folder: Path, now: MemoryIdentity, has_commit: Callable[[str], bool]) -> None:
    last = saved_identity(folder)
    if not last or last[:3] != now[:3] or (last.commit != now.commit and not (last.commit and has_commit(last.commit))):
        write_record(folder / _RECORD, now._asdict())


def note_owner(folder: Path, owner: Owner) -> None:
    with suppress(OSError, StateError):
        if _owner(folder) != owner:
            write_record(folder / _OWNER, owner._asdict())


def vanished_memories() -> list[Vanished]:
    """Those in git that have an accepted state, and are not where they were last seen."""
    return [
        Vanished(Path(last.path), folder, owner)
        for folder, last in _saved_identities()
        if not os.path.lexists(last.path) and accepted_record(folder).exists() and (owner := _owner(folder))
    ]


def accepted_record(folder: Path) -> Path:
    return folder / "review" / "accepted" / "accepted.json"


def is_let_go(folder: Path) -> bool:
    """Whether the person has accepted that nothing is left of the memory."""
    with suppress(StateError):  # opening the memory tells what is wrong
        return read_record(accepted_record(folder)).get("files") == {}
    return False


def hand_over_state(path: Path, to: Path) -> None:
    """Moves what was decided about the memory at `path`, if anything was."""
    if (folder := _named(str(path))).exists() and not to.exists():
        folder.rename(to)


def _owner(folder: Path) -> Owner | None:
    with suppress(StateError, KeyError):
        record = read_record(folder / _OWNER)
        return Owner(*(record[key] for key in Owner._fields))
    return None


def _follow(folder: Path, now: MemoryIdentity, has_commit: Callable[[str], bool]) -> None:
    for earlier, last in _saved_identities():
        if earlier != folder and last.may_have_become(now) and last.commit and has_commit(last.commit):
            with locked(folder.parent):
                if earlier.exists() and folder.exists():  # that one belongs to a memory that stood here before
                    folder.rename(folder.with_name(f".{folder.name}.{os.urandom(4).hex()}"))
                earlier.rename(folder)
            return


def _saved_identities() -> Iterator[tuple[Path, MemoryIdentity]]:
    for folder in sorted((data_folder() / "memories").glob("[0-9a-f]*")):
        if last := saved_identity(folder):
            yield folder, last


def _named(key: str) -> Path:
    return data_folder() / "memories" / hashed_name(key)


def _is_same(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)
