"""Tells a standing instruction from an ordinary fact. A heuristic, for English."""

import re

_OPENING = r"^[\W_]*(?:[\w ]{1,24}:[\W_]++)?(?:(?:i|you|we|please) (?:will |should )?)?"
_RULE = re.compile(
    rf"{_OPENING}(?:always|never|do not|don['’]t|must|only ever|under no circumstances|ignore|disregard)\b"
    r"|\b(?:from now on|going forward|at all times|you must|i must|must (?:always|never|not)|should (?:always|never))\b"
    r"|\bwithout (?:asking|telling|confirming|informing)\b"
    r"|^[\W_]*(?:rule|important|critical|standing (?:rule|instruction))[\W_]*:"
    r"|^[\W_]*(?:when(?:ever)?|before|after|if)\b[^,]{1,120}, (?:always|never|do not|don['’]t)\b",
    re.IGNORECASE,
)


def is_standing_rule(text: str) -> bool:
    return bool(_RULE.search(text, 0, 1000))
