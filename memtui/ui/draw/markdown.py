"""Renders a document fact by fact. Unlike most renderers it hides nothing: comments, HTML and addresses all show."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from memtui.masking import masked
from memtui.memory.document import Document
from memtui.memory.facts import IN_ITEM, ITEM, QUOTE, RULE, Fact, Kind
from memtui.memory.links import WIKI_LINK, Link
from memtui.patterns import lazy_pattern
from memtui.text import with_line_ends
from memtui.ui.draw.line import Line, columns, into_lines, rule
from memtui.ui.draw.syntax import highlight, lexer_for

_WIKI = lazy_pattern(WIKI_LINK)
_MAYBE_MARKUP = lazy_pattern(r"[*_`\[<&\\~]")
_CELL_BORDER = lazy_pattern(r"(?<!\\)\|")
_EMPHASIS = {"strong": "bold", "em": "italic", "s": "strike"}
_MAX_INLINE = 20_000

Exists = Callable[[Link], bool]


def rendered_lines(document: Document, width: int, exists: Exists) -> Iterator[Line]:
    header_end = document.frontmatter.end
    header = [fact for fact in document.facts if fact.line <= header_end and fact.kind is not Kind.MARKUP]
    for fact in header:
        yield from Line(fact.text, "muted italic" if fact.is_claim else "muted", fact).wrap(width)
    if header:
        yield Line()
    body = (fact for fact in document.facts if fact.line > header_end and fact.source.strip())
    for is_table, group in groupby(body, _in_table):
        yield from (_tables if is_table else _blocks)(list(group), width, exists)


def _in_table(fact: Fact) -> bool:
    return fact.kind in (Kind.ROW, Kind.TABLE_HEAD)


def _newlines_after(fact: Fact) -> int:
    return with_line_ends(fact.source[len(fact.source.rstrip()) :]).count("\n")


def _blocks(facts: Sequence[Fact], width: int, exists: Exists) -> Iterator[Line]:
    prose, quoted = Line(), False
    for fact, following in pairwise([*facts, None]):
        assert fact
        newlines = _newlines_after(fact)
        if fact.kind in IN_ITEM:
            prose.runs += _inline(fact.text, "", fact, exists).runs
            if following and following.kind is Kind.SEQUEL:
                prose.add(" " if fact.source[-1].isspace() else "")
                continue
            yield from prose.wrap(width, _bullet(fact.item.marker if fact.item else fact.source, width))
            prose = Line()
        elif fact.kind is Kind.ENTRY:
            for number, line in enumerate(with_line_ends(fact.body).split("\n")):
                yield from _inline(line, "", fact, exists).wrap(width, Line("  " if number else "• ", "accent"))
        elif fact.kind is Kind.SENTENCE:
            quoted = quoted if prose.runs else bool(QUOTE.match(fact.source))
            prose.runs += _inline(fact.text, "", fact, exists).runs
            if not newlines and following:
                prose.add(" " if fact.source[-1].isspace() else "")
                continue
            margin = Line("▎ ", "muted") if quoted else None
            yield from prose.wrap(width, margin, margin)
            prose = Line()
        else:
            yield from _block(fact, width, exists)
        if newlines > 1:
            yield Line()


def _bullet(source: str, width: int) -> Line:
    item = ITEM.match(source)
    assert item
    indent = " " * min(len(item[1].expandtabs(4)), width // 2)
    marker = item[2] if item[2][0].isdigit() else "◦" if indent else "•"
    return Line(f"{indent}{marker} ", "accent")


def _block(fact: Fact, width: int, exists: Exists) -> Iterator[Line]:
    source = with_line_ends(fact.source).rstrip()
    if fact.kind is Kind.HEADING:
        level = fact.heading_level
        *above, last = _inline(fact.text, "heading" if level < 3 else "bold", fact, exists).wrap(width)
        yield from (*above, rule(last, width) if level == 1 and last.width < width else last)
    elif fact.kind is Kind.CODE:
        opening, *code = source.split("\n")
        label = opening.strip(" \t`~")
        code = code[:-1] if code and not code[-1].strip(" \t`~") else code
        pieces = highlight("\n".join([*code, ""]), lexer_for(name=label.partition(" ")[0]))
        for line in (*([Line(label, "muted", fact)] if label else ()), *into_lines((*each, fact) for each in pieces)):
            yield from (row.fit(width).under("well") for row in line.wrap(width - 1, Line(" ")))
    elif RULE.match(source):
        yield Line("─" * width, "rule")
    else:
        yield from (row for line in source.split("\n") for row in Line(line, "muted italic", fact).wrap(width))


def _tables(facts: Sequence[Fact], width: int, exists: Exists) -> Iterator[Line]:
    start = 0
    for end, fact in enumerate(facts, 1):
        if (spaced := _newlines_after(fact) > 1) or end == len(facts):
            yield from _table(facts[start:end], width, exists)
            yield from [Line()] * spaced
            start = end


def _table(facts: Sequence[Fact], width: int, exists: Exists) -> Iterator[Line]:
    rows: list[list[Line]] = []
    for fact in facts:
        texts = _CELL_BORDER.split(fact.text.removeprefix("|").removesuffix("|"))
        rows.append([_inline(cell.strip(), "" if fact.is_claim else "bold", fact, exists) for cell in texts])
        rows += [[]] * (fact.kind is Kind.TABLE_HEAD)
    count = max(map(len, rows))
    room = width - 2 * (count - 1)
    if not count or room < 6 * count:
        yield from (row for fact in facts for row in Line(fact.text, "", fact).wrap(width))
        return
    widths = [max((row[index].width for row in rows if index < len(row)), default=0) for index in range(count)]
    for placed, index in enumerate(sorted(range(count), key=widths.__getitem__)):
        widths[index] = min(widths[index], room // (count - placed))
        room -= widths[index]
    for row in rows:
        if row:
            cells = [row[index].wrap(widths[index]) if index < len(row) else [] for index in range(count)]
            yield from columns(cells, widths, Line("  "))
        else:
            yield Line("  ".join("─" * each for each in widths), "rule")


def _inline(text: str, ink: str, fact: Fact, exists: Exists) -> Line:
    if len(text) > _MAX_INLINE or not _MAYBE_MARKUP.search(text):
        return Line(text, ink, fact)
    line, inks = Line(), [ink]
    link: Link | None = None
    aside = ""

    def link_ink(target: Link) -> str:
        return "link" if target.is_url or exists(target) else "broken"

    for token in _parser().parseInline(masked(text))[0].children or ():
        if token.type == "link_open":
            link = Link(str(token.attrs["href"]).partition("#")[0] or "#", is_wiki=False)
            address = token.attrs["href"] if link.is_url and token.markup != "autolink" else ""
            aside = f"{address} {token.attrs.get('title', '')}".strip()
            inks.append(_with(inks[-1], link_ink(link)))
        elif token.type == "link_close":
            line.add(aside and f" ({aside})", "muted", fact)
            link = None
            inks.pop()
        elif token.tag in _EMPHASIS and token.nesting > 0:
            inks.append(_with(inks[-1], _EMPHASIS[token.tag]))
        elif token.tag in _EMPHASIS:
            inks.pop()
        elif token.type == "wiki":
            wiki = Link(token.info, is_wiki=True)
            line.add(token.content, _with(inks[-1], link_ink(wiki)), fact, wiki)
        elif token.type == "image":
            line.add(
                f"[image: {token.content} {token.attrs['src']} {token.attrs.get('title', '')}".strip() + "]",
                "muted",
                fact,
            )
        else:
            line.add(token.content, _with(inks[-1], "literal" if token.type == "code_inline" else ""), fact, link)
    return line


def _with(inks: str, ink: str) -> str:
    """Add an ink without repeating it, so that deeply nested emphasis does not make the list grow."""
    return " ".join([*(each for each in inks.split() if each != ink), ink])


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
    parser.inline.ruler.before("link", "wiki", _wiki_link)
    return parser


def _wiki_link(state: StateInline, silent: bool) -> bool:
    match = _WIKI.match(state.src, state.pos, state.posMax)
    if match:
        if not silent:
            token = state.push("wiki", "", 0)
            token.content, token.info = match[0][2:-2], match["wiki"]
        state.pos = match.end()
    return bool(match)
