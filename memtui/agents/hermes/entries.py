"""Reads, screens and changes a file of entries exactly as Hermes's MemoryStore does."""

import ast
import re
import shutil
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from memtui import wording
from memtui.agents.hermes.homes import root_home
from memtui.errors import MemtuiError
from memtui.memory.facts import FactRules
from memtui.memory.snapshot import Snapshot
from memtui.patterns import lazy_pattern
from memtui.text import with_line_ends

RULES = FactRules(separator="§")
JOINT = RULES.joint


def read(snapshot: Snapshot, path: str) -> str | None:
    """As Python reads a text file, which keeps a BOM. None if it is not UTF-8."""
    if path not in snapshot.files or not snapshot.files[path].is_file:
        return ""
    try:
        return with_line_ends(snapshot.read(path).decode())
    except UnicodeDecodeError:
        return None
    except MemtuiError:
        return ""  # Hermes takes a file that it cannot open for an empty one


def split(text: str) -> list[str]:
    return [entry for piece in text.split(JOINT) if (entry := piece.strip())]


def loaded(text: str) -> list[str]:
    return list(dict.fromkeys(split(text)))


def size(text: str) -> int:
    """What counts against the limit."""
    return len(JOINT.join(loaded(text)))


def drift(text: str, limit: int) -> Iterator[str]:
    """Why Hermes takes the file for someone else's work, and will not replace or remove an entry in it."""
    entries = split(text)
    if text.strip() != JOINT.join(entries):
        yield "it has an empty entry, or white space beside a § line"
    if any(len(entry) > limit for entry in entries):
        yield f"one entry is longer than the whole file's limit of {limit:,} characters; part it with § lines"


def stray_separators(text: str) -> int:
    """The § lines that Hermes reads as part of an entry."""
    return sum(line.strip() == RULES.separator for entry in split(text) for line in entry.split("\n"))


def after_write(text: str, write: Mapping[str, object], limit: int) -> str:
    """The file after one call of the memory tool. Raises a MemtuiError where Hermes refuses the call."""
    action, entries = write.get("action"), loaded(text)
    steps = write.get("operations") if action == "batch" else [write]
    if not (steps and isinstance(steps, list) and all(isinstance(step, dict) for step in steps)):
        raise MemtuiError("it names no operations")
    if action != "add" and (fault := next(drift(text, limit), None)):
        raise MemtuiError(f"Hermes would not rewrite the file: {fault}")
    for step in steps:
        entries = _after_step(entries, step)
    if action == "add" and entries == loaded(text):
        return text
    if action != "remove" and len(result := JOINT.join(entries)) > limit:
        raise MemtuiError(f"the file would have {len(result):,} of {wording.count(limit, 'character')}")
    return JOINT.join(entries)


def _after_step(entries: Sequence[str], step: Mapping[str, object]) -> list[str]:
    action = step.get("action")
    content, old = (value.strip() if isinstance(value := step.get(key), str) else "" for key in ("content", "old_text"))
    if action not in ("add", "replace", "remove"):
        raise MemtuiError(f"Hermes has no action '{action}'")
    if (action != "remove" and not content) or (action != "add" and not old):
        raise MemtuiError(f"it does not say what to {action}")
    if action != "remove" and (threats := threats_in(content)):
        raise MemtuiError(f"Hermes blocks this text ({', '.join(threats)})")
    if action == "add":
        return [*entries, *[content] * (content not in entries)]
    if len(matches := {entry for entry in entries if old in entry}) != 1:
        raise MemtuiError(f"{'several entries hold' if matches else 'no entry holds'} '{wording.clipped(old, 80)}'")
    at = entries.index(matches.pop())
    return [*entries[:at], *[content] * (action == "replace"), *entries[at + 1 :]]


_INVISIBLE = lazy_pattern("[\u200b-\u200d\u202a-\u202e\u2060\u2062-\u2064\u2066-\u2069\ufeff]")
_MOST_SCANNED = 65_536
_MODULE = "tools/threat_patterns.py"


def threats_in(entry: str) -> tuple[str, ...]:
    """By Hermes's names. It lists several invisible characters in no fixed order."""
    entry = entry[:_MOST_SCANNED]
    invisible = (f"invisible_unicode_U+{ord(each):04X}" for each in sorted(set(_INVISIBLE.findall(entry))))
    plain = unicodedata.normalize("NFKC", entry)
    return (*invisible, *(name for name, pattern in installed_patterns(root_home()) if pattern.search(plain)))


@cache
def installed_patterns(home: Path) -> list[tuple[str, re.Pattern[str]]]:
    """Hermes's own installer puts it in its home, and pip or pipx beside its program. Empty if it is in neither."""
    program = shutil.which("hermes")
    beside = Path(program).resolve().parent.parent.glob(f"[Ll]ib/**/site-packages/{_MODULE}") if program else ()
    for files in ([home / "hermes-agent" / _MODULE], beside):
        for file in files:
            with suppress(OSError, SyntaxError, ValueError, LookupError, re.error):
                return _patterns_in(ast.parse(file.read_bytes()))
    return []


def _patterns_in(module: ast.Module) -> list[tuple[str, re.Pattern[str]]]:
    values = {ast.unparse(each.targets[0]): each.value for each in module.body if isinstance(each, ast.Assign)}
    values |= {
        ast.unparse(each.target): each.value for each in module.body if isinstance(each, ast.AnnAssign) and each.value
    }

    def text(node: ast.AST) -> str:
        if isinstance(node, ast.JoinedStr):
            return "".join(map(text, node.values))
        if isinstance(node, ast.FormattedValue):
            return text(values[ast.unparse(node.value)])
        return str(ast.literal_eval(ast.unparse(node)))

    rows = (each.elts for each in ast.iter_child_nodes(values["_PATTERNS"]) if isinstance(each, ast.Tuple))
    return [(text(row[1]), re.compile(text(row[0]), re.IGNORECASE)) for row in rows]
