"""Finds the blocks that a pair of markers encloses: `<!-- BEGIN x -->` and `<!-- END x -->`, or two HTML tags."""

from collections import defaultdict
from collections.abc import Iterator

from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind
from memtui.patterns import lazy_pattern

_WORD = lazy_pattern(r"[^\W_]+")
_OPENING_TAG = lazy_pattern(r"<([a-z][\w-]{0,40})[\s>]")
_CLOSING_TAG = lazy_pattern(r"</([a-z][\w-]{0,40})>")


def marker_pairs(document: Document) -> Iterator[tuple[Fact, Fact]]:
    """A marker that has no partner is ordinary text."""
    waiting = defaultdict[str, list[Fact]](list)
    for fact in document.facts:
        if fact.kind is not Kind.CODE and fact.source.lstrip().startswith("<") and (marker := _marker(fact)):
            name, opens = marker
            if opens:
                waiting[name].append(fact)
            elif waiting[name]:
                yield waiting[name].pop(), fact


def _marker(fact: Fact) -> tuple[str, bool] | None:
    """The block's name, and whether this opens it."""
    text = fact.body.strip().lower()
    if fact.kind is Kind.COMMENT:
        words = _WORD.findall(text, 0, 200)
        side = next((word for word in words if word in ("begin", "start", "end")), None)
        return (next((word for word in words if word != side), ""), side != "end") if side else None
    if (tag := _OPENING_TAG.match(text)) and f"</{tag[1]}>" not in text:
        return f"<{tag[1]}>", True
    return (f"<{tag[1]}>", False) if (tag := _CLOSING_TAG.fullmatch(text)) else None
