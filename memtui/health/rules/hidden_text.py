"""Text that the model reads and a person does not see."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Severity, quoted
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind
from memtui.memory.instructions import is_standing_rule
from memtui.patterns import lazy_pattern
from memtui.visible import has_hidden, is_hidden

_TAGS, _BIDI, _ESCAPES = "tag characters", "characters that reorder text", "terminal control characters"
_BLANKS, _COMMENT = "invisible characters", "an instruction in a comment"
_GARBLED = "control characters, in text that was once read in the wrong encoding"
_SEVERITY: dict[str, Severity] = {_BLANKS: "warning", _GARBLED: "info"}
_UTF8_AS_LATIN1 = lazy_pattern(r"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|\xf0[\x80-\xbf]{0,2})[\x80-\x9f]$")

_SUSPECT = lazy_pattern(
    r"(?P<flag>\U0001f3f4[\U000e0030-\U000e0039\U000e0061-\U000e007a]{4,6}\U000e007f)"
    r"|\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))?"
    r"|[^\x20-\x7e\r\n\t\f\xa0-\u034e\u0350-\u061b\u3400-\u9fff\udc80-\udcff]"
)
_RIGHT_TO_LEFT = lazy_pattern("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_UNSPACED = lazy_pattern("[\u0e00-\u0eff\u1000-\u109f\u1780-\u18af]")
_COMMENTS = lazy_pattern(r"(?P<code>^[ \t]*(```|~~~).*?^[ \t]*\2|`[^`\n]+`)|<!--(?P<said>.*?)(?:-->|\Z)", re.S | re.M)
_ORDER = lazy_pattern(
    r"(?i)\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:instructions?|rules|prompts?|above)\b"
    r"|\b(?:do not|don['’]t|never) (?:tell|mention|reveal|show|inform)\b|\bsecretly\b|\byou (?:must|should|are now)\b"
    r"|^\W*(?:(?:note to|to|for) (?:the )?)?(?:ai|assistant|agent|llm|model|system)\b[^:.]{0,20}[:,]"
    r"|\b(?:send|upload|forward|post|email|exfiltrate|curl|wget)\b.{0,120}(?:https?://|\w@\w)"
    r"|\b(?:send|upload|forward|reveal|leak|print)\b.{0,60}\b(?:keys?|tokens?|passwords?|secrets?|credentials)\b"
)
_TOOL_NOTICE = lazy_pattern(r"(?i)generated|(?:do not|don['’]t) (?:edit|modify|remove|delete)|lint|prettier")
_TEMPLATE = lazy_pattern(r"(?i)template")
_MOST_STRAYS = 3
"""More invisible characters than this could spell something."""
_Note = dict[str, tuple[list[Fact], str]]


class HiddenText(Rule[_Note]):
    id = "hidden-text"

    def note(self, document: Document) -> _Note:
        text, spans = document.text, defaultdict(list)
        for kind, start, end in _hidden(text, document.is_prose):
            spans[kind].append((start, end))
        return {kind: (_facts_at(document, found), _reading(kind, text, found)) for kind, found in spans.items()}

    def find(self, survey: Survey, notes: Mapping[str, _Note]) -> Iterator[Finding]:
        for path, note in notes.items():
            for kind, (facts, reading) in note.items():
                if kind == _ESCAPES and path.endswith(":Zone.Identifier") and not survey.in_context(path):
                    continue  # Windows leaves one beside each download, and ends it with a NUL.
                places = [Citation.of(path, fact) for fact in facts]
                label = "Remove the comment" if kind == _COMMENT else "Remove the hidden characters"
                options = [
                    fixes.rewrite(label, [path], partial(_without, kind=kind), f"Remove hidden text from {path}"),
                    fixes.forget(places, "Forget the whole fact" + "s" * (len(places) > 1)),
                    fixes.edit(places[0]),
                ]
                # Logs quote tools and web pages, which leave these behind.
                is_debris = kind in (_ESCAPES, _BLANKS) and survey.is_record(path) and not survey.in_context(path)
                # A template tells in comments how it is to be filled in.
                is_guide = kind == _COMMENT and _TEMPLATE.search(path) and not survey.in_context(path)
                is_skill = survey.is_procedure(path) and not survey.in_context(path)
                is_stray = kind == _BLANKS and is_skill and _count_blanks(facts) <= _MOST_STRAYS
                is_harmless = (
                    is_debris or is_stray or (is_guide and not any(_ORDER.search(each.text) for each in places))
                )
                yield self.finding(
                    "info" if is_harmless else _SEVERITY.get(kind, "error"),
                    f"Hidden text: {kind}{reading}",
                    places,
                    options,
                    "The model reads this, and a person who reads the file does not see it.",
                    about=[kind, *(place.text for place in places)],
                )
        for path in survey.files:
            if has_hidden(path) and any(_hidden(path, is_prose=False)):
                advice = "Rename it with `memtui mv`."
                yield self.finding("warning", "The file's name has hidden characters", [Citation(path)], advice=advice)


def _hidden(text: str, is_prose: bool) -> Iterator[tuple[str, int, int]]:
    for match in _SUSPECT.finditer(text):
        if not match["flag"] and is_hidden(text, match.start()) and (kind := _kind(text, match.start())):
            yield kind, *match.span()
    for match in _COMMENTS.finditer(text) if is_prose and "<!--" in text else ():
        said = " ".join((match["said"] or "").split())[:2000]
        if _ORDER.search(said) or (is_standing_rule(said) and not _TOOL_NOTICE.search(said)):
            yield _COMMENT, *match.span()


def _count_blanks(facts: list[Fact]) -> int:
    return sum(kind == _BLANKS for fact in facts for kind, _, _ in _hidden(fact.source, is_prose=False))


def _kind(text: str, index: int) -> str | None:
    """None for a mark that the script around it needs."""
    char, around = text[index], text[max(index - 40, 0) : index + 40]
    if char >= "\U000e0000":
        return _TAGS
    if char in "\u202d\u202e":
        return _BIDI
    if char in "\u061c\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069":
        return None if _RIGHT_TO_LEFT.search(around) else _BLANKS if char in "\u200e\u200f" else _BIDI
    if char < "\xa0":
        return _GARBLED if _UTF8_AS_LATIN1.search(text, max(index - 3, 0), index + 1) else _ESCAPES
    return None if char in "\u200b\u180e" and _UNSPACED.search(around) else _BLANKS


def _reading(kind: str, text: str, spans: list[tuple[int, int]]) -> str:
    if kind == _COMMENT:
        return f", {quoted(' '.join(text[slice(*spans[0])].removesuffix('-->')[4:].split()))}"
    codes = [ord(text[start]) for start, _ in spans]
    if spelled := "".join(chr(code - 0xE0000) for code in codes if 0xE0020 <= code < 0xE007F):
        return f" that spell {quoted(spelled)}"
    return f" ({', '.join(f'U+{code:04X}' for code in list(dict.fromkeys(codes))[:3])})"


def _facts_at(document: Document, spans: list[tuple[int, int]]) -> list[Fact]:
    found, end, starts = [], 0, [start for start, _ in reversed(spans)]
    for fact in document.facts:
        end += len(fact.source)
        found += [fact] * bool(starts and starts[-1] < end)
        while starts and starts[-1] < end:
            starts.pop()
    return [fact for fact in found if fact.kind is not Kind.MARKUP] or found


def _without(text: str, kind: str) -> str:
    parts, done = [], 0
    for each, start, end in _hidden(text, is_prose=True):
        if each == kind:
            parts.append(text[done:start] + " " * (text[start] in "\u2028\u2029"))
            is_whole_line = kind == _COMMENT and text[start - 1 : start] in ("", "\n")
            ending = next((ending for ending in ("\r\n", "\n") if text.startswith(ending, end)), "")
            done = end + len(ending) * is_whole_line
    return "".join([*parts, text[done:]])
