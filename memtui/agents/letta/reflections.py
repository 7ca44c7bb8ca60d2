"""When Letta reflects, and the conversation that a reflection was given."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from memtui import wording
from memtui.agents.letta.store import as_text, letta_home, local_store, read_json
from memtui.agents.letta.transcripts import memory_calls
from memtui.agents.settings import (
    Settings,
    as_list,
    as_object,
    modified,
    parse_json,
    parse_object,
    read_settings,
    seconds,
)
from memtui.agents.tool_calls import Call, MemoryCalls, blocks, records, user_turns
from memtui.git.repository import Repository
from memtui.memory.conversations import ReflectionStatus, Turn
from memtui.patterns import lazy_pattern
from memtui.system import read_if_there

_SHARED = {"trigger": "reflectionTrigger", "stepCount": "reflectionStepCount", "merge": "reflectionMerge"}
_CHOICES = {"trigger": ("off", "step-count", "compaction-event"), "merge": ("auto", "explicit")}
_DEFAULTS = {"trigger": "step-count", "stepCount": 25, "merge": "auto"}
_MERGES = {"auto": "merged automatically", "explicit": "merged by the agent itself"}
_SESSIONS_READ = 1 << 18


def reflection_status(agent_id: str, home: Path) -> ReflectionStatus:
    project = _project(agent_id, home)
    everywhere = read_settings(home / "settings.json")
    local = read_settings(project / ".letta" / "settings.local.json") if project else Settings()
    problems = [each.problem for each in (everywhere, local) if each.problem]
    settings = _resolved(agent_id, everywhere.values, local.values)
    trigger, merge = settings["trigger"], settings["merge"]
    every = settings["stepCount"] if trigger == "step-count" else None
    when = f"every {wording.count(every, 'step')}" if every else "on compaction"
    root = Path(os.environ.get("LETTA_TRANSCRIPT_ROOT") or home / "transcripts")
    files = sorted((root / re.sub(r"[^\w.-]", "_", agent_id, flags=re.ASCII)).glob("*/state.json"), key=modified)
    states = [read_json(file) for file in files]
    successes = filter(None, (seconds(state.get("last_reflection_succeeded_at")) for state in states))
    transcript = files[-1].with_name("transcript.jsonl") if files else None
    return ReflectionStatus(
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
            session = parse_object(line)
            if session.get("agent_id") == agent_id and (project := as_text(session.get("project"))):
                return Path(project)
    return None


def _steps_since(state: dict[str, Any]) -> int | None:
    total, reflected = state.get("total_completed_steps"), state.get("reflected_completed_steps", 0)
    return max(total - reflected, 0) if type(total) is int and type(reflected) is int else None


_MAX_BYTES = 64 << 20
_EXTRACT = lazy_pattern(r"(.*[/\\])payload-auto-\w*\.json")
_SPEAKERS = {"user": "person", "assistant": "agent", "reasoning": "agent", "tool": "tool", "system": "system"}


def read_transcript(repo: Repository, named: str) -> tuple[Turn, ...] | None:
    """None if it is gone."""
    if (file := _find(repo, named)) is None:
        # Letta may delete a reflection's extract when the run ends, but it keeps the conversation beside it.
        extract = _EXTRACT.fullmatch(named)
        file = _find(repo, f"{extract[1]}transcript.jsonl") if extract else None
    if file is None:
        return None
    memory = memory_calls(repo)
    if file.suffix == ".jsonl":
        return tuple(_conversation(file, memory)) or None
    payload = parse_json(read_if_there(file))
    if not isinstance(payload, list):
        parts = _parts(payload)
    elif not (parts := _read_with(file)):
        return tuple(_turns(payload, memory))
    payloads = (parse_json(read_if_there(found)) for part in parts if (found := _find(repo, part)))
    return tuple(turn for each in payloads if isinstance(each, list) for turn in _turns(each, memory)) or None


def _find(repo: Repository, named: str) -> Path | None:
    """A commit message may name any path, so only Letta's transcript folders are read."""
    inner = _as_path(named).parts[-3:]
    if ".." in inner or not named.endswith((".json", ".jsonl")) or (inner and inner[0] == "/"):
        return None
    usual = letta_home(repo) / "transcripts"
    for root in (Path(os.environ.get("LETTA_TRANSCRIPT_ROOT") or usual), usual, local_store(repo) / "transcripts"):
        with suppress(OSError, ValueError):
            if (file := Path(root, *inner)).is_file() and file.stat().st_size <= _MAX_BYTES:
                return file
    return None


def _as_path(named: str) -> PurePosixPath:
    return PurePosixPath(named.replace("\\", "/"))


def _parts(manifest: object) -> list[str]:
    listed = as_object(manifest).get("transcripts")
    paths = (as_text(as_object(each).get("payload_path")) for each in as_list(listed))
    return list(filter(None, paths))


def _read_with(part: Path) -> list[str]:
    """All the conversations of a reflection on several, given one of them: its message may list them one by one."""
    manifests = part.parent.glob("payload-multi-*.json") if part.name.startswith("payload-slice-") else ()
    listings = (_parts(parse_json(read_if_there(each))) for each in manifests)
    return next((parts for parts in listings if any(_as_path(each).name == part.name for each in parts)), [])


def _conversation(file: Path, memory: MemoryCalls) -> Iterator[Turn]:
    for record in records(file, b'"kind"'):
        kind = str(record.get("kind"))
        if kind == "tool_call" and (text := as_text(record.get("resultText"))):
            yield from _result(Call(str(record.get("name")), parse_object(record.get("argsText"))), text, memory)
        elif kind in _SPEAKERS and (text := as_text(record.get("text"))):
            yield from _said(kind, text)


def _turns(listed: list[object], memory: MemoryCalls) -> Iterator[Turn]:
    calls = {}
    for record in map(as_object, listed):
        for call in blocks(record.get("tool_calls")):
            calls[str(call.get("id"))] = Call(str(call.get("name")), parse_object(call.get("args")))
        role, text = str(record.get("role")), as_text(record.get("content"))
        if role == "tool" and text:
            yield from _result(calls.get(str(record.get("tool_call_id")), Call("", {})), text, memory)
        elif role in _SPEAKERS and text:
            yield from _said(role, text)


def _result(call: Call, text: str, memory: MemoryCalls) -> Iterator[Turn]:
    """What the agent wrote in the conversation is in commits of its own, and not in the reflection's."""
    return memory.turns(call, text, (), 0)


def _said(role: str, text: str) -> Iterator[Turn]:
    if role == "user":
        yield from user_turns(text, 0)
    else:
        yield Turn(_SPEAKERS[role], text, "thinking" * (role == "reasoning"))
