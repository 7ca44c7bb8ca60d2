"""Moves files into and out of context, to another name or out of their folder, and moves out what a limit cuts."""

import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress

from memtui import wording
from memtui.changes import indexes
from memtui.changes.links import rewrite_links, rewrite_quoted_paths
from memtui.changes.plan import Intent
from memtui.changes.revert import take_back
from memtui.changes.staging import Staging
from memtui.changes.validation import name_fault
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.memory.edits import with_block, with_fields
from memtui.memory.facts import Fact
from memtui.memory.layout import Tier
from memtui.memory.links import link_text
from memtui.memory.outline import without_facts
from memtui.state.operations import Operation, OperationLog
from memtui.text import line_end

_RECENT_COMMITS = 1000


class DescriptionNeeded(MemtuiError):
    def __init__(self, path: str) -> None:
        super().__init__(f"{path} needs a description in its frontmatter there; give one with --description")
        self.path = path


def change_tier(
    stage: Staging,
    paths: Sequence[str],
    into_context: bool,
    destination: str | None = None,
    descriptions: Mapping[str, str] | None = None,
) -> Intent:
    """Without a destination, each file goes back to where it last was on that side, or to the layout's usual place."""
    side = "into context" if into_context else "out of context"
    files = _movable(stage, paths, into_context)
    operations = OperationLog(stage.memory.work_folder).read()
    if destination is None:
        earlier = _earlier_places(stage, files, operations)
        moves = {path: earlier.get(path) or stage.rules.destination(path, into_context) for path in files}
    else:
        moves = {old: new for old, new in _destinations(stage, paths, destination).items() if old in files}
    for new in moves.values():
        if not name_fault(new) and (stage.layout.tier(new) is Tier.CONTEXT) != into_context:
            example = stage.rules.destination(files[0], into_context)
            raise MemtuiError(f"{new} is not {'in' if into_context else 'out of'} context; {example} would be")
    if not _retrace(stage, moves, operations):
        _move(stage, moves, descriptions or {})
    return Intent("move", f"Move {wording.some(paths) or 'everything'} {side}")


def rename(
    stage: Staging, sources: Sequence[str], destination: str, descriptions: Mapping[str, str] | None = None
) -> Intent:
    """As `mv` does. Moving a folder to the one that holds it unpacks it."""
    folder = sources[0].rstrip("/")
    if len(sources) == 1 and folder not in stage.files and destination.rstrip("/") == posixpath.dirname(folder):
        return unpack(stage, folder, descriptions)
    _move(stage, _destinations(stage, sources, destination), descriptions or {})
    return Intent("rename", f"Move {wording.some(sources)} to {destination or 'the top level'}")


def unpack(stage: Staging, folder: str, descriptions: Mapping[str, str] | None = None) -> Intent:
    """Move everything in a folder up one level."""
    folder = folder.rstrip("/")
    files = stage.select([folder])
    if not folder or folder in stage.files:
        raise MemtuiError(f"{folder or 'the top level'} is not a folder that can be unpacked")
    index = f"{folder}/{stage.rules.index_name}"
    has_index = index in files and indexes.is_index(stage, index)
    parent = posixpath.dirname(folder)
    moves = {
        path: posixpath.join(parent, path[len(folder) + 1 :]) for path in files if not (has_index and path == index)
    }
    _move(stage, moves, descriptions or {})
    if has_index and index in stage.files and (above := indexes.index_above(stage, index)) in stage.files and above:
        # Whatever else the folder's index said goes to the one above.
        notes = [fact for fact in stage.document(index).facts if fact.is_claim]
        block = indexes.carried_block(stage, index, notes, above)
        indexes.unlist(stage, [index])
        if notes:
            stage.edit(above, with_block(stage.document(above), block))
        rewrite_links(stage, {index: above}, only_broken=True)
    return Intent("unpack", f"Unpack {folder}/ into {f'{parent}/' if parent else 'the top level'}")


def _movable(stage: Staging, paths: Sequence[str], into_context: bool) -> list[str]:
    def obstacle(path: str) -> str | None:
        tier = stage.layout.tier(path)
        if tier is Tier.SKILL:
            return "is part of a skill, which the agent loads when it needs it"
        if (tier is Tier.CONTEXT) == into_context:
            return f"is already {'in' if into_context else 'out of'} context"
        if fixed := stage.rules.why_fixed(path):
            return fixed
        if not path.endswith(".md"):
            return "is not Markdown, so it cannot be in context"
        return "is an index, which stays with its folder" if indexes.is_index(stage, path) else None

    files = stage.select(paths)
    movable = [path for path in files if not obstacle(path)]
    if stuck := next((path for path in (paths if movable else files) if path in stage.files and obstacle(path)), None):
        raise MemtuiError(f"{stuck} {obstacle(stuck)}")
    return movable


def _earlier_places(stage: Staging, files: Sequence[str], operations: Sequence[Operation]) -> dict[str, str]:
    """Where each file last was in the other tier, by recent history or else by the operation log."""
    head, repo = stage.before.commit, stage.memory.repo
    assert head
    in_history = log.renames(repo, head, limit=_RECENT_COMMITS)
    in_log = [pair for operation in reversed(operations) for pair in operation.renames.items()]
    places = {}
    for renames in (in_log, in_history):
        names = {path: path for path in files}
        for old, new in renames:
            if (path := names.pop(new, None)) is None:
                continue
            if stage.layout.tier(old) is stage.layout.tier(path):
                names[old] = path
            elif old.endswith(".md") and old not in stage.files and stage.layout.tier(old) is not Tier.SKILL:
                places[path] = old
    return places


def _retrace(stage: Staging, moves: Mapping[str, str], operations: Sequence[Operation]) -> bool:
    """If this only takes back an earlier move, reverse that one, so that indexes get their exact bytes back."""
    back = {new: old for old, new in moves.items()}
    earlier = next((each for each in reversed(operations) if each.action == "move" and each.renames == back), None)
    if earlier is None or earlier.commit is None or any(new in stage.files for new in moves.values()):
        return False
    trial = stage.fork()
    with suppress(MemtuiError):
        take_back(trial, log.commit(stage.memory.repo, earlier.commit))
        rewrite_quoted_paths(trial)
        indexes.follow_moves(trial)
        if trial.renames == moves and not any(trial.rules.violations(trial.revision())):
            stage.adopt(trial)
            return True
    return False


def _destinations(stage: Staging, sources: Sequence[str], destination: str) -> dict[str, str]:
    target = destination.rstrip("/")
    is_folder = not target or bool(stage.under(target))
    moves: dict[str, str] = {}
    for source in (each.rstrip("/") for each in sources):
        files = stage.select([source])
        inside = is_folder or len(sources) > 1 or (destination.endswith("/") and source in stage.files)
        new = posixpath.join(target, posixpath.basename(source)) if inside else target
        if not source or f"{new}/".startswith(f"{source}/"):
            raise MemtuiError(
                f"{source or 'the top level'} {'is there already' if new == source else 'cannot go inside itself'}"
            )
        moves |= {path: new + path[len(source) :] for path in files}
    return moves


def _move(stage: Staging, moves: Mapping[str, str], descriptions: Mapping[str, str]) -> None:
    taken: set[str] = set()
    for old, new in moves.items():
        if fault := name_fault(new):
            raise MemtuiError(fault)
        if new in taken or (new in stage.files and new not in moves):
            raise MemtuiError(f"{new} already exists" if new not in taken else f"two files would both become {new}")
        if old.endswith(".md") and not new.endswith(".md"):
            stage.warnings.append(f"{new} does not end in .md, so the agent will not treat it as memory.")
        taken.add(new)
    stage.move(moves)
    rewrite_links(stage)
    rewrite_quoted_paths(stage)
    for old, new in moves.items():
        if required := stage.rules.required_fields(new):
            complete_frontmatter(stage, new, required, descriptions.get(old) or descriptions.get(""), old)
    indexes.follow_moves(stage)


def complete_frontmatter(
    stage: Staging, path: str, required: Sequence[str], description: str | None, known_as: str
) -> None:
    document = stage.now.find_document(path)
    if document is None or not (missing := [key for key in required if not document.frontmatter.get(key)]):
        return
    if "description" in missing and not (description or "").strip():
        raise DescriptionNeeded(known_as)
    values = {"name": indexes.title_of(path), "description": description or ""}
    stage.edit(path, with_fields(document, {key: values[key] for key in missing}))


_MAX_ROUNDS = 50


def move_overflow(stage: Staging, path: str) -> Intent:
    cut, target = stage.layout.prompt(stage.now).cuts.get(path), stage.rules.overflow(path)
    if cut is None or target is None:
        raise MemtuiError(f"nothing can be moved out of {path}" if cut else f"{path}, as committed, loads whole")
    document = stage.document(path)
    body = [fact for fact in document.facts if fact.line > document.frontmatter.end]
    pointer = f"- [More of {path}]({link_text(path, target)}) - what does not fit here"
    old_pointers = {fact for fact in body if fact.text == pointer[2:]}
    moving = set(cut.facts(document)).intersection(body)
    for attempt in range(_MAX_ROUNDS):
        moving = document.with_dependents(moving)
        trial = stage.fork()
        trial.edit(path, without_facts(document, moving | old_pointers))
        trial.edit(path, with_block(trial.document(path), pointer))
        if path not in stage.layout.prompt(trial.now).cuts:
            break
        # The link needs room too. It comes from just before the cut, in growing steps.
        first = min((fact.start for fact in moving), default=document.facts[-1].end)
        earlier = [fact for fact in body if fact.start < first]
        moving.update((earlier or [fact for fact in body if fact not in moving])[-(2 ** (attempt // 4)) :])
    else:
        raise MemtuiError(f"the limit leaves no room for {path}, however short; shorten the files before it")

    moved = [fact for fact in body if fact in moving and fact not in old_pointers]
    block = indexes.carried_block(stage, path, moved, target)
    stage.adopt(trial)
    if target not in stage.files:
        stage.put_text(target, f"# More of {path}{line_end(document.text)}")
    stage.edit(target, with_block(stage.document(target), block))
    return Intent("edit", f"Move {_count(moved)} that did not fit from {path} to {target}")


def _count(facts: list[Fact]) -> str:
    return wording.count(sum(fact.is_claim for fact in facts), "fact")
