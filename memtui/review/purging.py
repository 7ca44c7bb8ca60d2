"""After a poisoning: takes back everything from one agent, one transcript or one span of time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from memtui import wording
from memtui.changes.desk import Desk
from memtui.changes.plan import Intent
from memtui.changes.reverting import revert
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError, UsageError
from memtui.git import log
from memtui.git.objects import Commit
from memtui.memory.layouts.base import Tag
from memtui.review.decisions import REJECTED, entry_for
from memtui.review.items import Item, State
from memtui.review.verdicts import Verdict


@dataclass(frozen=True)
class Source:
    """All the parts that are given must fit."""

    agent_id: str | None = None
    transcript: str | None = None
    since: float | None = None
    until: float | None = None


def commits_from(stage: Staging, source: Source) -> Iterator[Commit]:
    """The agent's commits from that source. A person's own are never among them."""
    if source == Source():
        raise UsageError("name an agent id, a transcript or a span of time")
    for commit in log.walk(stage.memory.repo, stage.before.commit) if stage.before.commit else ():
        by = stage.layout.attribute(commit)
        if len(commit.parents) != 1 or by.tag is Tag.HUMAN:
            continue
        if source.agent_id and by.agent_id != source.agent_id:
            continue
        if source.transcript and not f"/{by.transcript}/".count(f"/{source.transcript.strip('/')}/"):
            continue
        if (source.since or 0) <= commit.time < (source.until or float("inf")):
            yield commit


def purge(desk: Desk, source: Source, stage: Staging) -> Intent:
    desk.require_person("reject all that came from a source")
    if not (commits := list(commits_from(stage, source))):
        raise MemtuiError("the history has no change by the agent from that source")
    intent, memory = revert(stage, commits), stage.memory
    items = (
        Item(
            memory,
            each.id,
            State.APPLIED,
            (each,),
            memory.snapshot(each.parent),
            memory.snapshot(each.id),
        )
        for each in commits
    )
    entries = [entry_for(item, REJECTED, Verdict(item, approve=False).refused()) for item in items]
    origin = source.agent_id or source.transcript or "that span of time"
    title = f"Revert {wording.count(len(commits), 'commit')} from {origin}"
    return replace(intent, title=title, details={"reviewed": entries})
