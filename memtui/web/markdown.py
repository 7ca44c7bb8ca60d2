"""Memory text as HTML that can run nothing, fetch nothing and hide nothing."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from html import escape
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Literal, Name
from pygments.util import ClassNotFound

from memtui.highlight import lexed
from memtui.masking import MASKER
from memtui.memory.document import Document
from memtui.memory.links import WIKI_LINK, Link, Resolver
from memtui.patterns import lazy_pattern
from memtui.visible import STAND_IN, visible

_INKS = (
    (Comment, "comment"),
    (Keyword, "keyword"),
    (Literal, "literal"),
    *((kind, "name") for kind in (Name.Function, Name.Class, Name.Builtin, Name.Tag, Name.Variable)),
)
_LONGEST, _LONGEST_LINE = 20_000, 500


def with_stand_ins(text: str) -> str:
    """Escaped, and with what stands for a hidden character marked."""
    return STAND_IN.sub(r'<span class="stand-in">\g<0></span>', escape(text))


def highlighted(code: str, language: str) -> str:
    lexer = _lexer(language.strip().partition(" ")[0].lower())
    parts = []
    for kind, text in lexed(code, lexer, _LONGEST, _LONGEST_LINE):
        ink = next((name for family, name in _INKS if kind[: len(family)] == family), None)
        parts.append(f'<span class="{ink}">{with_stand_ins(text)}</span>' if ink else with_stand_ins(text))
    return "".join(parts)


@lru_cache(64)
def _lexer(language: str) -> Lexer | None:
    try:
        # The raw lexer would decode escapes in the text.
        return get_lexer_by_name(language) if language not in ("", "raw") else None
    except ClassNotFound:
        return None


_WIKI = lazy_pattern(rf"{WIKI_LINK}|\[\[#[^\[\]\r\n]{{1,300}}+\]\]")
"""The second form names a heading in the same file."""
_PIPE = lazy_pattern(r"(?<!\\)\|")
_LINE_ANCHOR = lazy_pattern(r"L(\d+)(?:-L?\d+)?")
_WEB = lazy_pattern(r"https?://", re.IGNORECASE)
_TAGS = frozenset(
    {"p", "ul", "ol", "li", "blockquote", "table", "thead", "tbody", "tr", "th", "td", "em", "strong", "s"}
)
_DEEPEST = 30
"""In HTML elements: a quote is one, and a list two. The parser silently drops what is past a limit of its own."""
_MOST_GROWTH = 10
_AS_WRITTEN = '<p class="aside">Shown as written: it is too deeply nested, or too large once formatted.</p>'


class _TooComplex(Exception):
    pass


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Every link is parsed as one; `_Writer` decides which become clickable."""
        return True


@cache
def _parser() -> MarkdownIt:
    options = {"html": False, "inline_definitions": True, "maxNesting": _DEEPEST + 3}
    parser = _Parser("commonmark", options).enable(["table", "strikethrough"])
    parser.block.ruler.before("table", "bounds", _check_bounds)
    parser.inline.ruler.before("link", "wiki", _wiki_link)
    return parser


def _check_bounds(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if state.level > _DEEPEST or len(state.tokens) > _MOST_GROWTH * len(state.src):
        raise _TooComplex
    return False


def _parse(text: str) -> list[Token]:
    """A wide table fills its short rows with cells, and each use of a defined link repeats its address."""
    tokens = _parser().parse(text)
    if (mended := _with_whole_rows(text, tokens)) != text:
        tokens = _parser().parse(mended)
    repeated = sum(
        len(str(value)) for token in tokens for each in token.children or () for value in each.attrs.values()
    )
    if len(tokens) + repeated > _MOST_GROWTH * (len(text) + 1000):
        raise _TooComplex
    return tokens


def _with_whole_rows(text: str, tokens: Sequence[Token]) -> str:
    """The parser cuts a table's row at the bar of `[[path|label]]`, and drops the cells that have no column."""
    lines, columns = re.split(r"\r\n?|\n", text), 0
    rows = []
    for token in tokens:
        columns = 0 if token.type == "table_open" else columns + (token.type == "th_open")
        if token.type == "tr_open" and token.map and columns:
            rows.append((token.map[0], columns))
    for number, columns in rows:
        row = _WIKI.sub(lambda link: _PIPE.sub(r"\\|", link[0]), lines[number]).rstrip()
        cells = _PIPE.split(row)
        last = columns - 1 + (not cells[0].strip("> \t"))
        excess = cells[last:] if cells[-1] else cells[last:-1]
        lines[number] = "|".join([*cells[:last], r"\|".join(excess)]) if len(excess) > 1 else row
    return "\n".join(lines) if rows else text


def _wiki_link(state: StateInline, silent: bool) -> bool:
    if not (match := _WIKI.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("wiki", "", 0).content = match[0][2:-2]
    state.pos = match.end()
    return True


def file_address(path: str, anchor: str = "") -> str:
    """The anchor names a heading, or a line as `L12` does."""
    line = _LINE_ANCHOR.fullmatch(anchor)
    query = f"?line={line[1]}" if line else f"?heading={quote(anchor, errors='replace')}" if anchor else ""
    return f"#memory/{quote(path, errors='replace')}{query}"


def rendered(text: str, path: str, resolve: Resolver) -> str:
    """The body of a Markdown file, after any frontmatter that is more than its description."""
    document = Document(text)
    fields = "".join(
        f"<dt>{_text(field.key)}</dt><dd>{_text(field.value)}</dd>"
        for field in document.frontmatter.fields
        if field.key != "description"
    )
    body = "".join(document.lines[document.frontmatter.end :])
    try:
        html = "".join(_Writer(path, resolve).write(_parse(body)))
    except _TooComplex:
        html = f"{_AS_WRITTEN}<pre><code>{_text(body)}</code></pre>"
    return f'<dl class="fields">{fields}</dl>' * bool(fields) + html


def _safe(text: str) -> str:
    """Parsing decodes `&#x202e;` and `\\_`, so what was safe as source is checked again."""
    return visible(MASKER.hide(text), keep="\n\t")


def _text(text: str) -> str:
    return with_stand_ins(_safe(text))


def _wiki_parts(content: str) -> tuple[str, str]:
    """The address and the label. The bar between them may be escaped, as a table needs."""
    address, _, label = content.replace("\\|", "|").partition("|")
    return address.strip(), label.strip()


def _words(token: Token) -> str:
    """What a heading reads as, without its markup."""
    if token.type == "wiki":
        address, label = _wiki_parts(token.content)
        return label or address
    return "".join(map(_words, token.children)) if token.children else token.content


def _heading(token: Token) -> str:
    """The page itself uses the two highest levels."""
    return f"h{min(int(token.tag[1]) + 2, 6)}"


class _Writer:
    """Writes only the tags that it knows, so nothing that the parser produces reaches the page unseen."""

    def __init__(self, path: str, resolve: Resolver) -> None:
        self._path, self._resolve = path, resolve
        self._link_ends: list[str] = []

    def write(self, tokens: Sequence[Token]) -> Iterator[str]:
        for index, token in enumerate(tokens):
            if token.type == "heading_open":
                yield f'<{_heading(token)} data-heading="{escape(_safe(_words(tokens[index + 1])))}">'
            elif token.type == "inline":
                yield from self.write(token.children or ())
            elif not token.hidden:
                yield self._html(token)

    def _html(self, token: Token) -> str:
        title = f' <span class="aside">“{_text(str(token.attrs["title"]))}”</span>' if token.attrs.get("title") else ""
        match token.type:
            case "fence" | "code_block":
                label = f'<span class="language">{_text(token.info)}</span>' if token.info.strip() else ""
                return f"<pre>{label}<code>{highlighted(token.content, token.info)}</code></pre>"
            case "code_inline":
                return f"<code>{_text(token.content)}</code>"
            case "heading_close":
                return f"</{_heading(token)}>"
            case "ordered_list_open":
                return f'<ol start="{int(token.attrs.get("start", 1))}">'
            case "hr" | "hardbreak":
                return f"<{token.tag}>"
            case "softbreak":
                return "\n"
            case "image":
                label, address = _text(token.content), _text(unquote(str(token.attrs["src"])))
                return f'<span class="image">image, not loaded: {label} <code>{address}</code></span>{title}'
            case "definition":
                definition = "[{label}]: {url} {title}".format_map(token.meta)
                return f'<p class="aside">{_text(definition)}</p>'
            case "wiki":
                address, label = _wiki_parts(token.content)
                start, end = self._link(Link(address.partition("#")[0], True), address, labelled=False)
                aside = f' <span class="aside">({_text(address)})</span>' if label else ""
                return start + _text(label or address) + end + aside
            case "link_open":
                address = str(token.attrs["href"])
                start, end = self._link(Link(address.partition("#")[0], False), address, token.markup != "autolink")
                self._link_ends.append(end + title)
                return start
            case "link_close":
                return self._link_ends.pop()
        if token.tag in _TAGS:
            return f"<{'/' * (token.nesting < 0)}{token.tag}>"
        return _text(token.content)

    def _link(self, link: Link, address: str, labelled: bool) -> tuple[str, str]:
        """What goes before and after the label. A link that leaves the page is clicked on its address."""
        if target := self._resolve(link, self._path) if link.target else self._path:
            anchor = address.partition("#")[2]
            anchor = anchor.rpartition("#")[2] if link.is_wiki else unquote(anchor)  # `[[a#b#c]]` means c, under b
            return f'<a href="{file_address(_safe(target), _safe(anchor))}">', "</a>"
        shown = _text(unquote(address))
        if _WEB.match(address) and "•" not in shown:
            start = f'<a class="outside" href="{escape(address)}" target="_blank" rel="noopener noreferrer">'
            return ("", f" {start}{_text(address)}</a>") if labelled else (start, "</a>")
        aside = f' <span class="aside">({shown})</span>' * labelled
        return ("", aside) if link.is_url else ('<span class="broken" title="No such file">', f"</span>{aside}")
