"""Finds a memory and makes it ready for use. Every command starts here, so what is slow to import comes late."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memtui.agents.memories import all_agents, discovery_problems, find_memory, open_memory, require_memory
from memtui.errors import MemtuiError
from memtui.git.location import UnsupportedFormat
from memtui.masking import MASKER
from memtui.memory.layout import Agent
from memtui.memory.memory import Memory
from memtui.state.config import Config, load_config

if TYPE_CHECKING:
    from memtui.changes.open_memory import OpenMemory


def memory_for_command(target: str | None, layout: str | None = None, branch: str | None = None) -> Memory:
    """Repaired, and with its secrets masked in all that is printed. `LiveMemory` does the same for the app."""
    memory = require_memory(target, layout)

    def learn() -> None:
        from memtui.memory.known_secrets import learn_secrets

        learn_secrets(memory)

    MASKER.lessons.append(learn)
    repair(memory)
    return memory if branch is None else memory.on_branch(branch)


def with_settings(memory: Memory) -> "OpenMemory":
    """Adds the config, and the best tokenizer that needs no download."""
    from memtui.changes.open_memory import OpenMemory
    from memtui.memory.measure import Measurer
    from memtui.memory.tokens import local_tokenizer

    config = load_config()
    return OpenMemory(memory, config, Measurer(local_tokenizer(config)))


def repair(memory: Memory) -> None:
    """Finish or take back what a killed memtui left, and rewrite the gate of an earlier version."""
    if memory.write_marker.exists():
        from memtui.changes.apply import recover_if_killed

        recover_if_killed(memory)
    if (memory.state_folder / "gate").exists():
        from memtui.review.gate.install import bring_up_to_date

        bring_up_to_date(memory)


def app_start(target: str | None, layout: str | None = None) -> "tuple[Memory | Discovery, Config]":
    """The memory that the app starts in, or else those that its Overview lists."""
    if memory := find_memory(target, layout, home_counts=False):
        return memory, load_config()
    found = discover()
    if len(found.agents) == 1 and not found.problems:
        with suppress(MemtuiError):  # its row says why
            memory = open_memory(found.agents[0].path)
            memory.head()
            return memory, load_config()
    return found, load_config()


def memory_at(path: Path, layout: str | None = None) -> Memory:
    """Unlike a target, a path is never taken for an agent's name."""
    return open_memory(path, layout=layout)


class Discovery(NamedTuple):
    agents: list[Agent]
    """Most recently active first."""
    problems: list[str]
    """Why some may be missing."""

    def including(self, others: Iterable[Agent]) -> list[Agent]:
        """With those of `others` that it lacks."""
        known = {agent.path.resolve() for agent in self.agents} if others else set()
        return [*self.agents, *(agent for agent in others if agent.path.resolve() not in known)]


def discover() -> Discovery:
    return Discovery(all_agents(), discovery_problems())


class AgentFormat(NamedTuple):
    layout: str | None
    label: str
    problem: str | None = None


def agent_format(agent: Agent) -> AgentFormat:
    """The layout of an agent's memory, or why it cannot be read."""
    try:
        memory = open_memory(agent.path, catch_up=False)
        name = memory.layout().name
    except MemtuiError as error:
        label = f"unsupported ({error.format})" if isinstance(error, UnsupportedFormat) else "unreadable"
        return AgentFormat(None, label, str(error))
    if memory.is_gone:
        return AgentFormat(name, f"{name} (gone)", f"{agent.path} is gone; Review can bring it back")
    return AgentFormat(name, name)
