"""Moves, forgets and takes back. Each of these is an Action, the same for a key and for a command."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from memtui import wording
from memtui.agents.memories import open_memory
from memtui.changes import sections
from memtui.changes.apply import Applied, Refused, find_commit
from memtui.changes.forget import FactName, forget_facts, forget_files
from memtui.changes.merge.files import merge_into
from memtui.changes.move import change_tier, rename, unpack
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent, Plan
from memtui.changes.revert import restore, revert, take_back
from memtui.changes.staging import Staging
from memtui.changes.uncommitted import saved_versions
from memtui.errors import MemtuiError, UsageError
from memtui.git import log
from memtui.git.objects import Commit
from memtui.history.comparison import Comparison, PickKey, compare, compare_commit
from memtui.history.picks import picks
from memtui.history.points import find_point
from memtui.history.renames import renamed_since
from memtui.memory.document import is_prose
from memtui.memory.facts import Fact, normalise
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot, differences_between
from memtui.service.action import Action, action_for
from memtui.service.pins import heeding_pins
from memtui.state.operations import Operation, stacks
from memtui.text import fold

Descriptions = Mapping[str, str]
"""By path. It is read at each planning, so a front end can add what DescriptionNeeded asks for and plan again."""


def move_files(
    opened: OpenMemory, paths: Sequence[str], into_context: bool, descriptions: Descriptions, to: str | None = None
) -> Action:
    recipe = heeding_pins(lambda stage: change_tier(stage, paths, into_context, to, descriptions))
    return action_for(opened, "Move", recipe)


def move_section(
    opened: OpenMemory, path: str, heading: str, into_context: bool, description: str = "", to: str | None = None
) -> Action:
    recipe = heeding_pins(lambda stage: sections.move_section(stage, path, heading, into_context, to, description))
    return action_for(opened, "Move", recipe)


def move_shown_section(opened: OpenMemory, shown: Snapshot, path: str, heading: Fact, to: str | None = None) -> Action:
    """Moves the section whose heading the person points at in `shown` to the side where it is not."""

    def recipe(stage: Staging) -> Intent:
        return sections.move_section(stage, path, FactName.of(path, shown.document(path), heading), None, to)

    return action_for(opened, "Move", heeding_pins(recipe))


def rename_files(opened: OpenMemory, paths: Sequence[str], descriptions: Descriptions, to: str) -> Action:
    title = f"Rename or move {wording.some(paths)}"
    return action_for(opened, title, lambda stage: rename(stage, paths, to, descriptions))


def unpack_folder(opened: OpenMemory, folder: str, descriptions: Descriptions) -> Action:
    return action_for(opened, "Unpack", lambda stage: unpack(stage, folder, descriptions))


def remove_files(opened: OpenMemory, paths: Sequence[str]) -> Action:
    return action_for(opened, "Forget", partial(forget_files, paths=paths))


def forget(opened: OpenMemory, names: Sequence[FactName]) -> Action:
    return action_for(opened, "Forget", partial(forget_facts, names=names))


def forget_shown(opened: OpenMemory, shown: Snapshot, path: str, fact: Fact) -> Action:
    """Forgets a fact that the person points at in `shown`."""
    return action_for(
        opened, "Forget", lambda stage: forget_facts(stage, [FactName.of(path, shown.document(path), fact)])
    )


def find_facts(opened: OpenMemory, text: str, paths: Sequence[str], warn: Callable[[str], None]) -> list[FactName]:
    """The facts that are `text`; or, if none is, those that contain it. `warn` hears of files that cannot be read."""
    if not (wanted := fold(normalise(text).removeprefix("- "))):
        raise UsageError("the text is empty; give a word or two of the fact")
    stage, found = opened.stage(), list[FactName]()
    files = stage.select(paths or [""])
    for path in filter(is_prose, files):
        if document := stage.now.find_document(path):
            claims = (fact for fact in document.facts if fact.is_claim and wanted in fold(fact.text))
            found += [FactName.of(path, document, fact) for fact in claims]
    for note in stage.before.undecodable(files):
        warn(note)
    if not found:
        live = opened.memory.live()
        for path in filter(is_prose, differences_between(stage.before, live) if not paths else ()):
            if (document := live.find_document(path)) and any(wanted in fold(each.text) for each in document.facts):
                raise MemtuiError(f"'{text}' is only in uncommitted work in {path}; commit or track it first")
        raise MemtuiError(f"no fact holds '{text}'")
    return [name for name in found if fold(name.text) == wanted] or found


def revert_commits(opened: OpenMemory, commits: Sequence[Commit], picked: Collection[PickKey] | None = None) -> Action:
    return action_for(opened, "Revert", partial(revert, commits=commits, picked=picked))


def revert_matching(opened: OpenMemory, revisions: Sequence[str], paths: Sequence[str], texts: Sequence[str]) -> Action:
    """With paths or texts, only what the commits did to those is taken back."""
    commits, picked = [find_point(opened.repo, revision) for revision in revisions], None
    if (paths or texts) and not (picked := _parts_matching(opened.memory, commits, paths, texts)):
        raise MemtuiError("no such file or fact was changed there; `memtui show` lists what was")
    return revert_commits(opened, commits, picked)


def _parts_matching(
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


def restore_to(opened: OpenMemory, revision: str, path: str = "") -> Action:
    return action_for(opened, "Restore", partial(restore, commit=find_point(opened.repo, revision), path=path))


class RestorePoint(NamedTuple):
    path: str
    """Empty for the whole memory."""
    commit: str
    is_before: bool


def restore_points(commit: Commit, comparison: Comparison) -> list[RestorePoint]:
    """Each file as the commit left it and as it was before, and then the whole memory."""
    after = [RestorePoint(file.new_path, commit.id, False) for file in comparison.files if file.new_path]
    before = [
        RestorePoint(file.old_path, commit.parent or commit.id, True) for file in comparison.files if file.old_path
    ]
    return [*sorted([*after, *before], key=lambda each: each.path), RestorePoint("", commit.id, False)]


def undo(opened: OpenMemory, skip: bool = False) -> Action:
    """With `skip`, the newest change stays in effect and leaves the undo stack, so that earlier ones can be reached."""
    return _step_action(opened, "Undo", "skip" if skip else "undo")


def redo(opened: OpenMemory) -> Action:
    return _step_action(opened, "Redo", "redo")


def _step_action(opened: OpenMemory, title: str, action: str) -> Action:
    own = action_for(opened, title, partial(_step, opened, action))

    def apply_in_both(plan: Plan, reason: str, waiting: Callable[[str], None]) -> Applied:
        if not (twin := _twin(opened, action)):
            return own.apply(plan, reason, waiting)
        other = action_for(twin, title, partial(_step, twin, action))
        if refusals := (others_plan := other.plan(plan.answers)).refusals:
            raise Refused(refusals)
        applied = own.apply(plan, reason, waiting)
        other.apply(others_plan, reason, waiting)
        return applied

    return own._replace(apply=apply_in_both)


def _next_details(opened: OpenMemory, action: str) -> Mapping[str, Any]:
    state = stacks(opened.log.read())
    stack = {"undo": state.done, "redo": state.undone}.get(action)
    return stack[-1].details if stack else {}


def _twin(opened: OpenMemory, action: str) -> OpenMemory | None:
    """If the step changed a second memory too, and is the next there as well, that memory."""
    details = _next_details(opened, action)
    if "twin" not in details or not (folder := Path(details["twin_in"])).exists():
        return None
    other = opened.on(open_memory(folder))
    return other if _next_details(other, action).get("twin") == details["twin"] else None


def _step(opened: OpenMemory, action: str, stage: Staging) -> Intent:
    state = stacks(opened.log.read())
    if not (stack := state.undone if action == "redo" else state.done):
        raise MemtuiError(f"there is nothing to {'redo' if action == 'redo' else 'undo'}")
    operation = stack[-1]
    latest = state.latest[operation.id]
    if not all(each.details.get("by_agent") for each in (operation, latest)):
        opened.require_person(f"{action} a person's step")
    if action == "skip":
        return Intent("skip", f"Keep for good: {operation.title}", details={"settles": operation.id})
    if folder := operation.details.get("twin_in"):
        also = "changes back too" if _twin(opened, action) else "has changed since, and stays as it is"
        stage.warnings.append(f"The other memory, {folder}, {also}.")
    before, after = saved_versions(opened, latest.id)
    if on_disk := differences_between(after, before):
        stage.use_disk(on_disk)
        merge_into(stage, compare(opened.memory, after, before, on_disk))
    if commit := find_commit(opened, latest):
        take_back(stage, log.commit(opened.repo, commit))
    elif latest.commit:
        stage.warnings.append("Its commit is no longer in the history, so no file changes.")
    intent = Intent(action, f"{action.title()}: {operation.title}")
    return replace(intent, redoes=operation.id) if action == "redo" else replace(intent, undoes=operation.id)


def commit_of(opened: OpenMemory, operation: Operation) -> str:
    if not (commit := find_commit(opened, operation)):
        raise MemtuiError("it has no commit in the history")
    return commit
