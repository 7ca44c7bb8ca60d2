"""Records the folder's state as a commit, if it differs from the last."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from memtui import wording
from memtui.errors import MemtuiError
from memtui.git.objects import Entry, Person, blob_id
from memtui.git.repository import Repository
from memtui.git.trees import write_tree
from memtui.memory.snapshot import Snapshot

UNKNOWN = Person("unknown", "unknown")
BRANCH = "refs/heads/main"


class Taken(NamedTuple):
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


def catch_up(repo: Repository) -> Taken:
    """Take a snapshot of a folder whose history memtui keeps. A repository of the agent's own is left alone."""
    if repo.location.history == "own" or repo.side_branch:
        return Taken()
    from memtui.state.records import locked

    with locked(repo.git_dir.parent, lambda _: None):
        if not (repo.git_dir.parent / "state" / "writing").exists():
            for lock in ("index.lock", "HEAD.lock", f"{BRANCH}.lock"):  # only a killed snapshot can have left these
                (repo.git_dir / lock).unlink(missing_ok=True)
        elif (repo.git_dir / "index.lock").exists():
            return Taken()  # a change of memtui's own is landing, and its files are not the agent's doing
        return _take(repo)


def _take(repo: Repository) -> Taken:
    from memtui.memory.tracking.scanning import scan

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
        return Taken(skipped=found.skipped)
    contents = {entry.id: found.files[path].data or b"" for path, entry in changes.items() if entry}
    summary = describe(before, changes) if is_kept else "The folder as it is now"
    identity = {
        f"GIT_{role}_{part}": value
        for role in ("AUTHOR", "COMMITTER")
        for part, value in zip(("NAME", "EMAIL"), UNKNOWN, strict=True)
    }
    parents = ("-p", head) if head and is_kept else ()
    commit = repo.git.run(
        "commit-tree",
        "--no-gpg-sign",
        *parents,
        write_tree(repo, head, changes, contents),
        stdin=f"{summary}\n".encode(errors="replace"),
        env=identity,
    ).text
    if repo.git.run("update-ref", BRANCH, commit, head or "", check=False).status:
        if repo.head() == head and not (repo.git_dir / "index.lock").exists():
            raise MemtuiError(f"cannot record a snapshot in {repo.git_dir}")
        return Taken(skipped=found.skipped)  # a change of memtui's came first; the next snapshot follows it
    _align_index(repo, commit)
    return Taken(commit, summary, found.skipped)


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
