"""Makes, deletes and recovers a person's branches. None of this touches the checkout."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from memtui import wording
from memtui.errors import MemtuiError, UsageError
from memtui.git import branches, refs
from memtui.git.files import remove_tree
from memtui.git.repository import Repository
from memtui.history.branch_tree import Branch, branch_tree
from memtui.memory.memory import Memory
from memtui.state.operations import OperationLog, undone_ids
from memtui.state.records import damaged, locked, make_private, read_record, write_record


@dataclass(frozen=True)
class Deleted:
    name: str
    tip: str
    fork: str
    time: float


@dataclass
class _Notes:
    started_from: dict[str, str] = field(default_factory=dict)
    deleted: list[Deleted] = field(default_factory=list)


def _file(memory: Memory) -> Path:
    return memory.state_folder / "branches" / "branches.json"


def _read(memory: Memory) -> _Notes:
    record = read_record(_file(memory))
    try:
        return _Notes(dict(record.get("started_from", {})), [Deleted(**each) for each in record.get("deleted", ())])
    except (TypeError, ValueError) as error:
        raise damaged(_file(memory)) from error


@contextmanager
def _changing(memory: Memory) -> Iterator[_Notes]:
    """Notes are saved before a branch is made or deleted, so whatever a kill cut short can be settled from them."""
    with locked(_file(memory).parent, lambda _: None):
        notes = _read(memory)
        for gone in notes.deleted[::-1]:
            if _is_back(memory, gone):
                notes.deleted.remove(gone)
            elif not memory.repo.target(branches.HEADS + gone.name):
                _shelve(memory, gone)
        yield notes


def _save(memory: Memory, notes: _Notes) -> None:
    write_record(_file(memory), {"started_from": notes.started_from, "deleted": list(map(vars, notes.deleted))})


def list_branches(memory: Memory) -> list[Branch]:
    operations = OperationLog(memory.state_folder).read()
    undone = undone_ids(operations)
    merged = {each.details.get("merged") for each in operations if each.id not in undone}
    tree = branch_tree(memory.agents_own.repo, _read(memory).started_from)
    return [replace(each, merged=each.tip.id in merged) for each in tree]


def deleted_branches(memory: Memory) -> list[Deleted]:
    """Those that can be recovered, the last deleted first."""
    noted = reversed(_read(memory).deleted)
    return [each for each in noted if memory.repo.has(each.tip) and not _is_back(memory, each)]


def newest(repo: Repository, commit_ids: Iterable[str | None]) -> str | None:
    """Of commits along one line of history, the last."""
    found = None
    for each in filter(None, commit_ids):
        found = each if found is None or repo.contains(each, found) else found
    return found


def create_branch(memory: Memory, name: str, start: str) -> None:
    repo = memory.agents_own.repo
    with _changing(memory) as notes:
        branches.check_name(repo, name)
        head, tips, forks = repo.resolve("HEAD"), branches.tips(repo), branches.forks(repo)
        earlier_forks = (each for each in forks.values() if repo.contains(start, each))
        if (fork := newest(repo, [repo.merge_base(head, start), *earlier_forks])) is None:
            raise MemtuiError(f"{start[:7]} shares no history with this memory")
        holders = [each for each in tips if each in forks and start != fork and repo.contains(tips[each], start)]
        remove_tree(memory.folder_of_branch(name), ignore_errors=True)  # of a namesake that git deleted
        notes.started_from.pop(name, None)
        if parent := memory.branch or min(holders, key=lambda each: tips[each] != start, default=None):
            notes.started_from[name] = parent
        _save(memory, notes)
        branches.create(repo, name, start, fork)


def delete_branch(memory: Memory, name: str) -> Deleted:
    """Its commits, its undo history and its drafts are kept."""
    repo = memory.agents_own.repo
    with _changing(memory) as notes:
        tip = memory.on_branch(name).repo.resolve("HEAD")
        branches.check_movable(repo, name)
        gone = Deleted(name, tip, branches.forks(repo)[name], wording.now())
        refs.keep(repo, [tip])
        notes.deleted.append(gone)
        _save(memory, notes)
        branches.delete(repo, name, tip)
        _shelve(memory, gone)
    return gone


def recover_branch(memory: Memory, name: str, tip: str | None = None) -> Deleted:
    """Bring back the deleted branch of that name with that tip, or else the last one."""
    repo = memory.agents_own.repo
    with _changing(memory) as notes:
        gone = next((each for each in deleted_branches(memory) if each.name == name and tip in (None, each.tip)), None)
        if gone is None:
            raise UsageError(f"no branch named '{name}' was deleted with memtui")
        branches.check_name(repo, name)
        remove_tree(memory.folder_of_branch(name), ignore_errors=True)
        with suppress(OSError):
            _attic(memory, gone).rename(memory.folder_of_branch(name))
        branches.create(repo, name, gone.tip, gone.fork)
        notes.deleted.remove(gone)
        _save(memory, notes)
    return gone


def _is_back(memory: Memory, gone: Deleted) -> bool:
    """Whether its deletion never happened, or its recovery did."""
    tip = memory.repo.target(branches.HEADS + gone.name)
    return tip is not None and memory.repo.contains(tip, gone.tip) and not _attic(memory, gone).exists()


def _shelve(memory: Memory, gone: Deleted) -> None:
    with suppress(OSError):
        if not _attic(memory, gone).exists():
            make_private(memory.folder_of_branch(gone.name))
            memory.folder_of_branch(gone.name).rename(_attic(memory, gone))


def _attic(memory: Memory, gone: Deleted) -> Path:
    return memory.folder_of_branch(f"{gone.name} {gone.tip} {gone.time}")
