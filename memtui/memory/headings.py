"""A file's headings: what stands under each, the anchor that links to it, and finding the one that a person names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from memtui import wording
from memtui.errors import MemtuiError, UsageError
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind, normalise
from memtui.memory.places import title_of
from memtui.patterns import lazy_pattern
from memtui.text import fold

_MOST_NAMED = 8
_WORD = lazy_pattern(r"[^\W_]+")
_OPENING_TAG = lazy_pattern(r"<([a-z][\w-]{0,40})[\s>]")
_CLOSING_TAG = lazy_pattern(r"</([a-z][\w-]{0,40})>")


def headings(document: Document) -> list[Fact]:
    return [fact for fact in document.facts if fact.kind is Kind.HEADING]


def main_headings(document: Document) -> list[Fact]:
    """The outermost, or if one title stands over them all, those directly under it."""
    depth = 0 if title_of(document.facts) is None else 1
    return [heading for heading in headings(document) if len(heading.place) == depth]


def under(document: Document, heading: Fact) -> list[Fact]:
    """The rest of its section, with its subsections."""
    level, following = heading.heading_level, islice(document.facts, document.facts.index(heading) + 1, None)
    return list(takewhile(lambda fact: fact.kind is not Kind.HEADING or fact.heading_level > level, following))


def enclosed(document: Document, heading: Fact) -> list[Fact]:
    """What is under it, up to a marker whose partner is elsewhere. The program that wrote the two looks for both."""
    facts = under(document, heading)
    inside = set(facts)
    parted = {each for pair in marker_pairs(document) if not inside.issuperset(pair) for each in pair}
    return list(takewhile(lambda fact: fact not in parted, facts))


def marker_pairs(document: Document) -> Iterator[tuple[Fact, Fact]]:
    """Such as `<!-- BEGIN x -->` and `<!-- END x -->`, or two HTML tags. One that has no partner is ordinary text."""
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


def slug(text: str) -> str:
    """As GitHub makes an anchor of a heading."""
    shown = re.sub(r"\]\([^()]*\)|\s+#+$", "", normalise(text))
    return re.sub(r"[^\w\- ]", "", shown.lower()).replace(" ", "-")


def anchors(document: Document) -> dict[str, Fact]:
    """A heading that repeats an earlier one gets a number."""
    found, seen = {}, Counter[str]()
    for heading in headings(document):
        name = slug(heading.text)
        found[f"{name}-{seen[name]}" if seen[name] else name] = heading
        seen[name] += 1
    return found


def find_heading(document: Document, path: str, typed: str) -> Fact:
    """`typed` is a heading's words, "Parent > Child", or "Heading (2)" for the second that has those words."""
    every = headings(document)
    if not (wanted := normalise(typed)):
        raise UsageError("the heading is empty; give its words, such as --section Deploys")
    if not every:
        raise MemtuiError(f"{path} has no headings, so it has no sections")
    found = _named(every, wanted)
    if not found and (numbered := re.fullmatch(r"(.+) \(([1-9]\d{0,5})\)", wanted)):
        found = _named(every, numbered[1])[int(numbered[2]) - 1 :][:1]
    if not found:
        from difflib import get_close_matches

        texts = {fold(heading.text): heading for heading in every}
        last = fold(wanted.rpartition(">")[2].strip("# "))
        close = [text for text in texts if last in text] or get_close_matches(last, texts, 3)
        advice = f"did you mean {_listed(every, [texts[each] for each in close], ' or ')}?" if close else ""
        raise MemtuiError(f"{path} has no heading '{typed}'; {advice or f'it has {_listed(every, every)}'}")
    if len(found) > 1:
        raise MemtuiError(f"{path} has {len(found):,} headings '{typed}'; name one as {_listed(every, found, ' or ')}")
    return found[0]


def _named(every: Sequence[Fact], wanted: str) -> list[Fact]:
    """The exact words come first, then those that differ only in case, accents and punctuation."""
    bare = re.sub(r"^#{1,6} ", "", wanted)
    for key in (str, lambda text: slug(fold(text)).strip("-_") or text):
        for *parents, last in ([key(bare)], [key(part.strip()) for part in re.split("[>›]", bare)]):
            if found := [each for each in every if key(each.text) == last and _has(map(key, each.place), parents)]:
                return found
    return []


def _has(place: Iterator[str], parents: Sequence[str]) -> bool:
    """In that order, though others may stand between them."""
    return all(parent in place for parent in parents)


def _listed(every: Sequence[Fact], some: Sequence[Fact], joint: str = ", ") -> str:
    more = f" and {len(some) - _MOST_NAMED:,} more" * (len(some) > _MOST_NAMED)
    return joint.join(f"'{wording.clipped(name_of(every, each), 200)}'" for each in some[:_MOST_NAMED]) + more


def name_of(every: Sequence[Fact], heading: Fact) -> str:
    """The shortest name by which `find_heading` finds it."""
    path = (*heading.place, heading.text)
    for name in (" > ".join(path[-length:]) for length in range(1, len(path) + 1)):
        if _named(every, name) == [heading]:
            return name
    same = _named(every, heading.text)
    return f"{heading.text} ({same.index(heading) + 1})" if heading in same else heading.text
