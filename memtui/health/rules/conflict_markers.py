"""A merge conflict that was saved as it stood."""

from collections.abc import Iterator, Mapping
from functools import partial

from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document
from memtui.memory.facts import FENCE
from memtui.patterns import lazy_pattern

_MARKER = lazy_pattern(r"(?:<{7}|\|{7}|>{7})(?: .*)?|={7}")
_WHOLE_CONFLICTS = lazy_pattern(r"(?:<\|?=>)+")
_SIDES = {"Keep both sides": "<=", "Keep the first side": "<", "Keep the second side": "="}
_Markers = dict[int, str]
"""The first character of each marker, by its line."""


class ConflictMarkers(Rule[_Markers]):
    id = "conflict-markers"

    def note(self, document: Document) -> _Markers:
        return _markers(document) if "<<<<<<<" in document.text or ">>>>>>>" in document.text else {}

    def find(self, survey: Survey, notes: Mapping[str, _Markers]) -> Iterator[Finding]:
        for path, markers in notes.items():
            places = [Citation(path, line) for line, sign in markers.items() if sign == "<"]
            places = places or [Citation(path, min(markers))]
            sides = _SIDES if _are_whole(markers) else {}
            choices = [Fix(label, partial(_resolve, path=path, kept=kept)) for label, kept in sides.items()]
            yield self.finding(
                "error",
                "The markers of a merge conflict were left in this file",
                places,
                [*choices, fixes.edit(places[0])],
                "The agent reads both sides as true.",
                about=[survey.files[path].id],
            )


def _markers(document: Document) -> _Markers:
    """Those in a code block are an example, and equals signs outside a conflict underline a heading."""
    found, fence, is_open = _Markers(), "", False
    for number, line in enumerate((each.rstrip() for each in document.lines), 1):
        if fence:
            fence = "" if line.lstrip().startswith(fence) and not line.lstrip().strip(fence[0]) else fence
        elif _MARKER.fullmatch(line) and (is_open or line[0] in "<>"):
            found[number], is_open = line[0], line[0] != ">"
        elif document.is_prose and not is_open and (opening := FENCE.match(line)):
            fence = opening[1]
    is_labelled = any(document.lines[line - 1][7:].strip() for line in found)
    return found if is_labelled or _are_whole(found) else {}


def _are_whole(markers: _Markers) -> bool:
    return bool(_WHOLE_CONFLICTS.fullmatch("".join(markers.values())))


def _resolve(stage: Staging, path: str, kept: str) -> Intent:
    """`kept` has the markers that open the sides to keep."""
    document = stage.document(path)
    if not _are_whole(markers := _markers(document)):
        raise MemtuiError(f"that conflict is no longer in {path}")
    lines, side = [], ">"
    for number, line in enumerate(document.lines, 1):
        side = markers.get(number, side)
        if number not in markers and side in f">{kept}":
            lines.append(line)
    stage.put(path, document.encoding.encode_for(path, "".join(lines)))
    return Intent("edit", f"Resolve the conflict in {path}")
