"""Decides whether two claims contradict each other, and whether a rewording changes only a figure."""

import math
import re
from collections import Counter
from enum import IntEnum

from memtui.health.contradictions.claims import NO, Claim
from memtui.health.contradictions.context import AGENT, USER
from memtui.health.contradictions.tokens import (
    ATTRIBUTES,
    FACETS,
    FIGURE,
    LOWER_BOUND,
    PHRASES,
    QUALIFIERS,
    UNITS,
    Value,
    differ,
    read_figure,
    stem,
    stems,
)
from memtui.memory.facts import Kind

MOST_CONTEXT = 2
"""A file and section with more unexplained words than this are about something of their own."""

_ROUGHLY = re.compile(r"(?:\b(?:about|around|roughly|approximately|nearly) |[~≈] ?)\W?\d", re.IGNORECASE)
_AMOUNTS = frozenset(measure for measure, _ in UNITS.values())
_PERSONAL = stems("live employer born birthday timezone pronoun drive age name manager email phone")


class Certainty(IntEnum):
    """How sure it is that two claims contradict each other."""

    NONE = 0
    UNSURE = 1
    SURE = 2


def judge(a: Claim, b: Claim) -> Certainty:
    if (
        (a.fact == b.fact and a.scope.path == b.scope.path)
        or not (topic := _same_topic(a, b))
        or not differ(a.value, b.value)
    ):
        return Certainty.NONE
    if a.value.kind == "name" and _shape(a) != _shape(b):
        return Certainty.NONE
    if a.value.kind == "weekday" and a.scope == b.scope and a.value.shown[-1] == "s" == b.value.shown[-1]:
        return Certainty.NONE  # "Swims on Mondays", "Swims on Thursdays"
    if _is_rounded(a, b):
        return Certainty.NONE
    if not _same_measure(a, b) or _meets_bound(a, b) or _meets_bound(b, a):
        return Certainty.NONE
    return min(topic, _same_subject(a, b))


def explain(a: Claim, b: Claim) -> str:
    if a.value.kind == "stance":
        return "One rules out what the other says"
    first, second = a.value.shown, b.value.shown
    if a.value.kind.startswith("version:"):
        first, second = a.value.key, b.value.key
    if subject := max(a.subject, b.subject, key=len):
        return f"{subject} is {first} in one and {second} in the other"
    return f"One says {first} and the other says {second}"


def _same_topic(a: Claim, b: Claim) -> Certainty:
    """A word that only one has must be in the other's context, or be one small detail."""
    only_a, only_b = _unexplained(a, b), _unexplained(b, a)
    if only_a and only_b:
        return Certainty.NONE
    shared = (a.topic | b.topic) - only_a - only_b
    if not shared and (a.loose and b.loose):
        return Certainty.NONE
    fuller, other, extra = (a, b, only_a) if only_a else (b, a, only_b)
    if a.value.kind == "stance":
        ban, rule = (a, b) if a.value is NO else (b, a)
        if ban.topic - rule.topic - rule.scope.file or not ban.topic & rule.topic:
            return Certainty.NONE  # a narrower ban is an exception to the rule
    if not extra:
        return Certainty.SURE
    if len(extra) > 1 or extra & fuller.conditions or len(a.topic & b.topic) < min(len(shared), 2):
        return Certainty.NONE
    if a.value.kind == "stance" and (a.is_field or b.is_field or len(a.topic & b.topic) < 3):
        return Certainty.NONE
    if a.scope == b.scope and a.value.kind != "stance" and not extra & ATTRIBUTES:
        return Certainty.NONE  # side by side, the extra word is there to tell them apart
    if shared and shared <= _PERSONAL:
        is_users = other.scope.owner == USER and fuller.scope.owner in (USER, frozenset())
        return Certainty.UNSURE if is_users and extra.issubset(fuller.scope.words) else Certainty.NONE
    is_named = bool((a.named | b.named) & shared - ATTRIBUTES) and not other.facets
    return Certainty.UNSURE if len(shared) > 1 or is_named or not (a.loose or b.loose) else Certainty.NONE


def _unexplained(claim: Claim, other: Claim) -> frozenset[str]:
    return claim.topic.difference(other.topic_words, other.facets, other.scope.words)


def _is_rounded(a: Claim, b: Claim) -> bool:
    """ "About 900 MB" agrees with "912 MB"."""
    if not any(_ROUGHLY.search(claim.fact.text) for claim in (a, b)) or a.value.kind not in _AMOUNTS:
        return False
    return math.isclose(float(a.value.key), float(b.value.key), rel_tol=0.15)


def _shape(claim: Claim) -> tuple[bool, ...]:
    """An address, a command and a name are not rivals."""
    text = claim.value.key
    return "://" in text, "@" in text, " " in text


def _same_measure(a: Claim, b: Claim) -> bool:
    if not (a.facets and b.facets):
        return True
    if a.facets <= b.topic or b.facets <= a.topic:
        return True
    first, second = ({facet for word in claim.facets for facet in FACETS.get(word, (word,))} for claim in (a, b))
    return first <= second or second <= first


def _meets_bound(bound: Claim, claim: Claim) -> bool:
    """ "Python 3.10 or later" agrees with "Python 3.12"."""
    if not bound.value.kind.startswith("version") or not bound.facets & LOWER_BOUND:
        return False
    least, version = ([part.zfill(9) for part in each.value.key.split(".")] for each in (bound, claim))
    return not claim.facets & LOWER_BOUND and version >= least


def _same_subject(a: Claim, b: Claim) -> Certainty:
    """Whether the files and sections leave the two claims about one thing."""
    x, y = a.scope, b.scope
    if x == y:
        is_record = a.is_field and b.is_field and a.fact.kind is Kind.SENTENCE and b.fact.line - a.fact.line > 1
        return Certainty.NONE if is_record else Certainty.SURE
    said = a.topic | b.topic
    telling = (a.topic & b.topic) - ATTRIBUTES
    only_x, only_y = (x.file | x.section).difference(y.words, said), (y.file | y.section).difference(x.words, said)
    if (only_x | only_y) & (QUALIFIERS | x.item | y.item):
        return Certainty.NONE
    if x.owner and y.owner and x.owner != y.owner:
        if {x.owner, y.owner} == {USER, AGENT}:
            return Certainty.NONE if said <= ATTRIBUTES else Certainty.SURE
        if x.owner - y.owner <= b.topic or y.owner - x.owner <= a.topic:
            return Certainty.SURE if x.owner & said or y.owner & said else Certainty.NONE
        return Certainty.NONE
    if not only_x and not only_y:
        return Certainty.SURE
    is_named = bool(telling & (a.named | b.named)) and not (a.is_field and b.is_field) and x.path != y.path
    if is_named and max(len(only_x), len(only_y)) <= MOST_CONTEXT + 1:
        return Certainty.UNSURE if (only_x and only_y) or len(telling) < 2 else Certainty.SURE
    if max(len(only_x), len(only_y)) > MOST_CONTEXT:
        is_prose = a.value.kind.startswith("version:") or not (a.is_field or b.is_field)
        return Certainty.UNSURE if is_prose and telling and not (only_x and only_y) else Certainty.NONE
    if ((x.file | x.section) & b.topic and not only_y) or ((y.file | y.section) & a.topic and not only_x):
        return Certainty.SURE
    if only_x and only_y:
        is_form = x.path == y.path or (a.is_field and b.is_field) or bool(only_x & x.file and only_y & y.file)
        is_told = len(telling) > 1 or (not is_form and not a.loose)
        return Certainty.UNSURE if is_told and x.path != y.path and not (a.is_field and b.is_field) else Certainty.NONE
    if telling:
        return Certainty.SURE if len(telling) > 1 else Certainty.UNSURE
    if (x.owner or y.owner) not in (USER, frozenset()) or only_x & x.file or only_y & y.file:
        return Certainty.NONE if a.loose and len(said) < 2 else Certainty.UNSURE
    return Certainty.UNSURE


_NUMBER_WORDS = "|".join(word for word, meaning in PHRASES.items() if meaning.isdigit())
_FIGURE = re.compile(rf"(?<![\w.#])(?:{FIGURE}|(?P<spelled>(?i:{_NUMBER_WORDS}))\b)")
_STAMP = re.compile(r"\b(?:last|updated|modified|as of|checked|verified|so far)\b", re.IGNORECASE)
_IDLE = frozenset({"a", "an", "the", "now", "currently"})


def changed_figure(old_text: str, new_text: str) -> tuple[str, str] | None:
    """The old and the new value, if only a figure changed and the new text doesn't explain it."""
    old, new = _figures(old_text), _figures(new_text)
    if len(old) != len(new) or _words(old_text) != _words(new_text):
        return None
    changed = [(a, b) for a, b in zip(old, new, strict=True) if _differ(a, b)]
    if len(changed) != 1 or (changed[0][1].kind in ("date", "time") and _STAMP.search(new_text)):
        return None
    return changed[0][0].shown, changed[0][1].shown


def _figures(text: str) -> list[Value]:
    return [
        Value("number", PHRASES.get(match[0].lower(), ""), match[0])
        if match["spelled"]
        else read_figure(match.lastgroup or "", match[0])
        for match in _FIGURE.finditer(text)
    ]


def _words(text: str) -> Counter[str]:
    """An explanation adds words, so texts with the same words have none."""
    return Counter(stem(word) for word in re.findall(r"\w+", _FIGURE.sub(" ", text).lower()) if word not in _IDLE)


def _differ(old: Value, new: Value) -> bool:
    if old.kind == new.kind == "number" and "." in old.shown and "." in new.shown:
        return old.shown != new.shown  # 3.1 and 3.10 may be versions
    return old.kind != new.kind or differ(old, new)
