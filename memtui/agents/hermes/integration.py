"""The /memtui command in Hermes's chat."""

import shlex

from memtui.agents.hermes.config import put_back, set_value
from memtui.agents.hermes.homes import CONFIG, FOLDER, all_homes
from memtui.agents.settings import read_settings
from memtui.errors import MemtuiError
from memtui.system import memtui_command

_KEYS = ("quick_commands", "memtui")
_RECORD = "memtui-command.json"


def add_command() -> list[str]:
    if not (homes := all_homes()):
        raise MemtuiError("Hermes has no home on this machine; run it once, or set HERMES_HOME")
    lines = []
    for home in homes:
        if not (home / _RECORD).exists() and read_settings(home / CONFIG, "YAML").get(*_KEYS):
            lines.append(f"{home / CONFIG} has a /memtui command of your own, which stays.")
            continue
        command = shlex.join([*memtui_command(), "-C", str(home / FOLDER), "review", "list"])
        put_back(home / CONFIG, _KEYS, home / _RECORD)
        set_value(home / CONFIG, _KEYS, {"type": "exec", "command": command}, home / _RECORD)
        lines.append(f"From Hermes's next start, /memtui lists what waits for review. It is in {home / CONFIG}.")
    return lines


def remove_command() -> list[str]:
    changed = [home / CONFIG for home in all_homes() if put_back(home / CONFIG, _KEYS, home / _RECORD)]
    return [f"The command is gone from {file}." for file in changed] or ["Hermes has no command of memtui's."]
