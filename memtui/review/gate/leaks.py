"""Notices a write that reached a prompt without approval, from the agent's own record of what it last loaded."""

from collections.abc import Iterable
from contextlib import suppress

from memtui import wording
from memtui.changes.open_memory import OpenMemory
from memtui.memory.layout import Tier
from memtui.memory.measure import Measurer
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.memory.tokens import Tokenizer
from memtui.review.gate.allowed import Allowed
from memtui.review.gate.setting import Setting, gate_folder
from memtui.review.ledger import Ledger
from memtui.state.config import Config
from memtui.state.storage import StateError, read_record, write_record

_SHORTEST = 8
"""A shorter line could be in the prompt by chance."""


def find_leak(memory: Memory, setting: Setting) -> str | None:
    """Once found it is kept, since the agent's next conversation replaces the evidence."""
    file, start = gate_folder(memory) / "leak.json", setting.cleared or setting.since
    if (time := read_record(file).get("time", 0)) <= start:
        compiled = memory.layout().compiled()
        if not (compiled and compiled.time > start and _has_unapproved(memory, compiled.text, compiled.time)):
            return None
        with suppress(StateError):
            write_record(file, {"time": (time := compiled.time)})
    return f"A write reached a prompt without approval ({wording.ago(time)})."


def _has_unapproved(memory: Memory, prompt: str, time: float) -> bool:
    allowed, layout = Allowed(OpenMemory(memory, Config(), Measurer(Tokenizer()))), memory.layout()

    def lines(snapshots: Iterable[Snapshot]) -> set[str]:
        files = ((each, path) for each in snapshots for path in each.files if layout.tier(path) is Tier.CONTEXT)
        documents = filter(None, (each.find_document(path) for each, path in files))
        return {line.strip() for document in documents for line in document.text.splitlines()}

    held = [tip for tip, seen in Ledger(memory).read().seen.items() if seen.get("held") and memory.repo.has(tip)]
    state = allowed.read()[0]
    # What the person has taken out since then was in that prompt by right.
    rightful = "\n".join([memory.prompt(state).text, *lines([state, *allowed.replaced_since(time)])])
    written = lines([allowed.live, *map(memory.snapshot, held[-50:])])
    return any(len(line) >= _SHORTEST and line in prompt and line not in rightful for line in written)
