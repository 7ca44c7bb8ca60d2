"""Source text with its syntax highlighted."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from pygments import lexers, token
from pygments.lexer import Lexer
from pygments.util import ClassNotFound

from memtui.highlight import lexed
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind
from memtui.text import with_line_ends
from memtui.ui.draw.line import Line, into_lines

_INKS = {
    token.Comment: "muted italic",
    token.Keyword: "keyword",
    token.Name.Tag: "keyword",
    token.Name.Builtin: "name",
    token.Name.Function: "name",
    token.Name.Variable: "name",
    token.Name.Attribute: "name",
    token.Literal: "literal",
    token.Generic.Heading: "heading",
    token.Generic.Subheading: "heading",
    token.Generic.Strong: "bold",
    token.Generic.Emph: "italic",
}
_FACT_INKS = {Kind.MARKUP: "muted", Kind.TABLE_HEAD: "muted", Kind.COMMENT: "muted italic", Kind.CODE: "literal"}
_MAX_TEXT, _MAX_LINE = 300_000, 2_000


@lru_cache(64)
def lexer_for(*, name: str = "", path: str = "") -> Lexer | None:
    try:
        return lexers.get_lexer_for_filename(path) if path else lexers.get_lexer_by_name(name)
    except ClassNotFound:
        return None


def highlight(text: str, lexer: Lexer | None) -> Iterator[tuple[str, str]]:
    """Pieces of `text`, each with its ink."""
    return ((piece, _ink(kind)) for kind, piece in lexed(text, lexer, _MAX_TEXT, _MAX_LINE))


@lru_cache(256)
def _ink(kind: token._TokenType) -> str:
    return next((_INKS[each] for each in reversed(kind.split()) if each in _INKS), "")


def numbered(lines: Iterable[Line], total: int, width: int) -> Iterator[Line]:
    digits = len(str(total))
    for number, line in enumerate(lines, 1):
        yield from line.wrap(width, Line(f"{number:>{digits}}  ", "faint"))


def source_lines(document: Document, path: str, width: int) -> Iterator[Line]:
    if document.is_prose:
        lines = into_lines((text, ink, fact) for fact in document.facts for text, ink in _fact_pieces(fact))
    else:
        pieces = highlight(with_line_ends(document.text), lexer_for(path=path))
        lines = into_lines((text, ink, None) for text, ink in pieces)
    return numbered(lines, len(document.lines), width)


def _fact_pieces(fact: Fact) -> Iterable[tuple[str, str]]:
    source = with_line_ends(fact.source)
    if fact.kind in (Kind.DESCRIPTION, Kind.FIELD):
        key, colon, value = source.partition(":")
        return [(key + colon, "keyword"), (value, "")]
    if fact.kind in _FACT_INKS:
        return [(source, _FACT_INKS[fact.kind])]
    return highlight(source, lexer_for(name="markdown"))
