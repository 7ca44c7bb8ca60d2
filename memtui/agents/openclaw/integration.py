"""What `integrate` adds to OpenClaw: a plugin with the command /memtui, which never reaches the model."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from memtui.agents.openclaw.config_text import add_setting, remove_setting
from memtui.agents.openclaw.workspaces import AgentFolder, workspaces
from memtui.agents.settings import as_list, as_object, read_settings
from memtui.errors import MemtuiError
from memtui.state import trigger
from memtui.state.hook_calls import FOLDER_VARIABLES, python_command
from memtui.state.storage import write_private
from memtui.system import remove_with_empty_parent

_ADDED = "added.json"
_PACKAGE = {"name": "memtui", "version": "1.0.0", "type": "module", "openclaw": {"extensions": ["./index.js"]}}
_MANIFEST = {
    "id": "memtui",
    "activation": {"onStartup": True},
    "commandAliases": [{"name": "memtui", "kind": "runtime-slash"}],
    "configSchema": {"type": "object", "additionalProperties": False},
}


def add_command() -> Iterator[str]:
    if not (profiles := _profiles()):
        raise MemtuiError("there is no openclaw.json on this machine; set OpenClaw up first")
    for folder, (workspace, config) in profiles.items():
        settings = read_settings(config, "JSON5")
        if settings.problem or "$include" in settings.values | as_object(settings.get("plugins")):
            raise MemtuiError(f"{config} is not valid JSON5, or uses $include, so it was left alone")
        if folder.exists() and not _is_ours(folder):
            raise MemtuiError(f"{folder} is another plugin, so it was left alone")
        variables = {name: os.environ[name] for name in FOLDER_VARIABLES if name in os.environ}
        call = {
            "command": [*python_command(), str(trigger.SECONDS)],
            "variables": variables | {"MEMTUI_OFFLINE": "1"},
            "seconds": trigger.SECONDS,
            "profile": workspace.name.partition(":")[0],
        }
        for name, values in (("call.json", call), ("package.json", _PACKAGE), ("openclaw.plugin.json", _MANIFEST)):
            write_private(folder / name, json.dumps(values, indent=2).encode())
        write_private(folder / "index.js", Path(__file__).with_name("chat_command.js").read_bytes())
        if "memtui" not in as_object(settings.get("plugins", "entries")):
            add_setting(config, ("plugins", "entries", "memtui"), {"enabled": True}, folder / _ADDED)
        yield f"Added {folder}. Once the gateway restarts, /memtui in a chat says how many items wait."
        allowed = as_list(settings.get("plugins", "allow"))
        if allowed and "memtui" not in allowed:
            yield f'It loads only if you add "memtui" to plugins.allow in {config}.'


def remove_command() -> Iterator[str]:
    folders = {folder: config for folder, (_, config) in _profiles().items() if _is_ours(folder)}
    for folder, config in folders.items():
        remove_setting(config, folder / _ADDED)
        remove_with_empty_parent(folder)
        yield f"Removed {folder}. /memtui goes when the gateway restarts."
    if not folders:
        yield "OpenClaw has no plugin of memtui's."


def _profiles() -> dict[Path, tuple[AgentFolder, Path]]:
    """A workspace of each and its config, by the plugin's folder."""
    return {
        each.state / "extensions" / "memtui": (each, each.config)
        for each in workspaces()
        if each.state and each.config and each.config.exists()
    }


def _is_ours(folder: Path) -> bool:
    return (folder / "call.json").exists()
