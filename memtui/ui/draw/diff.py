"""Draws a comparison: side by side, or unified where there is no room for that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

from memtui import wording
from memtui.history.comparison import Comparison, FileChange, PickKey, Step
from memtui.memory.facts import SIGNS, Change, Fact, Kind, Place
from memtui.patterns import lazy_pattern
from memtui.text import with_line_ends
from memtui.ui.draw.line import CHANGE_INKS, Line, checkbox, marked, rule
from memtui.wording import short_place
from memtui.words import changed_spans, common_runs

_CONTEXT = 1
_MAX_STEPS = 20_000
_BULLET = lazy_pattern(r" {0,8}• ")


@dataclass(frozen=True)
class DiffStyle:
    split: bool
    folded: bool
    picked: frozenset[PickKey] | None = None
    """If set, each change that can be picked gets a box."""


def summary_line(comparison: Comparison) -> Line:
    line = Line()
    for change, number in comparison.counts.items():
        line.add(", " if line.runs else "", "muted").add(change.phrase(number), f"bold {CHANGE_INKS[change]}")
    if not line.runs:
        return Line(comparison.summary, "warning" if comparison.caveat else "bold")
    line.add(" fact" if number == 1 else " facts", "muted")
    return line.add(f" ({comparison.caveat})" if comparison.caveat else "", "warning")


def diff_lines(comparison: Comparison, width: int, style: DiffStyle) -> Iterator[Line]:
    drawn = 0
    for number, file in enumerate(comparison.files):
        if number:
            yield Line()
        yield from _heading(file, width, style.picked)
        drawer = _FileDrawer(file, width, style.split, style.picked)
        for part in _fold(file.steps) if style.folded else file.steps:
            drawn += 1
            if drawn > _MAX_STEPS:
                yield Line("The rest is too long to draw; `memtui show` prints all of it.", "warning")
                break
            if isinstance(part, Step):
                yield from drawer.step(part)
            else:
                yield drawer.fold(*part)


def _heading(file: FileChange, width: int, picked: frozenset[PickKey] | None) -> Iterator[Line]:
    before, name = Line(f"{file.old_path} → " if file.is_rename else "", "muted", file), Line(file.path, "bold", file)
    if picked is not None and file.key in file.pick_keys:
        before = checkbox(file.key in picked, file) + before
    is_long_rename = file.is_rename and before.width + name.width > width
    *above, last = [*before.wrap(width), *name.wrap(width)] if is_long_rename else (before + name).wrap(width)
    if file.action != "edited":
        action = Line(file.action, "warning" if "context" in file.action else "accent")
        fits = last.width + action.width + 4 <= width
        above, last = (above, last + Line("  ") + action) if fits else ([*above, last], action)
    yield from (*above, rule(last, width) if last.width < width else last)
    for note in file.notes:
        yield from Line(note, "muted italic").wrap(width)


def _is_changed(step: Step) -> bool:
    return bool(step.change) or (step.old is not None and step.new is not None and _words(step.old) != _words(step.new))


def _stays(step: Step) -> bool:
    """Whether the fact is unchanged but stands under something else. One row is then enough to show it."""
    return bool(step.old and step.new and step.change and step.change.change is Change.MOVED)


def _words(fact: Fact) -> list[str]:
    return fact.body.split()


def _fold(steps: Sequence[Step]) -> Iterator[Step | tuple[int, Place]]:
    """The steps, with each long unchanged stretch replaced by its number of lines and the place that follows it."""
    groups = [(changed, list(group)) for changed, group in groupby(steps, _is_changed)]
    for index, (changed, group) in enumerate(groups):
        head, tail = _CONTEXT * (index > 0), _CONTEXT * (index < len(groups) - 1)
        if changed or len(group) <= head + tail + 1:
            yield from group
            continue
        hidden = group[head : len(group) - tail]
        yield from group[:head]
        lines = max(sum(with_line_ends(step.new.source).count("\n") for step in hidden if step.new), 1)
        yield lines, group[-1].new.place if tail and group[-1].new else ()
        yield from group[len(group) - tail :]


class _FileDrawer:
    def __init__(self, file: FileChange, width: int, split: bool, picked: frozenset[PickKey] | None) -> None:
        self._picked, self._whole_width = picked, width
        self._split = split and bool(file.old_path and file.new_path)
        self._width = (width - 1) // 2 if self._split else width
        last = max((fact.line for step in file.steps[-50:] for fact in (step.old, step.new) if fact), default=1)
        self._digits = max(len(str(last)), 3)
        self._has_sides = self._split and any(map(_is_changed, file.steps))

    def fold(self, lines: int, place: Place) -> Line:
        margin = self._digits + 4 * (self._picked is not None)
        line = Line(f"{'⋮':>{margin}}   {wording.count(lines, 'unchanged line')}", "faint")
        if place:
            return line.add(", then under ", "faint").add(short_place(place), "accent").fit(self._whole_width)
        return line.fit(self._width).add("│", "rule") if self._has_sides else line

    def step(self, step: Step) -> Iterator[Line]:
        changed = _is_changed(step)
        old, new = self._texts(step)
        if not self._split:
            yield from self._rows(step, step.old, old, "old") if changed and not _stays(step) else ()
            yield from self._rows(step, step.new, new, "new")
            return
        done = 0, 0
        for part in _level(old, new) if step.old and step.old.kind is Kind.CODE else [(len(old), len(new))]:
            left = self._rows(step, step.old, old[done[0] : part[0]], "old", done[0])
            right = self._rows(step, step.new, new[done[1] : part[1]], "new", done[1])
            for sides in zip_longest(left, right, fillvalue=Line(" " * self._width)):
                yield sides[0] + Line("│", "rule") + sides[1]
            done = part

    def _texts(self, step: Step) -> tuple[list[Line], list[Line]]:
        change = step.change
        facts = (change.old, change.new) if change else (step.old, step.new)
        old, new = (with_line_ends(fact.body) if fact else "" for fact in facts)
        spans = changed_spans(old, new) if old and new and old != new else ([], [])
        old, new = _bulleted(facts[0], old), _bulleted(facts[1], new)
        left = marked(old, spans[0], "old-word") if step.old else []
        right = marked(new, spans[1], "new-word") if step.new else []
        if note := step.move_note:
            (right or left)[-1].add("  ").add(
                note, "warning italic" if change and change.changes_place else "accent italic"
            )
        return left, right

    def _rows(self, step: Step, fact: Fact | None, lines: list[Line], side: str, skipped: int = 0) -> Iterator[Line]:
        if fact is None:
            return
        changed = _is_changed(step)
        change = step.change.change if step.change else Change.REWORDED
        sign = SIGNS[change] if changed else " "
        if changed and change is Change.REWORDED and not self._split:
            sign = "−" if side == "old" else "+"
        ground = ("shifted" if change is Change.MOVED else side) if changed else "muted"
        stop = step if changed else None
        for number, line in enumerate(lines, fact.line + skipped):
            lead = Line(f"{number:>{self._digits}} ", "muted" if changed else "faint", stop)
            lead.add(f"{sign} ", f"bold {CHANGE_INKS[change]}", stop)
            if self._picked is not None:
                is_first = number == fact.line and (side == "old" or not step.old or (_stays(step) and not self._split))
                pickable = step.change if is_first and step.change and step.change.is_shown else None
                lead = (checkbox(pickable.key in self._picked, stop) if pickable else Line("    ", "", stop)) + lead
            if fact.kind is Kind.ITEM and line.runs and (bullet := _BULLET.match((first := line.runs[0]).text)):
                lead.add(bullet[0], first.ink)  # The item's later rows then align with its text.
                line = Line(first.text[bullet.end() :], first.ink) + Line.of(line.runs[1:])
            for row in line.wrap(self._width, lead, Line(" " * lead.width, "", stop)):
                yield row.fit(self._width).under(ground)


def _bulleted(fact: Fact | None, source: str) -> str:
    """Replace a list item's dash with a bullet, since in a diff the dash would look like a minus sign."""
    is_dashed = fact and fact.kind is Kind.ITEM and source.lstrip().startswith("- ")
    return source.replace("-", "•", 1) if is_dashed else source


def _level(old: list[Line], new: list[Line]) -> Iterator[tuple[int, int]]:
    """The line numbers at which the two sides of a code block are aligned again."""
    for old_start, new_start, length in common_runs([line.text for line in old], [line.text for line in new]):
        yield old_start, new_start
        yield old_start + length, new_start + length
