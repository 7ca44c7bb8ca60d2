"""The one masker. It learns a secret where that is recognisable, and then hides it wherever it stands.

A mask is as long as its secret, so offsets into a text stay true.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

from memtui.credentials import MASK, Span, is_distinctive, is_private_file, secret_spans, settings

_OPENING = 4
_FEW = 100
_QUOTES = ("''", '""', "``", "“”")


class Masker:
    """Any thread may teach it while others mask."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.shows_secrets = False
        self.lessons: list[Callable[[], object]] = []
        """Work that teaches it, put off until something is to be masked."""
        self.erased: dict[Hashable, Callable[[str], Iterable[Span]]] = {}
        """For each memory, what finds the texts that were erased from it. Only their hashes are known."""
        self._hidden: dict[str, Span] = {}
        """Each known text, and the part of it to hide."""
        self._lengths: dict[str, frozenset[int]] = {}
        """The lengths of the known texts that start with the same few characters."""
        self._words: set[str] = set()
        """Passwords that are also plain words or short numbers."""
        self._joined = 0, ""
        self._read: set[Hashable] = set()
        self.clean: set[Hashable] = set()
        """The keys of the texts in which nothing was recognised."""

    @property
    def known(self) -> int:
        return len(self._hidden)

    def learn(self, text: str, path: str = "", key: Hashable = None) -> None:
        """A text that has a `key` is read only once."""
        if key is not None and (key, path) in self._read:
            return
        for start, end in self.recognise(text, key):
            self.add(text[start:end])
        for line, start in settings(text) if path and is_private_file(path) else ():
            self._keep(line, start, len(line))
        if key is not None:
            self._read.add((key, path))

    def recognise(self, text: str, key: Hashable) -> list[Span]:
        spans = [] if key in self.clean else list(secret_spans(text))
        if key is not None and not spans:
            self.clean.add(key)
        return spans

    def add(self, secret: str) -> bool:
        """Returns whether it is new."""
        if secret in self._hidden or secret in self._words:
            return False
        if is_distinctive(secret):
            self._keep(secret, _shown(len(secret)), len(secret))
        elif len(secret) >= _OPENING:
            self._words.add(secret)
            for opening, closing in map(tuple, _QUOTES):
                self._keep(f"{opening}{secret}{closing}", 1, len(secret) + 1)
        return True

    def _keep(self, text: str, start: int, end: int) -> None:
        self._hidden[text] = start, end
        self._lengths[text[:_OPENING]] = self._lengths.get(text[:_OPENING], frozenset()) | {len(text)}

    def hide(self, text: str, strictly: bool = False) -> str:
        """Pieces of secrets, and passwords that are plain words, are hidden in quotes, or `strictly` anywhere."""
        self._catch_up()
        if len(text) < _OPENING:
            return text
        spans = [(start + _shown(end - start), end) for start, end in secret_spans(text)]
        for start, end in (span for find in list(self.erased.values()) for span in find(text)):
            spans += [word.span() for word in re.compile(r"\S+").finditer(text, start, end)]
        if self._hidden:
            spans += [*self._whole(text), *self._clipped(text)]
            words = re.finditer(r"\w+" if strictly else r"(?<=')\w+(?=')", text)
            spans += [word.span() for word in words if word[0] in self._words or self._is_piece(word[0])]
        return _covered(text, spans) if spans else text

    def count_masks(self, text: str) -> int:
        """How often the text has the mask of a known secret."""
        if MASK * _OPENING not in text:
            return 0
        self._catch_up()
        lengths = {end - start for start, end in list(self._hidden.values())}
        return sum(len(run) in lengths for run in re.findall(f"{MASK}+", text))

    def _catch_up(self) -> None:
        while self.lessons:
            self.lessons.pop()()

    def _whole(self, text: str) -> Iterator[Span]:
        for at in self._starts(text):
            for length in self._lengths[text[at : at + _OPENING]]:
                if span := self._hidden.get(text[at : at + length]):
                    yield at + span[0], at + span[1]

    def _starts(self, text: str) -> Iterator[int]:
        """Where a secret may begin. With thousands of them, reading the text once beats a search for each."""
        if len(self._lengths) > _FEW:
            yield from (at for at in range(len(text)) if text[at : at + _OPENING] in self._lengths)
            return
        for opening in list(self._lengths):
            at = -1
            while (at := text.find(opening, at + 1)) >= 0:
                yield at

    def _is_piece(self, word: str) -> bool:
        return is_distinctive(word) and word in self._all()

    def _all(self) -> str:
        """The secrets, each after a newline."""
        if self._joined[0] != self.known:
            known = list(self._hidden.items())
            whole = (each for each, span in known if span == (_shown(len(each)), len(each)))
            self._joined = len(known), "".join(f"\n{each}" for each in whole)
        return self._joined[1]

    def _clipped(self, text: str) -> Iterator[Span]:
        """The start of a secret before an ellipsis, and the rest of one after it."""
        if "…" not in text:
            return
        joined = self._all()
        for cut in re.finditer(r"…([^\s…]{0,200})", text):
            end = cut.start()
            for at in range(max(end - 200, 0), end - _OPENING):
                if text[at : at + _OPENING] in self._lengths and f"\n{text[at:end]}" in joined:
                    yield at, end
                    break
            if len(rest := cut[1].rstrip(".,;:)'\"`”")) > _OPENING and rest in joined:
                yield end + 1, end + 1 + len(rest)


def _shown(length: int) -> int:
    """The start of a long key says whose it is. A password shows nothing."""
    return _OPENING if length >= 32 else 0


def _covered(text: str, spans: Iterable[Span]) -> str:
    parts, done = [], 0
    for start, end in sorted(spans):
        start = max(start, done)
        parts += [text[done:start], MASK * (end - start)]
        done = max(done, end)
    return "".join([*parts, text[done:]])


MASKER = Masker()


def masked(text: str) -> str:
    """For showing to the person, who may have asked to see secrets."""
    return text if MASKER.shows_secrets else MASKER.hide(text)


def for_the_record(text: str) -> str:
    """For a commit message or a log, which outlasts the secret and may be pushed."""
    return MASKER.hide(text, strictly=True)


def without_secrets(text: str) -> str:
    """For a name that is made from a text. Respelt or cut, a secret would no longer be recognised."""
    return " ".join(word for word in for_the_record(text).split(" ") if MASK not in word)


def masked_data(data: Any, mask: Callable[[str], str] = masked) -> Any:
    """A copy of nested dicts and lists. All of it is read before any is masked."""
    for text in set(_strings(data)):
        MASKER.learn(text)
    return _copy(data, mask)


def _copy(data: Any, mask: Callable[[str], str]) -> Any:
    if isinstance(data, str):
        return mask(data)
    if isinstance(data, dict):
        return {key if str(key).isalpha() else _copy(key, mask): _copy(value, mask) for key, value in data.items()}
    return [_copy(each, mask) for each in data] if isinstance(data, list | tuple) else data


def _strings(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list | tuple):
        for each in data.values() if isinstance(data, dict) else data:
            yield from _strings(each)
