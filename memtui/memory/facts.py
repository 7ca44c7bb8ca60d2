"""Cuts a file into facts: the units that people review and trace."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from memtui.memory.frontmatter import Frontmatter
from memtui.memory.sentences import dangles, ends_with_colon, is_closed_off, split_item, split_sentences
from memtui.patterns import lazy_pattern
from memtui.text import Encoding, in_form, with_line_ends


class Kind(StrEnum):
    DESCRIPTION = "description"
    ITEM = "item"
    SEQUEL = "sequel"
    """A list item's second or later sentence, where the layout makes those facts of their own."""
    ROW = "row"
    SENTENCE = "sentence"
    CODE = "code"
    COMMENT = "comment"
    ENTRY = "entry"
    """All that stands between two separators, in a file that is a list of entries."""
    # The kinds below claim nothing. They are shown and merged, but not counted.
    HEADING = "heading"
    TABLE_HEAD = "table head"
    FIELD = "field"
    MARKUP = "markup"
    LINE = "line"


_CLAIMS = frozenset(Kind) - {Kind.HEADING, Kind.TABLE_HEAD, Kind.FIELD, Kind.MARKUP, Kind.LINE}


class FactRules(NamedTuple):
    """How a layout's prose files are cut into facts. By default they are Markdown, and a list item is one fact."""

    splits_items: bool = False
    """Whether each sentence of a list item is a fact."""
    separator: str = ""
    """If there is one, a file is not Markdown but entries, with a line of just this between each two."""

    @property
    def joint(self) -> str:
        return f"\n{self.separator}\n"


MARKDOWN = FactRules()


IN_ITEM = (Kind.ITEM, Kind.SEQUEL)


Place = tuple[str, ...]
"""The texts of all that a fact stands under, outermost first. Equal words in another place are another fact."""
Name = tuple[Place | None, str]
"""A fact's place and text, which a file's move does not change. With no place, it names those words anywhere."""


class SplitItem(NamedTuple):
    """A list item that holds several facts."""

    marker: str
    """With its indentation and the space after it."""
    text: str
    line: int


@dataclass(unsafe_hash=True, slots=True)
class Fact:
    """Never changed. It is not frozen only because that makes it several times slower to create."""

    kind: Kind
    text: str
    """Without list markers or line wrapping, in one Unicode form. With a path and a place, this names the fact."""
    source: str
    """As written, with the white space that follows. A file's sources join to its text."""
    start: int
    end: int
    """The span in the file's bytes. A file's spans cover it exactly."""
    line: int
    item: SplitItem | None = None
    parent: "Fact | None" = field(default=None, compare=False, repr=False)
    """What it stands directly under: a heading, a list's lead-in, a parent item or a table's head."""
    place: Place = field(default=(), compare=False)
    ending: int = field(default=0, compare=False, repr=False)
    """How many characters at the end of an entry's source part it from the next."""

    @property
    def body(self) -> str:
        """The source without the white space or the separator that follows it."""
        return self.source[: -self.ending] if self.ending else self.source.rstrip()

    @property
    def name(self) -> tuple[Place, str]:
        return self.place, self.text

    @property
    def ancestors(self) -> Iterator["Fact"]:
        """Innermost first."""
        above = self.parent
        while above:
            yield above
            above = above.parent

    @property
    def is_claim(self) -> bool:
        return self.kind in _CLAIMS and bool(self.text)

    @property
    def invites_children(self) -> bool:
        """Whether facts can stand under it wherever it is. Other sentences lead in only by what surrounds them."""
        is_lead_in = self.kind in (Kind.SENTENCE, Kind.SEQUEL) and ends_with_colon(self.text)
        return is_lead_in or self.kind in (Kind.HEADING, Kind.ITEM, Kind.TABLE_HEAD)

    @property
    def heading_level(self) -> int:
        return heading_level(self.source)

    def is_among(self, names: Container[Name]) -> bool:
        return self.name in names or (None, self.text) in names


ITEM = lazy_pattern(r"([ \t]*+)([-*+•]|\d{1,9}[.)])(?:[ \t]+|(?=[\r\n]|$))")
HEADING = lazy_pattern(r" {0,3}(#{1,6})(?:[ \t]+|(?=[\r\n]|$))")
FENCE = lazy_pattern(r"[ \t]*+(`{3,}+(?![^\r\n]*`)|~{3,})")
RULE = lazy_pattern(r" {0,3}([-*_=])(?:[ \t]*+\1){2,}+\s*$")
TABLE_RULE = lazy_pattern(r"(?=[^-]*-)(?=[^|]*\|)[\s|:-]++$")
QUOTE = lazy_pattern(r"^[ \t]*+(?:> ?)+", re.MULTILINE)

_UNDERLINE = lazy_pattern(r" {0,3}(=+|-{2,})\s*$")
_QUOTED_BLOCK = lazy_pattern(r"[ \t]*+>[ \t>]*+(?:[-*+•]|\d{1,9}[.)]|(#{1,6}))[ \t]")
_QUOTE_MARGIN = lazy_pattern(r"[ \t]*+>[ \t>]*+")
_NOT_PROSE = lazy_pattern(
    "|".join([r"\s*+(?:$|\||<!--)", *(each.pattern for each in (ITEM, HEADING, FENCE, TABLE_RULE, _QUOTED_BLOCK))])
)
_WIDE = "\u3000-\u9fff\uff00-\uffef"
_WRAP_IN_WIDE_TEXT = lazy_pattern(rf"(?<=[{_WIDE}])(?:\r\n|\r|\n)[ \t]*+(?=[{_WIDE}])")
_ANNOUNCES = lazy_pattern(r"(?i)\b(?:following|follows|below|these|this list)\b")
_DEEPEST = 40

_Piece = tuple[Kind, str, str]  # kind, source, the words in it


def normalise(text: str) -> str:
    if text.isascii():
        return " ".join(text.split())
    return in_form("NFC", " ".join(_WRAP_IN_WIDE_TEXT.sub("", text).split()))


def heading_level(source: str) -> int:
    return len(marks[1]) if (marks := HEADING.match(source)) else 1 if source.rstrip().endswith("=") else 2


def markdown_facts(
    lines: Sequence[str], frontmatter: Frontmatter, encoding: Encoding, splits_items: bool
) -> tuple[Fact, ...]:
    facts = _Facts(encoding)
    for piece in _header(lines, frontmatter):
        facts.add(*piece)
    _add_body(facts, list(_blocks(lines, frontmatter.end)), splits_items)
    return facts.finished()


def line_facts(lines: Sequence[str], encoding: Encoding) -> tuple[Fact, ...]:
    """For a script or a data file, each line stands alone."""
    facts = _Facts(encoding)
    for line in lines:
        facts.add(Kind.LINE, line, line)
    return facts.finished()


def entry_facts(text: str, encoding: Encoding, separator: str) -> tuple[Fact, ...]:
    """Each entry is one fact, whatever it holds. Empty ones count as the space between the others."""
    end = r"(?>\r\n|\r|\n)"
    pieces, spans, at = re.split(f"({end}{re.escape(separator)}{end})", text), [], 0
    for index, piece in enumerate(pieces):
        if index % 2 == 0 and piece.strip():
            spans.append((at + len(piece) - len(piece.lstrip()), at + len(piece.rstrip())))
        at += len(piece)
    facts, starts = _Facts(encoding), [*(start for start, _ in spans), len(text)]
    if starts[0]:
        facts.add(Kind.MARKUP, text[: starts[0]], "")
    for (start, stop), following in zip(spans, starts[1:], strict=True):
        facts.add(Kind.ENTRY, text[start:following], text[start:stop]).ending = following - stop
    return facts.finished()


class _Facts:
    """Gives each fact its span, its line and its place."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding, self._facts = encoding, list[Fact]()
        self._start, self._end, self.line = 0, len(encoding.mark), 1
        self._parent: Fact | None = None
        self._place: Place = ()

    def add(
        self, kind: Kind, source: str, words: str, parent: Fact | None = None, item: SplitItem | None = None
    ) -> Fact:
        if parent is not self._parent:  # neighbours share one tuple
            self._parent, self._place = parent, (*parent.place, parent.text) if parent else ()
        self._end += self._encoding.length(source)
        fact = Fact(kind, normalise(words), source, self._start, self._end, self.line, item, parent, self._place)
        self._facts.append(fact)
        self._start = self._end
        self.line += (with_line_ends(source) if "\r" in source else source).count("\n")
        return fact

    @property
    def last(self) -> Fact:
        return self._facts[-1]

    def finished(self) -> tuple[Fact, ...]:
        if not self._facts and self._encoding.mark:
            self.add(Kind.MARKUP, "", "")
        return tuple(self._facts)


def _add_body(facts: _Facts, blocks: Sequence[tuple[Kind, str]], splits_items: bool) -> None:
    headings: list[tuple[int, Fact]] = []
    # What is open under the heading, each with the indentation that a block needs to stand under it.
    above: list[tuple[int, Fact]] = []
    quoted: list[tuple[int, Fact]] = []  # the same within a block quote
    table: Fact | None = None
    for index, (kind, source) in enumerate(blocks):
        if kind is Kind.HEADING:
            level, marks = heading_level(source), HEADING.match(source)
            while headings and headings[-1][0] >= level:
                headings.pop()
            words = source[marks.end() :] if marks else source.splitlines()[0]
            headings.append((level, facts.add(kind, source, words, headings[-1][1] if headings else None)))
            above, quoted, table = [], [], None
            continue
        if kind is Kind.ROW and table:
            facts.add(kind, source, source, table)
            continue
        indent = _indentation(source)
        is_quote = kind is Kind.SENTENCE and QUOTE.match(source)
        if is_quote or kind is Kind.TABLE_HEAD:  # one that stands apart belongs only to a lead-in directly before it
            is_announced = not above or (above[-1][1] is facts.last and facts.last.kind is Kind.SENTENCE)
            ends_lead_in = not is_announced and _ends_in_blank(blocks[index - 1][1])
        else:
            ends_lead_in = kind is Kind.SENTENCE or kind is Kind.MARKUP
        while above and (indent < above[-1][0] or (ends_lead_in and _is_lead_in_at(above[-1], indent))):
            above.pop()
        del above[_DEEPEST:]
        parent, table = above[-1][1] if above else headings[-1][1] if headings else None, None
        if kind is Kind.ITEM:
            above.append((indent + 1, _add_item(facts, source, parent, splits_items)))
        elif kind is Kind.SENTENCE:
            following, next_source = blocks[index + 1] if index + 1 < len(blocks) else (None, "")
            following = Kind.ITEM if _QUOTED_BLOCK.match(next_source) else following
            if not is_quote:
                lead_in = _add_paragraph(facts, source, parent, following)
            else:
                lead_in = _add_quoted(facts, source, parent, following, quoted)
                if QUOTE.match(next_source) and not _ends_in_blank(source):
                    continue  # the quote goes on
                quoted = []
            if lead_in:
                above.append((indent, lead_in))
        elif kind is Kind.TABLE_HEAD:
            table = facts.add(kind, source, source.splitlines()[0], parent)
        else:
            facts.add(kind, source, source, parent)


def _add_quoted(
    facts: _Facts, source: str, parent: Fact | None, following: Kind | None, quoted: list[tuple[int, Fact]]
) -> Fact | None:
    """Adds one paragraph, item or heading of a block quote, and keeps `quoted` up to date. Returns its lead-in."""
    block = _QUOTED_BLOCK.match(source)
    # A heading ranks below every indentation, so only another heading ends it.
    rank = len(block[1]) - 7 if block and block[1] else len(source) - len(source.lstrip("> \t"))
    ends_its_equal = not block or bool(block[1])
    while quoted and (quoted[-1][0] > rank or (quoted[-1][0] == rank and ends_its_equal)):
        quoted.pop()
    del quoted[_DEEPEST:]
    parent = quoted[-1][1] if quoted else parent
    if block:
        quoted.append((rank + (not block[1]), facts.add(Kind.SENTENCE, source, QUOTE.sub("", source), parent)))
        return None
    if lead_in := _add_paragraph(facts, source, parent, following):
        quoted.append((rank, lead_in))
    return lead_in if len(quoted) == 1 else None


def _ends_in_blank(source: str) -> bool:
    return not source.splitlines()[-1].strip()


def _is_lead_in_at(entry: tuple[int, Fact], indent: int) -> bool:
    return entry[1].kind is Kind.SENTENCE and indent <= entry[0]


def _indentation(source: str) -> int:
    if source[0] not in " \t":
        return 0
    return len(source[: len(source) - len(source.lstrip(" \t"))].expandtabs(4))


def _add_item(facts: _Facts, source: str, parent: Fact | None, splits_items: bool) -> Fact:
    """Returns the fact that the item's children stand under."""
    marker = match[0] if (match := ITEM.match(source)) else ""
    words = source[len(marker) :]
    if not splits_items or len(sentences := split_item(words)) < 2:
        return facts.add(Kind.ITEM, source, words, parent)
    item = SplitItem(marker, normalise(words), facts.line)
    first = facts.add(Kind.ITEM, marker + sentences[0], sentences[0], parent, item)
    *_, last = (facts.add(Kind.SEQUEL, each, each, parent, item) for each in sentences[1:])
    return last if ends_with_colon(last.text) else first


def _add_paragraph(facts: _Facts, source: str, parent: Fact | None, following: Kind | None) -> Fact | None:
    """Returns the sentence that leads in to the next block, if one does."""
    sentences, lead_in, last = split_sentences(source), None, None
    for sentence in sentences:
        words = QUOTE.sub("", sentence) if ">" in sentence else sentence
        is_lead_in = ends_with_colon(words.rstrip())  # the lines below it in this paragraph are its list
        fact = facts.add(Kind.SENTENCE, sentence, words, parent if is_lead_in else lead_in or parent)
        last = fact if fact.text else last  # a quote's empty line parts no lead-in from its list
        lead_in = last if is_lead_in else lead_in
    if last is None or last is lead_in:
        return lead_in
    if following not in (Kind.ITEM, Kind.TABLE_HEAD, Kind.CODE) or lead_in:
        return None
    is_bold = last.text.startswith(("**", "__")) and last.text.endswith(("**", "__"))
    is_title = len(sentences) == 1 and (is_bold or not is_closed_off(last.text))
    return last if is_title or _ANNOUNCES.search(last.text[-200:]) else None


def item_sentences(text: str) -> list[str]:
    """The texts of the facts that a split item with this text holds."""
    return [normalise(each) for each in split_item(text)]


def _header(lines: Sequence[str], frontmatter: Frontmatter) -> Iterator[_Piece]:
    if not frontmatter.end:
        return
    closing = frontmatter.end - 1
    opening = "".join(lines[: frontmatter.fields[0].lines.start if frontmatter.fields else closing])
    yield Kind.MARKUP, opening, opening
    for each in frontmatter.fields:
        source = "".join(lines[each.lines.start : each.lines.stop])
        yield (Kind.DESCRIPTION, source, each.value) if each.key == "description" else (Kind.FIELD, source, source)
    yield Kind.MARKUP, "".join(lines[closing : _skip(lines, closing + 1, str.isspace)]), "---"


def _blocks(lines: Sequence[str], start: int) -> Iterator[tuple[Kind, str]]:
    """A paragraph has the kind of its sentences."""
    index = _skip(lines, start, str.isspace)
    if index and not start:
        yield Kind.MARKUP, "".join(lines[:index])
    in_table, count = False, len(lines)
    while index < count:
        kind, end = _block(lines, index, in_table)
        if end < count and lines[end].isspace():
            end, in_table = _skip(lines, end + 1, str.isspace), False
        else:
            in_table = kind is Kind.ROW or kind is Kind.TABLE_HEAD
        yield kind, lines[index] if end == index + 1 else "".join(lines[index:end])
        index = end


def _block(lines: Sequence[str], index: int, in_table: bool) -> tuple[Kind, int]:
    """The kind of the block that starts at `index`, and the index after it."""
    line, after = lines[index], index + 1
    item = ITEM.match(line)
    if item and line[item.end() : item.end() + 1].isalnum():  # by far the most common
        return Kind.ITEM, _item_end(lines, after)
    if fence := FENCE.match(line, item.end() if item else 0):
        closing = _skip(lines, after, lambda each: not _closes(each, fence[1]))
        return Kind.CODE, min(closing + 1, len(lines))
    if line.lstrip().startswith("<!--"):
        return Kind.COMMENT, min(_skip(lines, index, lambda each: "-->" not in each) + 1, len(lines))
    if HEADING.match(line):
        return Kind.HEADING, after
    if RULE.match(line) or TABLE_RULE.match(line):
        return Kind.MARKUP, after
    if item:
        return Kind.ITEM, _item_end(lines, after)
    if _QUOTED_BLOCK.match(line):
        return Kind.SENTENCE, _quoted_block_end(lines, index)
    if _is_table_head(lines, index):
        return Kind.TABLE_HEAD, after + 1
    if line.lstrip().startswith("|") or (in_table and "|" in line):
        return Kind.ROW, after
    if after < len(lines) and _is_underlined(line.rstrip(), lines[after]):
        return Kind.HEADING, after + 1
    end = _skip(lines, after, _is_prose)
    return Kind.SENTENCE, end - _is_table_head(lines, end - 1)


def _item_end(lines: Sequence[str], index: int) -> int:
    while index < len(lines) and _is_prose(line := lines[index]) and _runs_on(lines[index - 1], line):
        index += 1
    return index


def _quoted_block_end(lines: Sequence[str], start: int) -> int:
    """It takes the quote's empty lines that follow it."""
    index, column = start + 1, len(lines[start]) - len(lines[start].lstrip("> \t"))
    while index < len(lines) and _is_prose(line := lines[index]) and (margin := _QUOTE_MARGIN.match(line)):
        if lines[start][column] == "#" or not _runs_on(lines[index - 1], line[min(column, margin.end()) :] or "\n"):
            break
        index += 1
    return _skip(lines, index, lambda each: ">" in each and not each.strip("> \t\r\n"))


def _runs_on(above: str, line: str) -> bool:
    return line[0] in " \t" or line[0].islower() or dangles(above.rstrip())


def _is_table_head(lines: Sequence[str], index: int) -> bool:
    return "|" in lines[index] and index + 1 < len(lines) and bool(TABLE_RULE.match(lines[index + 1]))


def _is_underlined(title: str, line: str) -> bool:
    """A few dashes under a whole sentence are meant as a rule."""
    if not (marks := _UNDERLINE.match(line)):
        return False
    return not is_closed_off(title) or marks[1][0] == "=" or len(marks[1]) >= len(title)


def _closes(line: str, fence: str) -> bool:
    mark = line.strip()
    return mark.startswith(fence) and not mark.strip(fence[0])


def _is_prose(line: str) -> bool:
    return line[0].isalpha() or not (_NOT_PROSE.match(line) or RULE.match(line))


def _skip(lines: Sequence[str], index: int, belongs: Callable[[str], object]) -> int:
    while index < len(lines) and belongs(lines[index]):
        index += 1
    return index


class Change(StrEnum):
    """What a commit did to a fact."""

    ADDED = "added"
    REWORDED = "reworded"
    REMOVED = "removed"
    MOVED = "moved"

    def phrase(self, number: int) -> str:
        return f"{_VERBS[self]} {number:,}"


_VERBS = {Change.ADDED: "learned", Change.REWORDED: "reworded", Change.REMOVED: "forgot", Change.MOVED: "moved"}
SIGNS = {Change.ADDED: "+", Change.REWORDED: "~", Change.REMOVED: "−", Change.MOVED: "»"}
