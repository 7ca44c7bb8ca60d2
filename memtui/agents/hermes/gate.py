"""The gate's plugin for Hermes. Its shell hooks would need consent, and its other front ends do not run them."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from memtui.agents.hermes.config import put_back, set_value
from memtui.agents.hermes.homes import CONFIG
from memtui.agents.settings import as_list, read_settings
from memtui.errors import MemtuiError
from memtui.memory.gate import GateHooks, HookCall, Obstacle, files_fault, run_hook
from memtui.state.storage import write_private
from memtui.system import remove_with_empty_parent

NAME = "memtui-gate"
_ENABLED = ("plugins", "enabled")
_MANIFEST = f'name: {NAME}\nversion: "1"\ndescription: Holds each write to the memory until it is approved in memtui.\n'
_PROGRAM = '''"""Written by `memtui gate on`, and removed by `memtui gate off`."""

import subprocess

COMMAND = {command!a}


def hold(**_):
    try:
        subprocess.run(COMMAND, stdin=subprocess.DEVNULL, timeout={seconds})
    except (OSError, subprocess.SubprocessError):
        pass


def register(context):
    hold()  # Hermes loads its plugins before it reads the memory.
    for event in ("post_tool_call", "on_session_end", "on_session_finalize", "pre_gateway_dispatch"):
        context.register_hook(event, hold)


if __name__ == "__main__":
    hold()
'''


class HermesGate(GateHooks):
    limits = (
        "The gate cannot take back what the running conversation has seen. A Hermes that is running needs a restart "
        "first, and --safe-mode skips the gate. Skills and memory providers are not held."
    )

    def __init__(self, home: Path) -> None:
        self._config, self._folder = home / CONFIG, home / "plugins" / NAME
        self._record = self._folder / "config-before.json"

    def _contents(self, call: HookCall) -> dict[Path, bytes]:
        program = _PROGRAM.format(command=list(call.command), seconds=call.seconds)
        return {self._folder / "plugin.yaml": _MANIFEST.encode(), self._folder / "__init__.py": program.encode()}

    def _listed(self, key: str) -> list[object]:
        if (settings := read_settings(self._config, "YAML")).fault:
            raise MemtuiError(settings.fault)
        return as_list(settings.get("plugins", key))

    def install(self, call: HookCall) -> None:
        if NAME in self._listed("disabled"):
            raise MemtuiError(f"{self._config} disables the gate's plugin; run `hermes plugins enable {NAME}`")
        if NAME not in (enabled := self._listed("enabled")):
            set_value(self._config, _ENABLED, [NAME, *enabled], self._record)
        for file, data in self._contents(call).items():
            write_private(file, data)

    def remove(self, call: HookCall) -> None:
        put_back(self._config, _ENABLED, self._record)
        if self._folder.exists():
            remove_with_empty_parent(self._folder)

    def files(self) -> Sequence[Path]:
        return self._config, self._folder / "plugin.yaml", self._folder / "__init__.py"

    def fault(self, call: HookCall) -> str | None:
        if NAME in self._listed("disabled"):
            return Obstacle(f"Its plugin is not enabled in {self._config}; run `hermes plugins enable {NAME}`.")
        if fault := files_fault(self._contents(call), "plugin"):
            return fault
        if NAME not in self._listed("enabled"):
            return f"Its plugin is not enabled in {self._config}."
        return None

    def rehearse(self, call: HookCall, environment: Mapping[str, str]) -> str:
        return run_hook([sys.executable, "-I", str(self._folder / "__init__.py")], environment, call.seconds)
