"""What OpenClaw recorded of its last prompt: the length of each file in it, and not the text."""

import os
from collections.abc import Iterable
from contextlib import suppress

from memtui.agents.openclaw.provenance import Provenance
from memtui.agents.openclaw.store import StoreError, database, json_object
from memtui.agents.openclaw.workspaces import AgentFolder
from memtui.agents.settings import as_list, as_object
from memtui.memory.conversations import Compiled
from memtui.patterns import lazy_pattern

_MAIN_SESSIONS_SOUGHT = 20
_GETS_LESS = lazy_pattern(r":(?:subagent|cron|group|channel|heartbeat)(?::|$)")


def lengths(files: Iterable[tuple[object, object]]) -> str:
    """Whether BOOTSTRAP.md loads depends on the kind of turn, so it is not compared."""
    return "\n".join(f"{name}: {count} characters" for name, count in files if count and name != "BOOTSTRAP.md")


def last_prompt(workspace: AgentFolder) -> Compiled | None:
    """Of a main session. The others get only some of the files."""
    if not (store := workspace.agent_store):
        return None
    query = "SELECT session_key, entry_json FROM session_nodes ORDER BY updated_at DESC LIMIT ?"
    with suppress(StoreError), database(store) as connection:
        for key, text in connection.execute(query, [_MAIN_SESSIONS_SOUGHT]):
            entry = json_object(text, store)
            report = as_object(entry.get("systemPromptReport"))
            files, time = as_list(report.get("injectedWorkspaceFiles")), report.get("generatedAt")
            is_main = not _GETS_LESS.search(str(key)) and entry.get("chatType") not in ("group", "channel")
            is_here = str(workspace.folder) == os.path.realpath(str(report.get("workspaceDir")).replace("\0", ""))
            if is_main and is_here and files and isinstance(time, int):
                counts = ((each.get("name"), each.get("injectedChars")) for each in map(as_object, files))
                return Compiled(lengths(counts), None, time / 1000, store)
    return None


def why_outdated(workspace: AgentFolder, compiled: Compiled) -> str | None:

    # A change of status shows a new hard link, and the folder's shows a file that went.
    for path in filter(None, (*(workspace.folder / name for name in (*workspace.injected, "")), workspace.config)):
        with suppress(OSError):
            if max((status := path.lstat()).st_ctime, status.st_mtime) > compiled.time:
                return f"{path.name} changed after OpenClaw's last prompt."
    try:
        records = Provenance(workspace).records(workspace.injected)
    except StoreError as error:
        return f"{error}."
    changed = next((path for path, record in records.items() if record.created_at / 1000 > compiled.time), None)
    return changed and f"OpenClaw's trust in {changed} changed after its last prompt."
