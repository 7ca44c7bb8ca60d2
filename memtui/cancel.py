"""Lets another thread, or a signal, stop work at a safe point, the programs that it started included."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Cancelled(BaseException):
    """Unwinds work that nobody waits for any more."""


class Terminated(SystemExit):
    """Unwinds the main thread after SIGTERM or SIGHUP, as KeyboardInterrupt does after Ctrl+C."""

    def __init__(self, number: int) -> None:
        super().__init__(128 + number)


class Scope:
    def __init__(self, gives_way: bool = False) -> None:
        """Work that `gives_way` pauses at its checks while a key is being answered."""
        self.cancelled = False
        self.gives_way = gives_way
        self._lock = threading.RLock()  # a signal handler may cancel in the thread that holds it
        self._stoppers: list[Callable[[], object]] = []
        self.checks = 0
        """How often the work has checked, which shows that it is getting on."""
        self._awaited: Callable[[], object] | None = None
        self._is_abandoned = False

    def cancel(self) -> None:
        with self._lock:
            self.cancelled = True
            for stop in self._stoppers:
                stop()

    def abandon(self) -> None:
        """Cancel work that may be stuck, and end even a program that would be left to finish."""
        with self._lock:
            self._is_abandoned = True
            self.cancel()
            if self._awaited:
                self._awaited()

    @contextmanager
    def entered(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_ANSWER_SECONDS = 0.06
_urgent_until = 0.0
_current: ContextVar[Scope | None] = ContextVar("scope", default=None)


def check(is_waiting: bool = False) -> None:
    if scope := _current.get():
        scope.checks += not is_waiting
        if scope.gives_way and (pause := _urgent_until - time.monotonic()) > 0:
            time.sleep(pause)
        if scope.cancelled:
            raise Cancelled


def give_way() -> None:
    """Threads share one interpreter lock, so each busy one slows the answer to a key as much again."""
    global _urgent_until
    _urgent_until = time.monotonic() + _ANSWER_SECONDS


@contextmanager
def stopped_by(stop: Callable[[], object]) -> Iterator[None]:
    """Call `stop` if the current scope is cancelled meanwhile."""
    scope = _current.get() or Scope()
    with scope._lock:
        scope._stoppers.append(stop)
        if scope.cancelled:
            stop()
    try:
        yield
    finally:
        with scope._lock:
            scope._stoppers.remove(stop)


@contextmanager
def ended_if_abandoned(end: Callable[[], object]) -> Iterator[None]:
    """For waiting on a program. If it is ended, nobody gets to take its output for an answer."""
    if (scope := _current.get()) is None or is_protected():
        yield
        return
    with scope._lock:
        scope._awaited = end
        if scope._is_abandoned:
            end()
    try:
        yield
    finally:
        scope._awaited = None
    if scope._is_abandoned:
        raise Cancelled


_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_GRACE_SECONDS = 2
_protected: dict[threading.Thread, Scope] = {}
_pending: list[int] = []
"""Signals that came while the main thread was protected."""
_ending = threading.Event()


def is_protected() -> bool:
    return threading.current_thread() in _protected


@contextmanager
def protected() -> Iterator[None]:
    """For work that takes locks. A signal only cancels it, so it stops at a `check` and its clean-up runs whole."""
    if is_protected():
        yield
        return
    thread, scope = threading.current_thread(), _current.get() or Scope()
    is_main = thread is threading.main_thread()
    try:
        _protected[thread] = scope
        if _pending if is_main else _ending.is_set():
            raise Cancelled
        with scope.entered():
            yield
    except BaseException:
        if is_main and _pending:
            del _protected[thread]
            _on_signal(_pending[0])
        raise
    finally:
        _protected.pop(thread, None)
    if is_main and _pending:  # it was too late to give up, so the command gets a moment to say what it did
        _later(lambda: os.kill(os.getpid(), _pending[0]) if _pending else None)


@contextmanager
def signals_handled() -> Iterator[None]:
    """Wraps the whole program. It does not end while protected work is under way in any thread."""
    numbers = [number for number in _SIGNALS if signal.getsignal(number) not in (signal.SIG_IGN, None)]  # as by nohup
    earlier = {number: signal.signal(number, _on_signal) for number in numbers}
    try:
        yield
    except Terminated as ended:
        assert isinstance(ended.code, int)
        _wind_down()
        os._exit(ended.code)  # other threads may be waiting for a terminal that is gone
    finally:
        _wind_down()
        for number, handler in earlier.items():
            signal.signal(number, handler)
        _pending.clear()
        _ending.clear()


def _on_signal(number: int, _: object = None) -> None:
    if is_protected():
        _pending.append(number)
        _protected[threading.current_thread()].cancel()
    elif not _ending.is_set():
        _pending.clear()
        if number == signal.SIGINT:
            raise KeyboardInterrupt
        _wind_down()
        _later(lambda: os._exit(128 + number))
        raise Terminated(number)


def _wind_down() -> None:
    _ending.set()
    for scope in list(_protected.values()):
        scope.cancel()
    while _protected:
        time.sleep(0.005)


def _later(act: Callable[[], object]) -> None:
    timer = threading.Timer(_GRACE_SECONDS, act)
    timer.daemon = True
    timer.start()
