"""OpenClaw's gate: one `agent:bootstrap` hook, which holds the writes in each gated workspace and reloads its files."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from memtui.agents.hook_settings import read_config
from memtui.agents.openclaw.config_text import add_setting, remove_setting, with_setting
from memtui.agents.openclaw.store import sha256
from memtui.agents.settings import as_object, parse_settings
from memtui.errors import MemtuiError
from memtui.memory.gate import GateHooks, HookCall, Obstacle, files_fault, run_hook
from memtui.state.storage import write_private
from memtui.system import remove_with_empty_parent

_NAME = "memtui-gate"
_EVENTS = ["agent:bootstrap", "command:new", "command:reset", "message:sent"]
_HOOK_MD = f"""---
name: {_NAME}
description: "Keeps what the agent writes out of its memory until you approve it in memtui"
metadata: {json.dumps({"openclaw": {"events": _EVENTS}})}
---

`memtui gate off` removes this hook.
"""


class OpenClawGate(GateHooks):
    limits = (
        "The gate cannot hold text that is already in the running conversation, and a write stays on disk until the "
        "agent replies in a channel or starts its next turn. A gateway whose reload mode is off must be restarted."
    )

    def __init__(self, workspace: Path, state: Path, config: Path) -> None:
        self._workspace, self._config, self._folder = workspace, config, state / "hooks" / _NAME
        self._added = self._folder / "added.json"

    def install(self, call: HookCall) -> None:
        hooks = self._hooks(text := read_config(self._config, "")[0])
        # Where every hook runs, naming one would switch off the rest. A change also makes the gateway look again.
        runs_all = hooks.get("enabled") is True and not hooks.get("entries")
        keys = ["hooks", "internal", *(("load", "extraDirs") if runs_all else ("entries", _NAME))]
        value = [str(self._folder)] if runs_all else {"enabled": True}
        if not (self._is_enabled(hooks) or self._is_enabled(self._hooks(with_setting(text, keys, value)[0]))):
            raise MemtuiError(f"hooks.internal in {self._config} keeps the hook {_NAME} off; enable it there first")
        for file, data in self._files(call).items():
            write_private(file, data)
        if not self._is_enabled(hooks):
            add_setting(self._config, keys, value, self._added)

    def remove(self, call: HookCall) -> None:
        own = self._gate_file(call)
        if not self._folder.is_dir() or any(each != own for each in self._folder.glob("gates/*.json")):
            own.unlink(missing_ok=True)
            return
        remove_setting(self._config, self._added)
        remove_with_empty_parent(self._folder)

    def fault(self, call: HookCall) -> str | None:
        hooks = self._hooks(read_config(self._config, "")[0])
        if _is_switched_off(hooks):
            return Obstacle(f"Its hook is switched off in {self._config}; enable {_NAME} there, in hooks.internal.")
        if fault := files_fault(self._files(call), "hook"):
            return fault
        if os.path.lexists(self._folder / "handler.ts"):  # OpenClaw would run that instead.
            return "Its hook was changed or replaced."
        if not self._is_enabled(hooks):
            return f"Its hook is switched off in {self._config}."
        return None

    def rehearse(self, call: HookCall, environment: Mapping[str, str]) -> str:
        return run_hook(call.command, environment, call.seconds)

    def files(self) -> Sequence[Path]:
        return self._config, *(self._folder / name for name in ("", "gates", "handler.js", "HOOK.md"))

    def _gate_file(self, call: HookCall) -> Path:
        return self._folder / "gates" / f"{sha256(str(call.folder))[:16]}.json"

    def _files(self, call: HookCall) -> dict[Path, bytes]:
        gate = {"workspace": str(self._workspace), "command": call.command, "seconds": call.seconds}
        return {
            self._gate_file(call): json.dumps(gate).encode(),
            self._folder / "handler.js": Path(__file__).with_name("gate_handler.js").read_bytes(),
            self._folder / "HOOK.md": _HOOK_MD.encode(),
        }

    def _hooks(self, text: str) -> dict[str, Any]:
        if not text.strip():
            raise MemtuiError(f"{self._config} is missing or empty; set OpenClaw up first")
        try:
            values = parse_settings(text, "JSON5")
        except ValueError as error:
            raise MemtuiError(f"{self._config} is not valid JSON5, so it was left alone: {error}") from error
        for key in ("hooks", "internal"):
            values = values.get(key, {}) if isinstance(values, dict) and "$include" not in values else None
        if not isinstance(values, dict) or "$include" in values:
            raise MemtuiError(f"{self._config} has hooks that memtui cannot follow, as by $include; it was left alone")
        return values

    def _is_enabled(self, hooks: dict[str, Any]) -> bool:
        entry, extra = as_object(hooks.get("entries")).get(_NAME), as_object(hooks.get("load")).get("extraDirs")
        return not _is_switched_off(hooks) and (entry is not None or bool(extra))


def _is_switched_off(hooks: dict[str, Any]) -> bool:
    return (
        hooks.get("enabled") is False or as_object(as_object(hooks.get("entries")).get(_NAME)).get("enabled") is False
    )
