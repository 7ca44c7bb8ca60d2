"""Turns a fact into claims: a topic, and the value that the fact gives it."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

from memtui.health.contradictions import words
from memtui.health.contradictions.clauses import clauses
from memtui.health.contradictions.context import Scope, Statement, interned
from memtui.health.contradictions.grammar import (
    asserted_values,
    find_action,
    find_conditions,
    find_details,
    find_subject,
    find_verb,
)
from memtui.health.contradictions.tokens import Token, tokenise
from memtui.health.contradictions.values import Value

LONGEST_CLAUSE = 24
LARGEST_TOPIC = 6
YES, NO = Value("stance", "yes", "yes"), Value("stance", "no", "no")

_NONE: frozenset[str] = frozenset()
_INTERVAL = words.stems("interval")
_WHERE = words.stems("lives stored kept saved located location file directory path")
_HOW_OFTEN = frozenset({"morning", "evening", "daily", "weekly", "night", "often", "sometim"})
_PERIODS = {"daily": 1, "weekly": 7, "fortnightly": 14, "monthly": 30}
_NAME = words.stems("name")
_NO_TOPIC = words.NEGATIONS | {"off"}
_UNSAID = words.FILLER | {":", "=", "and"}


@dataclass(frozen=True, slots=True, eq=False)
class Claim:
    fact: Statement
    scope: Scope
    value: Value
    topic_words: tuple[str, ...]
    """In order. As a set they would take up to ten times the memory."""
    conditions: frozenset[str]
    """The words of the topic that narrow the claim."""
    facets: frozenset[str]
    """Words for what a figure measures, such as "limit" or "costs". They are not in the topic."""
    subject: str
    """How to name the topic to a person, if there is a short way."""
    loose: bool = False
    """Whether the value means nothing without a topic."""
    named: frozenset[str] = frozenset()
    """The words that say what the claim is about without help from its context."""
    is_field: bool = False
    """Whether it is written "Label: value", as in a form that is filled in for each subject."""

    @property
    def topic(self) -> frozenset[str]:
        return frozenset(self.topic_words)

    def __reduce__(self) -> tuple[type["Claim"], tuple[object, ...]]:
        """Several times quicker than how a dataclass pickles itself."""
        return Claim, _FIELDS(self)


_FIELDS = attrgetter(*Claim.__slots__)


def read_claims(fact: Statement, scope: Scope) -> Iterator[Claim]:
    for number, clause in enumerate(clauses(fact.text)):
        tokens = tokenise(clause)
        if number and not any(token.text in words.VERBS or token.text == "never" for token in tokens):
            continue  # a remark on the first clause
        if len(tokens) > 2 and tokens[1].text == ":" and tokens[0].stem in words.ASIDES:
            tokens = tokens[2:] if any(token.text in words.VERBS for token in tokens[3:]) else []
        if not 1 < len(tokens) <= LONGEST_CLAUSE or tokens[-1].text == ":":
            continue
        if number and tokens[0].text in ("it", "this", "that", "they", "these"):
            continue
        for claim in _claims(fact, scope, clause, tokens):
            if len(claim.topic_words) <= LARGEST_TOPIC and (not number or len(claim.topic | claim.facets) > 1):
                yield claim


def _claims(fact: Statement, scope: Scope, clause: str, tokens: list[Token]) -> Iterator[Claim]:
    texts = [token.text for token in tokens]
    negations = sum(map(words.NEGATIONS.__contains__, texts)) + (texts[-2:] == [":", "off"])
    said = frozenset({token.stem for token in tokens if token.text not in _NO_TOPIC}) - _UNSAID
    has_value = any(token.value for token in tokens)
    if not has_value and len(said) > LARGEST_TOPIC:
        return
    conditions, is_field = interned(find_conditions(tokens) & said), ":" in texts

    def stance(value: Value, topic: frozenset[str]) -> Claim:
        return Claim(fact, scope, value, tuple(sorted(topic)), conditions, _NONE, "", True, _NONE, is_field)

    if said and negations < 2:
        yield stance(NO if negations else YES, said)
    if not negations and said & _HOW_OFTEN and said - _HOW_OFTEN:  # to do it daily is to do it
        yield stance(YES, said - _HOW_OFTEN)
    if "without" in texts and not negations and len(said) > 2:
        yield stance(NO, said - {"without"})
    if negations or not has_value or not words.SEVERAL.isdisjoint(texts):
        return
    named = interned(said.intersection(token.stem for token in tokens[: find_verb(tokens)]))
    for index, value in asserted_values(clause, tokens):
        if index > find_verb(tokens) and tokens[index].stem in named:
            continue  # "GitLab: issues live in GitLab"
        choice = tokens[index].choice if value.kind != "name" else None
        topic = said - {tokens[index].stem} - find_details(tokens, index) - (choice.about if choice else _NONE)
        facets = topic & _NAME if value.kind == "name" else topic.intersection(words.FACETS)
        facets |= topic & find_action(tokens) - words.SINGLE
        if value.kind == "name" and "/" in value.key:
            facets |= topic & _WHERE
        if facets == topic and not choice:
            facets = _NONE
        if value.kind == "indentation":
            topic = frozenset(word for word in topic if not word.startswith("number="))
        if value.key in _PERIODS:
            value = Value("duration", str(_PERIODS[value.key] * 86400), value.shown)
            topic, facets = topic | _INTERVAL, facets - find_action(tokens)
        if value.kind == "duration" and texts[index - 1] in ("every", "each"):
            topic, conditions = topic | _INTERVAL, interned(conditions | _INTERVAL)
        is_version = value.kind.startswith("version:")
        loose = not value.kind.startswith("version") and (
            not choice or (choice.loose and choice.about.isdisjoint(said))
        )
        subject = value.shown.rpartition(" ")[0] if is_version else find_subject(clause, tokens, index)
        about = tuple(sorted(topic - facets))
        yield Claim(fact, scope, value, about, conditions, interned(facets), subject, loose, named, is_field)
