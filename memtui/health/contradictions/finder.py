"""Keeps what each file claims, and compares again only the blocks that a change touches.

Most claims have the usual value of their kind, such as "yes". They matter only once another value shares a block.
"""

import pickle
import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

from memtui import cancel
from memtui.health.contradictions.claims import YES, Claim, read_claims
from memtui.health.contradictions.comparison import Certainty, explain, judge
from memtui.health.contradictions.context import is_read, scoped
from memtui.health.contradictions.tokens import CHOICES
from memtui.health.findings import Citation
from memtui.memory.document import Document, is_prose

LARGEST_BLOCK = 24

_CHOICES = frozenset(choice.kind for choice in CHOICES.values())

Key = str
"""A kind of value and words of a topic, a line each. In a part of a crowded block, a tab and one more word follow."""


class Blocks:
    """A crowded block, such as every "Timezone:" of a thousand people, is split by what else its claims mention."""

    def __init__(self) -> None:
        # Nearly all blocks are small, and a tuple takes a fraction of a dict's memory.
        self._small: dict[Key, tuple[Claim, ...]] = {}
        self._crowded: dict[Key, dict[Claim, None]] = {}
        self.changed: set[Key] = set()
        """The blocks whose pairs may be different now. The caller empties it."""

    def add(self, claim: Claim) -> None:
        for key in keys_of(claim):
            for each in self._put(key, claim):
                for part in _parts(key, each):
                    self._put(part, each)

    def remove(self, claim: Claim) -> None:
        for key in keys_of(claim):
            for each in self._take(key, claim):
                for part in _parts(key, each):
                    self._take(part, each)

    def pairs(self, key: Key) -> Iterator[tuple[Claim, Claim]]:
        block = _few(self._crowded[key]) if "\t" in key and key in self._crowded else self._small.get(key, ())
        return ((a, b) for a, b in combinations(block, 2) if a.value.key != b.value.key)

    def _put(self, key: Key, claim: Claim) -> tuple[Claim, ...]:
        """Returns the claims that now belong in the block's parts."""
        if key in self._crowded:
            self._crowded[key][claim] = None
            self.changed.add(key)
            return (claim,)
        others = self._small.get(key, ())
        block = self._small[key] = (*others, claim)
        for other in others:
            if other.value.key != claim.value.key:
                self.changed.add(key)
                break
        if len(block) <= LARGEST_BLOCK:
            return ()
        self._crowded[key] = dict.fromkeys(self._small.pop(key))
        self.changed.add(key)
        return block

    def _take(self, key: Key, claim: Claim) -> tuple[Claim, ...]:
        """Returns the claims that no longer belong in the block's parts."""
        self.changed.add(key)
        if key not in self._crowded:
            if others := tuple(each for each in self._small.pop(key) if each is not claim):
                self._small[key] = others
            return ()
        del self._crowded[key][claim]
        if len(self._crowded[key]) > LARGEST_BLOCK:
            return (claim,)
        self._small[key] = tuple(self._crowded.pop(key))
        return (*self._small[key], claim)


def keys_of(claim: Claim) -> list[Key]:
    """Two claims share a key if their topics are equal but for a word each, or two words in a short topic."""
    topic, kind = claim.topic_words, claim.value.kind
    dropped = 1 if kind == "stance" or len(topic) > 4 else 2
    sizes = range(max(len(topic) - dropped, int(claim.loose and kind not in _CHOICES)), len(topic) + 1)
    return ["\n".join((kind, *part)) for size in sizes for part in combinations(topic, size)]


def _parts(key: Key, claim: Claim) -> list[Key]:
    shared = key.split("\n")[1:]
    marks = claim.topic.difference(shared).union(claim.scope.file, claim.scope.section)
    is_whole = len(shared) == len(claim.topic_words)
    return [f"{key}\t{mark}" for mark in (marks | {""} if is_whole else marks)]


def _few(group: Collection[Claim]) -> list[Claim]:
    """Many copies of one statement count as the first of them. Many different values are a list."""
    if len({claim.value.key for claim in group}) not in range(2, 5):
        return []
    firsts: dict[tuple[str, tuple[str, ...]], Claim] = {}
    for claim in sorted(group, key=lambda each: (each.scope.path, each.fact.number)):
        firsts.setdefault((claim.value.key, claim.topic_words), claim)
    return list(firsts.values()) if len(firsts) <= 4 else []


class UncontestedClaims:
    """Claims that no other contests yet. They are kept packed, and are not compared."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[array[int], bytes]] = {}
        """The hashes of the held claims' keys, and those claims."""
        self._usual = {YES.kind: YES.key}
        """For each other kind, the first value that was seen."""
        self._contested: set[int] = set()
        self._newly_contested: set[int] = set()

    def sift(self, path: str, claims: list[Claim]) -> list[Claim]:
        """Holds back those of a file's claims that nothing contests, and returns the others."""
        unusual = (claim for claim in claims if not self._is_usual(claim))
        contested = {hash(key) for claim in unusual for key in keys_of(claim)} - self._contested
        self._contested |= contested
        self._newly_contested |= contested
        open_claims, held, hashes = [], [], array("q")
        for claim in claims:
            if self._is_usual(claim) and self._contested.isdisjoint(own := list(map(hash, keys_of(claim)))):
                held.append(claim)
                hashes.extend(own)
            else:
                open_claims.append(claim)
        self.forget(path)
        if held:
            self._files[path] = hashes[:], zlib.compress(pickle.dumps(held), 1)  # a copy has no spare room
        return open_claims

    def forget(self, path: str) -> None:
        self._files.pop(path, None)

    def release(self) -> Iterator[tuple[str, list[Claim]]]:
        """The held claims that have been contested since, by file."""
        for path, (hashes, packed) in list(self._files.items()) if self._newly_contested else ():
            if not self._newly_contested.isdisjoint(hashes):
                cancel.check()
                yield path, self.sift(path, pickle.loads(zlib.decompress(packed)))
        self._newly_contested.clear()

    def _is_usual(self, claim: Claim) -> bool:
        return self._usual.setdefault(claim.value.kind, claim.value.key) == claim.value.key


@dataclass(frozen=True, slots=True)
class Clash:
    first: Citation
    second: Citation
    why: str
    """Plain text that may quote both facts, so it is as untrusted as they are."""
    sure: bool


_Found = tuple[Claim, Claim, Certainty]


class ClashFinder:
    """For one thread at a time. After a cancelled call, the next one carries on."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[str, list[Claim]]] = {}
        """Each file's content id, and those of its claims that are in the blocks."""
        self._blocks, self._uncontested = Blocks(), UncontestedClaims()
        self._found: dict[Key, list[_Found]] = {}

    def find(self, files: Mapping[str, tuple[str, Callable[[], Document | None]]]) -> list[Clash]:
        """`files` gives each path's content id and loader. The sure clashes come first."""
        for path in [path for path, (known, _) in self._files.items() if path not in files or files[path][0] != known]:
            cancel.check()
            self._uncontested.forget(path)
            for claim in self._files.pop(path)[1]:
                self._blocks.remove(claim)
        for path, (content, load) in files.items():
            if path not in self._files:
                cancel.check()
                claims = _read(path, load)
                self._files[path] = content, []
                self._admit(path, self._uncontested.sift(path, claims))
        for path, claims in self._uncontested.release():
            self._admit(path, claims)
        while self._blocks.changed:
            cancel.check()
            self._compare(self._blocks.changed.pop())
        return _clashes(found for block in self._found.values() for found in block)

    def _admit(self, path: str, claims: list[Claim]) -> None:
        self._files[path][1].extend(claims)
        for claim in claims:
            self._blocks.add(claim)

    def _compare(self, key: Key) -> None:
        self._found.pop(key, None)
        ordered = (sorted(pair, key=_position) for pair in self._blocks.pairs(key))
        if found := [(a, b, certainty) for a, b in ordered if (certainty := judge(a, b))]:
            self._found[key] = found


def _read(path: str, load: Callable[[], Document | None]) -> list[Claim]:
    document = load() if is_prose(path) and is_read(path) else None
    if not document:
        return []
    claims: list[Claim] = []
    for fact, scope in scoped(path, document):
        cancel.check()
        claims += read_claims(fact, scope)
    # Three values for one topic in one file are a list, not a dispute.
    values = defaultdict(set)
    for claim in claims:
        values[claim.value.kind, claim.topic_words, claim.scope.place].add(claim.value.key)
    return [claim for claim in claims if len(values[claim.value.kind, claim.topic_words, claim.scope.place]) < 3]


def _position(claim: Claim) -> tuple[str, int]:
    return claim.scope.path, claim.fact.number


def _place(claim: Claim) -> Citation:
    return Citation(claim.scope.path, claim.fact.line, claim.fact.text, claim.fact.place)


def _clashes(found: Iterable[_Found]) -> list[Clash]:
    """One for each pair of facts, and for each dispute only as many as it takes to show every fact in it."""
    clashes: dict[tuple[tuple[str, int], tuple[str, int]], Clash] = {}
    shown: set[Claim] = set()
    ranked = sorted(
        set(found), key=lambda each: (-each[2], _position(each[0]), _position(each[1]), each[0].value, each[1].value)
    )
    for a, b, certainty in ranked:
        if a not in shown or b not in shown:
            shown |= {a, b}
            clash = Clash(_place(a), _place(b), explain(a, b), certainty is Certainty.SURE)
            clashes.setdefault((_position(a), _position(b)), clash)
    return list(clashes.values())
