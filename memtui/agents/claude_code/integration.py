"""What `integrate` adds to Claude Code: hooks that take snapshots, a status line, and the command /memtui."""

import shlex
from pathlib import Path

from memtui.agents.claude_code.gate import EVENTS
from memtui.agents.claude_code.places import config_home
from memtui.agents.hook_settings import HookSettings, changing, command_hook, read_config, write_config
from memtui.agents.settings import as_object
from memtui.patterns import lazy_pattern
from memtui.state import trigger
from memtui.state.hook_calls import trigger_command, write_call
from memtui.state.storage import data_folder, write_private
from memtui.system import memtui_command, remove_tree

# The first release's hook holds the first of these, and is replaced.
_OURS = lazy_pattern(r"memtui track --after-turn|trigger\.py'? --each-project ")
_STATUS = lazy_pattern(r"^(?:printf '%s ' \"\$\()?[^\n]*?trigger\.py'? --say [^\n]*?\|\| true(?:\)\"; )?")
_COMMAND_MARK = "# Written by `memtui integrate claude-code`."
_COMMAND = """\
---
{mark}
description: Open memtui on this project's memory
allowed-tools: Bash({script})
disable-model-invocation: true
---
!`{script}`

Repeat the lines above to the user, and do nothing else.
"""
# Its output goes to the model, so it must never quote what the gate holds.
_OPEN = """\
{status}
if [ -n "$TMUX" ] && tmux new-window -c "$PWD" {memtui} 2>/dev/null; then
    echo "memtui is open in a new tmux window."
else
    echo "To open it, run this in another terminal: cd '$PWD' && memtui"
fi
"""


def add_integration() -> tuple[str, ...]:
    file, folder = config_home() / "settings.json", _folder()
    # Any exit status but 0 could keep Claude from ending its turn.
    snapshot, status = (
        f"{shlex.join(trigger_command(folder / name, option))} || true"
        for name, option in (("snapshot", "--each-project"), ("status", "--say"))
    )
    with changing(file) as settings:
        write_call(folder / "snapshot", ["track", "--after-turn"])
        write_call(folder / "status", ["track", "--status-line"])
        settings.set_hooks(_is_ours, dict.fromkeys(EVENTS, command_hook(snapshot, trigger.SECONDS + 5)))
        has_status = _set_status_line(settings, status)
    memtui = shlex.quote(shlex.join(memtui_command()))
    write_private(script := folder / "open.sh", _OPEN.format(status=status, memtui=memtui).encode())
    if has_command := _may_write(command := _command_file()):
        write_config(command, _COMMAND.format(mark=_COMMAND_MARK, script=shlex.join(["sh", str(script)])).encode())
    return (
        f"Claude Code now takes a snapshot before each session and after each turn, through hooks in {file}.",
        "Its status line shows how many items wait." if has_status else "Its status line was left as it is.",
        "/memtui opens memtui, in tmux." if has_command else f"{command} is not memtui's, so it was left alone.",
    )


def remove_integration() -> tuple[str, ...]:
    file, command = config_home() / "settings.json", _command_file()
    with changing(file) as settings:
        before = settings.text
        settings.set_hooks(_is_ours, {})
        _set_status_line(settings, "")
    if command.exists() and _may_write(command):
        command.unlink()
        if not any(command.parent.iterdir()) and not command.parent.is_symlink():
            command.parent.rmdir()
    remove_tree(_folder(), ignore_errors=True)
    if settings.text == before:
        return (f"{file} has no hook of memtui's.",)
    return (f"The hooks and the status line are gone from {file}. The history that they took stays.",)


def _set_status_line(settings: HookSettings, ours: str) -> bool:
    """A line of the user's own follows ours, and still gets Claude Code's input."""
    if "statusLine" not in settings.values:
        if ours:
            settings.add(("statusLine",), {"type": "command", "command": ours})
        return bool(ours)
    if not isinstance(command := as_object(settings.values["statusLine"]).get("command"), str):
        return False
    old = found[0] if (found := _STATUS.match(command)) else ""
    is_alone = bool(old) and old == command and not old.startswith("printf")
    if is_alone and not ours:
        settings.remove(("statusLine",))
    else:
        new = ours if is_alone or not ours else f"printf '%s ' \"$({ours})\"; "
        settings.set_prefix(("statusLine", "command"), old, new)
    return bool(ours)


def _is_ours(command: str) -> bool:
    return bool(_OURS.search(command))


def _folder() -> Path:
    return data_folder() / "hooks" / "claude-code"


def _command_file() -> Path:
    return config_home() / "commands" / "memtui.md"


def _may_write(command: Path) -> bool:
    return _COMMAND_MARK in read_config(command, _COMMAND_MARK)[0]
