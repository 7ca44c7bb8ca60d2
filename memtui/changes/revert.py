"""Takes changes back, as new commits: revert and restore."""

from collections.abc import Collection, Sequence

from memtui import wording
from memtui.changes import indexes
from memtui.changes.apply import OPERATION_TRAILER
from memtui.changes.links import rewrite_links
from memtui.changes.merge.files import merge_into
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError, UsageError
from memtui.git import log
from memtui.git.objects import Commit
from memtui.history.comparison import Comparison, PickKey, compare, compare_commit
from memtui.history.renames import renamed_since
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.state.operations import OperationLog


def take_back(stage: Staging, commit: Commit, picked: Collection[PickKey] | None = None) -> None:
    """Reverse one commit, or part of it, leaving what came after."""
    # Picks name facts as the timeline shows them.
    reversal = _reversal(stage.memory, commit) if picked is None else compare_commit(stage.memory, commit).reversed()
    merge_into(stage, reversal, picked)
    if picked is None:
        # A file that is exactly as it was keeps even a link that was broken then.
        restored = {path for path, entry in reversal.after.files.items() if stage.files.get(path) == entry}
        rewrite_links(stage, only_broken=True, spared=restored)
    else:
        rewrite_links(stage, only_broken=True)
        indexes.add_missing(stage)
    indexes.keep_for_later_files(stage, reversal)


def _reversal(memory: Memory, commit: Commit) -> Comparison:
    """For memtui's own commits the log says which files moved, even where too little of their text stayed to tell."""
    repo, operation_id = memory.repo, commit.trailers.get(OPERATION_TRAILER.lower())
    operations = OperationLog(memory.work_folder).read() if operation_id else []
    origins = {new: old for each in operations if each.id == operation_id for old, new in each.renames.items()}
    before, after = memory.snapshot(commit.parent), memory.snapshot(commit.id)
    return compare(memory, before, after, repo.differences(commit.parent, commit.id), origins=origins).reversed()


def revert(stage: Staging, commits: Sequence[Commit], picked: Collection[PickKey] | None = None) -> Intent:
    repo, head = stage.memory.repo, stage.before.commit
    for commit in commits:
        if not (head and repo.contains(head, commit.id)):
            raise MemtuiError(f"{commit.short_id} is not in this memory's history")
        if commit.parent is None and repo.has_lost_parents(commit.id):
            raise MemtuiError(f"this shallow clone lacks the commit before {commit.short_id}; `git fetch --unshallow`")
    for commit in log.newest_first(repo, commits):
        take_back(stage, commit, picked)
    if stage.files == dict(stage.before.files):
        raise MemtuiError("there is nothing to revert: the memory no longer holds that change")
    what = f'"{commits[0].subject}"' if len(commits) == 1 else wording.count(len(commits), "commit")
    trailers = tuple(("Reverts", commit.id) for commit in commits)
    return Intent("revert", f"Revert {'' if picked is None else 'part of '}{what}", trailers=trailers)


def restore(stage: Staging, commit: Commit, path: str = "") -> Intent:
    """Bring a file, a folder or everything back to how it was at `commit`."""
    then, head = stage.memory.snapshot(commit.id), stage.before.commit
    moved = renamed_since(stage.memory.repo, commit.id, head) if head else {}
    earlier_name = next((old for old, new in moved.items() if new == path and old in then.files), path)
    if earlier_name in then.files:
        here = moved.get(earlier_name, path)
        here = path if path in stage.files or here not in stage.files else here
        is_back = here not in stage.files
        stage.copy_from(then, earlier_name, here)
        indexes.list_files(stage, [here] * is_back)
    else:
        _restore_folder(stage, then, path)
    return Intent(
        "restore", f"Restore {path or 'everything'} to {commit.short_id}", trailers=(("Restores", commit.id),)
    )


def _restore_folder(stage: Staging, then: Snapshot, folder: str) -> None:
    prefix = f"{folder.rstrip('/')}/".lstrip("/")
    earlier = [path for path in then.files if path.startswith(prefix)]
    if folder and not earlier:
        raise UsageError(f"{folder} did not exist at that commit")
    changed = [path for path in {*earlier, *stage.under(prefix)} if then.files.get(path) != stage.files.get(path)]
    if locked := sorted(filter(stage.is_read_only, changed)):
        stage.warnings.append(f"{wording.some(locked)} will stay as now: read-only.")
    for path in set(changed) - set(locked):
        if path in then.files:
            stage.copy_from(then, path, path)
        else:
            stage.remove(path)
    if folder:
        indexes.add_missing(stage)
