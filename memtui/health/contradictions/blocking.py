"""Puts claims that might clash into small blocks, so that most pairs are never compared."""

from collections.abc import Collection, Iterator
from itertools import combinations

from memtui.health.contradictions.claims import Claim
from memtui.health.contradictions.words import CHOICES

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
