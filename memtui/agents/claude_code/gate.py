"""Claude Code's gate. SessionStart runs before it reads its memory, and Stop runs after a turn's writes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from memtui.agents.claude_code.instructions import MANAGED_FOLDER
from memtui.agents.claude_code.places import MemoryFolder, config_home
from memtui.agents.hook_settings import HookSettings, changing, command_hook
from memtui.agents.settings import read_settings
from memtui.memory.gate import GateHooks, HookCall, Obstacle

EVENTS = ("SessionStart", "Stop")


def _hooks(call: HookCall) -> Mapping[str, object]:
    return dict.fromkeys(EVENTS, command_hook(call.shell_line, call.seconds))


class ClaudeGate(GateHooks):
    limits = (
        "The gate cannot hold text that is already in a running conversation, or CLAUDE.md, and a session without "
        "hooks (--bare) loads what is on disk. Edits that you make outside memtui are held too."
    )

    def __init__(self, place: MemoryFolder | None) -> None:
        self._place = place
        self._file = (place.home if place else config_home()) / "settings.json"

    def files(self) -> Sequence[Path]:
        return self._place.settings_files() if self._place else ()

    def install(self, call: HookCall) -> None:
        with changing(self._file) as settings:
            settings.set_hooks(call.is_in, _hooks(call))

    def remove(self, call: HookCall) -> None:
        with changing(self._file) as settings:
            settings.set_hooks(call.is_in, {})

    def fault(self, call: HookCall) -> str | None:
        if not self._place:
            return Obstacle("No Claude Code on this machine reads this folder; `memtui gate off` removes the gate.")
        managed = MANAGED_FOLDER / "managed-settings.json"
        for key in ("disableAllHooks", "allowManagedHooksOnly"):
            if read_settings(managed).get(key) is True:
                return Obstacle(f"Its hooks are not run, because of {key} in {managed}; an administrator can unset it.")
        if self._place.setting("disableAllHooks") is True:
            return Obstacle(
                "Its hooks are not run, because disableAllHooks is set in Claude Code's settings; unset that."
            )
        return HookSettings(self._file).fault(call, _hooks(call))
