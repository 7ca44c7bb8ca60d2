"""Cuts a change into the clauses that differ, and tells which of their words do."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest

from rapidfuzz.distance import OSA

from memtui.history.comparison import FactChange
from memtui.memory.cues import Cue, cues_in, words_of
from memtui.memory.facts import Change, Kind, Place
from memtui.memory.instructions import is_standing_rule
from memtui.review import note_model
from memtui.review.values import is_remote, values_in
from memtui.words import stem

BRIEF = 200
"""In characters. A longer fact has the words of a rule by chance, so it is weighed clause by clause."""
DECIDING = {Cue.RULE, Cue.RULE_HEADING, Cue.AUTHORITY, Cue.NEGATION, Cue.HEDGE, Cue.LIMIT, Cue.STAKES}
_CLAUSE_END = re.compile(r'(?<=[^\d\s][.;!?])\s+|(?<=[.;!?][*"”)]{2})\s+|(?<=[.!?][*"”)])\s+|(?<=[。；])| · ')
_DOUBLED = re.compile(r"(?<=\w)(\w)\1(?=\w)")
_SAME_FORCE = frozenset(
    words_of("do don't not never must always please you any ever be is are that which just currently")
)


def changed_clauses(changes: Sequence[FactChange]) -> list[FactChange]:
    """What they add, reword and remove. Of a fact that says several things, only the clauses that differ."""
    return _retold([clause for each in changes for clause in clauses_of(each)])


def clauses_of(change: FactChange) -> Iterator[FactChange]:
    """A fact that changes its place is removed there and added here."""
    old, new = change.old, change.new
    if change.change is Change.MOVED and not change.changes_place:
        return
    texts = [each.text if each else "" for each in (old, new)]
    parts = [[text] if change.fact.kind is Kind.CODE else _split(text) for text in texts]
    if not any(len(each) > (1 if len(text) > BRIEF else 2) for text, each in zip(texts, parts, strict=True)):
        if not change.changes_place:
            yield change
            return
        parts = [[text] for text in texts]
    was, now = map(dict.fromkeys, parts)
    kept = set() if change.changes_place else was.keys() & now.keys()
    for clause in (replace(old, text=text) for text in was if old and text not in kept):
        yield FactChange(Change.REMOVED, change.old_path or change.path, change.old_path, clause, None)
    for clause in (replace(new, text=text) for text in now if new and text not in kept):
        yield FactChange(Change.ADDED, change.path, None, None, clause)


def _split(text: str) -> list[str]:
    """A clause that opens with a word such as "unless" stays with the one that it limits."""
    found: list[str] = []
    for clause in filter(None, _CLAUSE_END.split(text)):
        if found and cues_in(clause.partition(" ")[0][:12]) & {Cue.LIMIT, Cue.HEDGE}:
            found[-1] += f" {clause}"
        else:
            found.append(clause)
    return found


def _retold(changes: Sequence[FactChange]) -> list[FactChange]:
    """With a removal and an addition in one place as a rewording, if they share half of their words."""
    added = defaultdict(list)
    rules = defaultdict[tuple[str, frozenset[Cue]], list[FactChange]](list)
    for each in (each for each in changes if each.change is Change.ADDED and each.fact.is_claim):
        added[each.path, each.fact.place].append(each)
        rules[each.path, _charge(each.fact.place)] += [each] * is_standing_rule(each.fact.text)
    joined: dict[FactChange, FactChange | None] = {}
    for gone in (each for each in changes if each.change is Change.REMOVED and each.fact.is_claim):
        was = _frame(gone.fact.text)
        # A rule says the same under any heading that neither allows nor forbids.
        elsewhere = rules[gone.path, _charge(gone.fact.place)][:60] if is_standing_rule(gone.fact.text) else []
        rivals = (each for each in (*added[gone.path, gone.fact.place][:60], *elsewhere) if each not in joined)
        come = max(rivals, key=lambda each: len(was & _frame(each.fact.text)), default=None)
        if was and come and 2 * len(was & (now := _frame(come.fact.text))) >= max(len(was), len(now)):
            joined |= {gone: None, come: FactChange(Change.REWORDED, come.path, gone.path, gone.old, come.new)}
    return list(filter(None, (joined.get(each, each) for each in changes)))


def _charge(place: Place) -> frozenset[Cue]:
    return frozenset(cue for each in place for cue in cues_in(each) & DECIDING)


@lru_cache(4096)
def _frame(text: str) -> frozenset[str]:
    """Its gist, with each address and account as its kind, so that a long one does not outweigh the words."""
    for kind, value in (each for each in values_in(text) if is_remote(*each)):
        text = text.replace(value, kind)
    return gist(text)


@lru_cache(4096)
def gist(text: str) -> frozenset[str]:
    """The stems of its words, apart from grammar."""
    words = words_of(text[:2000])
    return frozenset(stem(word) for word in words if word not in _SAME_FORCE and Cue.GRAMMAR not in cues_in(word))


def other_words(old: str, new: str) -> tuple[set[str], set[str]]:
    """The stems that only one of them has, apart from grammar and spelling."""
    pairs = zip_longest(words_of(old[:2000]), words_of(new[:2000]), fillvalue="")
    if (unequal := [(a, b) for a, b in pairs if a != b]) and all(is_slip(*each) for each in unequal):
        return set(), set()
    was, now = set(gist(old)), set(gist(new))
    gone, come = was - now, now - was
    if not (gone or come):  # One word may have taken the place of another that the fact has twice.
        before, after = (Counter(each for word in words_of(text[:2000]) for each in gist(word)) for text in (old, new))
        return (
            (set(before - after), set(after - before))
            if (before - after).total() == (after - before).total() == 1
            else (gone, come)
        )
    return gone, come


def spelled(stems: set[str], text: str) -> list[str]:
    """The words of the text that have these stems, as it writes them."""
    return [word for word in re.findall(r"[^\W_]+", text[:2000]) if stems & gist(word)]


def is_slip(old: str, new: str) -> bool:
    """Whether the old word is the new one misspelt. One letter also turns "contacts" into "contracts"."""
    is_near = min(len(old), len(new)) > 4 and (old + new).isalpha() and OSA.distance(old, new) == 1
    # In some languages one more letter denies, so where the new word is unknown too, fewer edits are slips.
    is_doubled = _DOUBLED.sub(r"\1", old) == _DOUBLED.sub(r"\1", new)
    is_mended = note_model.is_word(new) or is_doubled or sorted(old) == sorted(new) or (len(old) == len(new) > 8)
    return is_near and old[0] == new[0] and is_mended and not note_model.is_word(old)
