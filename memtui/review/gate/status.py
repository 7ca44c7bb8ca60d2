"""Whether the gate is on, and whether it would work."""

import os
import sys
from pathlib import Path
from typing import Literal, NamedTuple

from memtui.errors import MemtuiError
from memtui.memory.memory import Memory
from memtui.review.gate import placing, redirecting
from memtui.review.gate.script import HOOK, digest, is_gate, read_script
from memtui.review.gate.setting import Setting, read_setting


class GateStatus(NamedTuple):
    mode: Literal["off", "all", "risky"] = "off"
    since: float | None = None
    trouble: str | None = None
    """A sentence on why the gate may not do what `mode` says."""
    head: str | None = None
    """The commit that was checked out when it was turned on."""


def gate_status(memory: Memory) -> GateStatus:
    try:
        setting = read_setting(memory)
    except MemtuiError as error:
        return GateStatus(trouble=f"The gate holds nothing: {error}.")
    if setting is None:
        return GateStatus(trouble=_stray_hook(memory))
    fault = _fault(memory, setting)
    trouble = fault and f"{fault} `memtui gate on{' --risky' * (setting.mode == 'risky')}` repairs it."
    return GateStatus(setting.mode, setting.since, trouble, setting.head)


def _stray_hook(memory: Memory) -> str | None:
    repo = memory.repo
    if any(is_gate(folder / HOOK) for folder in (repo.git_dir / "hooks", redirecting.own_folder(repo))):
        return "A gate that was set up with another data folder, or for another copy, is still in this repository."
    return None


def _fault(memory: Memory, setting: Setting) -> str | None:
    hook = Path(setting.hook)
    if not os.path.lexists(hook):
        return "The gate's hook was removed."
    if digest(read_script(hook)) != setting.digest:
        return "The gate's hook was changed or replaced."
    if not os.access(hook, os.X_OK):
        return "The gate's hook is not executable."
    if setting.python != sys.executable and not (os.access(setting.python, os.X_OK) and Path(setting.package).is_dir()):
        return "The gate's hook calls a memtui that is no longer installed."
    try:
        if (active := placing.active_hook(memory.repo)).resolve() != hook.resolve():
            return f"The gate's hook is not run: git now takes its hooks from {active.parent}."
    except MemtuiError as error:
        return f"The gate's hook cannot be checked: {error}."
    return None
