"""Reads and changes a file of entries exactly as Hermes's MemoryStore does."""

from collections.abc import Iterator, Mapping, Sequence

from memtui import wording
from memtui.agents.hermes.threats import threats_in
from memtui.errors import MemtuiError
from memtui.memory.facts import FactRules
from memtui.memory.snapshot import Snapshot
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
