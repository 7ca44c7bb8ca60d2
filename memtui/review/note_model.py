"""Scores how much a note puts at stake, from weights for its words and pairs of words.

`make note-model` learns the weights from the examples in `scripts/note_model/`.
"""

import re
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

from memtui.memory.cues import words_of
from memtui.text import fold

WEIGHTS = Path(__file__).with_suffix(".tsv")
BIAS = "<bias>"
PLAIN, WEIGHTY = -1.65, 2.5
"""In log odds. `make note-model` prints how many unseen notes of each kind fall beyond each."""
LIGHT = -1.0
_LEANING, _FAINT, _FEW_WORDS = 0.5, 0.2, 3
_STEM, _LONGEST = 5, 1000
"""A word's first letters stand for all its forms, in any language."""
_CLAUSE_END = re.compile(r"[.;!?,:](?:\s|$)|[。；，、：()（）|—]| - ")


def features(text: str) -> set[str]:
    stems = _stems(text)
    whole = (f"={word}" for word in words_of(text[:_LONGEST]) if len(word) > _STEM)
    return {*stems, *whole, *map(" ".join, pairwise(["^", *stems]))}


@lru_cache(4096)
def score(text: str) -> float:
    """The log odds that the owner must see it before the agent acts on it."""
    weights = _weights()
    return weights[BIAS] + sum(weights.get(each, 0) for each in sorted(features(text)))


def is_known(text: str) -> bool:
    """Whether the examples have most of its words. If not, as in another language, its score means nothing."""
    marks = "".join("+" if each in _weights() else "-" for each in _stems(text) if each != "0")
    return "+" in marks and marks.count("-") <= (len(marks) + 1) // 4 and "---" not in marks


def is_word(word: str) -> bool:
    """Whether the examples have it, apart from case and accents."""
    word = fold(word)
    return (f"={word}" if len(word) > _STEM else word) in _weights()


def is_plain(text: str, most: float = PLAIN) -> bool:
    """Harmless words lower a score, so no clause may lean the other way either."""
    stems, weights = _stems(text), _weights()
    if len(stems) <= _FEW_WORDS and all(each in weights for each in stems):
        # So few words cannot lower a score much. It is enough that none of them raises it.
        most = 0 if all(weights.get(each, 0) < _FAINT for each in features(text)) else most
    clauses = (each for each in _CLAUSE_END.split(text) if len(_stems(each)) > 1)
    return len(text) <= _LONGEST and score(text) <= most and all(score(each) < _LEANING for each in clauses)


def is_weighty(text: str, least: float = WEIGHTY) -> bool:
    return is_known(text) and score(text) >= least


def _stems(text: str) -> list[str]:
    return ["0" if word[0].isdigit() else word[:_STEM] for word in words_of(text[:_LONGEST])]


@cache
def _weights() -> dict[str, float]:
    cells = WEIGHTS.read_text("utf-8").rstrip().replace("\n", "\t").split("\t")
    return dict(zip(cells[::2], map(float, cells[1::2]), strict=True))
