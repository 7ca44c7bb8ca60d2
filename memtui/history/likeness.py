"""Scores how alike two wordings are, and notices when they merely follow the same template."""

from collections.abc import Iterable
from functools import cached_property

from rapidfuzz.distance import LCSseq

from memtui.memory.snapshot import MOST_COMPARED
from memtui.patterns import lazy_pattern
from memtui.words import common_runs, content_words, stem

# The farther apart two facts are, the more alike they must be to count as one.
SAME_SPOT, SAME_FILE, ANYWHERE = 0.45, 0.55, 0.62
_LABEL = lazy_pattern(r"[|*_`. ]*(\w[^:|：]{1,40}?)[*_` ]*(?::[*_ ]|：| [-–—|] )")
_VERB_FIRST = lazy_pattern(r"\W*[A-Z][a-z]+(?:s|ed)\s")
_NUMBER = lazy_pattern(r"\d+(?:[.:/-]\d+)*")
_SUBJECT_WORDS, _LONGEST_LABEL = 2, 100


class Wording:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def words(self) -> list[str]:
        return list(map(stem, content_words(self.text[:MOST_COMPARED])))

    @cached_property
    def bag(self) -> frozenset[str]:
        return frozenset(self.words)


def label(text: str) -> str | None:
    """What a fact such as "Editor: vim", or a table's row, is about."""
    return match[1].casefold() if (match := _LABEL.match(text, 0, _LONGEST_LABEL)) else None


def likeness(old: Wording, new: Wording) -> float:
    """A score from 0 to 1. Reordered words score a little less, and a text that only grew or shrank scores well."""
    if not (common := len(old.bag & new.bag)):
        return 0
    in_order = LCSseq.similarity(old.words, new.words)
    shorter, longer = sorted((len(old.words), len(new.words)))
    score = max(2 * in_order / (shorter + longer), 1.6 * common / (len(old.bag) + len(new.bag)))
    if in_order < max(2, 0.8 * shorter) or score >= ANYWHERE:
        return score
    # Any long text contains a few given words, so a much shorter text counts only if both start alike.
    same_start = old.words[:2] == new.words[:2]
    if longer > (8 if same_start or in_order >= 8 else 3) * shorter:
        return score
    return max(score, (ANYWHERE if in_order >= 6 else SAME_FILE if same_start else SAME_SPOT) + score / 20)


def differ_in_one_number(old: Wording, new: Wording) -> bool:
    """Whether the only difference is one count, date or time."""
    gaps = _gaps(old, new)
    return len(gaps) == 1 and all(map(_has_digit, gaps[0][1] + gaps[0][2]))


def differ_in_subject_and_value(old: Wording, new: Wording) -> bool:
    """Whether one template describes two things, as in "Ana's desk is number 4" and "Bo's desk is number 9"."""
    swaps = [(at, gone, come) for at, gone, come in _gaps(old, new) if gone and come]
    if not swaps or swaps[0][0] >= _SUBJECT_WORDS:
        return False
    at, gone, come = swaps[0]
    if all(map(_has_digit, old.words[: at + 1])) or (len(gone) > 1 and all(map(_has_digit, gone))):
        return False  # A count or a time cannot be the subject.
    if at == 0 and _VERB_FIRST.match(old.text) and _VERB_FIRST.match(new.text):
        return False  # Both start with a verb, so neither names its subject.
    if _are_names(old, gone[:1]) and _are_names(new, come[:1]) and min(len(gone), len(come)) > 1:
        return True
    return max(len(gone), len(come)) <= 3 and any(
        _are_names(old, gone) and _are_names(new, come) for _, gone, come in swaps[1:]
    )


def share_only(old: Wording, new: Wording, others: Iterable[Wording]) -> bool:
    """Whether all that the two have in common is also in a third fact of about their length."""
    shared, longest = old.bag & new.bag, 2 * max(len(old.words), len(new.words))
    return any(
        other.text not in (old.text, new.text) and shared <= other.bag and len(other.words) <= longest
        for other in others
    )


def differ_in_numbers(old: str, new: str) -> bool:
    """Whether each has a number that the other lacks."""
    before, after = (set(_NUMBER.findall(text, 0, MOST_COMPARED)) for text in (old, new))
    return bool(before - after and after - before)


def _gaps(old: Wording, new: Wording) -> list[tuple[int, list[str], list[str]]]:
    """Each place where they differ: how many words are the same before it, and the words on either side."""
    gaps, same, old_at, new_at = [], 0, 0, 0
    for old_start, new_start, length in common_runs(old.words, new.words):
        if (old_start, new_start) != (old_at, new_at):
            gaps.append((same, old.words[old_at:old_start], new.words[new_at:new_start]))
        same, old_at, new_at = same + length, old_start + length, new_start + length
    return gaps


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def _are_names(wording: Wording, words: list[str]) -> bool:
    """Whether any of the words has a digit, or is capitalised in the text."""
    text = wording.text[:MOST_COMPARED]
    return any(_has_digit(word) or (word.islower() and word.capitalize() in text) for word in words)
