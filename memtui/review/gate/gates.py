"""The two kinds of gate, behind one interface: git hooks in the memory, or the hooks of an agent that writes files."""

import os
import sys
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import partial
from pathlib import Path

from memtui.errors import MemtuiError
from memtui.memory.gate import GateHooks, HookCall
from memtui.memory.memory import Memory
from memtui.review.gate import install, rehearsal
from memtui.review.gate.escapes import Escape, find_escapes
from memtui.review.gate.hooks_path import own_folder
from memtui.review.gate.leaks import find_leak
from memtui.review.gate.script import HOOK, digest, hook_names, is_gate, read_script
from memtui.review.gate.setting import Setting, gate_folder, write_setting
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
            return "The memory's folder is gone; first reject that loss in Review, which brings it back."
        if setting.gated != str(self.memory.path):
            return f"It was set up for {setting.gated}, and the memory has moved."
        try:
            return _uninstalled(setting) or self._hooks.fault(self._call(setting))
        except MemtuiError as error:
            return f"Its hook cannot be checked: {error}."

    def rehearse(self, setting: Setting) -> str | None:
        def write(memory: Memory, scratch: Path) -> str | None:
            return rehearsal.write_file(memory, scratch, lambda env: self._hooks.rehearse(self._call(setting), env))

        return rehearsal.rehearse(self.memory, write)

    def leak(self, setting: Setting) -> str | None:
        return find_leak(self.memory, setting)

    def _call(self, setting: Setting | None) -> HookCall:
        folder = gate_folder(self.memory)
        python, package = (setting.python, Path(setting.package)) if setting else (sys.executable, PACKAGE)
        return HookCall(trigger_command(folder, python=python, package=package), folder, trigger.SECONDS + 5)


def _uninstalled(setting: Setting) -> str | None:
    if setting.python != sys.executable and not (os.access(setting.python, os.X_OK) and Path(setting.package).is_dir()):
        return "Its hook calls a memtui that is no longer installed."
    return None
