"""Finds the reflections that got past the gate, and explains how."""

from collections.abc import Iterable
from typing import NamedTuple

from memtui.git import log, refs
from memtui.git.objects import Commit
from memtui.memory.memory import Memory
from memtui.review.gate import passages
from memtui.review.gate.arrival import is_reflection
from memtui.review.gate.setting import Setting

SYNCED = "It was made on a server or another machine and arrived by a sync, which the gate leaves alone."
UNSEEN = "The gate did not see it arrive: it came in by hand or in a new way, or the hook was not working."

_MOST_COMMITS = 5000


class Escape(NamedTuple):
    commit: Commit
    cause: str
    is_new: bool
    """Whether it came after the gate was last turned on or repaired."""


def find_escapes(memory: Memory, setting: Setting) -> list[Escape]:
    """Newest first. It judges by what is in the history, so it does not rely on the hook having run."""
    repo, layout = memory.repo, memory.layout()
    causes = {}
    for commit in _since(memory, setting.head, setting.since):
        cause = passages.noted(memory, commit) if len(commit.parents) < 2 else ""
        if cause is None and is_reflection(layout, commit):
            cause = UNSEEN
        if cause and cause != passages.TAKEN_OUT:
            causes[commit] = cause
    if not causes:
        return []
    fetched = refs.first_fetched(repo, [commit.id for commit, cause in causes.items() if cause == UNSEEN])
    new = set(_since(memory, setting.repaired_at, setting.since)) if setting.repaired_at else causes.keys()
    return [Escape(each, SYNCED if each.id in fetched else cause, each in new) for each, cause in causes.items()]


def _since(memory: Memory, start: str | None, time: float) -> Iterable[Commit]:
    """What has come into the history since it stood at `start`."""
    repo = memory.repo
    if not (head := repo.head()):
        return ()
    if not (start and repo.has(start)):  # the repository was replaced, so only the date is left to go by
        return (each for each in log.since(repo, head, int(time), _MOST_COMMITS) if each.time >= int(time))
    rebased = set(map(passages.key_of, log.outside(repo, [start], head, _MOST_COMMITS)))
    return (each for each in log.outside(repo, [head], start, _MOST_COMMITS) if passages.key_of(each) not in rebased)
