"""Reads a folder that an agent may be writing to, and records it as a commit if it has changed."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from memtui import cancel, wording
from memtui.errors import MemtuiError, UsageError
from memtui.git import log
from memtui.git.checkout import DiskFile, read_disk_file
from memtui.git.location import Location
from memtui.git.objects import FILE, Entry, Person, blob_id, identity
from memtui.git.repository import Repository
from memtui.git.trees import write_tree
from memtui.memory.document import is_prose
from memtui.memory.layout import Layout
from memtui.memory.rules import PROPOSER_ADDRESS
from memtui.memory.snapshot import MAX_TEXT_BYTES, Snapshot
from memtui.memory.writes import DAY, RecordedWrite, explain, recorded_writes
from memtui.state.storage import locked

MAX_FILES = 20_000
_MAX_TOTAL_BYTES = 500 << 20
_NOT_MEMORY = {".git", ".hg", ".svn", ".venv", ".obsidian", ".trash", ".DS_Store", "node_modules", "__pycache__"}
_EDITOR_LEFTOVERS = (".swp", ".swx", ".tmp", "~")
_QUIET_SECONDS, _TIMEOUT_SECONDS = 0.15, 1.5
_TOO_LARGE = "it is too large"
_FIRST_PLAUSIBLE_DATE = 10**9
"""Archives and some file systems date every file in 1970 or 1980."""


@dataclass
class Scan:
    files: dict[str, DiskFile] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """Files, and folders with a closing slash, whose last known state stands; each with the reason."""


def refuse_home(folder: Path) -> None:
    if folder in (Path.home().resolve(), *Path.home().resolve().parents):
        raise UsageError(f"{folder} holds your whole home folder, not one memory; name the folder that has the notes")


def scan(location: Location, patient: bool) -> Scan:
    """If `patient`, wait for a file that is being written, and skip it if the writing does not end."""
    folder, result, total = location.folder, Scan(), 0
    try:
        paths = list(_paths(location, result))
    except OSError as error:
        gone = isinstance(error, FileNotFoundError)
        raise MemtuiError(location.vanished if gone else f"cannot read {folder}: {error.strerror}") from error
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    for path in paths:
        cancel.check()
        file, is_whole = _read(folder, path, deadline if patient else 0)
        if file is None:
            continue
        if file.data is None:
            result.skipped[path] = _TOO_LARGE if file.size > MAX_TEXT_BYTES else "it cannot be read"
        elif patient and not is_whole:
            result.skipped[path] = "it is still being written"
        else:
            result.files[path] = file
            if (total := total + file.size) > _MAX_TOTAL_BYTES:
                raise UsageError(
                    f"{folder} holds over {_MAX_TOTAL_BYTES >> 20} MiB; name the folder that has the notes"
                )
    return result


def _paths(location: Location, result: Scan) -> Iterator[str]:
    pending, count = [""], 0
    while pending:
        prefix = pending.pop()
        try:
            entries = list(os.scandir(location.folder / prefix))
        except OSError as error:
            if not prefix:
                raise
            result.skipped[prefix] = f"it cannot be read ({error.strerror})"
            continue
        for entry in entries:
            if (
                entry.name in _NOT_MEMORY
                or entry.name.endswith(_EDITOR_LEFTOVERS)
                or not location.includes(prefix + entry.name)
            ):
                continue
            if (count := count + 1) > MAX_FILES:
                raise UsageError(f"{location.folder} has over {MAX_FILES:,} files; name the folder that has the notes")
            if entry.is_dir(follow_symlinks=False):
                pending.append(f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name


def _read(folder: Path, path: str, deadline: float) -> tuple[DiskFile | None, bool]:
    """The file, and whether it had been left alone for a moment."""
    while True:
        file = read_disk_file(folder, path, MAX_TEXT_BYTES)
        try:
            age = time.time() - (folder / path).lstat().st_mtime
        except (FileNotFoundError, NotADirectoryError):
            return None, True
        except OSError:  # its folder can be listed but not entered, which is no deletion
            return DiskFile(FILE, 0, None), True
        if not 0 <= age < _QUIET_SECONDS:
            return file, True
        if time.monotonic() > deadline:
            return file, False
        time.sleep(_QUIET_SECONDS - age)


UNKNOWN = Person("unknown", "unknown")
BRANCH = "refs/heads/main"
Changes = Mapping[str, Entry | None]
LayoutOf = Callable[[Repository], Layout]
"""Gives the layout whose transcripts tell who wrote what. It is asked only when something has changed."""


class SnapshotReport(NamedTuple):
    commit: str | None = None
    """None if nothing had changed."""
    summary: str = ""
    skipped: Mapping[str, str] = MappingProxyType({})

    @property
    def trouble(self) -> str | None:
        for path, why in self.skipped.items():
            more = f" ({len(self.skipped) - 1:,} more too)" * (len(self.skipped) > 1)
            return f"{path} is not recorded as it is now, because {why}{more}."
        return None


def left_out(repo: Repository, skipped: Mapping[str, str]) -> str | None:
    """A sentence on what a scan could not see. A large attachment that was never recorded hides no memory."""
    known = repo.files(repo.head()) if skipped else {}
    unseen = {path: why for path, why in skipped.items() if why != _TOO_LARGE or is_prose(path) or path in known}
    return SnapshotReport(skipped=unseen).trouble


def catch_up(repo: Repository, layout_of: LayoutOf | None = None) -> SnapshotReport:
    """Take a snapshot of a folder whose history memtui keeps. A repository of the agent's own is left alone."""
    if repo.location.history == "own" or repo.side_branch or repo.location.stands_for:
        return SnapshotReport()
    with locked(repo.git_dir.parent):
        if not (repo.git_dir.parent / "state" / "writing").exists():
            for lock in ("index.lock", "HEAD.lock", f"{BRANCH}.lock"):  # only a killed snapshot can have left these
                (repo.git_dir / lock).unlink(missing_ok=True)
        elif (repo.git_dir / "index.lock").exists():
            # A change of memtui's own is landing, and its files are not the agent's doing.
            return SnapshotReport(skipped=scan(repo.location, patient=False).skipped)
        return _take(repo, layout_of)


def _take(repo: Repository, layout_of: LayoutOf | None) -> SnapshotReport:
    head, is_kept = repo.head(), repo.location.history == "tracked"
    found, before = scan(repo.location, patient=is_kept), Snapshot(repo, head, repo.files(head))
    kept = tuple(found.skipped)
    now = {path: Entry(blob_id(file.data or b""), file.mode) for path, file in found.files.items()}
    changes: dict[str, Entry | None] = {path: entry for path, entry in now.items() if before.files.get(path) != entry}
    folders = tuple(path for path in kept if path.endswith("/"))
    changes |= {
        path: None for path in before.files if path not in now and path not in kept and not path.startswith(folders)
    }
    if not changes and head:
        _align_index(repo, head)
        return SnapshotReport(skipped=found.skipped)
    contents = {entry.id: found.files[path].data or b"" for path, entry in changes.items() if entry}
    commit, summary = head, "The folder as it is now"
    parts = list(_by_author(before, changes, contents, layout_of if is_kept else None))
    earliest = log.commit(repo, head).time if head and is_kept else _FIRST_PLAUSIBLE_DATE
    edited = now.keys() & before.files.keys()
    dates = {path: _date_of_change(repo.location.folder, path, earliest, path in edited) for path in changes}
    for author, transcript, part in parts:
        date = max((dates[path] for path in part), default=min(dates.values(), default=int(time.time())))
        if is_kept:
            summary = describe(Snapshot(repo, commit, repo.files(commit)), part)
        message = f"{summary}\n" + f"\nSession-ID: {' '.join(transcript.split())}\n" * bool(transcript)
        commit = repo.git.run(
            "commit-tree",
            "--no-gpg-sign",
            *(("-p", commit) if commit and is_kept else ()),
            write_tree(repo, commit, part, {each.id: contents[each.id] for each in part.values() if each}),
            stdin=message.encode(errors="replace"),
            env=identity(author) | {"GIT_AUTHOR_DATE": f"@{date} +0000"},
        ).text
    assert commit
    if repo.git.run("update-ref", BRANCH, commit, head or "", check=False).status:
        if repo.head() == head and not (repo.git_dir / "index.lock").exists():
            raise MemtuiError(f"cannot record a snapshot in {repo.git_dir}")
        return SnapshotReport(skipped=found.skipped)  # a change of memtui's came first; the next snapshot follows it
    _align_index(repo, commit)
    return SnapshotReport(commit, summary, found.skipped)


def _date_of_change(folder: Path, path: str, earliest: int, is_edit: bool) -> int:
    """memtui may look long after a write. A deletion, or a file that came with an old date, dates its folder."""
    now, file = int(time.time()), folder / path
    above = (folder / each for each in Path(path).parents)
    for each in (file, None if is_edit else next(filter(os.path.lexists, above), None)):
        with suppress(OSError):
            if each and earliest <= (date := int(each.lstat().st_mtime)) <= now:
                return date
    return now


def _by_author(
    before: Snapshot, changes: Changes, contents: Mapping[str, bytes], layout_of: LayoutOf | None
) -> Iterator[tuple[Person, str, Changes]]:
    """First the files whose author is not known, then the agent's, by transcript."""
    layout, written = layout_of(before.repo) if layout_of else None, {}
    # The first snapshot looks back a day, so that the turn which began a memory is reviewed too.
    since = log.committed_at(before.repo, before.commit) if before.commit else time.time() - DAY
    if layout and layout.transcripts(since):
        texts = {}
        for path, entry in changes.items():
            old = document.text if (document := before.find_document(path)) else ""
            texts[path] = old, contents[entry.id].decode("utf-8-sig", "replace") if entry else ""
        written = transcripts_by_path(layout, texts, since)
    unknown = {path: entry for path, entry in changes.items() if path not in written}
    if unknown or not before.commit:
        yield UNKNOWN, "", unknown
    for transcript in dict.fromkeys(written.values()):
        assert layout
        part = {path: changes[path] for path in written if written[path] == transcript}
        yield Person(layout.title, PROPOSER_ADDRESS), transcript, part


def _align_index(repo: Repository, head: str) -> None:
    """Writes compare the index with HEAD. The note lets a snapshot that was killed here be finished."""
    note = repo.git_dir / "index-at"
    if repo.location.history != "tracked" or (note.exists() and note.read_bytes() == head.encode()):
        return
    if not repo.git.run("read-tree", "--reset", "HEAD", check=False).status:
        note.write_bytes(head.encode())


def describe(before: Snapshot, changes: Mapping[str, Entry | None]) -> str:
    if before.commit is None:
        return f"Start tracking {wording.count(len(changes), 'file')}"
    added = {path: entry for path, entry in changes.items() if entry and path not in before.files}
    deleted = {before.files[path]: path for path, entry in changes.items() if entry is None}
    renamed = {deleted[entry]: path for path, entry in added.items() if entry in deleted}
    groups = {
        "delete": [path for path, entry in changes.items() if entry is None and path not in renamed],
        "add": [path for path in added if path not in renamed.values()],
        "edit": [path for path, entry in changes.items() if entry and path in before.files],
        "rename": [f"{old} to {new}" for old, new in renamed.items()],
    }
    parts = (
        f"{verb} {wording.some(sorted(paths)) if len(paths) < 4 else wording.count(len(paths), 'file')}"
        for verb, paths in groups.items()
        if paths
    )
    text = " ".join("; ".join(parts).split())
    return text[:1].upper() + text[1:]


_LAG_SECONDS, _PAUSE_SECONDS = 1.0, 0.2


def transcripts_by_path(layout: Layout, texts: Mapping[str, tuple[str, str]], since: float) -> dict[str, str]:
    """For each file whose whole change recorded calls explain, the transcript of the last of them."""
    deadline = time.monotonic() + _LAG_SECONDS
    while True:
        calls = defaultdict[str, list[RecordedWrite]](list)
        for each in recorded_writes(layout, since):
            calls[each.write.path].append(each)
        found = {
            path: calls[path][-1].transcript
            for path, (old, new) in texts.items()
            if explain([each.write for each in calls[path]], old, new)
        }
        # An agent that is at work records a call a moment after the file has changed.
        if (
            len(found) == len(texts)
            or time.monotonic() > deadline
            or not layout.transcripts(time.time() - _LAG_SECONDS)
        ):
            return found
        time.sleep(_PAUSE_SECONDS)
