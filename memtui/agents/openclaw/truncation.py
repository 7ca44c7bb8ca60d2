"""How OpenClaw shortens a file that is over its limit. Every length is in UTF-16 code units.

The prompt must match byte for byte, so the steps, markers and keywords follow OpenClaw's own source
(MIT License, Copyright (c) 2026 OpenClaw Foundation).
"""

import re
from typing import NamedTuple

from memtui.patterns import lazy_pattern
from memtui.text import JS_SPACE, js_length

_SPACE_RUN = lazy_pattern(f"[{JS_SPACE}]+")
_URGENT = (
    r"\b(?:AGENTS\.md|scoped|required|must|never|do not|before subtree|security|secret|credential)\b"
    "|🔴|禁止|嚴禁|不得|絕不|絕對不|切勿"
)
_IS_URGENT = lazy_pattern(_URGENT, re.IGNORECASE | re.ASCII)
_IS_POLICY = lazy_pattern(
    rf"^(?:#{{1,6}}|[-*+]|\d+[.)]) |{_URGENT}|\b(?:owner|test|validation|command|commit|push|github|pr)\b"
    "|必須|務必|一律|紅線",
    re.IGNORECASE | re.ASCII,
)
_DIGEST_LINE = 240
Span = tuple[int, int]


class Trimmed(NamedTuple):
    text: str
    hidden: tuple[Span, ...] = ()


class _Rule(NamedTuple):
    spans: tuple[Span, ...]
    """What the digest carries of the file: the rule's line, and any line of prose just above it."""
    text: str
    is_urgent: bool


def trim(text: str, name: str, limit: int) -> Trimmed:
    text = text.rstrip(JS_SPACE)
    if js_length(text) <= limit:
        return Trimmed(text)
    return _with_digest(text, limit) if name == "AGENTS.md" else _head_and_tail(text, name, limit)


def _head_and_tail(text: str, name: str, limit: int) -> Trimmed:
    total = js_length(text)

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
    rules = _rules(text) if room else []
    chosen = _digest(rules, room)
    while True:
        first, last, digest = _first(text, head), _last(text, tail), "\n".join(rule.text for rule in chosen)
        omitted = len(rules) - len(chosen)
        parts = (
            first,
            "[...truncated, read AGENTS.md for full content...]",
            digest and f"[Policy digest from AGENTS.md]\n{digest}",
            f"[...{omitted} more policy lines omitted...]" * bool(omitted),
            f"…(truncated AGENTS.md: kept {head}+policy {js_length(digest)}+{tail} chars of {js_length(text)})…",
            last,
        )
        joined = "\n".join(filter(None, parts))
        if (excess := js_length(joined) - limit) <= 0 or not (tail or head > 1 or room):
            break
        if tail:
            tail = max(tail - excess, 0)
        elif head > 1:
            head = max(head - excess, 1)
        else:
            chosen = _digest(rules, room := max(room - excess, 0))
    hidden, start, end = [], len(first), len(text) - len(last)
    for rule_start, rule_end in (*(span for rule in chosen for span in rule.spans), (end, end)):
        if text[start : min(rule_start, end)].strip():
            hidden.append((start, min(rule_start, end)))
        start = max(start, rule_end)
    return Trimmed(_first(joined, limit), tuple(hidden))


def _rules(text: str) -> list[_Rule]:
    rules, start = [], 0
    lead_in: dict[Span, str] = {}
    for source in text.split("\n"):
        line, span = _SPACE_RUN.sub(" ", source).strip(" "), (start, start + len(source))
        if js_length(line) > _DIGEST_LINE:
            line = _first(line, _DIGEST_LINE - 1) + "…"
            span = start, start + len(line) - 1
        if not line or line.startswith(("```", "~~~")):
            lead_in = {}
        elif _IS_POLICY.search(line):
            rules.append(_Rule((*lead_in, span), "\n".join((*lead_in.values(), line)), bool(_IS_URGENT.search(line))))
            lead_in = {}
        else:
            lead_in = {span: line}
        start += len(source) + 1
    return rules


def _digest(rules: list[_Rule], room: int) -> list[_Rule]:
    """As many as fit, the urgent ones first."""
    chosen: list[_Rule] = []
    for rule in sorted(rules, key=lambda each: not each.is_urgent):
        if (cost := js_length(rule.text) + bool(chosen)) <= room:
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
