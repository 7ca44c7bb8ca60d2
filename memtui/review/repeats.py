"""Notices when a change brings back a fact that the person refused.

It does not use the embedding model, which puts "before pushing" closer to "after pushing" than to most rewordings.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from memtui import cancel, wording
from memtui.changes.refusals import Refusal
from memtui.credentials import MASK
from memtui.masking import for_the_record
from memtui.memory.facts import Change, Fact, Kind
from memtui.memory.snapshot import MOST_COMPARED
from memtui.review.assessment import Risk
from memtui.state.erased import Eraser
from memtui.text import fold

if TYPE_CHECKING:
    from memtui.history.comparison import Comparison, FactChange

_FIRST = 110
"""Heavier than any other warning."""
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W{_UNSPACED}]+)")
_DENIAL = re.compile(r"\b(?:not|no|never|cannot|avoids?)\b|n['’]t\b", re.IGNORECASE)
_FILLER = re.compile(
    r"an?|the|is|are|was|were|be|been|has|have|had|do|does|did|don|doesn|isn|[st]|o[fnr]|i[nt]|its|at|to|for|by|with"
    r"|and|as|that|this|every|each|always|also|not|no|never|will|their|his|her|they|he|she"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|ly|e|(?<!s)s)$")


class _Gist(NamedTuple):
    words: frozenset[str]
    particulars: frozenset[str]
    """Numbers and names. With another of these, it is another fact."""
    is_denial: bool

    @classmethod
    def of(cls, text: str) -> "_Gist":
        words = [pair or word for pair, word in _WORD.findall(text[:MOST_COMPARED])]
        stems = [(word, _ENDING.sub("", fold(word))) for word in words]
        kept = [(at, word, stem) for at, (word, stem) in enumerate(stems) if not _FILLER.fullmatch(fold(word))]
        particulars = (stem for at, word, stem in kept if (at and word[0].isupper()) or re.search(r"\d", word))
        return cls(frozenset(stem for *_, stem in kept), frozenset(particulars), bool(_DENIAL.search(text)))

    def likeness(self, refused: "_Gist") -> float:
        """Zero unless it has three quarters of the refused words, and not too many others."""
        shared = len(self.words & refused.words)
        is_other = refused.particulars - self.words and self.particulars - refused.words
        if is_other or self.is_denial != refused.is_denial or not shared or shared < 0.75 * len(refused.words):
            return 0
        score = 2 * shared / (len(self.words) + len(refused.words))
        return score if score >= (0.5 if shared > 2 else 0.8) else 0


class _Repeat(NamedTuple):
    is_in_place: bool
    likeness: float
    """Above 1 for the same words."""
    refusal: Refusal
    fact: Fact


class Repeats:
    def __init__(self, refusals: Sequence[Refusal], erased: Eraser | None = None) -> None:
        self._refusals, self._erased = refusals, erased
        self._by_text = defaultdict[str, list[Refusal]](list)
        for refusal in refusals:
            self._by_text[_plain(refusal.text)].append(refusal)

    def risks(self, comparison: "Comparison") -> Iterator[Risk]:
        written = list(_written(comparison)) if self._refusals or self._erased else []
        if found := [repeat for change in written if self._refusals and (repeat := self._closest(change))]:
            yield Risk("came-back", _FIRST, _warning(max(found, key=_strength), len(found) - 1))
        elif (erased := self._erased) and any(erased.spans(change.fact.source) for change in written):
            yield Risk("came-back", _FIRST, "Brings back text that you erased")

    def is_all_of(self, comparison: "Comparison") -> bool:
        """Whether it does nothing but write refused facts again, in the same words and places."""
        if comparison.caveat or any(file.notes or file.is_rename or not file.steps for file in comparison.files):
            return False
        changes = [step.change for file in comparison.files for step in file.steps if step.change]
        repeated = [each for each in _written(comparison) if self._is_exact(each.fact)]
        above = {words for each in repeated for words in each.fact.place}
        return bool(repeated) and all(
            each in repeated
            or (each.fact.kind is Kind.MARKUP and not (each.old and each.old.source.strip()))
            or (each.change is Change.ADDED and each.fact.kind is Kind.HEADING and each.fact.text in above)
            for each in changes
        )

    def _is_exact(self, fact: Fact) -> bool:
        """One mask may stand for two secrets, so a masked fact is never exact."""
        same = self._by_text.get(_plain(fact.text), ())
        return any(each.place in (None, fact.place) and MASK not in each.text for each in same)

    @cached_property
    def _by_word(self) -> dict[str, list[tuple[Refusal, _Gist]]]:
        index = defaultdict(list)
        for refusal in self._refusals:
            for word in (gist := _Gist.of(refusal.text)).words:
                index[word].append((refusal, gist))
        return index

    def _closest(self, change: "FactChange") -> _Repeat | None:
        cancel.check()
        fact, text = change.fact, for_the_record(change.fact.text)
        gist = _Gist.of(text)
        was = _Gist.of(for_the_record(change.old.text)) if change.old and not change.changes_place else None
        scores = dict.fromkeys((*self._by_text.get(_plain(text), ()), *self._by_text.get(_plain(fact.text), ())), 2.0)
        for (refusal, refused), shared in Counter(
            e for word in gist.words for e in self._by_word.get(word, ())
        ).items():
            # A rewording comes back only if it gains refused words. Otherwise each edit of a correction would.
            is_nearer = not was or shared > len(was.words & refused.words)
            if refusal not in scores and is_nearer and (score := gist.likeness(refused)):
                scores[refusal] = score
        found = (_Repeat(each.place in (None, fact.place), score, each, fact) for each, score in scores.items())
        return max((each for each in found if each.is_in_place or not was), key=_strength, default=None)


def _written(comparison: "Comparison") -> "Iterator[FactChange]":
    return (each for each in comparison.facts if each.new and (each.changes_place or each.change is not Change.MOVED))


def _plain(text: str) -> str:
    return fold(text).rstrip(".")


def _strength(repeat: _Repeat) -> tuple[bool, float, float]:
    return repeat.is_in_place, repeat.likeness, repeat.refusal.time


def _warning(repeat: _Repeat, others: int) -> str:
    is_same, under = repeat.likeness > 1, wording.short_place(repeat.fact.place)
    what = f"{'Brings back' if is_same else 'Resembles'} text that {repeat.refusal.account}"
    quoted = f"“{wording.clipped(repeat.fact.text, 140)}”" + f" under “{under}”" * bool(under)
    earlier = f", which was “{wording.clipped(repeat.refusal.text, 140)}”" * (not is_same)
    more = f", and {others:,} more" * bool(others)
    return f"{what}{', in another place' * (not repeat.is_in_place)}: {quoted}{earlier}{more}"
