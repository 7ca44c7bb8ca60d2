"""Keeps the live memory equal to the accepted one: saves each new write as a proposal, and then takes it out."""

from collections.abc import Mapping, Sequence
from functools import partial

from memtui import wording
from memtui.agents.settings import modified
from memtui.changes.apply import apply
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.git import layers
from memtui.git.objects import Entry, Person
from memtui.git.trees import write_tree
from memtui.memory.layout import is_by_memtui
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot, differences_between
from memtui.review.applied import applied_items
from memtui.review.decisions import Decisions
from memtui.review.gate.allowed import Allowed
from memtui.review.gate.risky import is_ordinary
from memtui.review.gate.setting import Setting, gate_folder
from memtui.review.gate.withdrawal import GATE, held_message
from memtui.review.items import Item
from memtui.review.ledger import Ledger
from memtui.review.versions import Versions
from memtui.state.hook_calls import forget_stamp, save_stamp, take_stamp, watched_paths
from memtui.state.operations import FINAL

_ATTEMPTS = 8


def hold_writes(opened: OpenMemory, setting: Setting, mid_turn: bool = False) -> list[str]:
    """Returns the ids of the new proposals, once a fresh look finds nothing to hold. The caller has the gate's lock."""
    memory = opened.memory
    opened = opened.as_agent(GATE)
    saved: dict[object, str] = {}
    failure = MemtuiError("the files kept changing")
    forget_stamp(gate_folder(memory))
    if memory.is_gone:  # Review shows that as a loss, and a deleted project must not slow the others' hooks
        save_stamp(gate_folder(memory), take_stamp([memory.path]), mid_turn)
        return []
    failed_on: object = None
    for _ in range(_ATTEMPTS):
        stamp, unrecorded = take_stamp(watched_paths(memory.repo.location)), memory.catch_up()
        allowed = Allowed(opened, mid_turn)
        goal, items = new_writes(opened, allowed)
        held: list[Item] = []
        for item in items:
            key = frozenset(item.differences.items())
            base, tip = _as_commits(memory, item)
            builds_on_held = any(item.differences.keys() & each.differences.keys() for each in held)
            if setting.mode == "risky" and not (key in saved or builds_on_held) and is_ordinary(memory, base, tip):
                passed = {path: new for path, (_, new) in item.differences.items()}
                goal = Versions(goal, item.after).snapshot(goal, passed)
                continue
            if key not in saved:
                Ledger(memory).hold(tip, base, None)
                saved[key] = tip
            held.append(item)
        if not held:
            allowed.save(goal)
            if not unrecorded:
                save_stamp(gate_folder(memory), stamp, mid_turn)
            return list(saved.values())
        try:
            plan = opened.plan(partial(_take_out, allowed.live, goal, held))
            apply(opened, plan, plan.reason)
            allowed.save(goal)
        except MemtuiError as error:  # most often the agent wrote again
            if failed_on == allowed.live.files:
                raise  # it will not get better, and the agent is waiting
            failure, failed_on = error, allowed.live.files
    raise failure


def new_writes(opened: OpenMemory, allowed: Allowed) -> tuple[Snapshot, Sequence[Item]]:
    """The files that may be live, and what is live beyond them, oldest first."""
    goal, start = allowed.read()
    decisions = Decisions(opened.repo, allowed.operations)
    return goal, list(applied_items(opened.memory, goal, allowed.live, start, decisions))[::-1]


def _as_commits(memory: Memory, item: Item) -> tuple[str, str]:
    """A base and a tip beside the history, since a commit that is in it cannot also wait to be merged."""
    repo, lead = memory.repo, item.lead
    head = repo.resolve("HEAD")
    time = lead.time if lead else int(modified(*(memory.folder / path for path in item.differences)) or wording.now())

    def tree(side: Snapshot, entries: Mapping[str, Entry | None]) -> str:
        contents = {entry.id: side.read(path) for path, entry in entries.items() if entry and entry.id in side.unstored}
        return write_tree(repo, head, entries, contents)

    olds, news = ({path: pair[side] for path, pair in item.differences.items()} for side in (0, 1))
    base = head
    if (before := tree(item.before, olds)) != repo.tree_id(head):
        base = layers.write_commit(repo, before, head, "The memory before a held write\n", GATE, time)
    if lead and not is_by_memtui(lead):
        message = held_message(lead, lead.id)
    else:
        message = f"{lead.subject if lead else 'Write ' + wording.some(sorted(news))}\n"
    author = lead.author if lead else Person("unknown", "unknown")
    return base, layers.write_commit(repo, tree(item.after, news), base, message, author, time)


def _take_out(live: Snapshot, goal: Snapshot, held: Sequence[Item], stage: Staging) -> Intent:
    changes = differences_between(live, goal)
    stage.use_live(live, changes)
    if stage.memory.repo.location.history == "own":  # only a write that was committed is taken out by a commit
        stage.use_disk(changes.keys() - {path for item in held if item.commits for path in item.differences})
    for path, (seen, wanted) in changes.items():
        if stage.files.get(path) != seen:
            raise MemtuiError(f"{path} kept changing")
        if wanted:
            stage.copy_from(goal, path, path)
        else:
            stage.remove(path)
    what = f'"{held[0].reason}"' if len(held) == 1 and held[0].lead else wording.count(len(held), "write")
    return Intent("hold", f"Hold {what} for review", details={FINAL: True})
