"""Reads a model's answer, and believes nothing in it that the memory does not bear out."""

import json
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from memtui import wording
from memtui.errors import MemtuiError
from memtui.health.audit.request import FactLine
from memtui.health.audit.store import KINDS, Reference, Reported
from memtui.health.findings import key_of
from memtui.masking import for_the_record
from memtui.memory.facts import normalise
from memtui.patterns import lazy_pattern
from memtui.text import fold

END_MARK = "END OF AUDIT"
_OPENING = lazy_pattern(r'\{\s*"(?:piece|findings)"\s*:')
_NEEDS_NO_EVIDENCE = ("passed", "mismatch")
_SHORTEST_QUOTE = 6
"""In bytes, unless it is a whole fact. Less could be found anywhere."""
_LONGEST_REASON = 400
# Models drop emphasis and straighten punctuation as they copy, which changes no word.
_PLAIN = str.maketrans("“”‘’–—\u2011", "\"\"''---", "*_`\\")


class Answer(NamedTuple):
    piece: int
    findings: list[Any]


def answers_in(reply: str) -> list[Answer]:
    """Fences and chatter are skipped. Raises unless there is an answer and the last one begun is whole."""
    answers, done, is_broken = [], 0, False
    for opening in _OPENING.finditer(reply):
        if opening.start() < done:
            continue
        try:
            found, done = json.JSONDecoder(strict=False).raw_decode(reply, opening.start())
        except (ValueError, RecursionError):
            is_broken = True
            continue
        piece, findings = found.get("piece"), found.get("findings")
        if not (is_broken := found.get("end") != END_MARK or type(piece) is not int or type(findings) is not list):
            answers.append(Answer(piece, findings))
    if not reply.strip():
        raise MemtuiError("the answer is empty")
    if is_broken:
        ends = END_MARK in reply[list(_OPENING.finditer(reply))[-1].start() :]
        raise MemtuiError("the answer is not in the form that was asked for" if ends else "the answer is cut off")
    if not answers:
        raise MemtuiError(f"the answer is not in the form that was asked for: “{wording.clipped(reply, 200)}”")
    return answers


def _plain(text: str) -> str:
    return normalise(text.translate(_PLAIN))


class Quotations:
    """Finds quotations in the memory as it was shown, masks and all."""

    def __init__(self, lines: Iterable[FactLine]) -> None:
        self._files = defaultdict(list)
        for line in lines:
            self._files[line.file.name].append(line)

    def claim(self, finding: Any) -> Reported | None:
        """None if any part of it fails."""
        match finding:
            case {"kind": str(kind), "facts": [*cited], "why": str(why)} if kind in KINDS and why.strip():
                lines = list(filter(None, map(self._line, cited)))
            case _:
                return None
        if len(lines) < max(len(cited), 1):
            return None
        # One long fact can be at odds with itself, but a quotation is no evidence against itself.
        quoted = {(line, _plain(each["quote"])) for line, each in zip(lines, cited, strict=True)}
        if len(quoted) < 2 and kind not in _NEEDS_NO_EVIDENCE:
            return None
        facts = tuple(dict.fromkeys(Reference.to(line.file.path, line.fact) for line in lines))
        reason = wording.clipped(for_the_record(why), _LONGEST_REASON)
        # One word, such as "none" or "outdated", names no event.
        words = fold(str(finding.get("cause"))).split()
        cause = key_of("", words) if len(words) > 1 else ""
        return Reported(kind, reason, finding.get("sure") is True, facts, wording.now(), cause)

    def _line(self, cited: Any) -> FactLine | None:
        match cited:
            case {"path": str(path), "quote": str(quote)} if path in self._files:
                number = cited["line"] if type(cited.get("line")) is int else 0
                holders = _holders(self._files[path], _plain(quote))
                return min(holders, key=lambda line: abs(line.fact.line - number), default=None)
        return None


def _holders(lines: Sequence[FactLine], quote: str) -> Iterable[FactLine]:
    """A quotation may run on into the next fact. It then names the one that holds its middle."""
    texts = [_plain(line.words) for line in lines]
    if len(quote.encode(errors="replace")) < _SHORTEST_QUOTE:
        return (line for line, text in zip(lines, texts, strict=True) if quote and quote in (text, line.fact.text))
    ends = list(accumulate(len(text) + 1 for text in texts))
    # "Port 80" is not a quotation of "Port 8080".
    whole = r"(?<![0-9])" * quote[0].isdigit() + re.escape(quote) + r"(?![0-9])" * quote[-1].isdigit()
    return (lines[bisect_right(ends, sum(found.span()) // 2)] for found in re.finditer(whole, " ".join(texts)))
