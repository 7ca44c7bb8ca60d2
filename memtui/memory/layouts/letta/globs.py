"""Letta's patterns for paths. As a regular expression, one with a dozen stars could take years to fail."""

import re
from collections.abc import Collection, Iterator

_PART = re.compile(r"\*\*/|\*\*|[*?]|[^*?]+")


def matches(pattern: object, path: str) -> bool:
    if not isinstance(pattern, str) or ("*" not in pattern and "?" not in pattern):
        return pattern == path
    places: Collection[int] = (0,)  # how much of the path the pattern so far can stand for
    for part in _PART.findall(pattern):
        if not (places := set(_after(part, path, places))):
            return False
    return len(path) in places


def _after(part: str, path: str, places: Collection[int]) -> Iterator[int]:
    if part == "**":
        yield from range(min(places), len(path) + 1)
    elif part == "**/":
        yield from places
        yield from (at + 1 for at in range(min(places), len(path)) if path[at] == "/")
    elif part == "*":
        end = -1
        for at in sorted(places):
            if at > end:
                end = f"{path}/".index("/", at)
                yield from range(at, end + 1)
    elif part == "?":
        yield from (at + 1 for at in places if path[at : at + 1] not in ("", "/"))
    else:
        yield from (at + len(part) for at in places if path.startswith(part, at))
