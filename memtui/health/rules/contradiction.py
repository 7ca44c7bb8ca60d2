"""Two files that give one thing two values."""

import posixpath
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import combinations, pairwise
from typing import NamedTuple

from memtui import cancel, wording
from memtui.credentials import secret_spans
from memtui.health import fixes
from memtui.health.claims import CONTRAST, Claim, may_claim, read_claim, stems
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.prose import statements
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document
from memtui.memory.facts import Kind
from memtui.patterns import lazy_pattern

_NOT_NOW = lazy_pattern(
    r"(?i)\b(?:was|were|had|used to|previously|formerly|if|when|unless"
    r"|except|e\.g|(?<!\.)example|as of|updated|created|war|era"
    r"|était|был[аи]?|also|speaks|knows)\b|~~|→|->|[?？✅❌]|^\[|更新|以前|之前"
    r"|[~≈≥≤<>§] ?[$€£]?\d|\d%?\+|\d[-–][\d.]+ ?%|20\d\d[-–]20\d\d|\(20\d\d|^\W*(?:[\d.]{7}|/|http)"
)
"""What is past, one case of several or a rough figure rules out no other value."""
_LOOSE = lazy_pattern(r"[(（|\"“—–]|\*\*| - |\d-\d|[^.!。]$")
"""Marks of a jotting, and not of a plain sentence."""
_SETTING = lazy_pattern(r"(?i)\b(prod|staging|dev|local|test|old|new|before|after)(?:uction|elopment)?\b")
_SENTENCE = lazy_pattern(r"(?<=[.!])\s+(?=[A-Z])|。|; ")
_LONGEST, _LONGEST_SENTENCE, _MOST_ALIKE, _MOST_VALUES = 600, 160, 8, 3
_VAGUE = ("number", "installer", "database", "host")
"""Kinds of value that say too little by themselves for a loose match of one word."""


class _Statements:
    """Most files of a memory are records, so the claims are read only once they are asked for."""

    def __init__(self, facts: list[Citation]) -> None:
        self._facts = facts

    @cached_property
    def claims(self) -> list[tuple[Claim, Citation]]:
        facts, self._facts = self._facts, []
        return [
            (claim, fact)
            for fact in facts
            for sentence in _SENTENCE.split(fact.text)
            if len(sentence) <= _LONGEST_SENTENCE and not _NOT_NOW.search(sentence)
            if (claim := read_claim(sentence)) and sum(map(len, claim.values.values())) <= _MOST_VALUES
        ]

    @cached_property
    def keys(self) -> list[str]:
        return [sys.intern(key) for claim, _ in self.claims for key in _keys(claim)]


def _keys(claim: Claim) -> list[str]:
    return [f"{kind} {word}" for kind in claim.values for word in claim.topic]


class _Said(NamedTuple):
    path: str
    claim: Claim
    fact: Citation


class Contradiction(Rule[_Statements]):
    id = "contradiction"

    def note(self, document: Document) -> _Statements:
        facts = (each for each in statements(document, with_stamped=True) if each.kind is not Kind.ROW)
        return _Statements(
            [Citation.of("", fact) for fact in facts if len(fact.text) <= _LONGEST and may_claim(fact.text)]
        )

    def find(self, survey: Survey, notes: Mapping[str, _Statements]) -> Iterator[Finding]:
        paths = sorted(filter(survey.is_belief, notes), key=lambda path: (survey.in_context(path), path))
        counts = Counter[str]()
        for path in paths:
            cancel.check()
            counts.update(notes[path].keys)
        # A word with many values is a form that is filled in for many things.
        telling = {key for key, count in counts.items() if 1 < count <= _MOST_ALIKE}
        by_key: dict[str, list[_Said]] = defaultdict(list)
        for path in paths:
            for claim, fact in () if telling.isdisjoint(notes[path].keys) else notes[path].claims:
                for key in filter(telling.__contains__, _keys(claim)):
                    by_key[key].append(_Said(path, claim, fact))
        reported: set[Citation] = set()
        for key, group in by_key.items():
            kind = key.partition(" ")[0]
            for first, second in combinations(group, 2):
                # Two jottings with one label are as often about two things, and away from context there are many more.
                is_near, are_sentences = survey.in_context(second.path), _is_sentence(first) and _is_sentence(second)
                if first.path != second.path and (is_near or are_sentences) and _disagree(survey, first, second, kind):
                    places = first.fact.in_file(first.path), second.fact.in_file(second.path)
                    if reported.isdisjoint(places) and not _has_third_value(group, first, second, kind):
                        reported.update(places)
                        one, other = (each.claim.values[kind][0].words for each in (first, second))
                        is_sure = is_near and are_sentences
                        yield self._pair(*places, f"one says {one} and the other {other}", is_sure)

    def _pair(self, first: Citation, second: Citation, why: str, is_sure: bool) -> Finding:
        # The message quotes the values alone, and a password is recognised only beside its label.
        if any(secret_spans(f"{first.text}\n{second.text}")):
            why = "they give different secrets"
        return self.finding(
            "warning" if is_sure else "info",
            f"Two facts {'disagree' if is_sure else 'may disagree'}: {wording.clipped(why, 200)}",
            [first, second],
            [
                fixes.forget([second], "The first is right: forget the second"),
                fixes.forget([first], "The second is right: forget the first"),
                Fix("Both are true", dismisses=True),
                fixes.edit(first, "Edit the first"),
                fixes.edit(second, "Edit the second"),
            ],
            "The agent may act on either one.",
        )


def _is_sentence(said: _Said) -> bool:
    return not (said.claim.is_fragment or _LOOSE.search(said.fact.text))


def _disagree(survey: Survey, first: _Said, second: _Said, kind: str) -> bool:
    one, other = first.claim, second.claim
    return (
        _is_one_topic(one, other, kind)
        # In two jottings, a bare number may count anything.
        and (kind != "number" or _is_sentence(first) or _is_sentence(second))
        and len(one.values[kind]) == len(other.values[kind]) == 1
        and [each for each in one.values if _differ(one, other, each)] == [kind]
        and _is_one_thing(survey, first, second)
    )


def _differ(one: Claim, other: Claim, kind: str) -> bool:
    """Version 3 and version 3.11 agree, and so do Ana and Ana Reis."""
    pairs = [sorted((a.meaning, b.meaning), key=len) for a in one.values[kind] for b in other.values.get(kind, ())]
    return bool(pairs) and not any(
        short == long or long.startswith((f"{short}.", f"{short}/")) or f" {short} " in f" {long} "
        for short, long in pairs
    )


def _size(words: Collection[str]) -> float:
    """A Chinese or Japanese character counts as half a word."""
    return sum(min(len(word), 2) for word in words) / 2


def _is_one_topic(one: Claim, other: Claim, kind: str) -> bool:
    """One may say more than the other, or use another verb. It may not have another subject."""
    shared = set(one.topic).intersection(other.topic)
    own = [set(each.topic) - shared for each in (one, other)]
    size, (fewer, more) = _size(shared), sorted(map(_size, own))
    if any(word.startswith(CONTRAST) for words in own for word in words):
        return False
    if kind == "rule":
        return size >= 2 and more == 0
    if kind == "name":
        return size >= 1.5 and fewer == 0 and more <= (size > 2)
    if kind == "number" and (shared.isdisjoint(one.counted) or shared.isdisjoint(other.counted)):
        return False
    if size < 2:
        return size >= 1 and fewer == 0 and more <= (kind not in _VAGUE)
    if fewer * 2 > size or more > size:
        return False
    if not fewer:
        return True
    if (own[0] & one.names and own[1] & other.names) or (one.topic[0] in own[0] and other.topic[0] in own[1]):
        return False
    # "The kitchen speaker" and "the bedroom speaker" are two, whereas a verb comes after all that they share.
    qualified = [
        {b for a, b in pairwise(each.topic) if a in words and b in shared - each.counted}
        for each, words in zip((one, other), own, strict=True)
    ]
    return qualified[0].isdisjoint(qualified[1])


def _has_third_value(group: list[_Said], first: _Said, second: _Said, kind: str) -> bool:
    alike = (each.claim for each in group if each.claim.topic in (first.claim.topic, second.claim.topic))
    return len({claim.values[kind][0].meaning for claim in alike}) > 2


def _is_same_form(*names: str) -> bool:
    """A page such as `user_bea.md` is `user.md` filled in for somebody else."""
    short, long = sorted((name.removesuffix(".md") for name in names), key=len)
    return long.startswith((f"{short}_", f"{short}-"))


def _is_one_thing(survey: Survey, first: _Said, second: _Said) -> bool:
    """The same words under two headings, or on two pages of one kind, may be about two things."""
    places = [" ".join((each.path.removesuffix(".md"), *each.fact.under)) for each in (first, second)]
    settings = [
        set(_SETTING.findall(each.fact.text.lower()) or _SETTING.findall(place.lower()))
        for each, place in zip((first, second), places, strict=True)
    ]
    if all(settings) and settings[0].isdisjoint(settings[1]):
        return False
    (folder, name), (other_folder, other_name) = posixpath.split(first.path), posixpath.split(second.path)
    are_near = survey.in_context(first.path) and survey.in_context(second.path)
    if first.claim.is_fragment and second.claim.is_fragment:
        if _is_same_form(name, other_name):
            return False
        size = _size(set(first.claim.topic).intersection(second.claim.topic))
        if size < 3 and first.claim.topic != second.claim.topic:
            return False
        if size >= 2 and not (are_near and "/" in folder):
            return size >= 3 or len(first.fact.under) + len(second.fact.under) <= 4
        under = first.fact.under, second.fact.under
        is_same_place = under[0][-1:] == under[1][-1:] or len(under[0]) + len(under[1]) <= 2
        return are_near and not (folder == other_folder and "/" in folder) and is_same_place
    for each, rival, place in ((first, second, places[0]), (second, first, places[1])):
        shared = set(each.claim.topic).intersection(rival.claim.topic)
        subject = set(rival.claim.topic) - shared
        is_bare = each.claim.is_fragment and _size(shared) < 2
        if is_bare and subject and stems(place).isdisjoint(subject):
            return False
    return name != other_name or are_near
