"""Cuts a file into facts: the units that people review and trace."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from memtui.memory.encoding import Encoding, in_form, with_line_ends
from memtui.memory.frontmatter import Frontmatter
from memtui.memory.sentences import split_sentences


class Kind(StrEnum):
    DESCRIPTION = "description"
    ITEM = "item"
    SEQUEL = "sequel"
    """A list item's second or later sentence, where the layout makes those facts of their own."""
    ROW = "row"
    SENTENCE = "sentence"
    CODE = "code"
    COMMENT = "comment"
    # The kinds below claim nothing. They are shown and merged, but not counted.
    HEADING = "heading"
    FIELD = "field"
    MARKUP = "markup"
    LINE = "line"


_CLAIMS = frozenset({Kind.DESCRIPTION, Kind.ITEM, Kind.SEQUEL, Kind.ROW, Kind.SENTENCE, Kind.CODE, Kind.COMMENT})


IN_ITEM = (Kind.ITEM, Kind.SEQUEL)


class SplitItem(NamedTuple):
    """A list item that holds several facts."""

    marker: str
    """With its indentation and the space after it."""
    text: str
    line: int


@dataclass(frozen=True, slots=True)
class Fact:
    kind: Kind
    text: str
    """Without list markers or line wrapping, in one Unicode form. With a path, this names the fact."""
    source: str
    """As written, with the white space that follows. A file's sources join to its text."""
    start: int
    end: int
    """The span in the file's bytes. A file's spans cover it exactly."""
    line: int
    item: SplitItem | None = None

    @property
    def is_claim(self) -> bool:
        return self.kind in _CLAIMS and bool(self.text)


ITEM = re.compile(r"([ \t]*+)([-*+•]|\d{1,9}[.)])(?:[ \t]+|(?=[\r\n]|$))")
HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]+|(?=[\r\n]|$))")
FENCE = re.compile(r"[ \t]*+(`{3,}+(?![^\r\n]*`)|~{3,})")
RULE = re.compile(r" {0,3}([-*_=])(?:[ \t]*+\1){2,}+\s*$")
TABLE_RULE = re.compile(r"(?=[^-]*-)(?=[^|]*\|)[\s|:-]++$")
QUOTE = re.compile(r"^[ \t]*+(?:> ?)+", re.MULTILINE)

_Piece = tuple[Kind, str, str]  # kind, source, the words in it


def normalise(text: str) -> str:
    return in_form("NFC", " ".join(text.split()))


def markdown_facts(lines: Sequence[str], frontmatter: Frontmatter, encoding: Encoding) -> tuple[Fact, ...]:
    return _numbered([*_header(lines, frontmatter), *_body(lines, frontmatter.end)], encoding)


def with_items_split(facts: Sequence[Fact], encoding: Encoding) -> Iterator[Fact]:
    for fact in facts:
        marker = match[0] if fact.kind is Kind.ITEM and (match := ITEM.match(fact.source)) else ""
        sentences = list(split_sentences(fact.source[len(marker) :], at_stops_only=True)) if marker else []
        if len(sentences) < 2:
            yield fact
            continue
        item, start, line = SplitItem(marker, fact.text, fact.line), fact.start, fact.line
        end = fact.end - encoding.length(fact.source)  # after the byte order mark, if the item opens the file
        for index, words in enumerate(sentences):
            kind, source = (Kind.SEQUEL, words) if index else (Kind.ITEM, marker + words)
            end += encoding.length(source)
            yield Fact(kind, normalise(words), source, start, end, line, item)
            start, line = end, line + with_line_ends(source).count("\n")


def item_sentences(text: str) -> list[str]:
    """The texts of the facts that a split item with this text holds."""
    return [normalise(each) for each in split_sentences(text, at_stops_only=True)]


def line_facts(lines: Sequence[str], encoding: Encoding) -> tuple[Fact, ...]:
    """For a script or a data file, each line stands alone."""
    return _numbered([(Kind.LINE, line, line) for line in lines], encoding)


def _numbered(pieces: list[_Piece], encoding: Encoding) -> tuple[Fact, ...]:
    if not pieces and encoding.mark:
        pieces = [(Kind.MARKUP, "", "")]
    facts = []
    start, end, line = 0, len(encoding.mark), 1
    for kind, source, words in pieces:
        end += encoding.length(source)
        facts.append(Fact(kind, normalise(words), source, start, end, line))
        start = end
        line += (with_line_ends(source) if "\r" in source else source).count("\n")
    return tuple(facts)


def _header(lines: Sequence[str], frontmatter: Frontmatter) -> Iterator[_Piece]:
    if not frontmatter.end:
        return
    closing = frontmatter.end - 1
    opening = "".join(lines[: frontmatter.fields[0].lines.start if frontmatter.fields else closing])
    yield Kind.MARKUP, opening, opening
    for field in frontmatter.fields:
        source = "".join(lines[field.lines.start : field.lines.stop])
        yield (Kind.DESCRIPTION, source, field.value) if field.key == "description" else (Kind.FIELD, source, source)
    yield Kind.MARKUP, "".join(lines[closing : _skip(lines, closing + 1, str.isspace)]), "---"


def _body(lines: Sequence[str], start: int) -> Iterator[_Piece]:
    index = _skip(lines, start, str.isspace)
    if index and not start:
        yield Kind.MARKUP, "".join(lines[:index]), ""
    while index < len(lines):
        kind, end = _block(lines, index)
        end = _skip(lines, end, str.isspace)
        source = "".join(lines[index:end])
        if kind is Kind.SENTENCE:
            yield from ((kind, sentence, QUOTE.sub("", sentence)) for sentence in split_sentences(source))
        else:
            marker = ITEM.match(source) if kind is Kind.ITEM else HEADING.match(source)
            yield kind, source, source[marker.end() :] if marker else source
        index = end


def _block(lines: Sequence[str], index: int) -> tuple[Kind, int]:
    """The kind of the block that starts at `index`, and the index after it."""
    line, after = lines[index], index + 1
    if fence := FENCE.match(line):
        closing = _skip(lines, after, lambda each: not _closes(each, fence[1]))
        return Kind.CODE, min(closing + 1, len(lines))
    if line.lstrip().startswith("<!--"):
        return Kind.COMMENT, min(_skip(lines, index, lambda each: "-->" not in each) + 1, len(lines))
    if HEADING.match(line):
        return Kind.HEADING, after
    if RULE.match(line) or TABLE_RULE.match(line):
        return Kind.MARKUP, after
    if line.lstrip().startswith("|"):
        is_header = after < len(lines) and TABLE_RULE.match(lines[after])
        return Kind.MARKUP if is_header else Kind.ROW, after
    if ITEM.match(line):
        return Kind.ITEM, _skip(lines, after, lambda each: _is_prose(each) and (each[0] in " \t" or each[0].islower()))
    return Kind.SENTENCE, _skip(lines, after, _is_prose)


def _closes(line: str, fence: str) -> bool:
    mark = line.strip()
    return mark.startswith(fence) and not mark.strip(fence[0])


def _is_prose(line: str) -> bool:
    if line[0].isalpha():
        return True
    if line.isspace() or line.lstrip().startswith(("|", "<!--")):
        return False
    return not any(pattern.match(line) for pattern in (ITEM, HEADING, FENCE, RULE))


def _skip(lines: Sequence[str], index: int, belongs: Callable[[str], object]) -> int:
    while index < len(lines) and belongs(lines[index]):
        index += 1
    return index
