"""How numbers, times and places are put into words, the same in every front end."""

import time
from collections.abc import Iterable
from datetime import datetime

from memtui.masking import masked

_AGES = ((365 * 86400, "y"), (30 * 86400, "mo"), (7 * 86400, "w"), (86400, "d"), (3600, "h"), (60, "min"))
_MOST_SHOWN, _LONGEST_SHOWN = 5, 60


def now() -> float:
    return time.time()


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Iterable[str]) -> str:
    """A few names, and how many more there are."""
    *first, last = list(dict.fromkeys(names)) or ["nothing"]
    if len(first) > 2:
        return f"{', '.join(first[:2])} and {len(first) - 1:,} more"
    return f"{', '.join(first)} and {last}" if first else last


def amount(number: int, exact: bool = True) -> str:
    return f"{'' if exact else '≈'}{number:,}"


def signed(number: int, exact: bool = True) -> str:
    if not number:
        return "0"
    return f"{'' if exact else '≈'}{'+' if number > 0 else '−'}{abs(number):,}"


def age(timestamp: float) -> str:
    seconds = now() - timestamp
    return next((f"{int(seconds // span)} {unit}" for span, unit in _AGES if seconds >= span), "now")


def ago(timestamp: float) -> str:
    short = age(timestamp)
    return "just now" if short == "now" else f"{short} ago"


def size(byte_count: int) -> str:
    if byte_count < 1000:
        return count(byte_count, "byte")
    return f"{byte_count / 1e3:.1f} kB" if byte_count < 1e6 else f"{byte_count / 1e6:.1f} MB"


def clipped(text: str, length: int) -> str:
    """Masked before it is cut, since half a secret is not recognised."""
    return text if len(text) <= length else f"{masked(text[: length + 400])[: length - 1]}…"


def with_subject(synopsis: str | None, subject: str) -> str:
    """A row of the command line, which has no pane to show the subject in."""
    return f"{synopsis}  [{subject}]" if synopsis and subject else synopsis or subject


def sentence(message: str) -> str:
    """An error message as a sentence. One that starts with a path keeps the path's spelling."""
    first = message.partition(" ")[0]
    text = message[:1].upper() + message[1:] if first.isalpha() and first not in ("git", "memtui") else message
    return f"{text}." if text[-1:].isalnum() and "\n" not in text else text


def suggestion(word: str, known: tuple[str, ...]) -> str:
    """What to try instead of a word that is not known."""
    from difflib import get_close_matches

    if close := get_close_matches(word, known, 1):
        return f"did you mean {close[0]}?"
    return f"expected one of {', '.join(known)}"


def place_label(place: tuple[str, ...]) -> str:
    return " › ".join(place)


def short_place(place: tuple[str, ...]) -> str:
    """For beside a fact. Mask its secrets first, since half of one is not recognised."""
    shown = place if len(place) <= _MOST_SHOWN else (place[0], "…", *place[2 - _MOST_SHOWN :])
    return place_label(tuple(clipped(each, _LONGEST_SHOWN) for each in shown))


def severity_counts(severities: list[str]) -> list[str]:
    """Such as "2 errors" and "1 note", worst first."""
    nouns = {"error": "error", "warning": "warning", "info": "note"}
    return [count(severities.count(each), noun) for each, noun in nouns.items() if each in severities]


def moment(time: float) -> str:
    return f"{datetime.fromtimestamp(time):%d %b %Y, %H:%M}".lstrip("0")
