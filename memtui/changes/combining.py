"""Merges one branch into another, as a commit with one parent.

git cannot tell from such a commit what was merged, so the operation log does. Undoing a merge takes that back too.
"""

from collections.abc import Iterator

from memtui.changes.applying import find_commit
from memtui.changes.branching import newest
from memtui.changes.desk import Desk
from memtui.changes.linking import rewrite_links
from memtui.changes.merging.merge import merge_into
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError, Nothing
from memtui.git import branches
from memtui.git.checkout import current_branch
from memtui.history.comparison import compare
from memtui.state.operations import undone_ids


def merge_branch(desk: Desk, stage: Staging, name: str) -> Intent:
    """Bring in what the branch has that the desk's own branch was not given yet."""
    source, repo = _desk_on(desk, name), desk.repo
    target = desk.memory.branch or current_branch(repo) or "HEAD"
    if source.memory.branch == desk.memory.branch:
        raise MemtuiError(f"the branch {name} cannot be merged into itself")
    if source.memory.branch and not branches.is_own(repo, name):
        desk.require_person(f"accept a proposal such as the branch {name}")
        stage.warnings.append(f"The branch {name} is a proposal, and stays in Review until you decide on it there.")
    tip = source.repo.resolve("HEAD")
    base = merge_base(desk, name)
    if not (differences := repo.differences(base, tip)):
        raise Nothing(f"the branch {name} has nothing new for {target}")
    moves = {new: old for each in source.log.read() for old, new in each.renames.items()}
    change = compare(desk.memory, desk.memory.snapshot(base), desk.memory.snapshot(tip), differences, origins=moves)
    merge_into(stage, change, follows_moves=False)
    rewrite_links(stage, only_broken=True)
    trailers = ("Merged-Branch", name), ("Merged-Commit", tip)
    return Intent("merge", f"Merge {name} into {target}", trailers=trailers, details={"merged": tip, "branch": name})


def merge_base(desk: Desk, name: str) -> str:
    """The last state that the branch and the desk's own are known to have shared."""
    source, repo = _desk_on(desk, name), desk.repo
    ours, theirs = repo.resolve("HEAD"), source.repo.resolve("HEAD")
    shared = repo.merge_base(ours, theirs)
    # Once the agent's history is rebased, git's own merge base is too old, and would bring forgotten facts back.
    if not (desk.memory.branch and source.memory.branch):
        shared = newest(repo, [shared, repo.target(branches.FORKS + (desk.memory.branch or name))])
    merges = [*_merges(desk, source), *_merges(source, desk)]
    if merges and not (shared and repo.contains(shared, max(merges)[1])):
        return max(merges)[1]
    if shared is None:
        raise MemtuiError(f"the branch {name} shares no history with this memory")
    return shared


def _desk_on(desk: Desk, name: str) -> Desk:
    return Desk(desk.memory.on_branch(name), desk.config, desk.scale)


def _merges(into: Desk, source: Desk) -> Iterator[tuple[float, str]]:
    """The time and the merged commit of each merge from `source` that is still in effect."""
    operations, tip = into.log.read(), source.repo.resolve("HEAD")
    undone, agents = undone_ids(operations), None if source.memory.branch else current_branch(source.repo)
    for each in operations:
        merged = each.details.get("merged")
        if merged and each.id not in undone and source.repo.has(merged):
            is_from_source = source.repo.contains(tip, merged) or each.details["branch"] == agents
            if is_from_source and (each.commit is None or find_commit(into, each)):
                yield each.time, merged
