"""Compares sequences, and texts word by word."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache

from memtui.patterns import lazy_pattern

_WINDOW = 4000
Run = tuple[int, int, int]


def long_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Run]:
    """As `common_runs`. Items that each side has once are lined up first, and then what lies between them."""
    runs: list[Run] = []
    old_at = new_at = 0
    for old_end, new_end in [*_anchors(old, new), (len(old), len(new))]:
        anchor = [(old_end, new_end, 1)] * (old_end < len(old))
        for a, b, length in (*_between(old, new, old_at, old_end, new_at, new_end), *anchor):
            if runs and (a, b) == (runs[-1][0] + runs[-1][2], runs[-1][1] + runs[-1][2]):
                a, b, earlier = runs.pop()
                length += earlier
            runs.append((a, b, length))
        old_at, new_at = old_end + 1, new_end + 1
    yield from (*runs, (len(old), len(new), 0))


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The places of the most items that occur once on each side, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {item: at for at, item in enumerate(new) if in_new[item] == 1 == in_old[item]}
    pairs = [(at, places[item]) for at, item in enumerate(old) if item in places]
    ends: list[int] = []  # for each length of chain, the earliest place in `new` at which one ends
    ranks = []
    for _, place in pairs:
        ranks.append(rank := bisect_left(ends, place))
        ends[rank : rank + 1] = [place]
    chain: list[tuple[int, int]] = []
    for pair, rank in zip(reversed(pairs), reversed(ranks), strict=True):
        if rank == len(ends) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _between(old: Sequence[Hashable], new: Sequence[Hashable], a: int, a_end: int, b: int, b_end: int) -> Iterator[Run]:
    """A window at a time. Only its first half is trusted, since the rest may match what is beyond it."""
    from rapidfuzz.distance import Indel  # slow to import, and no first frame needs it

    while a < a_end and b < b_end:
        left, right = old[a : min(a + _WINDOW, a_end)], new[b : min(b + _WINDOW, b_end)]
        blocks = [block for block in Indel.editops(left, right).as_matching_blocks() if block.size]
        is_last = (a + len(left), b + len(right)) == (a_end, b_end)
        early = [block for block in blocks if is_last or max(block.a, block.b) < _WINDOW // 2]
        taken = blocks[: len(early) + 1]
        yield from ((a + block.a, b + block.b, block.size) for block in taken)
        if len(taken) == len(early):  # nothing more matches in this window
            done = (early[-1].a + early[-1].size, early[-1].b + early[-1].size) if early else (0, 0)
            if is_last or max(done) < _WINDOW // 2:
                done = len(left), len(right)
        else:
            done = taken[-1].a + taken[-1].size, taken[-1].b + taken[-1].size
        a, b = a + done[0], b + done[1]


# Chinese and Japanese have no spaces, so each of their characters is a word.
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = lazy_pattern(rf"[{_CJK}]|[^\W{_CJK}]+")
_ASCII_WORD = lazy_pattern(r"[a-z0-9_]+")
_TOKEN = lazy_pattern(rf"\d++(?:[.,:/-]\d++)+|{_WORD.pattern}|\s+|.", re.DOTALL)
_FILLER = frozenset(
    ["a", "an", "and", "are", "as", "at", "for", "in", "is", "it", "of", "on", "s", "the", "to", "with"]
)
_LONGEST_STEMMED = 40
_MAX_CELLS = 200_000_000  # rapidfuzz keeps one bit for each pair of items

Span = tuple[int, int]


def common_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int, int]]:
    """The stretches that both share, as (start in old, start in new, length). The last is empty, at the ends."""
    from rapidfuzz.distance import Indel  # slow to import, and no first frame needs it

    if len(old) * len(new) > _MAX_CELLS:
        yield from long_runs(old, new)
    else:
        yield from ((block.a, block.b, block.size) for block in Indel.editops(old, new).as_matching_blocks())


def content_words(text: str) -> list[str]:
    words = (_ASCII_WORD if text.isascii() else _WORD).findall(text.casefold())
    return [word for word in words if word not in _FILLER] or words or [text]


@lru_cache(50_000)
def stem(word: str) -> str:
    """One form for a lower-case English word and its inflections. Anything else stays as it is."""
    if not (2 < len(word) <= _LONGEST_STEMMED and word.isalpha()):
        return word
    from snowballstemmer import stemmer  # The first frame does not wait for it.

    return str(stemmer("english").stemWord(word))  # A stemmer has state, so threads cannot share one.


def stems(text: str) -> frozenset[str]:
    """The stems of its words, for texts that retell each other."""
    return frozenset(map(stem, content_words(text)))


def changed_spans(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """The characters of each text that are not in the other, in whole words."""
    tokens = _TOKEN.findall(old), _TOKEN.findall(new)
    keys = [[" " if token.isspace() else token for token in side] for side in tokens]
    kept = bytearray(len(tokens[0])), bytearray(len(tokens[1]))
    for old_start, new_start, length in common_runs(*keys):
        if length > 1 or (length and keys[0][old_start] != " "):
            kept[0][old_start : old_start + length] = kept[1][new_start : new_start + length] = b"\1" * length
    return _spans(tokens[0], kept[0]), _spans(tokens[1], kept[1])


def _spans(tokens: list[str], kept: bytearray) -> list[Span]:
    spans: list[Span] = []
    offset, open_span = 0, False
    for token, is_kept in zip(tokens, kept, strict=True):
        end = offset + len(token)
        if is_kept:
            open_span = False
        elif not token.isspace():
            spans.append((spans.pop()[0] if open_span else offset, end))
            open_span = True
        offset = end
    return spans
