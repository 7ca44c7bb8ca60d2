"""How relevant a file, a section or a fact seems, from its history and from what the transcripts show was read.

It is a heuristic. A transcript shows what the agent opened, and never which part of its context it used.
"""

import fnmatch
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from memtui import cancel, wording
from memtui.errors import MemtuiError
from memtui.history.index import Index, Life
from memtui.memory.facts import Change, Fact, Kind, Name, Place
from memtui.memory.headings import main_headings, under
from memtui.memory.instructions import is_rule_in
from memtui.memory.inventory import Inventory
from memtui.memory.layout import Layout, Tier
from memtui.memory.memory import Memory
from memtui.review.ledger import pinned_names

_HALF_LIFE = 60 * 86400
_RECENCY, _EDITS, _LINKS, _RULES = 0.45, 0.15, 0.15, 0.25
_MOST_CONVERSATIONS, _MOST_CHARACTERS = 50, 30_000_000
_OFTEN_COUNT, _OFTEN_SHARE = 2, 0.25


class ReadEvidence(NamedTuple):
    """What the agent's latest conversations read of its memory."""

    conversations: int = 0
    counts: Mapping[str, int] = MappingProxyType({})
    """For each file, how many of them read it."""
    trouble: str = ""

    def share(self, path: str) -> float:
        return self.counts.get(path, 0) / max(self.conversations, 1)

    def signal(self, path: str) -> str:
        return f"read in {self.counts.get(path, 0):,} of {wording.count(self.conversations, 'conversation')}"

    @property
    def most_read(self) -> list[str]:
        return sorted(self.counts, key=lambda path: (-self.counts[path], path))

    def is_often(self, path: str) -> bool:
        return self.counts.get(path, 0) >= _OFTEN_COUNT and self.share(path) >= _OFTEN_SHARE

    @property
    def summary(self) -> str:
        if not self.conversations:
            why = self.trouble or "no transcript of its conversations is on this machine"
            return f"There is no evidence of what the agent reads: {why}."
        latest = f"its last {self.conversations:,} conversations" if self.conversations > 1 else "its last conversation"
        files = wording.count(len(self.counts), "file") if self.counts else "no file"
        return f"In {latest} the agent read {files} of this memory. No transcript shows what it uses of its context."


_READ: dict[tuple[Path, str], tuple[float, frozenset[str], int]] = {}
"""By memory and transcript: its last change, the paths that it read, and its length."""


def reading(inventory: Inventory) -> ReadEvidence:
    """It reads the newest transcripts, which is slow, but each only once until it changes."""
    layout, counts, conversations, length, trouble = inventory.layout, Counter[str](), 0, 0, ""
    newest = sorted(layout.transcripts(0).items(), key=lambda each: (-each[1], each[0]))
    for name, changed in newest[:_MOST_CONVERSATIONS]:
        cancel.check()
        try:
            paths, size = _read_in(layout, name, changed)
        except MemtuiError as error:
            trouble = str(error)
            continue
        matched = (fnmatch.filter(inventory.files, each) for each in paths if "*" in each)
        counts.update((paths & inventory.files.keys()).union(*matched))
        conversations, length = conversations + bool(size), length + size
        if length > _MOST_CHARACTERS:
            break
    return ReadEvidence(
        conversations, counts, trouble or "its transcripts hold no message that memtui can read" * bool(newest)
    )


def _read_in(layout: Layout, name: str, changed: float) -> tuple[frozenset[str], int]:
    key = layout.repo.location.folder, name
    if key not in _READ or _READ[key][0] != changed:
        turns = layout.transcript(name) or ()
        paths = frozenset(path for turn in turns for path in turn.reads)
        _READ[key] = changed, paths, sum(len(turn.text) for turn in turns)
    return _READ[key][1:]


class Score(NamedTuple):
    score: float
    signals: tuple[str, ...]

    @property
    def reasons(self) -> str:
        return f"relevance ≈{self.score:.2f}: {', '.join(self.signals)}"


@dataclass(frozen=True)
class Relevance:
    whole: Score
    """From 0 to 1. Only a pin or the persona reaches 1."""
    facts: Mapping[tuple[Place, str], Score]
    """By each fact's place and text."""
    sections: Mapping[Fact, Score]
    """By the heading of each of the file's main sections, and of the parts of any that has a pinned fact."""


def relevance(
    inventory: Inventory, index: Index | None, pins: Collection[Name], read: ReadEvidence, path: str
) -> Relevance:
    """Without an index, age and edits are unknown."""
    document, rules = inventory.snapshot.find_document(path), inventory.layout.write_rules()
    claims = {fact.name: fact for fact in document.facts if fact.is_claim} if document else {}
    lives = index.lives_in(path) if index else {}
    writings = {name: _writings(lives.get(name)) for name in claims}
    standing = {name for name in claims if is_rule_in(*name)}
    pinned = {name for name, fact in claims.items() if fact.is_among(pins)}
    links = sum(source.rpartition("/")[2] != rules.index_name for source in inventory.backlinks.get(path, ()))
    # What is in context need not be read, so not reading it says nothing.
    is_telling = path in read.counts or (read.conversations and inventory.layout.tier(path) is not Tier.CONTEXT)
    reads = read.share(path), read.signal(path) if is_telling else ""

    def together(facts: Iterable[Fact], essential: str = "") -> Score:
        names = {fact.name for fact in facts if fact.is_claim}
        counted = ((len(names & standing), "standing rule"), (len(names & pinned), "pinned fact"))
        rule_count, pin_count = (wording.count(number, noun) * bool(number) for number, noun in counted)
        return _score(set().union(*map(writings.__getitem__, names)), links, reads, rule_count, essential or pin_count)

    def sections(outer: Iterable[Fact]) -> Iterator[tuple[Fact, Score]]:
        for heading in outer:
            facts = under(document, heading) if document else []
            yield heading, together(facts)
            if any(fact.name in pinned for fact in facts):
                yield from sections(fact for fact in facts if fact.kind is Kind.HEADING and fact.parent is heading)

    return Relevance(
        together(claims.values(), "the persona" * (path == rules.persona)),
        {
            name: _score(
                writings[name], links, reads, "a standing rule" * (name in standing), "pinned" * (name in pinned)
            )
            for name in claims
        },
        dict(sections(main_headings(document) if document else ())),
    )


def relevances(memory: Memory, inventory: Inventory, read: ReadEvidence, paths: Sequence[str]) -> list[Relevance]:
    """From as much of the history as is indexed."""
    index, pins = Index(memory), pinned_names(memory)
    return [relevance(inventory, index, pins, read, path) for path in paths]


def _writings(life: Life | None) -> set[tuple[int, str]]:
    events = life.events if life else ()
    return {(event.time, event.commit) for event in events if event.change in (Change.ADDED, Change.REWORDED)}


def _score(writings: set[tuple[int, str]], links: int, reads: tuple[float, str], rules: str, essential: str) -> Score:
    newest, edits = max(writings)[0] if writings else None, max(len(writings) - 1, 0)
    freshness = 0.5 ** (max(wording.now() - newest, 0) / _HALF_LIFE) if newest else 0.5
    score = _RECENCY * freshness + _EDITS * (1 - 0.7**edits) + _LINKS * (1 - 0.5**links) + _RULES * bool(rules)
    score += (1 - score) * reads[0]
    signals = (
        essential,
        reads[1],
        rules,
        f"written {wording.ago(newest)}" if newest else "age unknown",
        f"edited {wording.count(edits, 'time')}" * bool(edits),
        f"linked from {wording.count(links, 'file')}" * bool(links),
    )
    return Score(1.0 if essential else min(round(score, 2), 0.99), tuple(filter(None, signals)))
