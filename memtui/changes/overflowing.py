"""Moves what a limit cuts from a file to one that the agent can open, and leaves a link to it."""

from memtui import wording
from memtui.changes import indexes
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.memory.edits import with_block
from memtui.memory.encoding import line_end
from memtui.memory.facts import Fact
from memtui.memory.links import link_text
from memtui.memory.outline import without_facts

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
