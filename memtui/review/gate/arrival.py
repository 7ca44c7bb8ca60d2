"""Tells what a merge brought in, from the commits themselves and never from the words of the command."""

from typing import NamedTuple

from memtui.git import log, refs
from memtui.git.branches import HEADS
from memtui.git.checkout import current_branch
from memtui.git.objects import Commit
from memtui.git.repository import Repository
from memtui.memory.layouts.base import Layout, Tag
from memtui.memory.memory import Memory
from memtui.review.gate import passages
from memtui.review.gate.setting import Setting


class Arrival(NamedTuple):
    """A reflection that git merged, or began to merge."""

    branch: str | None
    tip: str
    commits: tuple[Commit, ...]
    """Its own, newest first."""
    before: str
    """Where the agent's branch stood."""


def is_reflection(layout: Layout, commit: Commit) -> bool:
    """An approval keeps the reflection's author, but is the person's."""
    return layout.attribute(commit).tag is Tag.REFLECTION and "memtui-op" not in commit.trailers


def find_arrival(memory: Memory, layout: Layout, setting: Setting, before: str, merged: str) -> Arrival | None:
    """The new reflection among what `merged` has and `before` lacks. A sync, or a person's own branch, is none.

    A reflection is known by its branch or, should the agent have named or dropped that otherwise, by its commits.
    """
    repo = memory.repo
    own, prefixes = current_branch(repo), layout.review_rules().gated_prefixes
    branches = refs.unmerged_branches(repo, before)
    local = {refs.short_name(ref): tip for ref, tip in branches.items() if ref.startswith(HEADS)}
    gated = {tip: name for name, tip in local.items() if name.startswith(prefixes)}
    personal = {tip for name, tip in local.items() if name != own and tip not in gated and repo.contains(merged, tip)}
    synced = {
        tip
        for ref, tip in branches.items()
        if not ref.startswith(HEADS) and not ref.split("/", 3)[-1].startswith(prefixes)
    }
    fetched = refs.fetched_tips(repo)
    # What the memory already had is no news, as when a person merges it into a branch of their own.
    settled = [each for each in (setting.head, setting.repaired_at) if each and repo.has(each)]
    for commit in log.walk(repo, merged, f"^{before}", *(f"^{tip}" for tip in (*synced, *settled))):
        if passages.noted(memory, commit) in (passages.LET_THROUGH, passages.TAKEN_OUT):
            continue
        is_local_reflection = is_reflection(layout, commit) and not any(repo.contains(t, commit.id) for t in fetched)
        if commit.id in gated or is_local_reflection:
            if any(tip != commit.id and _builds_on(repo, tip, commit.id) for tip in personal):
                return None
            branch = gated.get(commit.id) or next((name for name, tip in local.items() if tip == commit.id), None)
            commits = tuple(log.walk(repo, commit.id, f"^{before}"))
            return Arrival(None if branch == own else branch, commit.id, commits, before)
    return None


def _builds_on(repo: Repository, tip: str, reflection: str) -> bool:
    """Whether a branch adds work to the reflection, and is not just the merge that lands it."""
    return repo.contains(tip, reflection) and reflection not in log.commit(repo, tip).parents[1:]


def landing_of(repo: Repository, arrival: Arrival) -> str:
    """Where the merge put the agent's branch: its first commit that has the reflection. Later ones are the agent's."""
    mainline = repo.git.run("rev-list", "--first-parent", "--reverse", "HEAD", f"^{arrival.before}", "--").text.split()
    return next((each for each in mainline if repo.contains(each, arrival.tip)), arrival.tip)
