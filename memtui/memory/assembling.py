"""Puts text back together after facts were taken out or put in, keeping what was not touched."""

import re
from collections.abc import Collection, Mapping
from itertools import takewhile

from memtui.memory.document import Document
from memtui.memory.encoding import line_end, with_accents_of, with_line_ends
from memtui.memory.facts import IN_ITEM, ITEM, QUOTE, Fact, Kind
from memtui.memory.sentences import split_item, split_sentences

_MARKER = re.compile(rf"{ITEM.pattern}|description:[ \t]*")


def body(fact: Fact) -> str:
    return fact.source.rstrip()


def gap(fact: Fact) -> str:
    """The white space after a fact."""
    return fact.source[len(body(fact)) :]


def new_gap(first: Kind, second: Kind, gaps: tuple[str, str], end: str) -> str:
    """The space between two facts that were not neighbours. `gaps` followed the first and preceded the second."""
    breaks = [with_line_ends(each).count("\n") for each in gaps]
    if first is second is Kind.SENTENCE:
        return end * min(max(breaks), 2) or " "
    first = Kind.ITEM if first is Kind.SEQUEL else first
    if first is second and first in (Kind.ITEM, Kind.ROW, Kind.LINE):
        return end * max(min(*breaks, 2), 1)
    # Without a blank line, a sentence would run on from the item above it.
    return end * (2 if first is Kind.ITEM and second is Kind.SENTENCE else min(max(*breaks, 1), 2))


def parted(first: str, space: str, second: str, end: str) -> str:
    """`space`, or more if the two sentences would otherwise read as one."""
    if with_line_ends(space).count("\n") > 1:
        return space
    for option in (space, end):
        if split_sentences(first + option + second)[0].rstrip() == first:
            return option
    return end * 2


def continues(first: str, space: str, sequel: str) -> bool:
    """Whether `sequel` is still a fact of its own when it follows `first` in one list item."""
    words = first[marker.end() :] if (marker := ITEM.match(first)) else first
    *_, last = split_item(words + space + sequel)
    return len(last) <= len(sequel)


def quote_mark(document: Document, fact: Fact, space: str) -> str:
    """What a sentence from the middle of a quoted line needs in front of it, once it comes after `space`."""
    if fact.kind is not Kind.SENTENCE or "\n" not in with_line_ends(space) or QUOTE.match(fact.source):
        return ""
    return mark[0] if (mark := QUOTE.match(document.lines[fact.line - 1])) else ""


def without_facts(document: Document, doomed: Collection[Fact]) -> str:
    facts, end = document.facts, line_end(document.text)
    kept = [index for index, fact in enumerate(facts) if fact not in doomed]
    parts = [quote_mark(document, facts[kept[0]], end) + _item_marker(facts[kept[0]])] if kept else []
    for index, following in zip(kept, [*kept[1:], None], strict=False):
        fact = facts[index]
        if following is None:
            parts.append(body(fact) + gap(facts[-1]))
        elif following == index + 1:
            parts.append(fact.source)
        else:
            parts.append(body(fact) + _bridge(document, index, following, end))
    return "".join(parts)


def _bridge(document: Document, index: int, following: int, end: str) -> str:
    """What stands between two facts once those between them are gone."""
    facts = document.facts
    first, second = facts[index], facts[following]
    if first.item and first.item == second.item and continues(body(first), gap(first), body(second)):
        return gap(first)
    while facts[following].kind is Kind.SEQUEL and following > index + 1:
        following -= 1
    while facts[index + 1].kind is Kind.SEQUEL and index + 1 < following:
        index += 1
    gaps = gap(facts[index]), gap(facts[following - 1])
    space = new_gap(first.kind, Kind.ITEM if second.item else second.kind, gaps, end)
    if first.kind is second.kind is Kind.SENTENCE:
        space = parted(body(first), space, body(second), end)
    return space + quote_mark(document, second, space) + _item_marker(second)


def _item_marker(fact: Fact) -> str:
    """What a list item's later sentence needs in front of it, once it comes first."""
    return fact.item.marker if fact.item and fact.kind is Kind.SEQUEL else ""


def with_items(document: Document, items: list[str]) -> str:
    """The text with list items added after its last one that links somewhere, or else at its end."""
    facts, end = document.facts, line_end(document.text)
    added = with_line_ends("\n".join(items), end)
    linking = (
        index for index in reversed(range(len(facts))) if facts[index].kind is Kind.ITEM and "](" in facts[index].text
    )
    if not document.text.strip():
        return added + end
    place = next(linking, len(facts) - 1)
    last = [facts[place], *takewhile(lambda fact: fact.kind is Kind.SEQUEL, facts[place + 1 :])][-1]
    joined = body(last) + end * (1 if last.kind in IN_ITEM else 2) + added + gap(last)
    return "".join(joined if fact is last else fact.source for fact in facts)


def with_fields(document: Document, fields: Mapping[str, str]) -> str:
    """The text with these frontmatter fields set, adding the frontmatter if there is none."""
    end, frontmatter = line_end(document.text), document.frontmatter
    added = [f"{key}: {' '.join(value.split())}{end}" for key, value in fields.items()]
    if not frontmatter.end:
        return "".join([f"---{end}", *added, f"---{end}", document.text])
    replaced = {index for field in frontmatter.fields if field.key in fields for index in field.lines}
    closing = frontmatter.end - 1
    header = [line for index, line in enumerate(document.lines[:closing]) if index not in replaced]
    return "".join([*header, *added, *document.lines[closing:]])


def with_words(document: Document, fact: Fact, words: str, keep_marker: bool = True) -> str:
    """The text with other words in one fact, or none. Its list marker or key stays, unless `words` brings one."""
    if fact.item and not words.strip():
        return without_facts(document, [fact])
    marker = match[0] if keep_marker and (match := _MARKER.match(fact.source)) and not _MARKER.match(words) else ""
    words = with_accents_of(document.text, words)
    own = marker + with_line_ends(words.rstrip(), line_end(document.text)) + gap(fact) if words.strip() else ""
    return "".join(own if each.start == fact.start else each.source for each in document.facts)
