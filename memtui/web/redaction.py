"""Masks secrets and shows hidden characters in every string of a page.

It reads all the text before it changes any. A password that is recognisable in one place, after "password:", is then
also masked where it stands alone, in a commit's message say.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from memtui.memory.secrets import find_secrets
from memtui.visible import visible

_KEY_BLOCK = re.compile(r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(.*?)(?:END [A-Z0-9 ]{0,30}PRIVATE KEY|\Z)", re.DOTALL)
_KEY_LINE = re.compile(r"[A-Za-z0-9+/=]{16,}")
_SHOWN = 4
_SHORTEST, _LONGEST = 6, 128
_FEW = 100


class Redactor:
    def __init__(self) -> None:
        self._shown: dict[str, int] = {}
        """How many of its first characters each secret may show."""
        self._lengths: dict[str, set[int]] = defaultdict(set)
        """The lengths of the secrets that start with the same few characters."""
        self._in_order: list[str] = []
        self._read: set[str] = set()

    def learn(self, text: str) -> None:
        if text not in self._read:
            self._read.add(text)
            for secret in find_secrets(text):
                self._hide(text[secret.start : secret.end], min(_SHOWN, (secret.end - secret.start) // 5))
            self.learn_keys(text)

    def learn_keys(self, text: str) -> None:
        """A private key's lines are recognisable only by what surrounds them, so this needs the whole file."""
        for block in _KEY_BLOCK.finditer(text) if "PRIVATE KEY" in text else ():
            for line in _KEY_LINE.findall(block[1]):
                self._hide(line, 0)

    def redact(self, data: Any) -> Any:
        """A copy of nested dicts and lists, with each string safe to show."""
        for text in _strings(data):
            self.learn(text)
        self._in_order = sorted(self._shown)
        return self._copy(data)

    def _hide(self, secret: str, shown: int) -> None:
        """A long one is kept in overlapping pieces, so that no comparison is long."""
        for start in range(0, len(secret) - _SHORTEST + 1, _LONGEST // 2):
            first = min(start, max(len(secret) - _LONGEST, 0))
            piece = secret[first : first + _LONGEST]
            self._shown[piece] = 0 if first else shown
            self._lengths[piece[:_SHORTEST]].add(len(piece))

    def _copy(self, data: Any) -> Any:
        if isinstance(data, str):
            return self._clean(str(data))
        if isinstance(data, dict):
            return {key: self._copy(value) for key, value in data.items()}
        return [self._copy(each) for each in data] if isinstance(data, list | tuple) else data

    def _clean(self, text: str) -> str:
        parts, done = [], 0
        for start, end in sorted(self._hidden(text)):
            start = max(start, done)
            parts += [text[done:start], "•" * (end - start)]
            done = max(done, end)
        return visible("".join([*parts, text[done:]]).replace("\r\n", "\n"), keep="\n\t")

    def _hidden(self, text: str) -> Iterator[tuple[int, int]]:
        for at in self._starts(text):
            ahead = text[at : at + _LONGEST]
            for piece in (ahead[:length] for length in self._lengths[ahead[:_SHORTEST]]):
                if piece in self._shown:
                    yield at + self._shown[piece], at + len(piece)
            # A quotation may have been cut off in the middle of a secret.
            clipped = ahead.partition("…")[0]
            if "…" in ahead:
                index = bisect_left(self._in_order, clipped)
                for piece in self._in_order[index : index + 1]:
                    if len(clipped) >= _SHORTEST and piece.startswith(clipped):
                        yield at + self._shown[piece], at + len(clipped)

    def _starts(self, text: str) -> Iterator[int]:
        """Where a secret may begin. With thousands of them, reading the text once beats a search for each."""
        if len(self._lengths) > _FEW:
            yield from (at for at in range(len(text)) if text[at : at + _SHORTEST] in self._lengths)
            return
        for opening in self._lengths:
            at = -1
            while (at := text.find(opening, at + 1)) >= 0:
                yield at


def _strings(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list | tuple):
        for each in data.values() if isinstance(data, dict) else data:
            yield from _strings(each)
