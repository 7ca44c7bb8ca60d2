"""Runs slow work off the UI thread. In each lane, only the newest request counts."""

import asyncio
import threading
import time
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, ParamSpec, TypeVar

from memtui import cancel
from memtui.errors import MemtuiError

_T = TypeVar("_T")
_P = ParamSpec("_P")
_BRIEF_SECONDS = 0.15
WRITING = "writing"
"""The lane of every write. Quitting waits for it."""


@dataclass
class _Job:
    results: Callable[[], Iterable[Any]]
    then: Callable[[Any], object]
    failed: Callable[[MemtuiError], object]
    scope: cancel.Scope
    outcomes: "SimpleQueue[Callable[[], object]]" = field(default_factory=SimpleQueue)
    """For the UI thread to call, in order."""

    def hand_over(self, seconds: float = 0) -> None:
        with suppress(Empty):
            self.outcomes.get(timeout=seconds)()


class Jobs:
    """Textual's thread workers cannot be stopped, and quitting waits for them; these can, and it does not."""

    def __init__(
        self, call: Callable[[Callable[[], object]], object], complain: Callable[[MemtuiError], object]
    ) -> None:
        """`call` queues a function as a message of the app; `complain` shows an error that nobody else handles."""
        self._call, self._complain = call, complain
        self._running: dict[Hashable, tuple[_Job, threading.Thread]] = {}
        self._waiting: dict[Hashable, _Job] = {}
        self._when_idle: list[Callable[[], object]] = []
        self.patient: set[Hashable] = set()
        """The lanes of long background work, which gives way to keys."""

    @property
    def idle(self) -> bool:
        return not self._running

    def busy(self, lane: Hashable) -> bool:
        return lane in self._running

    def run(
        self,
        lane: Hashable,
        work: Callable[[], _T],
        then: Callable[[_T], object],
        failed: Callable[[MemtuiError], object] | None = None,
    ) -> None:
        self.stream(lane, lambda: [work()], then, failed)

    def stream(
        self,
        lane: Hashable,
        results: Callable[[], Iterable[_T]],
        then: Callable[[_T], object],
        failed: Callable[[MemtuiError], object] | None = None,
    ) -> None:
        """Pass each result to `then` on the UI thread, unless a newer job has taken the lane."""
        self.cancel(lane)
        self._waiting[lane] = _Job(results, then, failed or self._complain, cancel.Scope(lane in self.patient))
        if lane not in self._running:
            self._start_next(lane)

    def wait_briefly(self, lane: Hashable) -> None:
        """Take the job's next result now, if it comes soon. That saves painting an empty first frame."""
        if lane in self._running:
            self._running[lane][0].hand_over(_BRIEF_SECONDS)

    def when_idle(self, then: Callable[[], object], at_most: float) -> None:
        """Call `then` once no job runs, or after that many seconds, since each thread slows the others."""
        if self.idle:
            then()
        elif then not in self._when_idle:
            self._when_idle.append(then)
            asyncio.get_running_loop().call_later(at_most, self._call, partial(self._stop_waiting, then))

    def _stop_waiting(self, then: Callable[[], object]) -> None:
        if then in self._when_idle:
            self._when_idle.remove(then)
            then()

    def cancel(self, lane: Hashable) -> None:
        self._waiting.pop(lane, None)
        if lane in self._running:
            self._running[lane][0].scope.cancel()

    def close(self) -> None:
        self._when_idle.clear()
        for lane in self._running:
            self.cancel(lane)
        deadline = time.monotonic() + 0.5
        for lane, (_, thread) in self._running.items():
            thread.join(None if lane == WRITING else max(deadline - time.monotonic(), 0))

    def from_any_thread(self, function: Callable[_P, object]) -> Callable[_P, None]:
        """A callable that any thread can use to have `function` run on the UI thread."""
        post = self._poster()

        def call(*args: _P.args, **kwargs: _P.kwargs) -> None:
            post(partial(function, *args, **kwargs))

        return call

    def _poster(self) -> Callable[[Callable[[], object]], None]:
        loop, context = asyncio.get_running_loop(), copy_context()

        def post(function: Callable[[], object]) -> None:
            with suppress(RuntimeError):  # the app has ended
                loop.call_soon_threadsafe(self._call, function, context=context)

        return post

    def _start_next(self, lane: Hashable) -> None:
        self._running.pop(lane, None)
        if job := self._waiting.pop(lane, None):
            thread = threading.Thread(target=self._work, args=(lane, job, self._poster()), daemon=True)
            self._running[lane] = job, thread
            thread.start()
        elif self.idle:
            for then in list(self._when_idle):
                self._stop_waiting(then)

    def _work(self, lane: Hashable, job: _Job, post: Callable[[Callable[[], object]], None]) -> None:
        def deliver(receiver: Callable[[Any], object], value: object) -> None:
            if not job.scope.cancelled:
                receiver(value)

        def send(outcome: Callable[[], object]) -> None:
            job.outcomes.put(outcome)
            post(job.hand_over)

        try:
            with job.scope.entered():
                for result in job.results():
                    send(partial(deliver, job.then, result))
                    cancel.check()
        except cancel.Cancelled:
            pass
        except MemtuiError as error:
            send(partial(deliver, job.failed, error))
        except Exception as error:
            send(partial(_raise, error))
        finally:
            job.outcomes.put(lambda: None)  # so that nobody waits for more
            post(partial(self._start_next, lane))


def _raise(error: Exception) -> None:
    raise error
