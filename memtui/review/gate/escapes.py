"""Notes what the hook did with each commit, and finds the reflections that got past it."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from memtui import wording
from memtui.git import log, refs
from memtui.git.objects import Commit
from memtui.memory.layout import Layout, Tag, is_by_memtui
from memtui.memory.memory import Memory
from memtui.review.gate.setting import (
    Setting,
    gate_folder,
)
from memtui.state import trigger
from memtui.state.storage import StateError, damaged, read_record, write_record

LET_THROUGH = ""
"""In place of a cause, for what the gate was not asked to hold."""
TAKEN_OUT = "taken out"
"""In place of a cause, for a reflection that stays in the history, and for the commit that took its facts out."""
_MOST = 5000


def note(memory: Memory, commits: Iterable[Commit], cause: str | None) -> None:
    """Record how the commits got into the memory, should they be found there. The caller holds the gate's lock."""
    file = _passages_file(memory)
    causes = _read(file) | {key_of(commit): cause for commit in commits}
    write_record(file, {"causes": dict([pair for pair in causes.items() if pair[1] is not None][-_MOST:])})


def noted(memory: Memory, commit: Commit) -> str | None:
    file = _passages_file(memory)
    try:
        info = file.stat()
        return _remembered(file, (info.st_ino, info.st_mtime_ns, info.st_size)).get(key_of(commit))
    except (OSError, StateError):
        return None


@lru_cache(4)
def _remembered(file: Path, _stamp: tuple[int, ...]) -> dict[str, str]:
    return _read(file)


def _read(file: Path) -> dict[str, str]:
    causes = read_record(file).get("causes", {})
    if not isinstance(causes, dict):
        raise damaged(file)
    return {key: str(cause) for key, cause in causes.items()}


def key_of(commit: Commit) -> str:
    identity = f"{commit.author.email}\n{commit.time}\n{commit.message.strip()}"
    return hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:20]


def _passages_file(memory: Memory) -> Path:
    return gate_folder(memory) / "passages.json"


def note_failure(memory: Memory, failure: str | None) -> None:
    """How the last run of a hook that holds writes ended. The caller holds the gate's lock."""
    write_record(gate_folder(memory) / "hold.json", {"failure": failure, "time": wording.now()})


def hold_failure(memory: Memory) -> str | None:
    record = read_record(gate_folder(memory) / "hold.json")
    is_at_work = record.get("failure") == INTERRUPTED and wording.now() < record.get("time", 0) + trigger.SECONDS
    return None if is_at_work else record.get("failure")


INTERRUPTED = "It was interrupted while it held a write."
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
    own = set(_since(memory, setting.own_from, setting.since)) if setting.own_commits else set()
    for commit in _since(memory, setting.head, setting.since):
        cause = noted(memory, commit) if len(commit.parents) < 2 else ""
        if cause is None and (is_reflection(layout, commit) or (commit in own and not is_by_memtui(commit))):
            cause = UNSEEN
        if cause and cause != TAKEN_OUT:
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
    rebased = set(map(key_of, log.outside(repo, [start], head, _MOST_COMMITS)))
    return (each for each in log.outside(repo, [head], start, _MOST_COMMITS) if key_of(each) not in rebased)


def is_reflection(layout: Layout, commit: Commit) -> bool:
    """An approval keeps the reflection's author, but is the person's."""
    return layout.attribute(commit).tag is Tag.REFLECTION and not is_by_memtui(commit)
