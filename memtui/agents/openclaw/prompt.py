"""The workspace files as OpenClaw injects them under "Project Context", and why it leaves a file or an entry out."""

import codecs
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from memtui.agents.openclaw.provenance import ADVICE, MARKED, Provenance
from memtui.agents.openclaw.store import StoreError, database, folder_key, sha256
from memtui.agents.openclaw.truncation import Span, trim
from memtui.agents.openclaw.workspaces import AgentFolder
from memtui.agents.settings import modified
from memtui.errors import MemtuiError
from memtui.git.objects import SYMLINK
from memtui.git.repository import Repository
from memtui.memory.layout import Cut, Prompt
from memtui.memory.snapshot import Snapshot
from memtui.patterns import lazy_pattern
from memtui.text import js_length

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


def exclusions(snapshot: Snapshot, workspace: AgentFolder) -> dict[str, Exclusion]:
    paths = [path for path in workspace.injected if path in snapshot.files]
    if not workspace.injects:
        return dict.fromkeys(paths, Exclusion('OpenClaw\'s contextInjection is "never".'))
    stored, found = _stored(workspace), {}
    for path in paths:
        if path in stored.marked:
            found[path] = Exclusion(f"{MARKED} {ADVICE}")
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


def store_problem(workspace: AgentFolder) -> str | None:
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


def _stored(workspace: AgentFolder) -> _Stored:
    store = workspace.store
    changed = store and modified(store, Path(f"{store}-wal"))
    return _read_store(workspace, store, changed) if store and changed else _Stored()


@lru_cache(8)
def _read_store(workspace: AgentFolder, store: Path, changed: float) -> _Stored:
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


TAGGED_FILES = ("MEMORY.md", "USER.md")
TAG = lazy_pattern(r"<!--\s*project\s*:", re.IGNORECASE)
_WHOLE_TAG = lazy_pattern(rf"{TAG.pattern}(.*?)(?:(-->)|\Z)", re.IGNORECASE | re.DOTALL)
_ENTRY_START = lazy_pattern(r"\n(?=- |#{1,6}(?:\s|\Z))")
_REMOTE = lazy_pattern(r"(?:\w+://(?:[^/@]*@)?([^/:]+)(?::\d+)?/|[^/@]+@([^/:]+):)/*([^#?]+/[^#?]+?)(?:\.git)?/*")


def split_entries(text: str, key: str | None) -> tuple[str, list[tuple[int, int]]]:
    """The text without the entries of other projects, and the spans of those."""
    kept, dropped, start = [], [], 0
    for entry in _ENTRY_START.split(text):
        tags = _WHOLE_TAG.findall(entry)
        if all(closed and _normalised(each) == key for keys, closed in tags for each in keys.split(";")):
            kept.append(entry)
        else:
            dropped.append((start, start + len(entry)))
        start += len(entry) + 1
    return "\n".join(kept), dropped


def project_key(workspace: AgentFolder, repo: Repository) -> str | None:
    """Of the repository in which a new conversation starts."""
    root = workspace.repo_root if workspace.repo_root and workspace.repo_root.is_dir() else None
    above = (workspace.folder, *workspace.folder.parents)
    root = root or next((each for each in above if os.path.lexists(each / ".git")), None)
    return _key_of(root, repo) if root else None


@cache
def _key_of(root: Path, repo: Repository) -> str:
    origin = repo.git.run("config", "--file", str(root / ".git/config"), "remote.origin.url", check=False).text
    remote = _REMOTE.fullmatch(origin)
    key = f"{(remote[1] or remote[2]).lower()}/{remote[3]}" if remote else f"path:{root}"
    return re.sub("[%;<>\r\n]", lambda match: f"%{ord(match[0]):02x}", key)


def _normalised(key: str) -> str:
    host, slash, path = (key := key.strip()).partition("/")
    return key if key.startswith("path:") or not slash else f"{host.lower()}/{path}"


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


def injections(snapshot: Snapshot, workspace: AgentFolder) -> Iterator[Injection]:
    excluded, room = exclusions(snapshot, workspace), workspace.total
    for path in workspace.injected:
        if path in snapshot.files and room < _LEAST_ROOM:
            why = f"The files before it use up OpenClaw's total of {workspace.total:,} characters."
            yield Injection(path, "", why=why)
        elif room > 0:
            yield (injection := _injection(snapshot, workspace, excluded, path, room))
            room -= js_length(injection.text)


def _injection(
    snapshot: Snapshot, workspace: AgentFolder, excluded: Mapping[str, Exclusion], path: str, room: int
) -> Injection:
    if path in excluded:
        return Injection(path, excluded[path].placeholder, excluded[path].placeholder, why=excluded[path].why)
    if path not in snapshot.files:
        missing = f"[MISSING] Expected at: {workspace.folder / path}" * (workspace.injects and path in _EXPECTED)
        return Injection(path, missing if js_length(missing) <= room else missing[: room - 1] + "…")
    try:
        whole = snapshot.as_loaded(path)[0].text
    except MemtuiError as error:
        return Injection(path, "", why=f"It is {error}.")
    if snapshot.read(path).startswith(codecs.BOM_UTF8):
        whole = "\ufeff" + whole.removeprefix("\ufeff")
    text, hidden = trim(whole, path, min(workspace.limit(path), room))
    return Injection(path, text, whole, hidden, _rule(workspace, path, room) if hidden else "")


def project_context(snapshot: Snapshot, workspace: AgentFolder) -> Prompt:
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


def characters(snapshot: Snapshot, workspace: AgentFolder) -> int:
    """What the files ask of the total, once each is within its own limit."""
    return sum(js_length(each.text) for each in injections(snapshot, workspace._replace(total=1 << 60)))


def _rule(workspace: AgentFolder, path: str, room: int) -> str:
    drops = "drops the middle" + ", except for a digest of its rules" * (path == "AGENTS.md")
    if room < workspace.limit(path):
        return f"Only {room:,} of OpenClaw's total of {workspace.total:,} characters are left for it, so it {drops}."
    return f"OpenClaw loads {workspace.limit(path):,} characters of this file and {drops}."
