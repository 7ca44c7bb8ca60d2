"""Why OpenClaw does not load a file that is there. It goes by the disk and the store as they are now."""

import os
import unicodedata
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from memtui.agents.openclaw.provenance import MARKED, Provenance
from memtui.agents.openclaw.store import StoreError, database, folder_key, sha256
from memtui.agents.openclaw.workspaces import Workspace
from memtui.agents.settings import modified
from memtui.git.objects import SYMLINK
from memtui.memory.snapshot import Snapshot

_MOST_BYTES = 2 << 20
_PROFILE = ("SOUL.md", "IDENTITY.md", "USER.md")


class Exclusion(NamedTuple):
    why: str
    placeholder: str = ""
    """What the model gets instead."""


class _Stored(NamedTuple):
    marked: frozenset[str] = frozenset()
    is_set_up: bool = False
    templates: frozenset[tuple[str, str]] = frozenset()
    """The name and hash of each file that OpenClaw wrote from a template."""
    problem: str | None = None


def exclusions(snapshot: Snapshot, workspace: Workspace) -> dict[str, Exclusion]:
    paths = [path for path in workspace.injected if path in snapshot.files]
    if not workspace.injects:
        return dict.fromkeys(paths, Exclusion('OpenClaw\'s contextInjection is "never".'))
    stored, found = _stored(workspace), {}
    for path in paths:
        if path in stored.marked:
            found[path] = Exclusion(f"{MARKED} Read it; `memtui check` or Health then offers to trust it.")
        elif path == "BOOTSTRAP.md" and _is_set_up(snapshot, stored):
            found[path] = Exclusion("OpenClaw loads it only while a new workspace is being set up.")
        elif snapshot.files[path].mode == SYMLINK:
            found[path] = Exclusion("OpenClaw refuses a symlink.", "[UNREADABLE: symlink path component not allowed]")
        elif _has_other_names(workspace.folder / path):
            why = "OpenClaw refuses a file that has a second hard link. Replace it with a copy."
            found[path] = Exclusion(why, "[UNREADABLE: path must not be hardlinked]")
        elif snapshot.size(path) > _MOST_BYTES:
            found[path] = Exclusion(
                "OpenClaw refuses a file of over 2 MiB.", f"[UNREADABLE: File exceeds {_MOST_BYTES} bytes]"
            )
    return found


def store_problem(workspace: Workspace) -> str | None:
    return _stored(workspace).problem


def _has_other_names(file: Path) -> bool:
    try:
        return os.lstat(file).st_nlink > 1
    except OSError:
        return False


def _is_set_up(snapshot: Snapshot, stored: _Stored) -> bool:
    """Any sign of use ends the setup."""
    if stored.is_set_up or any(
        path == "MEMORY.md" or path.startswith(("memory/", "skills/")) for path in snapshot.files
    ):
        return True
    documents = {path: snapshot.find_document(path) for path in _PROFILE if stored.templates}
    return any(each and (path, sha256(each.text)) not in stored.templates for path, each in documents.items())


def _stored(workspace: Workspace) -> _Stored:
    store = workspace.store
    changed = store and modified(store, Path(f"{store}-wal"))
    return _read_store(workspace, store, changed) if store and changed else _Stored()


@lru_cache(8)
def _read_store(workspace: Workspace, store: Path, changed: float) -> _Stored:
    try:
        records = Provenance(workspace).records()
    except StoreError as error:
        return _Stored(problem=f"{error}, so memtui cannot tell whether OpenClaw trusts and loads these files.")
    marked = frozenset(path for path, record in records.items() if record.is_marked)
    key = [folder_key(unicodedata.normalize("NFC", str(workspace.folder)))]
    with suppress(StoreError), database(store) as connection:  # Without these tables, the files alone decide.
        done = "SELECT 1 FROM workspace_setup_state WHERE workspace_key = ? AND setup_completed_at <> ''"
        written = "SELECT filename, sha256 FROM workspace_generated_bootstrap_hashes WHERE workspace_key = ?"
        is_set_up = bool(connection.execute(done, key).fetchone())
        return _Stored(marked, is_set_up, frozenset(connection.execute(written, key)))
    return _Stored(marked)
