"""Makes, deletes, recovers and merges a person's branches. A merge is a commit with one parent.

git cannot tell from such a commit what was merged, so the operation log does. Undoing a merge takes that back too.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from memtui import wording
from memtui.changes.apply import find_commit
from memtui.changes.links import rewrite_links
from memtui.changes.merge.files import merge_into
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError, Nothing, UsageError
from memtui.git import branches, refs
from memtui.git.checkout import current_branch
from memtui.git.repository import Repository
from memtui.history.branch_tree import Branch, branch_tree
from memtui.history.comparison import compare
from memtui.history.points import find_point
from memtui.memory.memory import Memory
from memtui.service.action import Action, action_for
from memtui.state.operations import OperationLog, undone_ids
from memtui.state.storage import locked, make_private, or_damaged, read_record, write_record
from memtui.system import remove_tree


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
    with or_damaged(_file(memory)):
        return _Notes(dict(record.get("started_from", {})), [Deleted(**each) for each in record.get("deleted", ())])


@contextmanager
def _changing(memory: Memory) -> Iterator[_Notes]:
    """Notes are saved before a branch is made or deleted, so whatever a kill cut short can be settled from them."""
    with locked(_file(memory).parent):
        notes = _read(memory)
        for gone in notes.deleted[::-1]:
            if _is_back(memory, gone):
                notes.deleted.remove(gone)
            elif not memory.repo.target(branches.HEADS + gone.name):
                _set_folder_aside(memory, gone)
        yield notes


def _save(memory: Memory, notes: _Notes) -> None:
    write_record(_file(memory), {"started_from": notes.started_from, "deleted": list(map(vars, notes.deleted))})


def list_branches(memory: Memory) -> list[Branch]:
    operations = OperationLog(memory.state_folder).read()
    undone = undone_ids(operations)
    merged = {each.details.get("merged") for each in operations if each.id not in undone}
    tree = branch_tree(memory.agents_own.repo, _read(memory).started_from)
    return [replace(each, merged=each.tip.id in merged) for each in tree]


def open_branch(memory: Memory, name: str) -> Memory:
    return memory.on_branch(name)


def deleted_branches(memory: Memory) -> list[Deleted]:
    """Those that can be recovered, the last deleted first."""
    noted = reversed(_read(memory).deleted)
    return [each for each in noted if memory.repo.has(each.tip) and not _is_back(memory, each)]


def _newest(repo: Repository, commit_ids: Iterable[str | None]) -> str | None:
    """Of commits along one line of history, the last."""
    found = None
    for each in filter(None, commit_ids):
        found = each if found is None or repo.contains(each, found) else found
    return found


def create_branch(memory: Memory, name: str, revision: str) -> str:
    """Returns the commit that it starts at."""
    repo, start = memory.agents_own.repo, find_point(memory.repo, revision).id
    with _changing(memory) as notes:
        branches.check_name(repo, name)
        head, tips, forks = repo.resolve("HEAD"), branches.tips(repo), branches.forks(repo)
        earlier_forks = (each for each in forks.values() if repo.contains(start, each))
        if (fork := _newest(repo, [repo.merge_base(head, start), *earlier_forks])) is None:
            raise MemtuiError(f"{start[:7]} shares no history with this memory")
        holders = [each for each in tips if each in forks and start != fork and repo.contains(tips[each], start)]
        remove_tree(memory.folder_of_branch(name), ignore_errors=True)  # of a namesake that git deleted
        notes.started_from.pop(name, None)
        if parent := memory.branch or min(holders, key=lambda each: tips[each] != start, default=None):
            notes.started_from[name] = parent
        _save(memory, notes)
        branches.create(repo, name, start, fork)
    return start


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
        _set_folder_aside(memory, gone)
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
            _deleted_folder(memory, gone).rename(memory.folder_of_branch(name))
        branches.create(repo, name, gone.tip, gone.fork)
        notes.deleted.remove(gone)
        _save(memory, notes)
    return gone


def _is_back(memory: Memory, gone: Deleted) -> bool:
    """Whether its deletion never happened, or its recovery did."""
    tip = memory.repo.target(branches.HEADS + gone.name)
    return tip is not None and memory.repo.contains(tip, gone.tip) and not _deleted_folder(memory, gone).exists()


def _set_folder_aside(memory: Memory, gone: Deleted) -> None:
    with suppress(OSError):
        if not _deleted_folder(memory, gone).exists():
            make_private(memory.folder_of_branch(gone.name))
            memory.folder_of_branch(gone.name).rename(_deleted_folder(memory, gone))


def _deleted_folder(memory: Memory, gone: Deleted) -> Path:
    return memory.folder_of_branch(f"{gone.name} {gone.tip} {gone.time}")


def merge(opened: OpenMemory, name: str) -> Action:
    sides = f"Current is {_branch_name(opened)}; proposed is {name}."
    return action_for(opened, "Merge", partial(merge_branch, opened, name=name))._replace(verb="merge", sides=sides)


def _branch_name(opened: OpenMemory) -> str:
    return opened.memory.branch or current_branch(opened.repo) or "HEAD"


def merge_branch(opened: OpenMemory, stage: Staging, name: str) -> Intent:
    """Bring in what the branch has that the open memory's own branch was not given yet."""
    source, repo = opened.on(opened.memory.on_branch(name)), opened.repo
    target = _branch_name(opened)
    if source.memory.branch == opened.memory.branch:
        raise MemtuiError(f"the branch {name} cannot be merged into itself")
    if source.memory.branch and not branches.is_own(repo, name):
        opened.require_person(f"accept a proposal such as the branch {name}")
        stage.warnings.append(f"The branch {name} is a proposal, and stays in Review until you decide on it there.")
    tip = source.repo.resolve("HEAD")
    base = _merge_base(opened, name)
    if not (differences := repo.differences(base, tip)):
        raise Nothing(f"the branch {name} has nothing new for {target}")
    moves = {new: old for each in source.log.read() for old, new in each.renames.items()}
    change = compare(
        opened.memory, opened.memory.snapshot(base), opened.memory.snapshot(tip), differences, origins=moves
    )
    merge_into(stage, change, follows_moves=False)
    rewrite_links(stage, only_broken=True)
    trailers = ("Merged-Branch", name), ("Merged-Commit", tip)
    return Intent("merge", f"Merge {name} into {target}", trailers=trailers, details={"merged": tip, "branch": name})


def _merge_base(opened: OpenMemory, name: str) -> str:
    """The last state that the branch and the open memory's own are known to have shared."""
    source, repo = opened.on(opened.memory.on_branch(name)), opened.repo
    ours, theirs = repo.resolve("HEAD"), source.repo.resolve("HEAD")
    shared = repo.merge_base(ours, theirs)
    # Once the agent's history is rebased, git's own merge base is too old, and would bring forgotten facts back.
    if not (opened.memory.branch and source.memory.branch):
        shared = _newest(repo, [shared, repo.target(branches.FORKS + (opened.memory.branch or name))])
    merges = [*_merges(opened, source), *_merges(source, opened)]
    if merges and not (shared and repo.contains(shared, max(merges)[1])):
        return max(merges)[1]
    if shared is None:
        raise MemtuiError(f"the branch {name} shares no history with this memory")
    return shared


def _merges(into: OpenMemory, source: OpenMemory) -> Iterator[tuple[float, str]]:
    """The time and the merged commit of each merge from `source` that is still in effect."""
    operations, tip = into.log.read(), source.repo.resolve("HEAD")
    undone, agents = undone_ids(operations), None if source.memory.branch else current_branch(source.repo)
    for each in operations:
        merged = each.details.get("merged")
        if merged and each.id not in undone and source.repo.has(merged):
            is_from_source = source.repo.contains(tip, merged) or each.details["branch"] == agents
            if is_from_source and (each.commit is None or find_commit(into, each)):
                yield each.time, merged
