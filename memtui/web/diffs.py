"""Comparisons as rows of data, for static/diff.js to draw."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from memtui import wording
from memtui.history.comparison import Change, Comparison, FileChange, Step
from memtui.memory.facts import Fact
from memtui.web.limits import Limits, PrivateFiles
from memtui.wording import short_place
from memtui.words import Span, changed_spans

Data = dict[str, Any]
_CONTEXT = 2


class Diffs:
    """Turns comparisons into data, until the page has as much as it may hold."""

    def __init__(self, private: PrivateFiles, limits: Limits) -> None:
        self.private, self._room, self._longest = private, limits.all_diff_text, limits.fact_text

    @property
    def is_full(self) -> bool:
        return self._room <= 0

    def of(self, comparison: Comparison) -> Data:
        notes = [wording.sentence(comparison.caveat)] if comparison.caveat else []
        if comparison.omitted:
            notes.append(f"Too large for this page: it leaves out {wording.count(comparison.omitted, 'more file')}.")
        files = []
        hidden = self.private.among(path for file in comparison.files for path in (file.path, file.old_path))
        for file in comparison.files:
            if hidden & {file.path, file.old_path}:
                notes.append(f"{file.path} is private or ignored, so its text is left out.")
            elif shown := self._file(file):
                files.append(shown)
            else:
                notes.append(f"Too large for this page: {file.path} has a fact of over {self._longest:,} characters.")
        counts = {change.value: number for change, number in comparison.counts.items()}
        return {"counts": counts, "files": files, "notes": notes}

    def _file(self, file: FileChange) -> Data | None:
        rows = list(_rows(file, self.private.found))
        labels = [len(row.get(name, "")) for row in rows for name in ("place", "note")]
        if any(len(row[side][1]) > self._longest for row in rows for side in ("old", "new", "partner") if side in row):
            return None
        self._room -= sum(labels) + sum(len(row[side][1]) for row in rows for side in ("old", "new") if side in row)
        old_path = file.old_path if file.is_rename else None
        return {"path": file.path, "oldPath": old_path, "action": file.action, "notes": file.notes, "rows": rows}


def _rows(file: FileChange, private: set[str]) -> Iterator[Data]:
    """The changed facts with a few around them, and a count of the others."""
    changed = [index for index, step in enumerate(file.steps) if step.change]
    near = {index + offset for index in changed for offset in range(-_CONTEXT, _CONTEXT + 1)}
    shown = sorted(index for index in near if 0 <= index < len(file.steps))
    for previous, index in pairwise([-1, *shown, len(file.steps)]) if shown else ():
        if index - previous > 1:
            following = next((step.new or step.old for step in file.steps[index : index + 1]), None)
            yield {"skipped": index - previous - 1, "place": short_place(following.place) if following else ""}
        if index < len(file.steps):
            yield _row(file.steps[index], private)


def _row(step: Step, private: set[str]) -> Data:
    row: Data = {name: _side(fact) for name, fact in (("old", step.old), ("new", step.new)) if fact}
    if change := step.change:
        row["change"] = change.change.value
        if private & {change.path, change.old_path}:  # its other half is in a file that is left out
            return row | {"change": (Change.ADDED if step.new else Change.REMOVED).value}
        if note := step.move_note:
            row["note"] = note
        if change.old and change.new and not (step.old and step.new):
            row["partner"] = _side(change.old if step.new else change.new)
    return row


def _side(fact: Fact) -> list[Any]:
    return [fact.line, fact.source.rstrip()]


def mark_words(diff: Data) -> None:
    """Cut each reworded text into runs, alternately kept and changed. This follows masking, which it would defeat."""
    for row in (row for file in diff["files"] for row in file["rows"]):
        partner = row.pop("partner", None)
        if row.get("change") == Change.REWORDED:
            sides = row.get("old", partner), row.get("new", partner)
            for side, spans in zip(sides, changed_spans(sides[0][1], sides[1][1]), strict=True):
                side[1:] = _runs(side[1], spans)


def _runs(text: str, spans: list[Span]) -> list[str]:
    return [text[start:end] for start, end in pairwise([0, *(edge for span in spans for edge in span), len(text)])]
