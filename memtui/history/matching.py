"""Lines up the facts of two versions, and works out which were kept, moved or reworded."""

import sys
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from rapidfuzz import process
from rapidfuzz.distance import Indel

from memtui.history.words import CONTAINED, common_runs, content_words, likeness
from memtui.memory.facts import Fact, Kind
from memtui.memory.limits import MOST_COMPARED

# The farther apart two facts are, the more alike they must be to count as one.
_SAME_PLACE, _SAME_FILE, _ANYWHERE = 0.45, 0.65, 0.75
_MAX_PAIRS, _MAX_WORD_PAIRS = 2_000_000, 5_000_000_000


@dataclass(eq=False)
class Loose:
    """A fact that is not at its place on the other side."""

    path: str
    fact: Fact
    partner: "Loose | None" = None

    @cached_property
    def words(self) -> list[str]:
        return content_words(self.fact.text[:MOST_COMPARED])


@dataclass
class Stretch:
    """Facts that differ, then facts that are the same on both sides."""

    gone: list[Loose]
    come: list[Loose]
    kept: list[tuple[Fact, Fact]] = field(default_factory=list)

    def pairs(self) -> Iterator[tuple[Loose | None, Loose | None]]:
        """The differing facts in order, partners side by side where the order allows."""
        places = {loose: index for index, loose in enumerate(self.come)}
        done = 0
        for gone in self.gone:
            place = places.get(gone.partner, -1) if gone.partner else -1
            if place < done:
                yield gone, None
                continue
            yield from ((None, come) for come in self.come[done:place])
            yield gone, self.come[place]
            done = place + 1
        yield from ((None, come) for come in self.come[done:])


def line_up(old_path: str, old: Sequence[Fact], new_path: str, new: Sequence[Fact]) -> list[Stretch]:
    stretches = []
    old_done = new_done = 0
    # Words that have the same place on both sides line up with each other, and not with a twin elsewhere.
    in_both = {fact.name for fact in old} & {fact.name for fact in new}
    keys = ([(_key(fact), fact.name in in_both and fact.place) for fact in side] for side in (old, new))
    for old_start, new_start, length in common_runs(*keys):
        gone = [Loose(old_path, fact) for fact in old[old_done:old_start]]
        come = [Loose(new_path, fact) for fact in new[new_done:new_start]]
        old_done, new_done = old_start + length, new_start + length
        stretches.append(Stretch(gone, come, list(zip(old[old_start:old_done], new[new_start:new_done], strict=True))))
    return stretches


def find_partners(files: Sequence[Sequence[Stretch]]) -> None:
    """Give each loose fact its counterpart, if it has one: the same words first, then similar ones."""
    everywhere = [stretch for stretches in files for stretch in stretches]
    for stretches in files:
        _pair_same(*_unpaired(stretches, claims_only=False), in_place=True)
        _pair_same(*_unpaired(stretches, claims_only=False))
    _pair_same(*_unpaired(everywhere, claims_only=True))
    for stretch in everywhere:
        gone, come = _unpaired([stretch], claims_only=False)
        for is_claim in (True, False):
            _pair_alike(
                *([each for each in side if each.fact.is_claim == is_claim] for side in (gone, come)),
                at_least=_SAME_PLACE,
            )
    for stretches in files:
        gone, come = _unpaired(stretches, claims_only=True)
        _pair_alike(
            *([each for each in side if each.fact.kind is Kind.DESCRIPTION] for side in (gone, come)), at_least=0
        )
        _pair_alike(*_unpaired(stretches, claims_only=True), at_least=_SAME_FILE)
    _pair_alike(*_unpaired(everywhere, claims_only=True), at_least=_ANYWHERE)


def _key(fact: Fact) -> Hashable:
    return fact.source.rstrip() if fact.kind is Kind.LINE else (fact.is_claim, fact.text)


def _unpaired(stretches: Sequence[Stretch], claims_only: bool) -> tuple[list[Loose], list[Loose]]:
    def wanted(loose: Loose) -> bool:
        if claims_only:
            return not loose.partner and loose.fact.is_claim
        return not loose.partner and bool(loose.fact.text) and loose.fact.kind not in (Kind.MARKUP, Kind.TABLE_HEAD)

    return (
        [loose for stretch in stretches for loose in stretch.gone if wanted(loose)],
        [loose for stretch in stretches for loose in stretch.come if wanted(loose)],
    )


def _pair_same(gone: list[Loose], come: list[Loose], in_place: bool = False) -> None:
    waiting: defaultdict[Hashable, deque[Loose]] = defaultdict(deque)
    for loose in come:
        waiting[_key(loose.fact), in_place and loose.fact.place].append(loose)
    for loose in gone:
        if loose.fact.kind is not Kind.LINE and (
            same := waiting.get((_key(loose.fact), in_place and loose.fact.place))
        ):
            _join(loose, same.popleft())


def _pair_alike(gone: list[Loose], come: list[Loose], *, at_least: float) -> None:
    if not 0 < len(gone) * len(come) <= _MAX_PAIRS:
        return
    if sum(len(loose.words) for loose in gone) * sum(len(loose.words) for loose in come) > _MAX_WORD_PAIRS:
        return
    # With a character for each word, rapidfuzz need not hash every word again for every pair.
    letters: defaultdict[str, str] = defaultdict(lambda: chr(len(letters) % sys.maxunicode))
    queries, choices = (["".join(map(letters.__getitem__, each.words)) for each in side] for side in (gone, come))
    # Above what mere containment earns, likeness is rapidfuzz's own score, so it can give up on a pair early.
    cutoff = at_least - 0.01 if at_least > CONTAINED else 0
    nearest = partial(process.extract, scorer=Indel.normalized_similarity, limit=4, score_cutoff=cutoff)
    scored = [
        (-likeness(query, words), index, place)
        for index, query in enumerate(queries)
        for words, _, place in nearest(query, choices)
    ]
    for score, index, place in sorted(scored):
        if -score >= at_least and not gone[index].partner and not come[place].partner:
            _join(gone[index], come[place])


def _join(gone: Loose, come: Loose) -> None:
    gone.partner, come.partner = come, gone
