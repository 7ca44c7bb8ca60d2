"""What the hook does: saves the reflection that git has just merged, and takes it out again.

The agent holds its own lock meanwhile, and another memtui may be waiting for that with memtui's lock in hand. So
this takes neither. The gate has its own lock, whose holders wait for no other.
"""

import threading
from collections.abc import Iterable
from contextlib import suppress

from memtui.errors import MemtuiError
from memtui.git import layers, log
from memtui.git.checkout import unfinished_operation
from memtui.git.objects import Commit
from memtui.git.repository import Repository
from memtui.memory.memory import Memory
from memtui.review.gate import passages
from memtui.review.gate.arrival import Arrival, find_arrival
from memtui.review.gate.setting import gate_folder, read_setting
from memtui.review.gate.withdrawal import Withdrawal
from memtui.review.ledger import Ledger
from memtui.state.records import StateError, locked

_JUDGING_SECONDS = 5
_CUT_SHORT = "The gate was interrupted before it could take it back."
_REWRITTEN = "The agent rewrote some of its facts before the gate could take them back."
_CAME_BACK = "The gate held it, but it was then brought in without a review."


def hold_merge(memory: Memory, before: str, merged: str = "HEAD", real: Memory | None = None) -> bool:
    """Whether the step from `before` to `merged` brought a reflection, which is now held.

    In a rehearsal `memory` is the scratch copy, and the setting, the rules and the lock are those of the `real` one.
    """
    repo, owner = memory.repo, real or memory
    if repo.git_dir != repo.common_dir or not (setting := read_setting(owner)):
        return False
    with locked(gate_folder(owner), lambda _: None):
        if not (arrival := find_arrival(repo, owner.layout(), repo.resolve(before), repo.resolve(merged))):
            return False
        if arrival.landed is None:
            return _clear_failed_merge(memory, arrival)
        _note(memory, arrival.commits, _CUT_SHORT)
        _finish_merge(repo, arrival.tip)
        if setting.mode == "risky" and _is_ordinary(memory, arrival.before, arrival.landed):
            _note(memory, arrival.commits, passages.LET_THROUGH)
            return False
        try:
            _hold(memory, arrival, arrival.landed)
        except (MemtuiError, OSError) as error:
            _note(memory, arrival.commits, f"The gate could not take it back: {error}.")
            return False
    return True


def _hold(memory: Memory, arrival: Arrival, landed: str) -> None:
    repo, ledger = memory.repo, Ledger(memory)
    lead = next((each for each in arrival.commits if len(each.parents) < 2), arrival.commits[0])

    def hold_a_copy() -> None:
        """A commit that stays in the history cannot also wait to be merged."""
        if repo.contains(repo.resolve("HEAD"), arrival.tip):
            message = f"{lead.message.rstrip()}\nHeld-Commit: {arrival.tip}\n"
            copy = layers.write_commit(repo, repo.tree_id(landed), arrival.before, message, lead.author, lead.time)
            if copy not in ledger.read().seen:
                ledger.hold(copy, arrival.before, None)

    ledger.hold(arrival.tip, repo.merge_base(arrival.before, arrival.tip) or arrival.before, arrival.branch)
    withdrawal = Withdrawal(memory, arrival.before, memory.snapshot(landed), f'Hold "{lead.subject}"')
    withdrawal.run(hold_a_copy)
    head = repo.resolve("HEAD")
    own = [log.commit(repo, each) for each in withdrawal.commits if repo.contains(head, each)]
    if not repo.contains(head, arrival.tip):
        _note(memory, arrival.commits, _CAME_BACK)
    elif withdrawal.is_partial:
        _note(memory, arrival.commits, _REWRITTEN)
    elif own:
        _note(memory, [*arrival.commits, *own], passages.TAKEN_OUT)
    else:  # a commit of the agent's took the removal along, and Review shows both steps
        _note(memory, arrival.commits, passages.LET_THROUGH)


def _clear_failed_merge(memory: Memory, arrival: Arrival) -> bool:
    """git wrote the reflection's files and then failed. The agent's next commit would take them for its own."""
    from memtui.changes.merging.conflicts import Conflicts
    from memtui.changes.merging.merge import merge_into
    from memtui.changes.staging import Staging
    from memtui.history.comparison import compare_commits
    from memtui.memory.measure import Scale
    from memtui.memory.tokens import Tokenizer

    repo = memory.repo
    if unfinished_operation(repo) or not (base := repo.merge_base(arrival.before, arrival.tip)):
        return False
    stage = Staging(memory, memory.snapshot(arrival.before), Scale(Tokenizer()), {})
    try:
        merge_into(stage, compare_commits(memory, base, arrival.tip))
    except Conflicts:
        return False
    Ledger(memory).hold(arrival.tip, base, arrival.branch)
    withdrawal = Withdrawal(memory, arrival.before, stage.now, f'Hold "{arrival.commits[0].subject}"')
    withdrawal.run(lambda: None)
    return True


def _finish_merge(repo: Repository, tip: str) -> None:
    """git leaves these until the hook ends. A commit made after the rewind would take the proposal as a parent."""
    with suppress(FileNotFoundError):
        if tip.encode() in (repo.git_dir / "MERGE_HEAD").read_bytes().split():
            for name in ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE"):
                (repo.git_dir / name).unlink(missing_ok=True)


def _is_ordinary(memory: Memory, before: str, merged: str) -> bool:
    """What cannot be judged, or not in time, is held."""
    from memtui.changes.desk import Desk
    from memtui.memory.measure import Scale
    from memtui.memory.tokens import local_tokenizer
    from memtui.review.risks import risks_between
    from memtui.state.config import load_config

    verdict: list[bool] = []

    def judge() -> None:
        with suppress(Exception):
            config = load_config()
            own = Memory(Repository(memory.repo.location), forced=memory.forced)  # this thread may be left behind
            verdict.append(not risks_between(Desk(own, config, Scale(local_tokenizer(config))), before, merged))

    thread = threading.Thread(target=judge, daemon=True)
    thread.start()
    thread.join(_JUDGING_SECONDS)
    return verdict == [True]


def _note(memory: Memory, commits: Iterable[Commit], cause: str) -> None:
    with suppress(StateError):  # holding matters more than explaining
        passages.note(memory, commits, cause)
