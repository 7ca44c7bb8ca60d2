"""The two kinds of gate (git hooks, or an agent's own hooks), and whether a memory's gate is on and holds."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from memtui import wording
from memtui.errors import MemtuiError
from memtui.git.objects import Commit
from memtui.memory.gate import GateHooks, HookCall, Obstacle
from memtui.memory.memory import Memory
from memtui.review.gate import install, rehearsal
from memtui.review.gate.escapes import SYNCED, Escape, find_escapes, hold_failure, is_reflection
from memtui.review.gate.install import bring_up_to_date, own_folder
from memtui.review.gate.script import HOOK, digest, hook_names, is_gate, read_script
from memtui.review.gate.setting import Setting, gate_folder, read_setting, write_setting
from memtui.review.ledger import Ledger
from memtui.state import trigger
from memtui.state.hook_calls import PACKAGE, trigger_command, write_call


class Gate(ABC):
    subject: str
    """What it holds, as a noun."""
    limits: str
    setup = ""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    @abstractmethod
    def install(self, setting: Setting) -> Setting:
        """Saves the setting too."""

    @abstractmethod
    def remove(self, setting: Setting | None) -> list[str]:
        """Returns a sentence on each thing that could not be put back."""

    @abstractmethod
    def fault(self, setting: Setting) -> str | None:
        """Why the hooks would not run."""

    @abstractmethod
    def rehearse(self, setting: Setting) -> str | None:
        """Why it did not hold a change to a scratch memory."""

    def has_stray_hook(self) -> bool:
        """Whether there is a hook although the gate is off."""
        return False

    def leak(self, setting: Setting) -> str | None:
        """A sentence, if a write reached a prompt since the gate was last turned on."""
        return None

    def escapes(self, setting: Setting) -> list[Escape]:
        """The commits that got past it, newest first."""
        return []


def gate_of(memory: Memory) -> Gate:
    """A memory whose agent has no gate gets the git kind, which can still report and remove a stray hook."""
    hooks = memory.layout().gate_hooks()
    return WriteGate(memory, hooks) if hooks else GitGate(memory)


class GitGate(Gate):
    subject = "reflection"
    limits = (
        "The gate cannot hold reflections that run on a server or another machine, or the agent's own commits without "
        "--own-commits. Those appear under Applied."
    )

    def install(self, setting: Setting) -> Setting:
        return install.install_gate(self.memory, setting)

    def remove(self, setting: Setting | None) -> list[str]:
        repo = self.memory.repo
        places = {install.choose_place(repo)[0], own_folder(repo), *([setting.folder] if setting else ())}
        left = [aside for folder in sorted(places) for aside in install.remove(repo, folder)]
        return [f"Another hook had replaced the gate's, so the one from before is left at {aside}." for aside in left]

    def fault(self, setting: Setting) -> str | None:
        hooks = [setting.folder / name for name in hook_names(setting.own_commits)]
        if not os.path.lexists(setting.hook):
            return "Its hook was removed."
        if digest(map(read_script, hooks)) != setting.digest:
            return "Its hook was changed or replaced."
        if not all(os.access(hook, os.X_OK) for hook in hooks):
            return "Its hook is not executable."
        if uninstalled := _uninstalled(setting):
            return uninstalled
        if (active := install.active_folder(self.memory.repo)).resolve() != setting.folder.resolve():
            return f"Its hook is not run: git now takes its hooks from {active}."
        return None

    def rehearse(self, setting: Setting) -> str | None:
        return rehearsal.rehearse(self.memory, partial(rehearsal.land_reflection, commits_too=setting.own_commits))

    def has_stray_hook(self) -> bool:
        repo = self.memory.repo
        return any(is_gate(folder / HOOK) for folder in (repo.git_dir / "hooks", own_folder(repo)))

    def escapes(self, setting: Setting) -> list[Escape]:
        return find_escapes(self.memory, setting)


class WriteGate(Gate):
    subject = "write"

    def __init__(self, memory: Memory, hooks: GateHooks) -> None:
        super().__init__(memory)
        self._hooks, self.limits, self.setup = hooks, hooks.limits, hooks.setup

    def install(self, setting: Setting) -> Setting:
        memory = self.memory
        setting = replace(setting, python=sys.executable, package=str(PACKAGE), gated=str(memory.path))
        write_call(gate_folder(memory), ["gate", "hold", "--layout", memory.layout().name, str(memory.path)])
        self._hooks.install(self._call(setting))
        write_setting(memory, setting)
        return setting

    def remove(self, setting: Setting | None) -> list[str]:
        self._hooks.remove(self._call(setting))
        return []

    def fault(self, setting: Setting) -> str | None:
        if self.memory.is_gone:
            return Obstacle("The memory's folder is gone; reject that loss in Review, which brings it back.")
        try:
            fault = self._hooks.fault(self._call(setting))
        except MemtuiError as error:
            return Obstacle(f"Its hook cannot be checked: {error}. Repair that file, then run `memtui gate status`.")
        if setting.gated != str(self.memory.path) and not isinstance(fault, Obstacle):
            return f"It was set up for {setting.gated}, and the memory has moved."
        return fault if isinstance(fault, Obstacle) else _uninstalled(setting) or fault

    def rehearse(self, setting: Setting) -> str | None:
        def write(memory: Memory, scratch: Path) -> str | None:
            return rehearsal.write_file(memory, scratch, lambda env: self._hooks.rehearse(self._call(setting), env))

        return rehearsal.rehearse(self.memory, write)

    def leak(self, setting: Setting) -> str | None:
        from memtui.review.gate.allowed import find_leak  # it imports most of Review, which `status` does not need

        return find_leak(self.memory, setting)

    def _call(self, setting: Setting | None) -> HookCall:
        folder = gate_folder(self.memory)
        python, package = (setting.python, Path(setting.package)) if setting else (sys.executable, PACKAGE)
        return HookCall(trigger_command(folder, python=python, package=package), folder, trigger.SECONDS + 5)


def _uninstalled(setting: Setting) -> str | None:
    if setting.python != sys.executable and not (os.access(setting.python, os.X_OK) and Path(setting.package).is_dir()):
        return "Its hook calls a memtui that is no longer installed."
    return None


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
    trouble = f"{_NOT_HOLDING} {causes}{f' {cure}' * (not isinstance(fault, Obstacle))}" if causes else None
    return GateStatus(setting.mode, setting.since, trouble, escapes, setting.own_commits)


def _got_past(memory: Memory, escapes: Sequence[Escape], with_cause: bool) -> str | None:
    if not (local := [each for each in escapes if each.is_new and each.cause != SYNCED]):
        return None
    commit, more = local[0].commit, f", and {len(local) - 1:,} more" * (len(local) > 1)
    what = "reflection" if is_reflection(memory.layout(), commit) else "commit"
    return f"A {what} got past it ({commit.short_id}, {wording.ago(commit.time)}{more})." + (
        f" {local[0].cause}" * with_cause
    )
