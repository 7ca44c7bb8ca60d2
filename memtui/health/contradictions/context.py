"""Says whose each fact is, from its file, its headings and the items above it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from memtui.health.contradictions.tokens import (
    AGENT_FILES,
    CHOICES,
    COLLECTIONS,
    DATE,
    FILLER,
    GENERIC,
    USER_FILES,
    stem,
)
from memtui.memory.document import Document
from memtui.memory.facts import IN_ITEM, Fact, Kind, Place, heading_level
from memtui.memory.sentences import ends_with_colon

_PAST = (
    r"change ?logs?|history|journals?|diary|archived?|transcripts?|examples?|templates?|samples?|drafts?"
    r"|deprecated|superseded|obsolete|old|previous|past|rollout summaries|raw memories|dreams"
    r"|(?:daily|work|session|activity) logs?"
)
_UNREAD_PATH = re.compile(rf"\b(?:{_PAST}|logs?|daily(?= ?/)|20\d\d ?[01]\d ?[0-3]\d|20\d\d (?:w?\d\d|q\d))\b")
_UNREAD_SECTION = re.compile(
    rf"\b(?:{DATE})|^\W*v?\d+\.\d+\.\d|(?i:\b(?:{_PAST}|log|timeline|earlier|options|alternatives|candidates|ideas"
    r"|proposals?|rejected|considered|roadmap|backlog|wishlist|anti-?patterns?|don'?ts?|do not|never|avoid|not to"
    r"|out of scope|non-goals|mistakes|e\.g)\b|^\W*(?:before|bad|wrong)\W*$)"
)
_WORD = re.compile(r"[^\W_]+")
# Every fact carries the headings and items above it, so those are bounded.
_LONGEST_TITLE, _DEEPEST = 200, 20


class Scope(NamedTuple):
    path: str
    owner: frozenset[str]
    """Who or what the whole file is about, where its path says so: people/ana.md."""
    file: frozenset[str]
    section: frozenset[str]
    """The words of the path and title, and of the headings and parent items, that might name a subject."""
    item: frozenset[str]
    """Those of the section that come from parent items and minor headings, which nearly always name one."""
    words: tuple[str, ...]
    """All the words of these."""
    place: tuple[str, ...]
    """The headings and parent items as written."""


class Statement(NamedTuple):
    """As much of a fact as judging needs: a large memory keeps tens of thousands."""

    text: str
    line: int
    number: int
    """Its position among the facts of its file."""
    kind: Kind
    place: Place


USER, AGENT = frozenset({"<user>"}), frozenset({"<agent>"})


@lru_cache(4096)
def interned(stems: frozenset[str]) -> frozenset[str]:
    """One copy of a set that recurs. Even an empty one takes 200 bytes."""
    return stems


def is_read(path: str) -> bool:
    """Logs, archives, templates and examples don't claim that anything is so now."""
    return not _UNREAD_PATH.search(re.sub(r"[-_.]", " ", path.lower()))


def scoped(path: str, document: Document) -> Iterator[tuple[Statement, Scope]]:
    """The facts that may state something current."""
    parts = path.lower().rpartition(".")[0].split("/")
    owner, path_words = _owner(parts), _stems(" ".join(parts))
    scopes: dict[Place, Scope | None] = {}
    opening = ""
    for number, fact in enumerate(document.facts):
        if fact.kind not in (*IN_ITEM, Kind.SENTENCE, Kind.ENTRY) or not fact.text or len(fact.place) > _DEEPEST:
            continue
        opening = opening if fact.kind is Kind.SEQUEL else fact.text
        # A list item's later sentences speak of its first.
        place = (*fact.place, opening) if fact.kind is Kind.SEQUEL else fact.place
        if place not in scopes:
            major = sum(each.kind is Kind.HEADING and heading_level(each.source) < 3 for each in fact.ancestors)
            scopes[place] = _scope(path, owner, path_words, major, tuple(text[:_LONGEST_TITLE] for text in place))
        is_caption = fact.kind is Kind.SENTENCE and (ends_with_colon(fact.text) or _is_bold_line(fact))
        if (scope := scopes[place]) and not (is_caption and ":" in fact.text) and not fact.source.startswith(">"):
            yield Statement(fact.text, fact.line, number, fact.kind, fact.place), scope


def _is_bold_line(fact: Fact) -> bool:
    return fact.text[:2] == "**" == fact.text[-2:] and not fact.text.endswith((".**", "!**"))


def _scope(path: str, owner: frozenset[str], path_words: frozenset[str], major: int, place: Place) -> Scope | None:
    """`major` counts the headings of the two top levels, with which the place begins."""
    if any(_UNREAD_SECTION.search(text) for text in place):
        return None
    section = _stems(" ".join(place))
    file = _specific(path_words) - COLLECTIONS
    item = _specific(_stems(" ".join(place[major:])))
    own = _specific(section) - file
    return Scope(path, interned(owner), interned(file), interned(own), interned(item), (*path_words | section,), place)


def _owner(parts: list[str]) -> frozenset[str]:
    names = [part for part in parts if not part.startswith(".")] or parts
    if names[-1].startswith(("project_", "project-")):
        names = [*names[:-1], "project", names[-1][8:]]
    owner: frozenset[str] = frozenset()
    is_wanted = False
    for name in names:
        if stem(name) in COLLECTIONS:
            is_wanted = True
        elif is_wanted and (found := _specific(_stems(name))):
            owner, is_wanted = found, False
    if owner:
        return owner
    if not USER_FILES.isdisjoint([*names, *_WORD.findall(names[-1])]):
        return USER
    return AGENT if parts[-1] in AGENT_FILES else frozenset()


def _stems(text: str) -> frozenset[str]:
    return frozenset(
        CHOICES[word].member if word in CHOICES else stem(word)
        for word in _WORD.findall(text.lower())
        if len(word) > 1 or not word.isascii() or word.isdigit()
    )


def _specific(stems: frozenset[str]) -> frozenset[str]:
    return stems - GENERIC - FILLER
