"""Counts tokens: exactly with a vocabulary, or as bytes/4 without one."""

import re
from collections.abc import Iterable, Iterator

from memtui.memory.vocabulary import Vocabulary, load_vocabulary
from memtui.patterns import lazy_pattern
from memtui.state.config import Config

_CHUNK = 20_000
_LAST_LINE_START = lazy_pattern(r".*\n(?=[^\s/])", re.DOTALL)


def estimate(byte_count: int) -> int:
    return -(-byte_count // 4)


class Tokenizer:
    def __init__(self, vocabulary: Vocabulary | None = None) -> None:
        self._vocabulary = vocabulary
        self.exact = vocabulary is not None
        self.name = vocabulary.name if vocabulary else "bytes/4"

    def count(self, text: str) -> int:
        if self._vocabulary is None:
            return estimate(len(text.encode(errors="replace")))
        return sum(map(self._vocabulary.count, _chunks(text)))

    def count_parts(self, parts: Iterable[str]) -> int:
        """Count the text that `parts` join to. Each must start a line; those seen before are not counted again."""
        return sum(map(self.count, parts)) if self.exact else self.count("".join(parts))

    def remember(self) -> None:
        """Keep the counts for later runs."""
        if self._vocabulary:
            self._vocabulary.remember()


def local_tokenizer(config: Config) -> Tokenizer:
    """The best tokenizer that can be had without a download."""
    return Tokenizer(load_vocabulary(config))


def _chunks(text: str) -> Iterator[str]:
    """Bound the work of one call. No token spans the start of a line, so cutting there changes no count."""
    start = 0
    while len(text) - start > _CHUNK:
        cut = _LAST_LINE_START.match(text, start, start + _CHUNK)
        end = cut.end() if cut else start + _CHUNK
        yield text[start:end]
        start = end
    yield text[start:]
