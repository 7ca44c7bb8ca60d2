"""Reads many memories side by side, so that one that is slow, broken or stuck holds up no other."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Generic, Self, TypeVar

from memtui import cancel
from memtui.errors import MemtuiError
from memtui.memory.known_secrets import learn_secrets
from memtui.memory.layout import Agent
from memtui.memory.memory import Memory
from memtui.service.opening import repair

_T = TypeVar("_T")
FRAME_SECONDS = 0.5
"""Results are handed over no more often than this, since drawing them takes from the time for reading."""
_AT_ONCE = 3
_SLOW_SECONDS = 0.5
"""A step that takes longer no longer counts towards `_AT_ONCE`."""
STUCK_SECONDS = 15
"""A step that shows no sign of life for this long is given up. One that is merely slow goes on."""


@dataclass(eq=False)
class _Step(Generic[_T]):
    agent: Agent
    reading: Iterator[_T]
    scope: cancel.Scope = field(default_factory=lambda: cancel.Scope(gives_way=True))
    started: float = 0
    checks: int = 0
    last_sign: float = 0


class Readers(Generic[_T]):
    """A reading yields ever fuller results. Each memory gives its first before any is asked for its second."""

    def __init__(self) -> None:
        self._queued: deque[_Step[_T]] = deque()
        self._running: dict[_Step[_T], threading.Thread] = {}
        self._ended: SimpleQueue[tuple[_Step[_T], list[_T] | MemtuiError]] = SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for step in self._running:
            step.scope.cancel()
        deadline = monotonic() + 0.3
        for step, thread in self._running.items():
            thread.join(max(deadline - monotonic(), 0))
            step.scope.abandon()

    @property
    def unfinished(self) -> set[Path]:
        return {step.agent.path for step in (*self._queued, *self._running)}

    def add(self, agent: Agent, reading: Iterator[_T]) -> None:
        self._queued.append(_Step(agent, reading))

    def results(self, seconds: float) -> Iterator[tuple[Agent, _T | MemtuiError]]:
        """Those that come within that time. An error is the last result of its memory."""
        deadline = monotonic() + seconds
        while (self._queued or self._running) and (left := deadline - monotonic()) > 0:
            cancel.check()
            self._start_more()
            with suppress(Empty):
                step, outcome = self._ended.get(timeout=min(left, 0.1))
                if self._running.pop(step, None) and outcome:
                    if not isinstance(outcome, MemtuiError):
                        self.add(step.agent, step.reading)
                    yield step.agent, outcome if isinstance(outcome, MemtuiError) else outcome[0]
            for step in [each for each in self._running if _is_stuck(each)]:
                del self._running[step]
                step.scope.abandon()
                yield step.agent, MemtuiError(f"git, a lock or the disk gave no answer for {STUCK_SECONDS} s")

    def _start_more(self) -> None:
        now = monotonic()
        while self._queued and sum(now - each.started < _SLOW_SECONDS for each in self._running) < _AT_ONCE:
            step = self._queued.popleft()
            step.started = step.last_sign = now
            self._running[step] = thread = threading.Thread(target=self._take, args=(step,), daemon=True)
            thread.start()

    def _take(self, step: _Step[_T]) -> None:
        outcome: list[_T] | MemtuiError
        try:
            with step.scope.entered():
                outcome = [next(step.reading)]
        except StopIteration:
            outcome = []
        except cancel.Cancelled:
            outcome = MemtuiError("its reading was interrupted")
        except MemtuiError as error:
            outcome = MemtuiError(str(error).replace(f" in {step.agent.path}:", ":"))  # the path would hide the cause
        except Exception as error:  # its message may quote the memory
            cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
            outcome = MemtuiError(f"memtui met an unexpected error ({cause})")
        self._ended.put((step, outcome))


def _is_stuck(step: _Step[_T]) -> bool:
    if step.scope.checks != step.checks:
        step.checks, step.last_sign = step.scope.checks, monotonic()
    return monotonic() - step.last_sign > STUCK_SECONDS


def read_all(agents: Iterable[Agent], read: Callable[[Agent], Iterator[_T]]) -> dict[Agent, _T | MemtuiError]:
    """The last result of each, in the order given."""
    with Readers[_T]() as readers:
        for agent in (agents := list(agents)):
            readers.add(agent, read(agent))
        last = dict(readers.results(float("inf")))
    return {agent: last[agent] for agent in agents}


def unreadable(results: Mapping[Agent, object]) -> list[str]:
    failures = ((agent, each) for agent, each in results.items() if isinstance(each, MemtuiError))
    return [f"{agent.name} ({agent.path}) cannot be read: {error}" for agent, error in failures]


def prepare(memory: Memory) -> Memory:
    """Learns its secrets before anything is read that may be shown."""
    memory.catch_up()
    learn_secrets(memory)
    repair(memory)
    return memory
