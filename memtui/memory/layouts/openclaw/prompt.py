"""The workspace files as OpenClaw injects them."""

from contextlib import suppress

from memtui.errors import MemtuiError
from memtui.memory.layouts.base import Prompt
from memtui.memory.layouts.cuts import Cut
from memtui.memory.layouts.openclaw.trimming import length, trim
from memtui.memory.layouts.openclaw.workspaces import Workspace
from memtui.memory.snapshot import Snapshot

_LEAST_ROOM = 64


def project_context(snapshot: Snapshot, workspace: Workspace) -> Prompt:
    paths = [path for path in workspace.injected if path in snapshot.files]
    if not workspace.injects:
        return Prompt(left_out=dict.fromkeys(paths, 'OpenClaw\'s contextInjection is "never".'))
    parts, left_out, cuts, room = [], {}, {}, workspace.total
    for path in paths:
        if room < _LEAST_ROOM:
            left_out[path] = f"The files before it use up OpenClaw's total of {workspace.total:,} characters."
            continue
        try:
            document, is_true = snapshot.as_loaded(path)
            text, hidden = trim(document.text, path, min(workspace.limit(path), room))
        except MemtuiError as error:
            left_out[path] = f"It is {error}."
            continue
        if hidden and is_true:
            cuts[path] = Cut(hidden, text, _rule(workspace, path, room))
        if text:
            parts.append(f"## {workspace.folder / path}\n\n{text}\n\n")
            room -= length(text)
    return Prompt(("# Project Context\n\n", *parts[:-1], parts[-1].rstrip()) if parts else (), left_out, cuts)


def characters(snapshot: Snapshot, workspace: Workspace) -> int:
    """What the files ask of the total, once each is within its own limit."""
    total = 0
    for path in snapshot.files.keys() & workspace.injected if workspace.injects else ():
        with suppress(MemtuiError):
            total += length(trim(snapshot.as_loaded(path)[0].text, path, workspace.limit(path)).text)
    return total


def _rule(workspace: Workspace, path: str, room: int) -> str:
    drops = "drops the middle" + ", except for a digest of its rules" * (path == "AGENTS.md")
    if room < workspace.limit(path):
        return f"Only {room:,} of OpenClaw's total of {workspace.total:,} characters are left for it, so it {drops}."
    return f"OpenClaw loads {workspace.limit(path):,} characters of this file and {drops}."
