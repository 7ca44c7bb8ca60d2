"""Takes back what an unfinished landing did to the index and the work tree, and nothing that others did since."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from memtui.git.journal import Record
from memtui.git.landing_files import Staging
from memtui.git.objects import SUBMODULE
from memtui.git.obstacles import holding, parents, staged_paths
from memtui.git.repository import EntryPair, Repository


def roll_back(repo: Repository, record: Record, staging: Staging) -> None:
    """`repo` is seen from its root. May itself be killed and repeated."""
    staging.lock(staging.index_lock)  # somebody may have removed ours
    changes = repo.differences(record.old, record.new)
    backups = staging.backups(changes)
    committed_since = repo.differences(record.old, repo.head())
    changes = {path: pair for path, pair in changes.items() if path not in committed_since}
    _restore_files(repo, staging, changes, backups)
    if ours := changes.keys() - staged_paths(repo, record.new):
        staging.set_in_index({path: changes[path][0] for path in ours})


def _restore_files(
    repo: Repository, staging: Staging, changes: Mapping[str, EntryPair], backups: Mapping[str, Path]
) -> None:
    root = repo.location.root
    wanted = {
        path: new
        for path, (_, new) in changes.items()
        if new and new.mode != SUBMODULE and _reachable(root, path) and not _same_file(root / path, backups[path])
    }
    ours = holding(repo, wanted)
    for path in changes:
        if _reachable(root, path) and os.path.lexists(draft := staging.draft_for(root / path)):
            draft.unlink()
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
        if path in ours or ((new is None or new.mode == SUBMODULE) and not os.path.lexists(root / path)):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            staging.move(backups[path], root / path)


def _reachable(root: Path, path: str) -> bool:
    return not any((root / folder).is_symlink() or (root / folder).is_file() for folder in parents(path))


def _same_file(file: Path, other: Path) -> bool:
    try:
        return os.path.samestat(file.lstat(), other.lstat())
    except OSError:
        return False
