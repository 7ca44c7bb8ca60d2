"""The two blocks that Hermes puts into its system prompt when a session starts."""

import re

from memtui.agents.hermes import entries
from memtui.agents.hermes.entries import threats_in
from memtui.agents.hermes.homes import MEMORY, USER, MemorySettings
from memtui.memory.document import Document
from memtui.memory.edits import starts_of
from memtui.memory.layout import Cut, Prompt
from memtui.memory.snapshot import Snapshot
from memtui.patterns import lazy_pattern
from memtui.text import with_line_ends

_TITLES = {MEMORY: "MEMORY (your personal notes)", USER: "USER PROFILE (who the user is)"}
_BAR = "═" * 46


def build_prompt(snapshot: Snapshot, settings: MemorySettings) -> Prompt:
    present, texts = [path for path in _TITLES if path in snapshot.files], {}
    for path in present:
        if (text := entries.read(snapshot, path)) is None:
            return Prompt(left_out=dict.fromkeys(present, f"{path} is not UTF-8, so Hermes loads neither file."))
        texts[path] = text
    left_out = {path: why for path in texts if (why := settings.why_off(path))}
    blocks, cuts = [], {}
    for path, text in texts.items():
        if path in left_out or not (own := entries.loaded(text)):
            continue
        blocked = {entry: found for entry in own if not entry.startswith("[BLOCKED:") and (found := threats_in(entry))}
        content = entries.JOINT.join(_note(path, blocked[entry]) if entry in blocked else entry for entry in own)
        limit = settings.limit(path)
        usage = f"{min(100, int(len(content) / limit * 100))}% — {len(content):,}/{limit:,} chars"
        blocks.append(f"{_BAR}\n{_TITLES[path]} [{usage}]\n{_BAR}\n{content}")
        if blocked and (document := snapshot.find_document(path)):
            names = ", ".join(dict.fromkeys(name for found in blocked.values() for name in found))
            rule = f"Hermes puts a [BLOCKED] note in place of an entry that matches a threat pattern: {names}."
            cuts[path] = Cut(_spans(document, {entry.lstrip("\ufeff").strip() for entry in blocked}), content, rule)
    return Prompt((*(f"{block}\n\n" for block in blocks[:-1]), *blocks[-1:]), left_out, cuts)


def memory_in(system_prompt: str) -> str:
    """The blocks in a prompt that Hermes built. Each one's header says how long it is."""
    blocks, at = [], 0
    for title in _TITLES.values():
        header = lazy_pattern(rf"{_BAR}\n{re.escape(title)} \[\d+% — (\d[\d,]{{0,11}})/[\d,]+ chars]\n{_BAR}\n")
        if found := header.search(system_prompt, at):
            at = found.end() + int(found[1].replace(",", ""))
            blocks.append(system_prompt[found.start() : at])
    return "\n\n".join(blocks)


def _note(path: str, threats: tuple[str, ...]) -> str:
    return (
        f"[BLOCKED: {path} entry contained threat pattern(s): {', '.join(threats)}. "
        "Removed from system prompt; use memory(action=remove) to delete the original.]"
    )


def _spans(document: Document, wanted: set[str]) -> tuple[tuple[int, int], ...]:
    facts = zip(starts_of(document), document.facts, strict=False)
    return tuple(
        (at, at + len(fact.body)) for at, fact in facts if with_line_ends(fact.body).lstrip("\ufeff") in wanted
    )
