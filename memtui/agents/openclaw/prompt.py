"""The workspace files as OpenClaw injects them, under "Project Context"."""

import codecs
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from memtui.agents.openclaw.exclusions import Exclusion, exclusions
from memtui.agents.openclaw.projects import TAG, TAGGED_FILES, project_key, split_entries
from memtui.agents.openclaw.truncation import Span, length, trim
from memtui.agents.openclaw.workspaces import Workspace
from memtui.errors import MemtuiError
from memtui.memory.layout import Cut, Prompt
from memtui.memory.snapshot import Snapshot
from memtui.patterns import lazy_pattern

_LEAST_ROOM = 64
_EXPECTED = ("SOUL.md", "IDENTITY.md")
"""A placeholder stands for each of these that is missing. A missing AGENTS.md is written anew."""
_OVERRIDE = "unless higher-priority instructions override."
_LEGEND = {
    "SOUL.md": f"persona/tone. Follow it {_OVERRIDE}",
    "MEMORY.md": f"durable non-profile facts and decisions; use when relevant {_OVERRIDE}",
    "USER.md": f"durable user preferences and profile directives; follow {_OVERRIDE}",
}
_HEARTBEAT = lazy_pattern(
    r"Default heartbeat prompt:\r?\n`(?:Read HEARTBEAT\.md if it exists"
    r"|Follow the heartbeat monitor scratch context when provided\.)[^`\r\n]*HEARTBEAT_OK\.`"
)
_OTHER_PROJECTS = "OpenClaw loads an entry that is tagged with a project only while it works in that project."


class Injection(NamedTuple):
    """One file, once the limits are applied."""

    path: str
    text: str
    """Empty if none of it loads."""
    whole: str = ""
    """Before the limits."""
    hidden: tuple[Span, ...] = ()
    """Spans of `whole`."""
    why: str = ""
    """Why it is cut or left out."""


def injections(snapshot: Snapshot, workspace: Workspace) -> Iterator[Injection]:
    excluded, room = exclusions(snapshot, workspace), workspace.total
    for path in workspace.injected:
        if path in snapshot.files and room < _LEAST_ROOM:
            why = f"The files before it use up OpenClaw's total of {workspace.total:,} characters."
            yield Injection(path, "", why=why)
        elif room > 0:
            yield (injection := _injection(snapshot, workspace, excluded, path, room))
            room -= length(injection.text)


def _injection(
    snapshot: Snapshot, workspace: Workspace, excluded: Mapping[str, Exclusion], path: str, room: int
) -> Injection:
    if path in excluded:
        return Injection(path, excluded[path].placeholder, excluded[path].placeholder, why=excluded[path].why)
    if path not in snapshot.files:
        missing = f"[MISSING] Expected at: {workspace.folder / path}" * (workspace.injects and path in _EXPECTED)
        return Injection(path, missing if length(missing) <= room else missing[: room - 1] + "…")
    try:
        whole = snapshot.as_loaded(path)[0].text
    except MemtuiError as error:
        return Injection(path, "", why=f"It is {error}.")
    if snapshot.read(path).startswith(codecs.BOM_UTF8):
        whole = "\ufeff" + whole.removeprefix("\ufeff")
    text, hidden = trim(whole, path, min(workspace.limit(path), room))
    return Injection(path, text, whole, hidden, _rule(workspace, path, room) if hidden else "")


def project_context(snapshot: Snapshot, workspace: Workspace) -> Prompt:
    sections, left_out, cuts = {}, {}, {}
    for path, text, whole, hidden, why in injections(snapshot, workspace):
        elsewhere: list[Span] = []
        if path in TAGGED_FILES and TAG.search(whole):
            key = project_key(workspace, snapshot.repo)
            loaded, elsewhere = split_entries(text, key)[0], split_entries(whole, key)[1]
        else:
            loaded = text
        if why and not hidden:
            left_out[path] = why
        elif hidden or elsewhere:
            document, is_true = snapshot.as_loaded(path)
            mark = len(whole) - len(document.text)  # the byte order mark is no part of the document
            spans = tuple((max(start - mark, 0), end - mark) for start, end in sorted((*hidden, *elsewhere)))
            if is_true:
                rule = " ".join(filter(None, (why, _OTHER_PROJECTS * bool(elsewhere))))
                cuts[path] = Cut(spans, loaded, rule, is_intended=not hidden)
        if text:
            loaded = re.sub(r"\n{3,}", "\n\n", _HEARTBEAT.sub("", loaded)).replace("\r\n", "\n")
            sections[path] = "\n".join(filter(None, (f"## {workspace.folder / path}", loaded)))
    if not sections:
        return Prompt((), left_out, cuts)
    legend = "".join(f"{path}: {meaning}\n" for path, meaning in _LEGEND.items() if path in sections)
    *first, last = sections.values()
    parts = (f"# Project Context\nLoaded project context:\n{legend}", *(f"{each}\n" for each in first), last)
    return Prompt(parts, left_out, cuts)


def characters(snapshot: Snapshot, workspace: Workspace) -> int:
    """What the files ask of the total, once each is within its own limit."""
    return sum(length(each.text) for each in injections(snapshot, workspace._replace(total=1 << 60)))


def _rule(workspace: Workspace, path: str, room: int) -> str:
    drops = "drops the middle" + ", except for a digest of its rules" * (path == "AGENTS.md")
    if room < workspace.limit(path):
        return f"Only {room:,} of OpenClaw's total of {workspace.total:,} characters are left for it, so it {drops}."
    return f"OpenClaw loads {workspace.limit(path):,} characters of this file and {drops}."
