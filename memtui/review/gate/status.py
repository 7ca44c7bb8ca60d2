"""Whether the gate is on, and whether it holds."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from memtui import wording
from memtui.errors import MemtuiError
from memtui.git.objects import Commit
from memtui.memory.memory import Memory
from memtui.review.gate import rehearsal
from memtui.review.gate.escapes import SYNCED, Escape, hold_failure, is_reflection
from memtui.review.gate.gates import gate_of
from memtui.review.gate.install import bring_up_to_date
from memtui.review.gate.setting import read_setting
from memtui.review.ledger import Ledger

_NOT_HOLDING = "The gate is not holding."
_STRAY = (
    f"{_NOT_HOLDING} It was set up with another data folder, or for another copy of this repository. "
    "`memtui gate on` repairs it, and `memtui gate off` removes it."
)


class GateStatus(NamedTuple):
    mode: Literal["off", "all", "risky"] = "off"
    """What the person asked for."""
    since: float | None = None
    trouble: str | None = None
    """Why the gate does not do what `mode` says, and the cure."""
    escapes: tuple[Escape, ...] = ()
    own_commits: bool = False

    @property
    def holds(self) -> bool:
        return self.mode != "off" and self.trouble is None

    @property
    def label(self) -> str:
        return self.trouble or {"off": "off", "all": "on", "risky": "on, for risky changes"}[self.mode]

    def escape_cause(self, commits: Sequence[Commit]) -> str | None:
        """Why an applied item got past the gate, or None if the gate was not meant to hold it."""
        ids = {commit.id for commit in commits}
        return next((each.cause for each in self.escapes if each.commit.id in ids), None)


def gate_status(memory: Memory, rehearse: bool = False) -> GateStatus:
    """Without a new rehearsal, which takes about a second, the last one's result counts."""
    memory = memory.agents_own
    bring_up_to_date(memory)
    try:
        setting = read_setting(memory)
    except MemtuiError as error:
        return GateStatus(trouble=f"{_NOT_HOLDING} It cannot work: {error}.")
    gate = gate_of(memory)
    if setting is None:
        return GateStatus(trouble=_STRAY if gate.has_stray_hook() else None)
    try:
        Ledger(memory).read()  # a rehearsal has a ledger of its own, but a real reflection is saved in this one
        escapes = tuple(gate.escapes(setting))
        leak = gate.leak(setting)
        fault = gate.fault(setting) or hold_failure(memory)
        fault = fault or (gate.rehearse(setting) if rehearse else rehearsal.last_failure(memory))
    except MemtuiError as error:
        return GateStatus(setting.mode, setting.since, f"{_NOT_HOLDING} It cannot work: {error}.")
    cure = (
        f"`memtui gate on{' --risky' * (setting.mode == 'risky')}{' --own-commits' * setting.own_commits}` repairs it."
    )
    causes = " ".join(filter(None, [fault, leak, _got_past(memory, escapes, with_cause=not fault)]))
    trouble = f"{_NOT_HOLDING} {causes} {cure}" if causes else None
    return GateStatus(setting.mode, setting.since, trouble, escapes, setting.own_commits)


def _got_past(memory: Memory, escapes: Sequence[Escape], with_cause: bool) -> str | None:
    if not (local := [each for each in escapes if each.is_new and each.cause != SYNCED]):
        return None
    commit, more = local[0].commit, f", and {len(local) - 1:,} more" * (len(local) > 1)
    what = "reflection" if is_reflection(memory.layout(), commit) else "commit"
    return f"A {what} got past it ({commit.short_id}, {wording.ago(commit.time)}{more})." + (
        f" {local[0].cause}" * with_cause
    )
