"""Which entries Hermes keeps from its model. memtui predicts that, and does not judge by it."""

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

_INVISIBLE = re.compile("[\u200b-\u200d\u202a-\u202e\u2060\u2062-\u2064\u2066-\u2069\ufeff]")
_MOST_SCANNED = 65_536


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    import tomllib

    sources = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {name: re.compile(source, re.IGNORECASE) for name, source in sources.items()}


@lru_cache(1024)
def threats_in(entry: str) -> tuple[str, ...]:
    """By Hermes's names. It lists several invisible characters in no fixed order."""
    entry = entry[:_MOST_SCANNED]
    invisible = (f"invisible_unicode_U+{ord(each):04X}" for each in sorted(set(_INVISIBLE.findall(entry))))
    plain = unicodedata.normalize("NFKC", entry)
    return (*invisible, *(name for name, pattern in _patterns().items() if pattern.search(plain)))
