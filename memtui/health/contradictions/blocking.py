"""Puts claims that might clash into small blocks, so that most pairs are never compared."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from memtui.health.contradictions.claims import Claim
from memtui.health.contradictions.words import CHOICES

LARGEST_BLOCK = 24

_CHOICES = frozenset(choice.kind for choice in CHOICES.values())

_PART = " / "

Key = tuple[str, ...]


class Blocks:
    """A crowded block, such as every "Timezone:" of a thousand people, is split by what else its claims mention."""

    def __init__(self) -> None:
        self._blocks: dict[Key, dict[Claim, None]] = defaultdict(dict)
        self.changed: set[Key] = set()
        """The blocks whose pairs may be different now. The caller empties it."""

    def add(self, claim: Claim) -> None:
        for key in _keys(claim):
            block = self._put(key, claim)
            if len(block) > LARGEST_BLOCK:
                for each in block if len(block) == LARGEST_BLOCK + 1 else (claim,):
                    for part in _parts(key, each):
                        self._put(part, each)

    def remove(self, claim: Claim) -> None:
        for key in _keys(claim):
            block = self._blocks[key]
            if len(block) > LARGEST_BLOCK:
                for each in block if len(block) == LARGEST_BLOCK + 1 else (claim,):
                    for part in _parts(key, each):
                        self._take(part, each)
            self._take(key, claim)

    def pairs(self, key: Key) -> Iterator[tuple[Claim, Claim]]:
        block = list(self._blocks.get(key, ()))
        if len(block) > LARGEST_BLOCK:
            block = _few(block) if _PART in key else []
        return ((a, b) for a, b in combinations(block, 2) if a.value.key != b.value.key)

    def _put(self, key: Key, claim: Claim) -> dict[Claim, None]:
        block = self._blocks[key]
        if block:
            self.changed.add(key)
        block[claim] = None
        return block

    def _take(self, key: Key, claim: Claim) -> None:
        del self._blocks[key][claim]
        self.changed.add(key)
        if not self._blocks[key]:
            del self._blocks[key]


def _keys(claim: Claim) -> list[Key]:
    """Two claims share a key if their topics are equal but for a word each, or two words in a short topic."""
    topic, kind = sorted(claim.topic), claim.value.kind
    dropped = 1 if kind == "stance" or len(topic) > 4 else 2
    sizes = range(max(len(topic) - dropped, int(claim.loose and kind not in _CHOICES)), len(topic) + 1)
    return [(kind, *part) for size in sizes for part in combinations(topic, size)]


def _parts(key: Key, claim: Claim) -> list[Key]:
    marks = claim.topic.difference(key[1:]) | claim.scope.file | claim.scope.section
    is_whole = len(key) > len(claim.topic)
    return [(*key, _PART, mark) for mark in (marks | {""} if is_whole else marks)]


def _few(group: list[Claim]) -> list[Claim]:
    """Many copies of one statement count as the first of them. Many different values are a list."""
    if len({claim.value.key for claim in group}) not in range(2, 5):
        return []
    firsts: dict[tuple[str, frozenset[str]], Claim] = {}
    for claim in sorted(group, key=lambda each: (each.scope.path, each.fact.start)):
        firsts.setdefault((claim.value.key, claim.topic), claim)
    return list(firsts.values()) if len(firsts) <= 4 else []
