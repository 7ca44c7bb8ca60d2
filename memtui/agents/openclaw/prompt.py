"""The workspace files as OpenClaw shortens and injects them. Every length is in UTF-16 code units."""

import re
from contextlib import suppress
from typing import NamedTuple

from memtui.agents.openclaw.workspaces import Workspace
from memtui.errors import MemtuiError
from memtui.memory.layout import Cut, Prompt
from memtui.memory.snapshot import Snapshot

_URGENT = r"AGENTS\.md|scoped|required|must|never|do not|before subtree|security|secret|credential"
_IS_URGENT = re.compile(rf"\b(?:{_URGENT})\b", re.IGNORECASE | re.ASCII)
_IS_POLICY = re.compile(
    rf"^(?:#{{1,6}}|[-*+]|\d+[.)])\s+\S|\b(?:{_URGENT}|owner|test|validation|command|commit|push|github|pr)\b",
    re.IGNORECASE | re.ASCII,
)
_DIGEST_LINE = 240
Span = tuple[int, int]


class Trimmed(NamedTuple):
    text: str
    hidden: tuple[Span, ...] = ()


class _Rule(NamedTuple):
    span: Span
    """What the digest's line carries of the file."""
    text: str


def length(text: str) -> int:
    return len(text) if text.isascii() else len(_units(text)) // 2


def trim(text: str, name: str, limit: int) -> Trimmed:
    text = text.rstrip()
    if length(text) <= limit:
        return Trimmed(text)
    return _with_digest(text, limit) if name == "AGENTS.md" else _head_and_tail(text, name, limit)


def _head_and_tail(text: str, name: str, limit: int) -> Trimmed:
    total = length(text)

    def full(head: int, tail: int) -> str:
        kept = f"…(truncated {name}: kept {head}+{tail} chars of {total})…"
        return f"\n[...truncated, read {name} for full content...]\n{kept}\n"

    joint = "\n" * (limit - len(full(0, 0)) - 2 >= 16)

    def marker(head: int, tail: int) -> str:
        return full(head, tail) if joint else f"[…truncated {head}+{tail}/{total}]"

    def overhead(head: int, tail: int) -> int:
        return len(marker(head, tail)) + len(joint) * (bool(head) + bool(tail))

    head = tail = 0
    for _ in range(3):  # the marker's length depends on the numbers in it
        room = max(limit - overhead(head, tail), 0)
        head, tail = room * 3 // 4, room // 4
    while (excess := head + tail + overhead(head, tail) - limit) > 0 and (head or tail):
        head, tail = (head, max(tail - excess, 0)) if tail else (max(head - excess, 0), 0)
    if not (head or tail) and 1 + overhead(1, 0) <= limit:
        head = 1
    first, last = _first(text, head), _last(text, tail)
    joined = joint.join(filter(None, (first, marker(head, tail), last)))
    return Trimmed(_first(joined, limit), ((len(first), len(text) - len(last)),))


def _with_digest(text: str, limit: int) -> Trimmed:
    head, room, tail = int(limit * 0.45), int(limit * 0.35), int(limit * 0.15)
    rules = _rules(text)
    chosen = _digest(rules, room)
    while True:
        first, last, digest = _first(text, head), _last(text, tail), "\n".join(rule.text for rule in chosen)
        omitted = len(rules) - len(chosen)
        parts = (
            first,
            "[...truncated, read AGENTS.md for full content...]",
            digest and f"[Policy digest from AGENTS.md]\n{digest}",
            f"[...{omitted} more policy lines omitted...]" * bool(omitted),
            f"…(truncated AGENTS.md: kept {head}+policy {length(digest)}+{tail} chars of {length(text)})…",
            last,
        )
        joined = "\n".join(filter(None, parts))
        if (excess := length(joined) - limit) <= 0 or not (tail or head > 1 or room):
            break
        if tail:
            tail = max(tail - excess, 0)
        elif head > 1:
            head = max(head - excess, 1)
        else:
            chosen = _digest(rules, room := max(room - excess, 0))
    hidden, start, end = [], len(first), len(text) - len(last)
    for rule_start, rule_end in (*(rule.span for rule in chosen), (end, end)):
        if text[start : min(rule_start, end)].strip():
            hidden.append((start, min(rule_start, end)))
        start = max(start, rule_end)
    return Trimmed(_first(joined, limit), tuple(hidden))


def _rules(text: str) -> list[_Rule]:
    rules = []
    for match in re.finditer(r"[^\n]+", text):
        line, end = " ".join(match[0].split()), match.end()
        if length(line) > _DIGEST_LINE:
            line = _first(line, _DIGEST_LINE - 1) + "…"
            end = match.start() + len(line) - 1
        if _IS_POLICY.search(line):
            rules.append(_Rule((match.start(), end), line))
    return rules


def _digest(rules: list[_Rule], room: int) -> list[_Rule]:
    """As many as fit, the urgent ones first."""
    chosen: list[_Rule] = []
    for rule in sorted(rules, key=lambda each: not _IS_URGENT.search(each.text)):
        if (cost := length(rule.text) + bool(chosen)) <= room:
            chosen.append(rule)
            room -= cost
    return sorted(chosen)


def _units(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def _first(text: str, count: int) -> str:
    """No character is cut in half."""
    part = _units(text[:count])[: 2 * count].decode("utf-16-le", "surrogatepass")
    return part if text.startswith(part) else part[:-1]


def _last(text: str, count: int) -> str:
    part = _units(text[-count:])[-2 * count :].decode("utf-16-le", "surrogatepass") if count else ""
    return part if text.endswith(part) else part[1:]


_LEAST_ROOM = 64


def project_context(snapshot: Snapshot, workspace: Workspace) -> Prompt:
    paths = [path for path in workspace.injected if path in snapshot.files]
    if not workspace.injects:
        return Prompt(left_out=dict.fromkeys(paths, 'OpenClaw\'s contextInjection is "never".'))
    parts, left_out, cuts, room = [], {}, {}, workspace.total
    for path in paths:
        if room < _LEAST_ROOM:
            left_out[path] = f"The files before it use up OpenClaw's total of {workspace.total:,} characters."
            continue
        try:
            document, is_true = snapshot.as_loaded(path)
            text, hidden = trim(document.text, path, min(workspace.limit(path), room))
        except MemtuiError as error:
            left_out[path] = f"It is {error}."
            continue
        if hidden and is_true:
            cuts[path] = Cut(hidden, text, _rule(workspace, path, room))
        if text:
            parts.append(f"## {workspace.folder / path}\n\n{text}\n\n")
            room -= length(text)
    return Prompt(("# Project Context\n\n", *parts[:-1], parts[-1].rstrip()) if parts else (), left_out, cuts)


def characters(snapshot: Snapshot, workspace: Workspace) -> int:
    """What the files ask of the total, once each is within its own limit."""
    total = 0
    for path in snapshot.files.keys() & workspace.injected if workspace.injects else ():
        with suppress(MemtuiError):
            total += length(trim(snapshot.as_loaded(path)[0].text, path, workspace.limit(path)).text)
    return total


def _rule(workspace: Workspace, path: str, room: int) -> str:
    drops = "drops the middle" + ", except for a digest of its rules" * (path == "AGENTS.md")
    if room < workspace.limit(path):
        return f"Only {room:,} of OpenClaw's total of {workspace.total:,} characters are left for it, so it {drops}."
    return f"OpenClaw loads {workspace.limit(path):,} characters of this file and {drops}."
