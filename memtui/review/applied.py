"""What the agent has changed since the person last looked."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any

from memtui import wording
from memtui.git import log
from memtui.git.objects import Commit
from memtui.git.repository import Repository
from memtui.memory.layout import Layout, Tag, memtuis_tag
from memtui.memory.memory import Memory
from memtui.review.decisions import Decisions
from memtui.review.gate.escapes import TAKEN_OUT, noted
from memtui.review.items import Item, State, signature

_FIRST_DAYS, _FIRST_AT_LEAST, _FIRST_AT_MOST = 14, 5, 25


def first_start(memory: Memory, head: str) -> dict[str, Any]:
    """On first use: the last two weeks, but a handful of commits at least and a screenful at most."""
    mainline = list(islice(log.walk(memory.repo, "--first-parent", head), _FIRST_AT_MOST + 1))
    recent = sum(commit.time > wording.now() - _FIRST_DAYS * 86400 for commit in mainline)
    start = mainline[min(max(recent, _FIRST_AT_LEAST), len(mainline) - 1)] if mainline else None
    return {"commit": start.id if start else head, "time": start.time if start else 0}


def _is_by_a_person(commit: Commit, layout: Layout, decisions: Decisions) -> bool:
    """An approval has the agent as its author and a person as its committer, until the agent rebases it."""
    if (operation := commit.trailers.get("memtui-op")) is None:
        return layout.attribute(commit).tag is Tag.HUMAN
    if memtuis_tag(commit) is Tag.AGENT:
        return False
    signed = (replace(commit, author=who, message="by\n\nMemtui-Op: it") for who in (commit.author, commit.committer))
    return operation in decisions.approvals or any(layout.attribute(each).tag is Tag.HUMAN for each in signed)


def applied_items(memory: Memory, head: str, start: dict[str, Any], decisions: Decisions) -> Iterator[Item]:
    repo, layout = memory.repo, memory.layout()
    for result, base, members in _groups(_commits_since(repo, head, start), layout):
        # A first commit is the memory's creation, and an empty one says nothing.
        if base is None or repo.tree_id(base) == repo.tree_id(result):
            continue
        if all(noted(memory, each) == TAKEN_OUT for each in members):
            continue
        if not all(decisions.on(each) or _is_by_a_person(each, layout, decisions) for each in members):
            yield Item(memory, result, State.APPLIED, members, memory.snapshot(base), memory.snapshot(result))


def _commits_since(repo: Repository, head: str, start: dict[str, Any]) -> list[Commit]:
    if not repo.has(start["commit"]):  # the repository was replaced, so only the date is left to go by
        recent = log.walk(repo, f"--since=@{max(start['time'], 10**8)}", head)
        return [each for each in recent if each.time > start["time"]]
    # A rebase gives old commits new ids, and may slip in others of any date beneath them.
    rebased = {signature(each) for each in log.walk(repo, start["commit"], f"^{head}")}
    commits = log.walk(repo, head, f"^{start['commit']}")
    return [each for each in commits if not (rebased and signature(each) in rebased)]


def _groups(commits: Sequence[Commit], layout: Layout) -> Iterator[tuple[str, str | None, tuple[Commit, ...]]]:
    """Each piece of work: its resulting commit, the one that it changed, and its own commits."""
    by_id, rules = {commit.id: commit for commit in commits}, layout.review_rules()
    mainline = {commit.id for commit in _first_parents(by_id, commits[0].id)} if commits else set()
    taken: set[str] = set()
    for commit in commits:
        if commit.id in taken:
            continue
        if len(commit.parents) > 1:
            side = list(
                takewhile(
                    lambda each: each.id not in mainline and each.id not in taken,
                    _first_parents(by_id, commit.parents[1]),
                )
            )
            work = tuple(each for each in side if len(each.parents) == 1)
            if work and (rules.is_proposal_merge(commit) or len(side) == 1):
                taken.update(each.id for each in side)
                yield commit.id, commit.parent, work
            continue
        run = [commit]
        for earlier in _first_parents(by_id, commit.parent):
            if earlier.id in taken or not _same_run(layout, commit, earlier):
                break
            run.append(earlier)
        taken.update(each.id for each in run)
        yield commit.id, run[-1].parent, tuple(run)


def _same_run(layout: Layout, later: Commit, earlier: Commit) -> bool:
    """One reflection may commit several times. It has an id of its own, and reads one transcript."""
    first, second = layout.attribute(later), layout.attribute(earlier)
    is_reflection = first.tag is Tag.REFLECTION and bool(first.transcript and first.parent_agent_id)
    return (
        is_reflection and first == second and later.committer == earlier.committer and "memtui-op" not in later.trailers
    )


def _first_parents(by_id: dict[str, Commit], commit_id: str | None) -> Iterator[Commit]:
    while commit := by_id.get(commit_id or ""):
        yield commit
        commit_id = commit.parent
