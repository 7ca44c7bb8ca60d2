"""Questions to the index of a memory's history, or to those of all memories: search, and what was forgotten."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from memtui.agents.memories import open_memory
from memtui.errors import MemtuiError
from memtui.history.index import Event, Hit, Index, Life, Progress
from memtui.history.meaning.model import RELEASES, Model
from memtui.memory.facts import Place
from memtui.memory.layout import Agent
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.service.opening import discover
from memtui.service.readers import FRAME_SECONDS, Readers, prepare, read_all, unreadable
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


def fill_index(memory: Memory, index: Index, indexed: str | None) -> Iterator[tuple[float | None, str | None]]:
    """Yields the share that is done, or None at the end; each with the last commit that is wholly indexed."""
    head = memory.repo.head()
    for progress in index.update(head):
        if progress.done < progress.total:
            yield progress.done / progress.total, indexed
    yield None, head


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


def fill_vectors(index: Index, vectors: "Vectors") -> Iterator[int]:
    """Yields the percentage of facts that have a vector."""
    for progress in vectors.update(index.texts()):
        yield 100 * progress.done // progress.total if progress.total else 100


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


def find_so_far(index: Index, text: str, history: bool, limit: int, vectors: "Vectors | None") -> list[Hit]:
    """Unlike `find`, it makes no vectors."""
    return index.search(text, history, limit, vectors)


def unsearchable(memory: Memory) -> Iterator[str]:
    head = memory.head()
    return head.undecodable(head.files)


def lives_matching(index: Index, text: str, limit: int) -> list[Life]:
    return index.lives_matching(text, limit)


def lives_in(index: Index, path: str) -> dict[tuple[Place, str], Life]:
    return index.lives_in(path)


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


class MemoryHit(NamedTuple):
    agent: Agent
    layout: str
    hit: Hit


def _best_first(found: Iterable[Sequence[MemoryHit]], limit: int) -> list[MemoryHit]:
    """Scores of two indexes cannot be compared, so the memories take turns. What has all the words comes first."""
    in_turn = (each for turn in zip_longest(*found) for each in turn if each)
    return sorted(in_turn, key=lambda each: each.hit.match != "all")[:limit]


def search_all(text: str, history: bool, limit: int, meaning: bool) -> tuple[list[MemoryHit], list[str], list[str]]:
    """The hits, what to say about them, and why some memories may be missing."""
    agents, problems = discover()
    notes: dict[str, None] = {}

    def read(agent: Agent) -> Iterator[list[MemoryHit]]:
        memory = prepare(open_memory(agent.path, catch_up=False))
        if unrecorded := memory.unrecorded:
            notes[f"in {agent.name}, {unrecorded.removesuffix('.')}"] = None
        (hits, said), caveat = ask(memory, lambda index: find(index, text, history, limit, meaning, lambda _: None))
        notes.update(dict.fromkeys([*said, *[f"in {agent.name}, {caveat}"] * bool(history and caveat)]))
        yield [MemoryHit(agent, memory.layout().name, hit) for hit in hits]

    found = read_all(agents, read)
    hits = _best_first((each for each in found.values() if isinstance(each, list)), limit)
    return hits, list(notes), [*problems, *unreadable(found)]


class SearchResult(NamedTuple):
    hits: list[MemoryHit]
    unsearched: int
    """How many memories have not answered yet."""
    unreadable: list[Agent]


class Searcher:
    """Searches by words what these memories know now, as the person types. Each index is brought up to date once."""

    def __init__(self, agents: Sequence[Agent]) -> None:
        self._agents = agents
        self._indexes: dict[Agent, tuple[str, Index]] = {}
        self._unreadable: list[Agent] = []

    def search(self, text: str, limit: int) -> Iterator[SearchResult]:
        """With no text, it only prepares the indexes."""
        found: dict[Agent, list[MemoryHit]] = {each: [] for each in self._agents}
        with Readers[list[MemoryHit]]() as readers:
            for agent in self._agents:
                if agent not in self._unreadable:
                    readers.add(agent, self._search(agent, text, limit))
            while True:
                for agent, result in readers.results(FRAME_SECONDS):
                    if isinstance(result, MemtuiError):
                        self._unreadable.append(agent)
                    else:
                        found[agent] = result
                yield SearchResult(_best_first(found.values(), limit), len(readers.unfinished), [*self._unreadable])
                if not readers.unfinished:
                    return

    def _search(self, agent: Agent, text: str, limit: int) -> Iterator[list[MemoryHit]]:
        if agent not in self._indexes:
            memory = prepare(open_memory(agent.path, catch_up=False))
            self._indexes[agent] = memory.layout().name, updated_index(memory)
        layout, index = self._indexes[agent]
        yield [MemoryHit(agent, layout, hit) for hit in (index.search(text, False, limit) if text.strip() else ())]
