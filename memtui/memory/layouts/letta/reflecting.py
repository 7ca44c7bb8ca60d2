"""When Letta reflects. Its settings files may hold an API key, so only the keys named here leave this module."""

import json
import os
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from memtui import wording
from memtui.memory.layouts.base import Reflecting
from memtui.memory.layouts.letta.store import as_object, as_text, read_json
from memtui.memory.layouts.settings import Settings, read_settings

_SHARED = {"trigger": "reflectionTrigger", "stepCount": "reflectionStepCount", "merge": "reflectionMerge"}
_CHOICES = {"trigger": ("off", "step-count", "compaction-event"), "merge": ("auto", "explicit")}
_DEFAULTS = {"trigger": "step-count", "stepCount": 25, "merge": "auto"}
_MERGES = {"auto": "merged automatically", "explicit": "merged by the agent itself"}
_SESSIONS_READ = 1 << 18


def reflecting(agent_id: str, home: Path) -> Reflecting:
    project = _project(agent_id, home)
    everywhere = read_settings(home / "settings.json")
    local = read_settings(project / ".letta" / "settings.local.json") if project else Settings()
    problems = [each.problem for each in (everywhere, local) if each.problem]
    settings = _resolved(agent_id, everywhere.values, local.values)
    trigger, merge = settings["trigger"], settings["merge"]
    every = settings["stepCount"] if trigger == "step-count" else None
    when = f"every {wording.count(every, 'step')}" if every else "on compaction"
    root = Path(os.environ.get("LETTA_TRANSCRIPT_ROOT") or home / "transcripts")
    files = sorted((root / re.sub(r"[^\w.-]", "_", agent_id, flags=re.ASCII)).glob("*/state.json"), key=_modified)
    states = [read_json(file) for file in files]
    successes = filter(None, (_time(state.get("last_reflection_succeeded_at")) for state in states))
    transcript = files[-1].with_name("transcript.jsonl") if files else None
    return Reflecting(
        trigger,
        every,
        merge,
        "off" if trigger == "off" else f"{when}, {_MERGES[merge]}",
        _steps_since(states[-1]) if states else None,
        max(successes, default=None),
        " ".join(problems) or "/sleeptime in Letta changes this.",
        transcript if transcript and transcript.is_file() else None,
    )


def _resolved(agent_id: str, everywhere: dict[str, Any], local: dict[str, Any]) -> dict[str, Any]:
    """Lowest first: the defaults, global, the project's, global for this agent, the project's for this agent."""
    layers = (
        {name: everywhere.get(key) for name, key in _SHARED.items()},
        _legacy(local["memoryReminderInterval"]) if "memoryReminderInterval" in local else {},
        {name: local.get(key) for name, key in _SHARED.items()},
        *(as_object(as_object(each.get("reflectionSettingsByAgent")).get(agent_id)) for each in (everywhere, local)),
    )
    settings = dict(_DEFAULTS)
    for layer in layers:
        settings |= {name: layer[name] for name, choices in _CHOICES.items() if layer.get(name) in choices}
        if isinstance(steps := layer.get("stepCount"), int | float) and steps is not True and 1 <= steps < 1e15:
            settings["stepCount"] = int(steps)
    return settings


def _legacy(interval: object) -> dict[str, Any]:
    """In a project's file, the older setting resets all three."""
    if isinstance(interval, int | float) and not isinstance(interval, bool):
        return _DEFAULTS | ({"stepCount": interval} if interval >= 1 else {})
    return _DEFAULTS | {"trigger": "off" if interval is None else "compaction-event"}


def _project(agent_id: str, home: Path) -> Path | None:
    """The current folder if Letta has been used in it, or else the folder of the agent's latest session."""
    with suppress(OSError):
        if (Path.cwd() / ".letta" / "settings.local.json").is_file():
            return Path.cwd()
    with suppress(OSError), (home / "sessions.jsonl").open("rb") as file:
        file.seek(max(file.seek(0, 2) - _SESSIONS_READ, 0))
        for line in reversed(file.readlines()):
            with suppress(ValueError, RecursionError):
                session = as_object(json.loads(line))
                if session.get("agent_id") == agent_id and (project := as_text(session.get("project"))):
                    return Path(project)
    return None


def _steps_since(state: dict[str, Any]) -> int | None:
    total, reflected = state.get("total_completed_steps"), state.get("reflected_completed_steps", 0)
    return max(total - reflected, 0) if type(total) is int and type(reflected) is int else None


def _time(value: object) -> float | None:
    try:
        return datetime.fromisoformat(as_text(value) or "").timestamp()
    except (ValueError, OverflowError):
        return None


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
