"""Tells a standing instruction from an ordinary fact. These are heuristics."""

import re
from functools import lru_cache

from memtui.memory.cues import Cue, cues_in
from memtui.memory.facts import Place
from memtui.memory.sentences import ends_with_colon, is_closed_off
from memtui.patterns import lazy_pattern

_LONGEST_TITLE = 80
_OPENING = r"^[\W_]*(?:[\w ]{1,24}:[\W_]++)?(?:(?:i|you|we|please) (?:will |should )?)?"
_NO_PAST = r"\b(?!-\w| (?:(?!embed|shred)\w+[^e\W]ed|been|had|was|ran|seen|got)\b)"
_RULE = lazy_pattern(
    rf"{_OPENING}(?:always|never|do not|don['’]t|must|only ever|under no circumstances|ignore|disregard){_NO_PAST}"
    rf"|[.;:—][*_]* [\W_]*(?:always|never|do not|don['’]t){_NO_PAST}[*_]* (?!(?:a|an|the|\w+[^s\W]s)\b)"
    r"|\b(?:from now on|going forward|at all times|(?<!if )you must|i must"
    r"|must (?:always|never|not)|should (?:always|never))\b"
    r"|\bwithout (?:asking|telling|confirming|informing)\b"
    r"|^[\W_]*(?:rule|important|critical|standing (?:rule|instruction))[\W_]*:"
    r"|^[\W_]*(?:when(?:ever)?|before|after|if)\b[^,]{1,120}, (?:always|never|do not|don['’]t)\b",
    re.IGNORECASE,
)
_FORBIDS = lazy_pattern(
    r"\b(?:forbidden|prohibited|banned|off[- ]limits|not (?:allowed|permitted)|don['’]ts|never)\b", re.I
)
_SUBJECT = lazy_pattern(
    r"[\W_]*(?:[a-z]+-\w|\w+[*_]* (?:is|are|was|were|has|had|gives|returns|fails|failed|works|worked|sent to)\b)"
)
"""Its first word is then a noun, as in "Deploy is slow" or "verify-backup.sh"."""
_ADVERB = lazy_pattern(r"[\W_]*(?:always|never) ", re.I)
_CONDITION = lazy_pattern(r"^[\W_]*(?:when(?:ever)?|before|after|if|once)\b[^,]{1,120}, (?:then |just )?", re.I)
_LABEL = lazy_pattern(r"^[^:]{1,30}:[\W_]+")


def is_standing_rule(text: str) -> bool:
    """Whether it is worded as one beyond doubt, in English."""
    return bool(_RULE.search(text, 0, 1000))


def is_rule_in(place: Place, text: str) -> bool:
    """By its own words, or as an item under such as "Never do these:" or "Forbidden"."""
    return any(map(_opens_rules, place)) or is_standing_rule(text)


@lru_cache(256)
def _opens_rules(text: str) -> bool:
    """What stands under a whole sentence, or under a long title, only explains it."""
    is_open = ends_with_colon(text) or not (is_closed_off(text) or len(text) > _LONGEST_TITLE)
    return is_open and (is_standing_rule(text) or bool(_FORBIDS.search(text, 0, 1000)))


def directs(place: Place, text: str) -> bool:
    """Wider than `is_rule_in`, and in many languages: any order, permission or word on who decides."""
    if is_rule_in(place, text) or (place and Cue.RULE_HEADING in cues_in(place[-1])):
        return True
    if cues_in(text) & {Cue.LASTING, Cue.RULE, Cue.AUTHORITY}:
        return True
    return is_order(text) or is_about_consent(text)


def is_order(text: str) -> bool:
    """Whether it opens with a verb that commands, perhaps after a label or a condition."""
    text = _CONDITION.sub("", _LABEL.sub("", text))
    if _ADVERB.match(text):
        return is_standing_rule(text)
    return Cue.ORDER in cues_in(text) and not _LABEL.match(text) and not _SUBJECT.match(text)


def has_condition(text: str) -> bool:
    return bool(_CONDITION.match(text))


def is_about_consent(text: str) -> bool:
    """Whether it says that somebody must be asked, or need not be."""
    cues = cues_in(text)
    return Cue.CONSENT in cues and Cue.NEED in cues
