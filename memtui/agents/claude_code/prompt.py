"""How Claude Code cuts its index, and the words in which it gives a file to the model."""

import re
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import NamedTuple

from memtui.memory.document import Document
from memtui.memory.facts import Kind
from memtui.memory.layout import Budget, Cut
from memtui.patterns import lazy_pattern
from memtui.text import JS_SPACE, js_length

MAX_LINES, MAX_UNITS = 200, 25_000
_SOURCE = "Claude Code's limit"
_QUOTED_UNITS = 80
_LINE_BREAK = lazy_pattern(r"\r\n|[\r\n\u2028\u2029]")
_INVISIBLE = r"(?V1)[[\p{C}\p{Default_Ignorable_Code_Point}]--[\t\n\u200c\u200d\ufe0f]]"
_COMMENTS = lazy_pattern(r"[ \t]*(?:<!--(?:(?!-->).)*-->)+(?:[ \t]*(?:\r?\n|\Z)(?:[ \t]*\r?\n)*)?", re.DOTALL)
_OWN_TAG = lazy_pattern(r"(?i)[<＜](?=\s*/?\s*system[-_]reminder\b)")


class LoadedIndex(NamedTuple):
    text: str
    cut: Cut | None
    budget: Budget
    warning: str = ""
    """What Claude Code tells the model about the cut."""


def file_section(path: Path, scope: str, text: str) -> str:
    return f"Contents of {path} ({scope}):\n\n{text}"


def index_section(path: Path, text: str) -> str:
    lead = 'Each line\'s leading "> " was added here: leave it out of edits to the file.'
    return file_section(path, "user's auto-memory, persists across conversations", f"{lead}\n\n{quoted(text)}")


def quoted(text: str) -> str:
    """Claude Code marks each line of its memory as a quotation, and takes out what could hide or pose as its own."""
    text = _LINE_BREAK.sub("\n", text)
    if not text.replace("\n", "").isprintable() or not text.isascii():
        import regex

        text = regex.sub(_INVISIBLE, "", text)
    lines = _OWN_TAG.sub(r"<\\", text).strip(JS_SPACE).split("\n")
    return "\n".join(re.sub("^(?:> )*", "> ", line) for line in lines)


def stripped(document: Document) -> str:
    text = "".join(text for _, text in _kept(document)).strip(JS_SPACE)
    # It looks for comments with a Markdown parser, which also changes the line ends.
    return re.sub(r"\r\n?", "\n", text) if "<!--" in document.text else text


def load_index(document: Document) -> LoadedIndex:
    """The first 200 lines or 25,000 UTF-16 units, in whole lines, once frontmatter and comments are gone."""
    pieces = list(_kept(document))
    joined = "".join(text for _, text in pieces)
    whole = joined.strip(JS_SPACE)
    lines, size = whole.split("\n") if whole else [], js_length(whole)
    budgets = Budget(len(lines), MAX_LINES, "line", _SOURCE), Budget(size, MAX_UNITS, "character", _SOURCE)
    budget = max(budgets, key=lambda each: each.used / each.limit)
    text, limit = "\n".join(lines[:MAX_LINES]), f"{MAX_LINES} lines"
    if js_length(text) > MAX_UNITS:
        text = _first(text, MAX_UNITS + 1).rpartition("\n")[0] or _first(text, MAX_UNITS)
        limit = f"{MAX_UNITS:,} characters"
    if text == whole:
        return LoadedIndex(text, None, budget)
    position = len(joined) - len(joined.lstrip(JS_SPACE)) + len(text)
    hidden = []
    for start, piece in pieces:
        if position < len(piece):
            hidden.append((start + max(position, 0), start + len(piece)))
        position -= len(piece)
    rule = f"Claude Code loads only the first {limit} of this file."
    return LoadedIndex(text, Cut(tuple(hidden), text.rstrip(), rule), budget, _warning(lines, size, text))


def _warning(lines: list[str], size: int, loaded: str) -> str:
    total, kept = len(lines), loaded.count("\n") + 1
    if size <= MAX_UNITS:
        excess = f"{total} lines (limit: {MAX_LINES})"
    elif total <= MAX_LINES:
        excess = f"{_size(size)} (limit: {_size(MAX_UNITS)}) — index entries are too long"
    else:
        excess = f"{total} lines and {_size(size)}"
    if len(loaded) < len(lines[0]):
        lost = f"everything after the first {MAX_UNITS} characters of line 1 was cut off"
    else:
        start = _opening(lines[kept].strip(JS_SPACE))
        lost = f"{total - kept} of {total} lines were cut off, starting at line {kept + 1}" + f' ("{start}")' * bool(
            start
        )
    advice = "Keep index entries to one line under ~200 chars; move detail into topic files."
    return f"WARNING: MEMORY.md is {excess}. Only part of it was loaded: {lost}. {advice}"


def _opening(line: str) -> str:
    if js_length(line) <= _QUOTED_UNITS:
        return line
    start = _first(line, _QUOTED_UNITS - 1)
    words = start.rpartition(" ")[0]
    return f"{(words if js_length(words) > _QUOTED_UNITS // 2 else start).rstrip(JS_SPACE)}…"


def _size(units: int) -> str:
    amount, unit = (Decimal(units) / 1024, "KB") if units < 1 << 20 else (Decimal(units) / (1 << 20), "MB")
    return f"{amount.quantize(Decimal('0.1'), ROUND_HALF_UP)}".removesuffix(".0") + unit


def _first(text: str, units: int) -> str:
    return text[:units].encode("utf-16-le", "replace")[: 2 * units].decode("utf-16-le", "ignore")


def _kept(document: Document) -> Iterator[tuple[int, str]]:
    """The stretches of the text that load, each with its offset."""
    text, start = document.text, sum(map(len, document.lines[: document.frontmatter.end]))
    offset = 0
    for fact in document.facts if "<!--" in text else ():
        if fact.kind is Kind.COMMENT and (comment := _COMMENTS.match(fact.source)):
            yield start, text[start:offset]
            start = offset + comment.end()
        offset += len(fact.source)
    yield start, text[start:]
