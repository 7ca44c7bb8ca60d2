"""Cuts text into indexed terms, and a typed query into FTS5 expressions. Only letters and digits reach FTS5."""

import re
import sqlite3
import zlib
from array import array
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

from rapidfuzz import process
from rapidfuzz.distance import OSA

from memtui.errors import UsageError
from memtui.patterns import lazy_pattern
from memtui.text import fold
from memtui.words import Span

UNSPACED = lazy_pattern("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f]")
_ASCII = bytes(code if code > 127 else ord(chr(code).lower()) if chr(code).isalnum() else 32 for code in range(256))
_NOT_ASCII = lazy_pattern(r"[^\x00-\x7f]+")
# Letters whose accent is not a separate character in any normal form; and characters that only hide in a word.
_OTHERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"} | dict.fromkeys("\xad\u200b\u200c\u200d\u2060", "")
)


class _Table(dict[int, str]):
    """A table for `str.translate` that computes each character's replacement on first use."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code: int) -> str:
        converted = self[code] = self._convert(chr(code))
        return converted


def _spaced(char: str) -> str:
    return "".join(
        " " if not each.isalnum() else f" {each} " if UNSPACED.match(each) else each for each in folded(char)
    )


_FOLDED, _SPACED = _Table(lambda char: fold(char).lower().translate(_OTHERS)), _Table(_spaced)


def folded(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_FOLDED)


def terms(text: str) -> list[str]:
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: run[0].translate(_SPACED), text)
    return text.encode().translate(_ASCII).decode().split()


def gist(text: str) -> str:
    """A key that is equal for texts that differ only in case, accents, punctuation and markup."""
    return " ".join(terms(text)) or text


def key_of(text: str) -> int:
    """A short number to look a text up by. Different texts may share one."""
    return zlib.crc32(gist(text).encode(errors="surrogatepass"))


_MOST_TERMS, _MOST_GUESSES = 64, 8
_QUOTED = lazy_pattern('["“„]([^"“”„]+)["”“]')
Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Query:
    typed: str
    words: tuple[tuple[Phrase, ...], ...]
    """For each typed word, the runs of terms that may stand for it. The last term of each may be unfinished."""
    required: tuple[Phrase, ...] = ()
    """The runs of terms that every match must have, exactly."""

    @classmethod
    def parse(cls, text: str) -> "Query":
        if not text.strip():
            raise UsageError("there is nothing to look for: give a word or two")
        phrases = [tuple(found[:_MOST_TERMS]) for word in text.split() if (found := terms(word))]
        return cls(" ".join(text.split()), tuple((phrase,) for phrase in phrases[:_MOST_TERMS]))

    def heeding_quotes(self) -> "Query":
        quoted = (tuple(terms(each)[:_MOST_TERMS]) for each in _QUOTED.findall(self.typed)[:_MOST_TERMS])
        return replace(self, required=tuple(filter(None, quoted)))

    def within_required(self, expression: str) -> str:
        return " AND ".join([f"({expression})", *(f'"{" ".join(phrase)}"' for phrase in self.required)])

    @property
    def in_a_row(self) -> str:
        return _quoted(tuple(term for phrases in self.words for term in phrases[0]))

    @property
    def anywhere(self) -> str:
        return " AND ".join(f"({' OR '.join(map(_quoted, phrases))})" for phrases in dict.fromkeys(self.words))

    def forgiving(self, db: sqlite3.Connection) -> "Query":
        """With each word also standing for the indexed words that are a typo away, or that hold it."""
        words: list[tuple[Phrase, ...]] = []
        for (phrase,) in self.words:
            if len(phrase) > 3 and all(map(UNSPACED.match, phrase)):
                # Without spaces, a typo is one character of the run: the rest must be on both sides of it.
                gaps = [(phrase[:at], phrase[at + 1 :]) for at in range(len(phrase))]
                words.append((phrase, *(max(gap, key=len) for gap in gaps if max(map(len, gap)) > len(phrase) / 2)))
            else:
                words += [((term,), *((guess,) for guess in _guesses(db, term))) for term in phrase]
        return replace(self, words=tuple(words))

    def spans(self, text: str) -> tuple[Span, ...]:
        if text.isascii():
            plain, ends = text.lower(), None
        else:
            widths = {char: len(folded(char)) for char in set(text)}
            is_even = set(widths.values()) == {1}
            plain, ends = folded(text), None if is_even else array("I", accumulate(map(widths.__getitem__, text)))
        spans: list[Span] = []
        for match in self._pattern.finditer(plain):
            start, end = match.span()
            if ends:  # where each character ends once it is folded
                start, end = bisect_right(ends, start), max(bisect_right(ends, end), bisect_right(ends, end - 1) + 1)
            if spans and not text[spans[-1][1] : start].strip():
                start = spans.pop()[0]
            spans.append((start, end))
        return tuple(spans)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        phrases = sorted({phrase for each in self.words for phrase in each}, key=lambda each: -len("".join(each)))
        options = [_opening(phrase[0]) + r"[\W_]*".join(map(re.escape, phrase)) for phrase in phrases]
        return re.compile("|".join(options) or re.escape(folded(self.typed) or self.typed))


def _opening(term: str) -> str:
    return "" if UNSPACED.match(term) else r"(?<![0-9a-z\u00c0-\u052f])"


def _quoted(phrase: Phrase) -> str:
    return f'"{" ".join(phrase)}"*'


def _guesses(db: sqlite3.Connection, term: str) -> list[str]:
    if len(term) < 3 or not term.isalpha():
        return []
    if db.execute("SELECT 1 FROM vocabulary WHERE term = ?", (term,)).fetchone() and len(term) < 5:
        return []
    # One typo leaves the first two letters in place, swapped or shifted, or else the last two.
    query = """SELECT term FROM vocabulary WHERE length(term) >= ?1
        AND (instr(term, ?2) OR instr(term, ?3) OR substr(term, 1, 1) IN (?4, ?5)) ORDER BY length(term), term"""
    known = [each for (each,) in db.execute(query, (len(term) - 1, term[:2], term[-2:], term[0], term[1]))]
    holding = [each for each in known if term in each[1:]][:_MOST_GUESSES]
    if len(term) < 4:
        return holding
    starts = dict.fromkeys(each[: len(term) + more] for more in (0, 1) for each in known) if len(term) > 4 else {}
    near = [
        guess
        for choices, typos in ((known, 1 if len(term) < 9 else 2), (list(starts), 1))
        for guess, _, _ in process.extract(term, choices, scorer=OSA.distance, score_cutoff=typos, limit=_MOST_GUESSES)
    ]
    return list(dict.fromkeys([*near, *holding]))
