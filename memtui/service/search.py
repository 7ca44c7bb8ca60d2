"""Questions to the index of a memory's history: search, and what was forgotten."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from memtui.errors import MemtuiError
from memtui.history.index import Event, Hit, Index, Life, Progress
from memtui.history.meaning.model import RELEASES, Model
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.state.config import load_config

if TYPE_CHECKING:
    from memtui.history.meaning.vectors import Vectors

_Answer = TypeVar("_Answer")
BRIEF_SECONDS = 2.0
"""How long a search that did not ask for meaning spends on making vectors."""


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


def fetch_model(tell: Callable[[str], None]) -> None:
    """Unless it is here already. Raises MemtuiError if search by meaning cannot work."""
    model = Model.chosen(load_config())
    model.require()
    if model.release and model.missing:
        tell(f"Fetching {model.release.repository} ({model.release.megabytes} MB) into {model.folder}, once.")
        model.fetch()


def open_vectors(index: Index) -> "Vectors | None":
    """None until the user has asked for a model. It loads the model, which is slow, and knows no text until updated."""
    model = Model.chosen(load_config())
    if not model.is_wanted:
        return None
    model.require()
    from memtui.history.meaning.vectors import Vectors

    return Vectors(model, index.path.with_suffix(".vectors"))


def find(
    index: Index, text: str, history: bool, limit: int, meaning: bool, report: Callable[[Progress], None]
) -> tuple[list[Hit], list[str]]:
    """The hits, and what to say about them. With `meaning` it waits for every vector, and fails without the model."""
    notes = []
    try:
        if vectors := open_vectors(index):
            deadline = time.monotonic() + BRIEF_SECONDS
            with closing(vectors.update(index.texts())) as steps:
                for step in steps:
                    report(step)
                    if not meaning and step.done < step.total and time.monotonic() > deadline:
                        read = f"{step.done:,} of {step.total:,} facts"
                        notes.append(f"only {read} were searched by meaning; --meaning, or the app, reads the rest")
                        break
    except MemtuiError as error:
        if meaning:
            raise
        vectors, notes = None, [f"searched by words alone: {error}"]
    is_foreign = any(char.isalpha() and not char.isascii() for char in text)
    if meaning and is_foreign and vectors and vectors.model.release == RELEASES["english"]:
        notes.append('this model knows English; for other languages set model = "multilingual" under [search]')
    return index.search(text, history, limit, vectors), notes


def forgotten(index: Index, limit: int) -> list[Removal]:
    """Up to `limit` files and as many facts that are gone from memory. The last commit's come first."""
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
