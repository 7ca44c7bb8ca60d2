"""Goes to other states of a memory, and compares two."""

from collections.abc import Mapping
from contextlib import closing

from memtui.errors import MemtuiError, Nothing
from memtui.git import log
from memtui.git.branches import HEADS
from memtui.git.objects import Commit
from memtui.history.comparison import Comparison, compare_commits
from memtui.history.points import UNSHALLOW, find_point
from memtui.memory.memory import Memory


def go_to(memory: Memory, typed: str) -> tuple[Commit | None, Memory | None]:
    """A past commit of this branch, or else the branch of that name."""
    if typed.isprintable() and memory.repo.target(HEADS + typed):
        return None, memory.agents_own.on_branch(typed)
    return find_point(memory.repo, typed), None


def commit_at(memory: Memory, commit_id: str | None) -> Commit:
    if commit_id is None:
        raise Nothing("nothing is committed yet")
    return log.commit(memory.repo, commit_id)


def state_before(memory: Memory, commit_id: str | None) -> Commit:
    """The state before this one. A merge is one step, as it was for the agent."""
    repo = memory.repo
    with closing(log.mainline(repo, commit_at(memory, commit_id).id)) as commits:
        if found := next((each for each in commits if each.id != commit_id), None):
            return found
    raise Nothing(f"this shallow clone ends here; {UNSHALLOW}" if repo.is_shallow else "this is the first commit")


def state_after(memory: Memory, commit_id: str, tip: str) -> Commit:
    """The next state on the way to `tip`, or `tip` itself if there is no way."""
    repo = memory.repo
    states = log.states(repo, tip, commit_id) if repo.contains(tip, commit_id) else []
    return log.commit(repo, next((each for each in states if repo.contains(each, commit_id)), tip))


def other_points(memory: Memory, one: Commit, named: Mapping[str, str | None]) -> list[tuple[str, Commit]]:
    """What `one` can be compared with: each commit once, under its first name."""
    names: dict[str, str] = {}
    for name, commit_id in {**named, "The state before": one.parent}.items():
        if commit_id and commit_id != one.id:
            names.setdefault(commit_id, name)
    return [(name, log.commit(memory.repo, commit_id)) for commit_id, name in names.items()]


def oldest_first(memory: Memory, one: Commit, revision: str) -> list[Commit]:
    if (other := find_point(memory.repo, revision)).id == one.id:
        raise MemtuiError("those are the same commit")
    return [*log.newest_first(memory.repo, [one, other])][::-1]


def compare_points(
    memory: Memory, old: str, new: str, max_bytes: int | None = None
) -> tuple[Commit, Commit, Comparison]:
    """The commits that two revisions or dates name, and what changed from the one to the other."""
    first, second = find_point(memory.repo, old), find_point(memory.repo, new)
    return first, second, compare_commits(memory, first.id, second.id, max_bytes)
