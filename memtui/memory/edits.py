"""A change to a file's text that says which facts it means to change, and the check that it changes no other."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple

from memtui.errors import MemtuiError
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind
from memtui.text import line_end, split_lines, with_accents_of, with_line_ends
from memtui.words import common_runs

Span = tuple[int, int]


class Edit(NamedTuple):
    result: Document
    old: Collection[int]
    """The facts that it means to remove or change, by their `start`."""
    new: Sequence[Span]
    """Where in the result's text the facts are that it means to write, in order."""

    @property
    def text(self) -> str:
        return self.result.text


class Checked(NamedTuple):
    """What an edit really did, found by reading its result."""

    gone: list[Fact]
    come: list[Fact]


class StrayChange(MemtuiError):
    def __init__(self, line: int) -> None:
        super().__init__(
            f"memtui cannot do this without also changing the words or the place of the fact at line {line}, "
            "so it did nothing. That is its own shortcoming: make the change by editing the file"
        )


def check(document: Document, edit: Edit) -> Checked:
    """Raises unless every fact that the edit does not name has its old text, and stands under what it stood under."""
    written = {fact.start for fact in _touching(edit.result, edit.new)}
    before = [fact for fact in document.facts if fact.start not in edit.old and fact.kind is not Kind.MARKUP]
    after = [fact for fact in edit.result.facts if fact.start not in written and fact.kind is not Kind.MARKUP]
    twins: dict[int, int] = {}
    for old, new in zip_longest(before, after):
        if old is None or new is None or old.text != new.text or old.is_claim != new.is_claim:
            raise StrayChange((old or new).line)
        twins[old.start] = new.start
        if old.place != new.place:  # only other words in a fact above it may explain that
            if not (old.parent and new.parent):
                raise StrayChange(old.line)
            is_reworded = old.parent.start in edit.old and new.parent.start in written
            if not (is_reworded or twins.get(old.parent.start) == new.parent.start):
                raise StrayChange(old.line)
    return Checked(
        [fact for fact in document.facts if fact.start in edit.old and fact.is_claim],
        [fact for fact in edit.result.facts if fact.start in written and fact.is_claim],
    )


def starts_of(document: Document) -> list[int]:
    """Where each fact begins in the text, and last where the text ends."""
    return [0, *accumulate(len(fact.source) for fact in document.facts)]


def _touching(document: Document, spans: Sequence[Span]) -> Iterator[Fact]:
    starts = starts_of(document)
    for start, end in spans:
        if start < end:
            yield from document.facts[bisect_right(starts, start) - 1 : bisect_right(starts, end - 1)]


def splice(document: Document, replacements: Sequence[tuple[int, int, str]]) -> Edit:
    """Put other text in stretches of the file, given in order as (start, end, text). It names the facts they touch."""
    text, starts, facts = document.text, starts_of(document), document.facts
    parts, named, spans, done, shift = [], set[int](), list[Span](), 0, 0
    for start, end, words in replacements:
        parts += [text[done:start], words]
        first = min(bisect_right(starts, start) - 1, max(len(facts) - 1, 0))
        last = max(bisect_right(starts, end - 1) - 1, first)
        # Another ending can join a sentence to the next one, and another beginning to the one before.
        if last + 1 < len(facts) and not text[end : starts[last + 1]].strip() and _may_join(facts[last + 1]):
            last += 1
        if first and start == starts[first] and _may_join(facts[first - 1]) and _may_join(facts[first]):
            first -= 1
        named.update(fact.start for fact in facts[first : last + 1])
        opening = starts[first] + shift
        if spans and opening < spans[-1][1]:
            opening = spans.pop()[0]
        done, shift = end, shift + len(words) - (end - start)
        spans.append((opening, starts[min(last + 1, len(facts))] + shift))
    return Edit(document.with_text("".join([*parts, text[done:]])), named, spans)


def _may_join(fact: Fact) -> bool:
    return fact.kind in (Kind.SENTENCE, Kind.SEQUEL)


def with_block(document: Document, block: str, after: Fact | None = None) -> Edit:
    """The file with new lines after a fact, or at its end. They continue a list, or else follow a blank line."""
    end, facts = line_end(document.text), document.facts
    block = with_line_ends(block.rstrip(), end)
    if not document.text.strip():
        return Edit(document.with_text(block + end), (), [(0, len(block))])
    last = after or facts[-1]
    at = starts_of(document)[facts.index(last)] + len(last.body)
    space = end * (1 if last.kind in (Kind.ITEM, Kind.SEQUEL) and block.startswith("- ") else 2)
    space = with_line_ends(document.rules.joint, end) if document.has_entries else space
    text = document.text[:at] + space + block + document.text[at:]
    return Edit(document.with_text(text), (), [(at + len(space), at + len(space) + len(block))])


def with_items(document: Document, items: Sequence[str]) -> Edit:
    """The file with list items added after its last one that links somewhere, or else at its end."""
    linking = next((fact for fact in reversed(document.facts) if fact.kind is Kind.ITEM and "](" in fact.text), None)
    after = linking
    for fact in document.facts[document.facts.index(linking) + 1 :] if linking else ():
        if fact.kind is not Kind.SEQUEL and not any(above.kind is Kind.ITEM for above in fact.ancestors):
            break
        after = fact
    return with_block(document, "\n".join(items), after)


def with_fields(document: Document, fields: Mapping[str, str]) -> Edit:
    """The file with these frontmatter fields set, adding the frontmatter if there is none."""
    end, frontmatter = line_end(document.text), document.frontmatter
    added = [f"{key}: {' '.join(value.split())}{end}" for key, value in fields.items()]
    if frontmatter.end:
        replaced = {index for field in frontmatter.fields if field.key in fields for index in field.lines}
        closing = frontmatter.end - 1
        kept = "".join(line for index, line in enumerate(document.lines[:closing]) if index not in replaced)
        rest = "".join(document.lines[closing:])
    else:
        replaced, kept, rest = set(), f"---{end}", f"---{end}{document.text}"
    named = {fact.start for fact in document.facts if fact.line - 1 in replaced}
    header = "".join([kept, *added])
    return Edit(document.with_text(header + rest), named, [(len(kept), len(header))])


def in_form_of(original: str, edited: str) -> str:
    """`edited` with the accents and line ends of `original`. An unchanged line keeps its end, even among mixed ones."""
    old, new = split_lines(original), split_lines(with_line_ends(with_accents_of(original, edited)))
    result = [with_line_ends(line, line_end(original)) for line in new]
    for old_start, new_start, length in common_runs([with_line_ends(line) for line in old], new):
        result[new_start : new_start + length] = old[old_start : old_start + length]
    return "".join(result)


def changed_lines(document: Document, text: str) -> Edit:
    """The edit that leads to `text`. It names the facts on the lines that differ."""
    old, new = document.lines, split_lines(text)
    starts, replacements, old_at, new_at = [0, *accumulate(map(len, old))], [], 0, 0
    for old_start, new_start, length in common_runs(old, new):
        if (old_start, new_start) != (old_at, new_at):
            replacements.append((starts[old_at], starts[old_start], "".join(new[new_at:new_start])))
        old_at, new_at = old_start + length, new_start + length
    return splice(document, replacements)
