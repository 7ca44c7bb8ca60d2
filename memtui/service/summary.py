"""One memory at a glance: what its context costs, and how much waits for review."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from memtui import cancel
from memtui.agents.memories import open_memory
from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError
from memtui.history.cost import context_tokens
from memtui.memory.layout import Agent
from memtui.memory.measure import Measurer
from memtui.memory.tokens import local_tokenizer
from memtui.review.inbox import read_inbox
from memtui.state.config import Config


@dataclass(frozen=True)
class Summary:
    agent: Agent
    tokens: int | None = None
    """None if the memory cannot be read."""
    exact: bool = False
    open_reviews: int = 0
    is_gone: bool = False


def summaries(agents: Iterable[Agent], config: Config) -> Iterator[Summary]:
    measurer = Measurer(local_tokenizer(config))
    for agent in agents:
        cancel.check()
        try:
            memory = open_memory(agent.path)
            tokens = context_tokens(memory, memory.live(), measurer.tokenizer)
            waiting = read_inbox(OpenMemory(memory, config, measurer), thorough=False).open_count
        except MemtuiError:
            yield Summary(agent)
        else:
            yield Summary(agent, tokens, measurer.tokenizer.exact, waiting, memory.is_gone)
