"""Runs as items of the inbox."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from memtui.errors import MemtuiError
from memtui.git import refs
from memtui.git.checkout import read_checkout
from memtui.memory.memory import Memory
from memtui.review.items import Item, State
from memtui.review.runs.run import Run
from memtui.review.runs.store import Runs, item_id, litter


def with_runs(memory: Memory, unmerged: Iterable[Item]) -> list[Item]:
    """Until a run has ended well, its branch is no proposal: the run stands in for it."""
    items, runs = list(unmerged), Runs(memory)
    found, retired = runs.all(), set(runs.retired())
    branches = {run.branch for run in found}
    others = (item for item in items if item.branch not in branches and item.id not in retired)
    return [*others, *(run_item(memory, run) for run in found)]


def run_item(memory: Memory, run: Run) -> Item:
    repo, worktree = memory.repo, Runs(memory).worktree(run)
    before = after = memory.snapshot(run.base if repo.has(run.base) else repo.head())
    left_out = litter(memory)
    with suppress(MemtuiError, OSError):  # the worktree may be coming or going this moment
        inner = refs.open_worktree(repo, worktree)
        uncommitted = frozenset(path for path in read_checkout(inner).uncommitted if not path.startswith(left_out))
        after = replace(memory.snapshot(inner.head() or before.commit), repo=inner).with_disk(uncommitted)
    state = State.PENDING if run.outcome else State.RUNNING
    problem = f"the run is not saved, as {run.message}" if run.outcome else run.message
    return Item(memory, item_id(run), state, (), before, after, run.branch, worktree, problem=problem, run=run)
