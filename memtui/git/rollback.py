"""Takes back what an unfinished landing did to the index and the work tree, and nothing that others did since."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from memtui.git.files import put_in_place
from memtui.git.journal import Record
from memtui.git.objects import SUBMODULE, Entry
from memtui.git.obstacles import holding, parents, read_entry, staged_paths
from memtui.git.reflog import NO_COMMIT
from memtui.git.repository import EntryPair, Repository
from memtui.git.staging import Staging


def roll_back(repo: Repository, record: Record, staging: Staging) -> None:
    """`repo` is seen from its root. May itself be killed and repeated."""
    staging.lock(staging.index_lock)  # somebody may have removed ours
    changes = repo.differences(record.old, record.new)
    backups = staging.backups(changes)
    committed_since = repo.differences(record.old, repo.head())
    changes = {path: pair for path, pair in changes.items() if path not in committed_since}
    _restore_files(repo, changes, backups, interrupted=staging.writing.exists())
    _restore_index(repo, record, staging, changes)


def _restore_files(
    repo: Repository, changes: Mapping[str, EntryPair], backups: Mapping[str, Path], interrupted: bool
) -> None:
    root = repo.location.root
    wanted = {
        path: new
        for path, (_, new) in changes.items()
        if new and new.mode != SUBMODULE and _reachable(root, path) and not _same_file(root / path, backups[path])
    }
    ours = holding(repo, wanted)
    if interrupted:
        ours.update(path for path in wanted.keys() - ours if _half_written(repo, root / path, wanted[path]))
    # New files go first, since an old file may need the place of their folder.
    for path, (old, _) in changes.items():
        if old is None and _reachable(root, path):
            if path in ours:
                (root / path).unlink()
            with suppress(OSError):
                for folder in parents(path):
                    with suppress(FileNotFoundError):
                        (root / folder).rmdir()
    for path, (_, new) in changes.items():
        if not os.path.lexists(backups[path]) or not _reachable(root, path):
            continue
        if path in ours or ((interrupted or new is None) and not os.path.lexists(root / path)):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(backups[path], root / path)


def _restore_index(repo: Repository, record: Record, staging: Staging, changes: Mapping[str, EntryPair]) -> None:
    if ours := sorted(changes.keys() - staged_paths(repo, record.new)):
        entries = ((path, changes[path][0] or Entry(NO_COMMIT, 0)) for path in ours)
        lines = [f"{entry.mode:o} {entry.id}\t{path}\0" for path, entry in entries]
        staging.copy_index()
        # Sorting puts the removals, whose mode is 0, first.
        listing = "".join(sorted(lines)).encode(errors="surrogateescape")
        staging.run_on_copy("update-index", "-z", "--index-info", stdin=listing)
        put_in_place(staging.index, staging.real_index)


def _half_written(repo: Repository, file: Path, entry: Entry) -> bool:
    if (found := read_entry(file)) is None:
        return False
    whole = repo.read(entry.id)
    return whole.startswith(found[1]) or whole.startswith(found[1].replace(b"\r\n", b"\n").removesuffix(b"\r"))


def _reachable(root: Path, path: str) -> bool:
    return not any((root / folder).is_symlink() or (root / folder).is_file() for folder in parents(path))


def _same_file(file: Path, other: Path) -> bool:
    try:
        return os.path.samestat(file.lstat(), other.lstat())
    except OSError:
        return False
