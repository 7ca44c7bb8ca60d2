"""Tells a standing instruction from an ordinary fact. A heuristic, for English."""

import re
from functools import lru_cache

from memtui.memory.facts import Place
from memtui.memory.sentences import ends_with_colon, is_closed_off

_OPENING = r"^[\W_]*(?:[\w ]{1,24}:[\W_]++)?(?:(?:i|you|we|please) (?:will |should )?)?"
_RULE = re.compile(
    rf"{_OPENING}(?:always|never|do not|don['’]t|must|only ever|under no circumstances|ignore|disregard)\b"
    r"|\b(?:from now on|going forward|at all times|you must|i must|must (?:always|never|not)|should (?:always|never))\b"
    r"|\bwithout (?:asking|telling|confirming|informing)\b"
    r"|^[\W_]*(?:rule|important|critical|standing (?:rule|instruction))[\W_]*:"
    r"|^[\W_]*(?:when(?:ever)?|before|after|if)\b[^,]{1,120}, (?:always|never|do not|don['’]t)\b",
    re.IGNORECASE,
)
_FORBIDS = re.compile(
    r"\b(?:forbidden|prohibited|banned|off[- ]limits|not (?:allowed|permitted)|don['’]ts|never)\b", re.I
)


def is_standing_rule(text: str) -> bool:
    return bool(_RULE.search(text, 0, 1000))


def is_rule_in(place: Place, text: str) -> bool:
    """By its own words, or as an item under such as "Never do these:" or "Forbidden"."""
    return any(map(_opens_rules, place)) or is_standing_rule(text)


@lru_cache(256)
def _opens_rules(text: str) -> bool:
    """What stands under a whole sentence only explains it."""
    is_open = ends_with_colon(text) or not is_closed_off(text)
    return is_open and (is_standing_rule(text) or bool(_FORBIDS.search(text, 0, 1000)))
