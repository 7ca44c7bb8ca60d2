"""Takes changes back, as new commits: revert, restore, undo and redo."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from memtui import wording
from memtui.changes import indexes
from memtui.changes.apply import OPERATION_TRAILER, find_commit
from memtui.changes.links import rewrite_links
from memtui.changes.merge.files import merge_into
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError, UsageError
from memtui.git import log
from memtui.git.objects import Commit
from memtui.history.comparison import Comparison, PickKey, compare, compare_commit
from memtui.history.picks import picks
from memtui.history.renames import renamed_since
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.state.operations import Operation, OperationLog, stacks
from memtui.text import fold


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


def parts_matching(
    memory: Memory, commits: Sequence[Commit], paths: Sequence[str], texts: Sequence[str]
) -> set[PickKey]:
    """What the commits did to these paths, then or now, and to facts that hold one of these texts."""
    found, head = set(), memory.repo.head()
    for commit in commits:
        moved = renamed_since(memory.repo, commit.id, head) if head and paths else {}
        for pick in picks(compare_commit(memory, commit)):
            names = (
                pick.file.old_path,
                pick.file.path,
                moved.get(pick.file.path),
                pick.change and pick.change.old_path,
            )
            facts = filter(None, (pick.change.old, pick.change.new) if pick.change else ())
            in_paths = any(f"{name}/".startswith(f"{path}/") or not path for name in names if name for path in paths)
            has_text = any(fold(text) in fold(fact.text) for fact in facts for text in texts)
            if (in_paths or not paths) and (has_text or not texts):
                found.add(pick.key)
    return found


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


def undo(opened: OpenMemory, stage: Staging) -> Intent:
    state = stacks(opened.log.read())
    if not state.done:
        raise MemtuiError("there is nothing to undo")
    operation = state.done[-1]
    return replace(_reverse(opened, stage, "undo", operation, state.latest[operation.id]), undoes=operation.id)


def redo(opened: OpenMemory, stage: Staging) -> Intent:
    state = stacks(opened.log.read())
    if not state.undone:
        raise MemtuiError("there is nothing to redo")
    operation = state.undone[-1]
    return replace(_reverse(opened, stage, "redo", operation, state.latest[operation.id]), redoes=operation.id)


def skip_undo(opened: OpenMemory, stage: Staging) -> Intent:
    """Leave the newest operation in effect, and take it off the undo stack, so that earlier ones can be reached."""
    state = stacks(opened.log.read())
    if not state.done:
        raise MemtuiError("there is nothing to undo")
    operation = state.done[-1]
    _check_own(opened, "skip", operation, state.latest[operation.id])
    return Intent("skip", f"Keep for good: {operation.title}", details={"settles": operation.id})


def _check_own(opened: OpenMemory, action: str, operation: Operation, latest: Operation) -> None:
    if not all(each.details.get("by_agent") for each in (operation, latest)):
        opened.require_person(f"{action} a person's step")


def _reverse(opened: OpenMemory, stage: Staging, action: str, operation: Operation, latest: Operation) -> Intent:
    _check_own(opened, action, operation, latest)
    if commit := find_commit(opened, latest):
        take_back(stage, log.commit(opened.repo, commit))
    elif latest.commit:
        stage.warnings.append("Its commit is no longer in the history, so no file changes.")
    return Intent(action, f"{action.title()}: {operation.title}")
