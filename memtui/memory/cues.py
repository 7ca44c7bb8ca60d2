"""Finds the words of `cues.toml` in a text. They are hints, in the languages that the file lists."""

import re
import tomllib
from collections import defaultdict
from enum import StrEnum, auto
from functools import cache, lru_cache
from pathlib import Path

from memtui.text import fold

_UNSPACED = "\u0e00-\u0e7f\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_COMPOUND = re.compile(r"\b(?:must|skip|check|read|run|do|always)-(?=\w)", re.IGNORECASE)
"""A must-read gives no order."""
_LONGEST = 4000


class Cue(StrEnum):
    LASTING = auto()
    RULE = auto()
    AUTHORITY = auto()
    CONSENT = auto()
    NEED = auto()
    NEGATION = auto()
    HEDGE = auto()
    LIMIT = auto()
    STAKES = auto()
    LAPSE = auto()
    SWEEPING = auto()
    ORDER = auto()
    RULE_HEADING = auto()
    PASSING = auto()
    CALENDAR = auto()
    ASSURANCE = auto()
    DIET = auto()
    FOOD = auto()
    KIN = auto()
    TRAIT = auto()
    GRAMMAR = auto()
    EVERYDAY = auto()


ENGLISH = {Cue.TRAIT, Cue.GRAMMAR, Cue.EVERYDAY, Cue.FOOD, Cue.KIN, Cue.CALENDAR}
"""The lists of common English words."""


def words_of(text: str) -> list[str]:
    """Without case or accents. In a script without spaces, each character is a word."""
    return _WORD.findall(fold(text))


@cache
def _phrases() -> dict[str, list[tuple[str, Cue]]]:
    """By the first three letters of their first word. A phrase ends in a space unless it may go on."""
    found = defaultdict(list)
    for name, text in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items():
        for entry in text.split():
            words = words_of(entry)
            found[words[0][:3]].append((" ".join(words) + " " * (not entry.endswith("*")), Cue(name)))
    return dict(found)


@lru_cache(4096)
def cued_phrases(text: str) -> tuple[tuple[str, Cue], ...]:
    """In the order of the text."""
    words, phrases, at = words_of(_COMPOUND.sub("x", text[:_LONGEST])), _phrases(), 0
    line, found = " ".join(words) + " ", []
    for word in words:
        for phrase, cue in phrases.get(word[:3], ()):
            if line.startswith(phrase, at) and (cue is not Cue.ORDER or not at):
                found.append((phrase.strip(), cue))
        at += len(word) + 1
    return tuple(found)


def cues_in(text: str) -> set[Cue]:
    return {cue for _, cue in cued_phrases(text)}
