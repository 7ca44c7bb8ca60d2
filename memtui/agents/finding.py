"""Finds the memory that the user means."""

import os
from contextlib import suppress
from pathlib import Path

from memtui.errors import MemtuiError, UsageError
from memtui.git.repository import Repository
from memtui.memory.layouts import LAYOUTS
from memtui.memory.layouts.base import Agent
from memtui.memory.memory import Memory
from memtui.memory.opening import enclosing_memory, open_memory
from memtui.memory.tracking import tracked_at, tracked_folders
from memtui.state.config import expand_home


class NoMemoryChosen(UsageError):
    """None was named, and the surroundings suggest none."""


def all_agents() -> list[Agent]:
    """Most recently active first."""
    found = {agent.path.resolve(): agent for layout in LAYOUTS for agent in layout.discover()}
    for tracked in tracked_folders():
        with suppress(MemtuiError):
            memory = Memory(Repository(tracked.location))
            if memory.path not in found and os.path.lexists(memory.path):
                found[memory.path] = memory.agent
    return sorted(found.values(), key=lambda agent: -agent.last_active)


def discovery_problems() -> list[str]:
    """Why `all_agents` may have missed some."""
    return list(dict.fromkeys(problem for layout in LAYOUTS for problem in layout.discovery_problems()))


def find_memory(target: str | None, layout: str | None = None) -> Memory | None:
    """The memory that `target` names, or else the one that the surroundings suggest, if they do.

    `layout` overrides what the memory is taken for; where nothing suggests one, it says that this folder is it.
    """
    if target is not None:
        return open_memory(_named(target), layout=layout)
    if layout:
        memory = enclosing_memory(Path()) if not os.environ.get("MEMORY_DIR") else find_memory(None)
        return open_memory(memory.path if memory else Path(), layout=layout)
    if folder := os.environ.get("MEMORY_DIR"):
        try:
            return open_memory(Path(folder))
        except UsageError as error:
            raise UsageError(f"$MEMORY_DIR: {error}") from error
    try:
        here = Path.cwd()
    except OSError:
        return None
    if memory := enclosing_memory(here):
        return memory
    for agent_id in filter(None, (each.last_used(here) for each in LAYOUTS)):
        if agent := next((agent for agent in all_agents() if agent.id == agent_id), None):
            return open_memory(agent.path)
    return None


def require_memory(target: str | None, layout: str | None = None) -> Memory:
    """As `find_memory`, for where nobody can be asked to pick."""
    if memory := find_memory(target, layout):
        return memory
    agents = all_agents()
    if len(agents) == 1:
        return open_memory(agents[0].path)
    if agents:
        raise NoMemoryChosen(f"this machine has {len(agents)} memories; pick one with -C (`memtui agents` lists them)")
    raise NoMemoryChosen("no memory found here or on this machine; name one with -C, or try `memtui demo`")


def _named(target: str) -> Path:
    if not target:
        raise UsageError("the memory's name is empty; give a path, an agent's name or its id")
    path = expand_home(target)
    is_bare_word = path.name == target and target not in (".", "..")
    exists = os.path.lexists(path)
    # A project folder that shares an agent's name must not hide the agent.
    if exists and not (is_bare_word and _matching(target) and enclosing_memory(path) is None):
        return path
    matches = _matching(target)
    if len(matches) == 1:
        return matches[0].path
    if matches:
        raise UsageError(f"{len(matches)} agents match '{target}'; use an id: {', '.join(each.id for each in matches)}")
    if tracked_at(path):
        return path  # it is gone, and opening it says what to do
    if is_bare_word:
        raise UsageError(f"no folder or agent is called '{target}' (`memtui agents` lists the agents)")
    raise UsageError(f"{target} does not exist")


def _matching(target: str) -> list[Agent]:
    agents = all_agents()
    return (
        [agent for agent in agents if target == agent.id]
        or [agent for agent in agents if target == agent.name]
        or [agent for agent in agents if target.casefold() == agent.name.casefold()]
        or [agent for agent in agents if len(target) >= 10 and agent.id.startswith(target) and "/" not in agent.id]
    )
