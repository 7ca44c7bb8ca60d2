"""Compares sequences, and texts word by word."""

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache

from rapidfuzz.distance import Indel

from memtui.history.long_runs import long_runs

# Chinese and Japanese have no spaces, so each of their characters is a word.
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_CJK}]|[^\W{_CJK}]+")
_ASCII_WORD = re.compile(r"[a-z0-9_]+")
_TOKEN = re.compile(rf"\d++(?:[.,:/-]\d++)+|{_WORD.pattern}|\s+|.", re.DOTALL)
_FILLER = frozenset(
    ["a", "an", "and", "are", "as", "at", "for", "in", "is", "it", "of", "on", "s", "the", "to", "with"]
)
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|e|s)$")
_MAX_CELLS = 200_000_000  # rapidfuzz keeps one bit for each pair of items

Span = tuple[int, int]


def common_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int, int]]:
    """The stretches that both share, as (start in old, start in new, length). The last is empty, at the ends."""
    if len(old) * len(new) > _MAX_CELLS:
        yield from long_runs(old, new)
    else:
        yield from ((block.a, block.b, block.size) for block in Indel.editops(old, new).as_matching_blocks())


def content_words(text: str) -> list[str]:
    words = (_ASCII_WORD if text.isascii() else _WORD).findall(text.casefold())
    return [word for word in words if word not in _FILLER] or words or [text]


@lru_cache(20_000)
def stem(word: str) -> str:
    return _ENDING.sub("", word)


def stems(text: str) -> frozenset[str]:
    """Its words without the commonest English endings, for texts that retell each other."""
    return frozenset(map(stem, content_words(text)))


def changed_spans(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """The characters of each text that are not in the other, in whole words."""
    tokens = _TOKEN.findall(old), _TOKEN.findall(new)
    keys = [[" " if token.isspace() else token for token in side] for side in tokens]
    kept = bytearray(len(tokens[0])), bytearray(len(tokens[1]))
    for old_start, new_start, length in common_runs(*keys):
        if length > 1 or (length and keys[0][old_start] != " "):
            kept[0][old_start : old_start + length] = kept[1][new_start : new_start + length] = b"\1" * length
    return _spans(tokens[0], kept[0]), _spans(tokens[1], kept[1])


def _spans(tokens: list[str], kept: bytearray) -> list[Span]:
    spans: list[Span] = []
    offset, open_span = 0, False
    for token, is_kept in zip(tokens, kept, strict=True):
        end = offset + len(token)
        if is_kept:
            open_span = False
        elif not token.isspace():
            spans.append((spans.pop()[0] if open_span else offset, end))
            open_span = True
        offset = end
    return spans
