"""Connects memtui to an agent, and does the work of the hooks and the status line that this adds."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from memtui import wording
from memtui.agents import IntegrationReport
from memtui.agents.memories import all_agents, memory_of_project, memory_of_turn, open_memory
from memtui.agents.registry import INTEGRATIONS
from memtui.errors import MemtuiError
from memtui.git.location import Location
from memtui.memory.memory import Memory
from memtui.service.tracking import start_tracking, tracked_folders
from memtui.state import trigger
from memtui.state.hook_calls import take_stamp, watched_paths
from memtui.state.storage import write_private


def run_integration(name: str, flags: Mapping[str, bool]) -> IntegrationReport:
    report = INTEGRATIONS[name].run(**flags)
    for path in report.to_track:
        with suppress(MemtuiError):  # `track` says what is wrong with it
            open_memory(path)
    return report


_NOTHING = "nothing waits"


def track_after_turn(hook_input: bytes | None) -> None:
    """Snapshot every tracked folder, and begin with the memory of this turn's project if it is new."""
    own = None if hook_input is None else memory_of_turn(hook_input)
    stamp = take_stamp(watched_paths(Location(own))) if own else b""
    for folder in dict.fromkeys([*filter(None, [own]), *(each.path for each in tracked_folders())]):
        try:
            is_recorded = not start_tracking(folder)[1].skipped
        except MemtuiError:  # the app and `track` say what is wrong; a hook has nobody to tell
            is_recorded = not folder.exists()
        if folder == own and is_recorded and (file := os.environ.get(trigger.STAMP)):
            with suppress(MemtuiError):
                write_private(Path(file), stamp)


def save_status_line() -> None:
    """It takes no snapshot, since it runs in the middle of turns and would cut their writes apart."""
    file, folder = Path(os.environ[trigger.STAMP]), memory_of_project(Path(os.environ[trigger.PROJECT]))
    stamp, line = take_stamp(watched_paths(Location(folder))) if folder else b"", _NOTHING
    try:
        if folder and folder.is_dir():
            memory = open_memory(folder, catch_up=False)
            records = ("operations.json", "review/review.json", "gate/setting.json", "gate/hold.json")
            hooks = memory.layout().gate_hooks()
            stamp += take_stamp([*(memory.state_folder / name for name in records), *(hooks.files() if hooks else ())])
            line = _what_waits(memory)
    except MemtuiError:
        stamp, line = b"", "cannot read this memory"
    write_private(file.with_suffix(".line"), f"memtui: {line}\n".encode())
    write_private(file, stamp)


def status_line_of(agent_id: str) -> str:
    """It needs to write nothing, so it works in an agent's sandbox."""
    folder = next((agent.path for agent in all_agents() if agent.id == agent_id), None)
    return f"memtui: {_what_waits(open_memory(folder, catch_up=False)) if folder else _NOTHING}"


def _what_waits(memory: Memory) -> str:
    from memtui.review.gate.gates import gate_status
    from memtui.review.inbox import read_inbox
    from memtui.service.opening import with_settings

    inbox = read_inbox(with_settings(memory), thorough=False, remember=False)
    waiting = f"{wording.count(inbox.open_count, 'item')} to review" * bool(inbox.open_count)
    line = ", ".join(filter(None, [waiting, "cannot see all of this memory" * bool(inbox.unseen)])) or _NOTHING
    return line + ", gate not holding" * bool(gate_status(memory).trouble)
