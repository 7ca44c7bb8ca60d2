"""Prints for people and for scripts. Everything passes through here, to be masked and made safe for a terminal."""

import json
import sys
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from itertools import accumulate, repeat
from typing import TYPE_CHECKING, Any

from memtui import wording
from memtui.errors import MemtuiError
from memtui.masking import masked, masked_data
from memtui.visible import visible

if TYPE_CHECKING:
    from memtui.history.comparison import Comparison, FactChange
    from memtui.memory.facts import Place
    from memtui.memory.layout import Agent
    from memtui.service.transcripts import Story

_SIGNS = {"added": "+", "removed": "-", "reworded": "~", "moved": ">"}


def say(*lines: str) -> None:
    for line in _fit_to_show(lines or ("",)):
        sys.stdout.write(line.rstrip() + "\n")


def warn(*lines: str) -> None:
    for line in _fit_to_show(lines):
        sys.stderr.write(line + "\n")


def _fit_to_show(lines: Sequence[str]) -> Sequence[str]:
    """Masked together, because a line may be a secret only by the one above it."""
    if (text := masked(whole := "\n".join(lines))) != whole:
        ends = accumulate(len(line) + 1 for line in lines)
        lines = [text[end - len(line) - 1 : end - 1] for line, end in zip(lines, ends, strict=True)]
    return lines if text.isascii() and "".join(lines).isprintable() else list(map(visible, lines))


def print_json(value: object, exact: bool = False) -> None:
    sys.stdout.write(json.dumps(value if exact else masked_data(value), indent=2) + "\n")


def print_json_list(items: Iterable[object]) -> None:
    """Print item by item, so that a long list is never held in memory."""
    separator = "[\n  "
    try:
        for item in items:
            sys.stdout.write(separator + json.dumps(masked_data(item)))
            separator = ",\n  "
    finally:
        sys.stdout.write("\n]\n" if separator.startswith(",") else "[]\n")


def print_table(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> None:
    print_columns(zip(*rows, strict=True), right)


def print_columns(table: Iterable[Sequence[str]], right: Collection[int] = ()) -> None:
    columns = []
    for index, cells in enumerate(map(_fit_to_show, table)):
        width = min(max(map(len, cells)), 60)
        columns.append(map(str.rjust if index in right else str.ljust, cells, repeat(width)))
    sys.stdout.write("".join([row.rstrip() + "\n" for row in map("  ".join, zip(*columns, strict=True))]))


def date_json(time: float) -> str:
    return datetime.fromtimestamp(int(time), UTC).isoformat()


def memory_json(agent: "Agent", layout: str | None) -> dict[str, Any]:
    """What `--all` adds to each entry."""
    return {"memory": {"id": agent.id, "name": agent.name, "path": str(agent.path), "layout": layout}}


def fail_if_incomplete(problems: Sequence[str]) -> None:
    """Ends a command with `--all`, so that a script does not take a part of the answer for the whole."""
    if problems:
        warn(*problems)
        raise MemtuiError("this answer leaves out what could not be read")


def story_json(story: "Story") -> dict[str, Any]:
    source = story.source
    return {
        "transcript": story.transcript,
        "match": story.match.turn if story.match else None,
        "recorded": story.is_recorded,
        "source": story.speaker,
        "source_turn": story.origin.turn if story.origin else None,
        "tool": (source and source.tool) or None,
        "address": (source and source.address) or None,
    }


def fact_json(change: "FactChange") -> dict[str, Any]:
    return {
        "change": change.change,
        "path": change.path,
        "text": change.fact.text,
        "old_text": change.old.text if change.old and change.change == "reworded" else None,
        "old_path": change.old_path,
        "line": change.fact.line,
        "place": change.fact.place,
        "old_place": change.old.place if change.old else None,
    }


def placed(place: "Place", text: str) -> str:
    return f"{wording.short_place(place)} › {text}" if place else text


def print_fact(change: "FactChange", lead: str = " ") -> None:
    origin = f"  (from {change.old_path})" if change.old_path not in (None, change.path) else ""
    say(f"{lead} {_SIGNS[change.change]} {placed(change.fact.place, change.fact.text)}{origin}")
    if change.old and (change.change == "reworded" or change.changes_place):
        was = placed(change.old.place, change.old.text) if change.changes_place else change.old.text
        say(f"{' ' * len(lead)}   was: {was}{'  (under nothing)' * (change.changes_place and not change.old.place)}")


def print_comparison(comparison: "Comparison") -> None:
    for file in comparison.files:
        say("", f"{f'{file.old_path} → ' if file.is_rename else ''}{file.path} ({file.action})")
        for note in file.notes:
            say(f"  {note}")
        for step in file.steps:
            if step.change and step.change.fact.text.strip("-") and (step.new or not step.change.new):
                print_fact(step.change)


def the_one(text: str, found: list[tuple[str, str]], noun: str) -> tuple[str, str]:
    if not found:
        raise MemtuiError(f"no {noun} holds '{text}'")
    if len({each[1] for each in found}) > 1:
        warn(*(f"  {path}: {wording.clipped(each, 200)}" for path, each in found[:20]))
        raise MemtuiError(f"{len(found):,} {noun}s hold that text; give more of it")
    return found[0]
