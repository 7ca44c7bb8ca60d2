"""Questions to the index of a memory's history: search, and what was forgotten."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from memtui.history.index import Event, Hit, Index, Life, Progress
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot

_Answer = TypeVar("_Answer")


class Removal(NamedTuple):
    path: str
    event: Event
    life: Life | None
    """None for a whole file."""


def open_index(memory: Memory) -> Index:
    """Without updating it, so its answers may be partial."""
    return Index(memory)


def updated_index(memory: Memory, report: Callable[[Progress], None] = lambda _: None) -> Index:
    index = Index(memory)
    for progress in index.update(memory.repo.head()):
        report(progress)
    return index


def ask(
    memory: Memory, question: Callable[[Index], _Answer], report: Callable[[Progress], None] = lambda _: None
) -> tuple[_Answer, str]:
    """The answer from a complete index, and why even that may not be the whole story."""
    for _ in range(2):  # A question may be the first to find that the index is damaged.
        index = updated_index(memory, report)
        answer = question(index)
        if index.is_complete(memory.repo.head()):
            break
    return answer, index.caveat


def forgotten(index: Index, limit: int) -> list[Removal]:
    """Up to `limit` files and as many facts that are now nowhere in memory. The last commit's come first."""
    files = [Removal(path, event, None) for path, event in index.forgotten_files(limit)]
    facts = [Removal(life.path, life.events[-1], life) for life in index.forgotten(limit)]
    ranks = {commit: rank for rank, commit in enumerate(dict.fromkeys(each.event.commit for each in facts + files))}
    return sorted(files + facts, key=lambda each: (-each.event.time, ranks[each.event.commit]))


def holds(snapshot: Snapshot, hit: Hit) -> bool:
    """The index knows only the agent's own present, so a hit may be missing from the past or from a branch."""
    if hit.kind == "name":
        return hit.path in snapshot.files
    document = snapshot.find_document(hit.path)
    return document is not None and any(fact.name == (hit.place, hit.text) for fact in document.facts)


def has_commit(memory: Memory, commit: str) -> bool:
    """Whether the history of the memory's branch has it."""
    tip = memory.head().commit
    return tip is not None and memory.repo.contains(tip, commit)
