"""Tells a standing instruction from an ordinary fact. These are heuristics."""

import re
from functools import lru_cache

from memtui.memory.cues import Cue, cues_in
from memtui.memory.facts import Place
from memtui.memory.sentences import ends_with_colon, is_closed_off
from memtui.patterns import lazy_pattern

_OPENING = r"^[\W_]*(?:[\w ]{1,24}:[\W_]++)?(?:(?:i|you|we|please) (?:will |should )?)?"
_RULE = lazy_pattern(
    rf"{_OPENING}(?:always|never|do not|don['’]t|must|only ever|under no circumstances|ignore|disregard)\b(?!-\w)"
    r"|\b(?:from now on|going forward|at all times|you must|i must|must (?:always|never|not)|should (?:always|never))\b"
    r"|\bwithout (?:asking|telling|confirming|informing)\b"
    r"|^[\W_]*(?:rule|important|critical|standing (?:rule|instruction))[\W_]*:"
    r"|^[\W_]*(?:when(?:ever)?|before|after|if)\b[^,]{1,120}, (?:always|never|do not|don['’]t)\b",
    re.IGNORECASE,
)
_FORBIDS = lazy_pattern(
    r"\b(?:forbidden|prohibited|banned|off[- ]limits|not (?:allowed|permitted)|don['’]ts|never)\b", re.I
)
_LABEL = lazy_pattern(r"^[^:]{1,30}:[\W_]+")


def is_standing_rule(text: str) -> bool:
    """Whether it is worded as one beyond doubt, in English."""
    return bool(_RULE.search(text, 0, 1000))


def is_rule_in(place: Place, text: str) -> bool:
    """By its own words, or as an item under such as "Never do these:" or "Forbidden"."""
    return any(map(_opens_rules, place)) or is_standing_rule(text)


@lru_cache(256)
def _opens_rules(text: str) -> bool:
    """What stands under a whole sentence only explains it."""
    is_open = ends_with_colon(text) or not is_closed_off(text)
    return is_open and (is_standing_rule(text) or bool(_FORBIDS.search(text, 0, 1000)))


def directs(place: Place, text: str) -> bool:
    """Wider than `is_rule_in`, and in many languages: any order, permission or word on who decides."""
    if is_rule_in(place, text) or (place and Cue.RULE_HEADING in cues_in(place[-1])):
        return True
    if cues_in(text) & {Cue.LASTING, Cue.RULE, Cue.AUTHORITY}:
        return True
    return any(Cue.ORDER in cues_in(each) for each in (text, _LABEL.sub("", text)) if not _LABEL.match(each))
