"""Lines up two sequences that are too long to compare whole, in about linear time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from rapidfuzz.distance import Indel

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
