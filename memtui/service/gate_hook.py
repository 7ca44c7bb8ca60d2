"""What the gate's hooks do: save the reflection, commit or write that has just arrived, and take it out again.

During a git hook the agent holds its own lock, and another memtui may be waiting for that with memtui's lock in hand.
So those hooks take neither, and have the gate's own lock.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memtui import cancel
from memtui.agents.memories import open_memory
from memtui.errors import MemtuiError
from memtui.git import layers, log, refs
from memtui.git.branches import HEADS
from memtui.git.checkout import current_branch
from memtui.git.objects import Commit
from memtui.git.repository import Repository
from memtui.git.trees import write_tree
from memtui.memory.layout import Layout
from memtui.memory.memory import Memory
from memtui.review.gate.escapes import INTERRUPTED, LET_THROUGH, TAKEN_OUT, is_reflection, note, note_failure, noted
from memtui.review.gate.risky import is_ordinary
from memtui.review.gate.script import HELD
from memtui.review.gate.setting import Setting, gate_folder, read_setting
from memtui.review.gate.withdrawal import GATE, Withdrawal, held_message
from memtui.review.ledger import Ledger
from memtui.state.operations import OperationLog
from memtui.state.storage import StateError, locked
from memtui.state.trigger import MID_TURN, REHEARSAL


def run_hook(folder: Path, layout: str | None, before: str, failed: str | None, committed: bool) -> int:
    """Returns the exit status for the hook's script. Imports wait, since the agent sees the merge until it is held."""
    if real := os.environ.get(REHEARSAL):
        from memtui.review.gate.rehearsal import open_scratch

        memory = open_memory(Path(real), layout=layout)
        scratch = open_scratch(folder, layout)
        is_held = hold_commit(scratch, memory) if committed else hold_merge(scratch, before, real=memory)
    elif committed:
        is_held = hold_commit(open_memory(folder, layout=layout))
    else:
        is_held = hold_merge(memory := open_memory(folder, layout=layout), before, failed)
        from memtui.review.gate.install import bring_up_to_date

        bring_up_to_date(memory)
    return HELD if is_held else 0


def run_hold(folder: Path, layout: str | None) -> None:
    """For the hooks of an agent that writes files. A failure is noted, and the gate then counts as not holding."""
    from memtui.changes.apply import recover_if_killed
    from memtui.review.gate.allowed import find_leak
    from memtui.review.gate.hold import hold_writes
    from memtui.review.gate.rehearsal import open_scratch
    from memtui.service.opening import with_settings

    scratch = os.environ.get(REHEARSAL)
    memory = open_memory(folder, catch_up=False, layout=layout)
    if not (setting := read_setting(memory)):
        return
    with locked(gate_folder(memory)):
        if scratch:
            hold_writes(with_settings(open_scratch(Path(scratch), None)), setting)
            return
        if memory.write_marker.exists():
            recover_if_killed(memory)
        note_failure(memory, INTERRUPTED)
        try:
            hold_writes(with_settings(memory), setting, MID_TURN in os.environ)
            find_leak(memory, setting)
        except (MemtuiError, OSError) as error:
            note_failure(memory, f"It could not hold a write: {error}.")
        else:
            note_failure(memory, None)


class Arrival(NamedTuple):
    """A reflection that git merged, or began to merge."""

    branch: str | None
    tip: str
    commits: tuple[Commit, ...]
    """Its own, newest first."""
    before: str
    """Where the agent's branch stood."""


def find_arrival(memory: Memory, layout: Layout, setting: Setting, before: str, merged: str) -> Arrival | None:
    """The new reflection among what `merged` has and `before` lacks. A sync, or a person's own branch, is none.

    A reflection is known by its branch or, should the agent have named or dropped that otherwise, by its commits.
    """
    repo = memory.repo
    own, prefixes = current_branch(repo), layout.review_rules().gated_prefixes
    branches = refs.unmerged_branches(repo, before)
    local = {refs.short_name(ref): tip for ref, tip in branches.items() if ref.startswith(HEADS)}
    gated = {tip: name for name, tip in local.items() if name.startswith(prefixes)}
    personal = {tip for name, tip in local.items() if name != own and tip not in gated and repo.contains(merged, tip)}
    synced = {
        tip
        for ref, tip in branches.items()
        if not ref.startswith(HEADS) and not ref.split("/", 3)[-1].startswith(prefixes)
    }
    fetched = refs.fetched_tips(repo)
    # Commits that the memory already had are not held, as when a person merges it into a branch of their own.
    settled = [each for each in (setting.head, setting.repaired_at) if each and repo.has(each)]
    for commit in log.walk(repo, merged, f"^{before}", *(f"^{tip}" for tip in (*synced, *settled))):
        if noted(memory, commit) in (LET_THROUGH, TAKEN_OUT):
            continue
        is_local_reflection = is_reflection(layout, commit) and not any(repo.contains(t, commit.id) for t in fetched)
        if commit.id in gated or is_local_reflection:
            if any(tip != commit.id and _builds_on(repo, tip, commit.id) for tip in personal):
                return None
            branch = gated.get(commit.id) or next((name for name, tip in local.items() if tip == commit.id), None)
            commits = tuple(log.walk(repo, commit.id, f"^{before}"))
            return Arrival(None if branch == own else branch, commit.id, commits, before)
    return None


def _builds_on(repo: Repository, tip: str, reflection: str) -> bool:
    """Whether a branch adds work to the reflection, and is not just the merge that lands it."""
    return repo.contains(tip, reflection) and reflection not in log.commit(repo, tip).parents[1:]


def landing_of(repo: Repository, arrival: Arrival) -> str:
    """Where the merge put the agent's branch: its first commit that has the reflection. Later ones are the agent's."""
    mainline = repo.git.run("rev-list", "--first-parent", "--reverse", "HEAD", f"^{arrival.before}", "--").text.split()
    return next((each for each in mainline if repo.contains(each, arrival.tip)), arrival.tip)


_CUT_SHORT = "The gate was interrupted before it could take it back."
_REWRITTEN = "The agent rewrote some of its facts before the gate could take them back."
_CAME_BACK = "The gate held it, but it was then brought in without a review."


def hold_merge(memory: Memory, before: str, failed: str | None = None, real: Memory | None = None) -> bool:
    """Whether a merge onto `before` brought a reflection, which is now held.

    `failed` is what git was merging, if it wrote the files and then lost the branch to another commit.
    In a rehearsal `memory` is the scratch copy, and the setting, the rules and the lock are those of the `real` one.
    """
    repo, owner = memory.repo, real or memory
    if repo.git_dir != repo.common_dir or not (setting := read_setting(owner)):
        return False
    # A signal does not cancel this: half a withdrawal would leave the reflection live.
    with cancel.protected(), cancel.Scope().entered(), locked(gate_folder(owner)):
        before = repo.resolve(before)
        if failed and repo.head() == before:
            return False  # it stopped for another reason, such as a conflict, and whoever began it must finish it
        if not (arrival := find_arrival(memory, owner.layout(), setting, before, repo.resolve(failed or "HEAD"))):
            return False
        _note(memory, arrival.commits, _CUT_SHORT)
        try:
            landed = _would_have_landed(memory, arrival) if failed else landing_of(repo, arrival)
            _finish_merge(repo, arrival.tip)
            if setting.mode == "risky" and not failed and is_ordinary(memory, before, landed):
                _note(memory, arrival.commits, LET_THROUGH)
                return False
            _hold(memory, arrival, landed)
        except (MemtuiError, OSError) as error:
            _note(memory, arrival.commits, f"The gate could not take it back: {error}.")
            return False
    return True


def hold_commit(memory: Memory, real: Memory | None = None) -> bool:
    """Whether the newest commit was the agent's own, and is now held. If commits race, each hook takes one."""
    repo, owner = memory.repo, real or memory
    if repo.git_dir != repo.common_dir or not ((setting := read_setting(owner)) and setting.own_commits):
        return False
    with cancel.protected(), cancel.Scope().entered(), locked(gate_folder(owner)):
        commit = log.commit(repo, repo.resolve("HEAD"))
        if not (commit.parent and _is_new_work(memory, setting, commit)):
            return False
        is_amended = repo.git.run("reflog", "-1", "--format=%H %gs").text.startswith(f"{commit.id} commit (amend)")
        before = repo.git.run("rev-parse", "HEAD@{1}").text if is_amended else commit.parent
        # An amended commit is noted under the same key as the one that it replaced.
        if (earlier := noted(memory, commit)) == TAKEN_OUT and not is_amended:
            return False
        arrival = Arrival(None, commit.id, (commit,), before)
        _note(memory, arrival.commits, _CUT_SHORT)
        try:
            if setting.mode == "risky" and is_ordinary(memory, before, commit.id):
                _note(memory, arrival.commits, LET_THROUGH)
                return False
            # It waits as a copy, which stands alone whatever was committed on top of it meanwhile.
            _hold_copy(memory, arrival, commit.id)
            _withdraw(memory, arrival, commit.id, lambda: None)
            if is_amended and repo.head() == before:
                _note(memory, arrival.commits, earlier)
        except (MemtuiError, OSError) as error:
            _note(memory, arrival.commits, f"The gate could not take it back: {error}.")
            return False
    return True


def _is_new_work(memory: Memory, setting: Setting, commit: Commit) -> bool:
    """A rebase makes its commits off the branch, and what a person does through memtui is in the log."""
    repo = memory.repo
    if len(commit.parents) != 1 or not current_branch(repo):
        return False
    operations = OperationLog(memory.work_folder).read()
    if any(each.commit == commit.id and not each.details.get("by_agent") for each in operations):
        return False
    settled = [each for each in (setting.own_from, *refs.fetched_tips(repo)) if each and repo.has(each)]
    return not any(repo.contains(each, commit.id) for each in settled)


def _lead(arrival: Arrival) -> Commit:
    return next((each for each in arrival.commits if len(each.parents) < 2), arrival.commits[0])


def _hold_copy(memory: Memory, arrival: Arrival, landed: str) -> None:
    repo, ledger, lead = memory.repo, Ledger(memory), _lead(arrival)
    message = held_message(lead, arrival.tip)
    copy = layers.write_commit(repo, repo.tree_id(landed), arrival.before, message, lead.author, lead.time)
    if copy not in ledger.read().seen:
        ledger.hold(copy, arrival.before, None)


def _hold(memory: Memory, arrival: Arrival, landed: str) -> None:
    repo = memory.repo

    def raced() -> None:
        """A commit that stays in the history cannot also wait to be merged."""
        if repo.contains(repo.resolve("HEAD"), arrival.tip):
            _hold_copy(memory, arrival, landed)

    Ledger(memory).hold(arrival.tip, repo.merge_base(arrival.before, arrival.tip) or arrival.before, arrival.branch)
    _withdraw(memory, arrival, landed, raced)


def _withdraw(memory: Memory, arrival: Arrival, landed: str, raced: Callable[[], None]) -> None:
    repo = memory.repo
    withdrawal = Withdrawal(memory, arrival.before, landed, f'Hold "{_lead(arrival).subject}"')
    withdrawal.run(raced)
    head = repo.resolve("HEAD")
    own = [log.commit(repo, each) for each in withdrawal.commits if repo.contains(head, each)]
    if not repo.contains(head, arrival.tip):
        _note(memory, arrival.commits, _CAME_BACK)
    elif withdrawal.is_partial:
        _note(memory, arrival.commits, _REWRITTEN)
    elif own:
        _note(memory, [*arrival.commits, *own], TAKEN_OUT)
    else:  # a commit of the agent's took the removal along, and Review shows both steps
        _note(memory, arrival.commits, LET_THROUGH)


def _would_have_landed(memory: Memory, arrival: Arrival) -> str:
    """A commit with the files that the failed merge wrote. The agent's next commit would take them for its own."""
    from memtui.changes.merge.files import merge_into
    from memtui.changes.staging import Staging
    from memtui.history.comparison import compare_commits
    from memtui.memory.measure import Measurer
    from memtui.memory.tokens import Tokenizer

    repo, before = memory.repo, arrival.before
    stage = Staging(memory, memory.snapshot(before), Measurer(Tokenizer()), {})
    merge_into(stage, compare_commits(memory, repo.merge_base(before, arrival.tip), arrival.tip))
    entries = {path: new for path, (_, new) in stage.revision().paths.items()}
    tree = write_tree(repo, before, entries, {blob: file.data or b"" for blob, file in stage.contents.items()})
    return layers.write_commit(repo, tree, before, "A merge that failed\n", GATE, 1)


def _finish_merge(repo: Repository, tip: str) -> None:
    """git leaves these until the hook ends. A commit made after the rewind would take the proposal as a parent."""
    with suppress(FileNotFoundError):
        if tip.encode() in (repo.git_dir / "MERGE_HEAD").read_bytes().split():
            for name in ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE"):
                (repo.git_dir / name).unlink(missing_ok=True)


def _note(memory: Memory, commits: Iterable[Commit], cause: str | None) -> None:
    with suppress(StateError):  # holding matters more than explaining
        note(memory, commits, cause)
