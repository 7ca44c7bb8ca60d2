"""What Claude Code loads: part of the index, and the CLAUDE.md files, rules and imports beside the memory."""

import os
import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from memtui.agents.claude_code.places import MemoryFolder
from memtui.git.checkout import read_disk_file
from memtui.memory.document import Document
from memtui.memory.facts import Kind
from memtui.memory.layout import Budget, Cut, Outside
from memtui.memory.snapshot import MAX_TEXT_BYTES
from memtui.system import expand_home

MAX_LINES, MAX_BYTES = 200, 25_000
_SOURCE = "Claude Code's limit"


class Index(NamedTuple):
    text: str
    cut: Cut | None
    budget: Budget


def stripped(document: Document) -> str:
    return "".join(text for _, text in _kept(document)).strip()


def load_index(document: Document) -> Index:
    """The first 200 lines or 25,000 bytes, in whole lines, once frontmatter and comments are gone."""
    pieces = list(_kept(document))
    joined = "".join(text for _, text in pieces)
    whole = joined.strip()
    lines, size = whole.split("\n") if whole else [], len(whole.encode(errors="replace"))
    budgets = Budget(len(lines), MAX_LINES, "line", _SOURCE), Budget(size, MAX_BYTES, "byte", _SOURCE)
    budget = max(budgets, key=lambda each: each.used / each.limit)
    text, limit = "\n".join(lines[:MAX_LINES]), f"{MAX_LINES} lines"
    if len(data := text.encode(errors="replace")) > MAX_BYTES:
        line_end = data.rfind(b"\n", 0, MAX_BYTES + 1)
        text = text[: len(data[: line_end if line_end > 0 else MAX_BYTES].decode(errors="ignore"))]
        limit = f"{MAX_BYTES:,} bytes"
    if text == whole:
        return Index(text, None, budget)
    position = len(joined) - len(joined.lstrip()) + len(text)
    hidden = []
    for start, piece in pieces:
        if position < len(piece):
            hidden.append((start + max(position, 0), start + len(piece)))
        position -= len(piece)
    rule = f"Claude Code loads only the first {limit} of this file."
    return Index(text.rstrip(), Cut(tuple(hidden), text.rstrip(), rule), budget)


def _kept(document: Document) -> Iterator[tuple[int, str]]:
    """The stretches of the text that load, each with its offset."""
    text, start = document.text, sum(map(len, document.lines[: document.frontmatter.end]))
    offset = 0
    for fact in document.facts if "<!--" in text else ():
        if fact.kind is Kind.COMMENT and (comment := re.match(r"(?s)\s*<!--.*?-->\s*", fact.source)):
            yield start, text[start:offset]
            start = offset + comment.end()
        offset += len(fact.source)
    yield start, text[start:]


_MANAGED_ON = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
_MANAGED = Path(_MANAGED_ON.get(sys.platform, "/etc/claude-code"))
_MAX_HOPS = 4
_IMPORT = re.compile(r"`[^`\n]*`|(?<!\S)@((?:\\ |[^\s`#])+)")


def instructions(place: MemoryFolder) -> dict[str, Outside]:
    """In the order in which they load, by the name that each is shown under."""
    found: dict[Path, Outside] = {}
    excluded = [each for scope in place.settings() for each in _patterns(scope.get("claudeMdExcludes"))]

    def load(path: Path, hops: int, is_rule: bool = False) -> None:
        real = Path(os.path.realpath(path))
        if real in found or any(fnmatchcase(str(path), pattern) for pattern in excluded):
            return
        file = read_disk_file(real.parent, real.name, MAX_TEXT_BYTES)
        if not (file and file.data):
            return
        document = Document(file.data.decode("utf-8-sig", "replace"))  # as Claude Code reads it
        if is_rule and document.frontmatter.get("paths"):
            return  # it loads only with the files that it names
        found[real] = Outside(path, file, stripped(document))
        for target in _imports(document) if hops < _MAX_HOPS else ():
            load(Path(os.path.normpath(real.parent / expand_home(target))), hops + 1)

    for path in _candidates(place):
        load(path, 0, is_rule=not path.name.startswith("CLAUDE."))
    return {_label(each.path, place): each for each in found.values()}


def _candidates(place: MemoryFolder) -> Iterator[Path]:
    yield from (_MANAGED / "CLAUDE.md", place.home / "CLAUDE.md", *_rules(place.home))
    for folder in reversed((place.project, *place.project.parents)) if place.project else ():
        yield from (folder / "CLAUDE.md", folder / ".claude" / "CLAUDE.md", *_rules(folder / ".claude"))
        yield folder / "CLAUDE.local.md"


def _rules(folder: Path) -> list[Path]:
    walked = os.walk(folder / "rules")
    return sorted(Path(parent, name) for parent, _, names in walked for name in names if name.endswith(".md"))


def _imports(document: Document) -> Iterator[str]:
    for fact in document.facts if "@" in document.text else ():
        if fact.kind not in (Kind.CODE, Kind.COMMENT):
            targets = (match[1] for match in _IMPORT.finditer(fact.source))
            yield from (target.replace("\\ ", " ") for target in targets if target and target.isprintable())


def _patterns(value: object) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def _label(path: Path, place: MemoryFolder) -> str:
    for name, root in (("user", place.home), ("project", place.project), ("home", Path.home())):
        if root and path.is_relative_to(root):
            return f"({name})/{path.relative_to(root)}"
    return f"(elsewhere){path}"
