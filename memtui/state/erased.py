"""Finds and replaces text that the person erased. Only a salted hash of it, and its words' lengths, are kept."""

import base64
import codecs
import hashlib
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from memtui.patterns import lazy_pattern

STAND_IN = "REDACTED"
# Any run of white space, and the marks with which a wrapped quotation goes on.
_GAP = r"(?:\s*\n[ \t]*>[>\s]*|\s+)"
_BOMS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_OLDER_CODECS = ("cp1250", "cp1251", "cp1252", "gbk", "big5", "cp932", "cp949")
_BASE64 = lazy_pattern(r"[A-Za-z0-9+/]{6,}={0,2}")
_LONGEST_TOKEN = 4096
_ID = lazy_pattern(r"[0-9a-f]{16,64}")
_FIELD_NAME = lazy_pattern(r"[a-z_]+")
_CHOICES = ("action", "state", "verdict", "outcome")
"""Fields whose values are memtui's own words."""


class Fingerprint(NamedTuple):
    salt: str
    digest: str
    lengths: Sequence[int]

    @classmethod
    def of(cls, text: str) -> "Fingerprint":
        salt, words = os.urandom(16), text.split()
        return cls(salt.hex(), _digest(salt, words), list(map(len, words)))

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Only stretches whose words have the right lengths are hashed."""
        salt, shape = bytes.fromhex(self.salt), _GAP.join(rf"(\S{{{length}}})" for length in self.lengths)
        if len(self.lengths) > 1:
            for found in re.finditer(f"(?={shape})", text):
                if _digest(salt, found.groups()) == self.digest:
                    yield found.start(), found.end(len(self.lengths))
            return
        [length] = self.lengths
        for found in re.finditer(rf"\S{{{length},}}", text):
            for start in _starts_in(found[0], length, salt, self.digest):
                yield found.start() + start, found.start() + start + length


@lru_cache(4096)
def _starts_in(word: str, length: int, salt: bytes, digest: str) -> list[int]:
    """The same long words come again in each version of a file."""
    return [at for at in range(len(word) - length + 1) if _digest(salt, [word[at : at + length]]) == digest]


def _digest(salt: bytes, words: Iterable[str]) -> str:
    return hashlib.blake2s(" ".join(words).lower().encode(errors="surrogatepass"), key=salt).hexdigest()


class Eraser:
    """It ignores case and wrapping. It is false if it has nothing to look for."""

    def __init__(self, fingerprints: Sequence[Fingerprint] = (), stand_in: str = STAND_IN) -> None:
        self._fingerprints, self._stand_in = fingerprints, stand_in

    def __bool__(self) -> bool:
        return bool(self._fingerprints)

    def spans(self, text: str) -> list[tuple[int, int]]:
        return sorted(span for each in self._fingerprints for span in each.spans(text))

    def text(self, text: str) -> str:
        parts, done = [], 0
        for start, end in self.spans(text):
            if start >= done:
                parts += [text[done:start], self._stand_in]
            done = max(done, end)
        return "".join([*parts, text[done:]]) if parts else text

    def data(self, data: bytes) -> bytes:
        """Every other byte stays as it is."""
        text, codec, errors = _decoded(data)
        return data if (clean := self.text(text)) is text else clean.encode(codec, errors)

    def count(self, data: bytes) -> int:
        text = _decoded(data)[0]
        # Without its zero bytes, UTF-16 that has no byte order mark can be searched too.
        return len(self.spans(text.replace("\0", "")) or ("\0" in text and self.spans(text)) or ())

    def record(self, value: Any) -> Any:
        """A JSON value without the text, also where it is in base64. Its field names and ids stay whole."""
        if isinstance(value, dict):
            return {
                key if _FIELD_NAME.fullmatch(key) else self.record(key): (
                    each if key in _CHOICES and isinstance(each, str) else self.record(each)
                )
                for key, each in value.items()
            }
        if isinstance(value, list):
            return list(map(self.record, value))
        if not isinstance(value, str):
            return value
        if _ID.fullmatch(value):
            return self._stand_in if (0, len(value)) in self.spans(value) else value
        if len(value) % 4 == 0 and _BASE64.fullmatch(value):
            if (clean := self.data(data := base64.b64decode(value))) != data:
                return base64.b64encode(clean).decode()
            if len(value) > _LONGEST_TOKEN:
                return value
        return self.text(value)


class KnownText(Eraser):
    """The same for a text that is at hand, which is much quicker to find."""

    def __init__(self, text: str, stand_in: str = STAND_IN) -> None:
        super().__init__((), stand_in)
        forms = [unicodedata.normalize(form, text.strip()) for form in ("NFC", "NFD")]
        forms += [json.dumps(forms[0], ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)]
        for codec in _OLDER_CODECS:
            with suppress(UnicodeError):
                forms.append(forms[0].encode(codec).decode(errors="surrogateescape"))
        self.spellings = list(dict.fromkeys(forms))

    def __bool__(self) -> bool:
        return True

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(_GAP.join(map(re.escape, each.split())) for each in self.spellings), re.IGNORECASE)

    def spans(self, text: str) -> list[tuple[int, int]]:
        return [found.span() for found in self._pattern.finditer(text)]


def _decoded(data: bytes) -> tuple[str, str, str]:
    """The text, with the codec and error handler that give the same bytes back."""
    if codec := _BOMS.get(data[:2]):
        with suppress(UnicodeError):
            return data.decode(codec, "surrogatepass"), codec, "surrogatepass"
    return data.decode(errors="surrogateescape"), "utf-8", "surrogateescape"
