"""Two files that give one thing two values, in much the same words."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from memtui import wording
from memtui.credentials import secret_spans
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.prose import DATE, content_words, statements
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document
from memtui.memory.facts import Kind

_VALUE = re.compile(
    r"https?://[^\s`)>*]*[\w/]|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|\b(?:Africa|America|Asia|Australia|Europe)/\w+"
    r"|(?<![A-Za-z\d_#/.-])v?\d+(?:[.,:-]\d+)*"
)
_NO = re.compile(r"(?i)\b(?:not|never|don't|doesn't|nicht|nie|niemals|nunca|não|jamais|не|никогда)\b|不要|不能|禁止")
_ALWAYS = re.compile(r"(?i)\b(?:always|immer|siempre|sempre|toujours|ne|всегда)\b|必[须須]")
_NOT_NOW = re.compile(
    r"(?i)\b(?:was|were|had|used to|previously|formerly|if|when|e\.g|for example|as of)\b|~~|→|->|[?？]|^\["
)
_SETTING = re.compile(r"(?i)\b(?:prod(?=uction\b|\b)|staging|dev(?=elopment\b|\b)|local|test|old|new|before|after)")
_SENTENCE = re.compile(r"(?<=[.!])\s+(?=[A-Z])|。")
_LONGEST, _MOST_WORDS, _MOST_ALIKE, _LONGEST_AMOUNT = 300, 24, 12, 6


class _Claim(NamedTuple):
    topic: str
    value: str
    """A figure or an address; or else always or never."""
    is_field: bool
    fact: Citation


def _claim(sentence: str, fact: Citation) -> _Claim | None:
    values = [each.removeprefix("v") for each in _VALUE.findall(sentence)]
    if len(values) + bool(_NO.search(sentence) or (not values and _ALWAYS.search(sentence))) != 1:
        return None
    if values and sentence.lstrip("`*[").startswith(values[0]) and len(values[0]) > _LONGEST_AMOUNT:
        return None  # An id or an address at the start is what the fact is about.
    rest = _VALUE.sub(" ", sentence) if values else _ALWAYS.sub(" ", _NO.sub(" ", sentence))
    topic = frozenset(content_words(rest))
    if not topic or len(topic) > _MOST_WORDS or (not values and len(topic) < 2):
        return None
    value = values[0] if values else "never" if _NO.search(sentence) else "always"
    return _Claim(
        " ".join(sorted(topic)),
        value,
        _size(topic) < 2 or (_size(topic) < 3 and bool(re.search("[:：] ?", rest))),
        fact,
    )


def _size(words: frozenset[str]) -> float:
    """A Chinese or Japanese character counts as half a word."""
    return sum(min(len(word), 2) for word in words) / 2


class Contradiction(Rule[list[_Claim]]):
    id = "contradiction"

    def note(self, document: Document) -> list[_Claim]:
        found: list[_Claim] = []
        for fact in statements(document):
            if fact.kind is not Kind.ROW and len(fact.text) <= _LONGEST and not _NOT_NOW.search(fact.text):
                place = Citation.of("", fact)
                found += filter(None, (_claim(each, place) for each in _SENTENCE.split(fact.text)))
        return found

    def find(self, survey: Survey, notes: Mapping[str, list[_Claim]]) -> Iterator[Finding]:
        topics: dict[tuple[str, bool], list[tuple[str, _Claim]]] = defaultdict(list)
        for path, claims in notes.items():
            if not (survey.is_record(path) or survey.is_procedure(path)):
                for claim in claims:
                    topics[claim.topic, claim.value in ("always", "never")].append((path, claim))
        for group in topics.values():
            # Many values for one topic are a form that is filled in for many things.
            if not 1 < len(group) <= _MOST_ALIKE or len({claim.value for _, claim in group}) != 2:
                continue
            group.sort(key=lambda each: (survey.in_context(each[0]), each[0]))
            for (path, first), (other, second) in combinations(group, 2):
                places = first.fact.in_file(path), second.fact.in_file(other)
                if _differ(first.value, second.value) and _is_one_thing(survey, *places, first.is_field):
                    yield self._pair(survey, *places, f"one says {first.value} and the other {second.value}")
                    break

    def _pair(self, survey: Survey, first: Citation, second: Citation, why: str) -> Finding:
        # The message quotes the values alone, and a password is recognised only beside its label.
        if any(secret_spans(f"{first.text}\n{second.text}")):
            why = "they give different secrets"
        is_sure = survey.in_context(first.path) or survey.in_context(second.path)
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


def _differ(first: str, second: str) -> bool:
    """Version 3 and version 3.11 agree, and so do 1,000 and 1000."""
    short, long = sorted((each.replace(",", "").rstrip("/") for each in (first, second)), key=len)
    return short != long and not long.startswith((f"{short}.", f"{short}:00"))


def _is_one_thing(survey: Survey, first: Citation, second: Citation, is_field: bool) -> bool:
    """The same words under two headings, or on two pages of one kind, are about two things."""
    if first.path == second.path:
        return False
    settings = [set(_SETTING.findall(" ".join((each.path, *each.under)).lower())) for each in (first, second)]
    if all(settings) and settings[0] != settings[1]:
        return False
    (folder, name), (other_folder, other_name) = posixpath.split(first.path), posixpath.split(second.path)
    are_near = survey.in_context(first.path) and survey.in_context(second.path)
    if is_field:
        return (
            are_near
            and not DATE.search(first.text)
            and not (folder == other_folder and "/" in folder)
            and (first.under[-1:] == second.under[-1:] or len(first.under) + len(second.under) <= 2)
        )
    are_peers = name == other_name or (folder == other_folder and bool(folder))
    return are_near or not are_peers or first.under == second.under != ()
