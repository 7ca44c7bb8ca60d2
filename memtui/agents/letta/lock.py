"""The lock that Letta holds while it merges, repairs or syncs a memory, taken and broken by Letta's own rules."""

import json
import os
import re
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from memtui import cancel
from memtui.agents.settings import parse_object
from memtui.errors import on_os_error
from memtui.git import lockfiles, processes
from memtui.git.repository import Repository
from memtui.git.runner import GitError
from memtui.patterns import lazy_pattern
from memtui.system import read_if_there

_NAME = "letta-memory-operation.lock"
_MARK = "memtui-"
"""Starts our tokens, which Letta does not read."""
_DRAFT = lazy_pattern(rf"{re.escape(_NAME)}(?:\.reap)?\.(\d+)\.{_MARK}[0-9a-f-]+\.tmp")
_POLL_SECONDS = 0.1
_MALFORMED_GRACE_SECONDS = 0.1
_LONGEST_HOLD_SECONDS = 3600

_own_start_time = cache(processes.start_time)


@contextmanager
def operation_lock(repo: Repository, waiting: Callable[[str], None]) -> Iterator[None]:
    """Hold the lock. If another program has it, tell `waiting` once, and wait until it is free or we are cancelled."""
    lock, owner = repo.git_dir / _NAME, _new_owner()
    try:
        with on_os_error(f"cannot take Letta's memory lock in {repo.git_dir}", GitError):
            _acquire(lock, owner, waiting)
        yield
    finally:
        with suppress(OSError):
            lockfiles.release(lock, owner)


def clear_abandoned(repo: Repository) -> None:
    """Remove what a killed memtui left of the lock. Other programs' leftovers are theirs to clear."""
    lock = repo.git_dir / _NAME
    with suppress(OSError):  # a read-only repository can still be browsed
        for draft in list(repo.git_dir.glob(f"{_NAME}.*.tmp")):
            if (name := _DRAFT.fullmatch(draft.name)) and not processes.is_alive(int(name[1])):
                draft.unlink(missing_ok=True)
        if (owner := read_if_there(_guard(lock))) and _was_ours(owner):
            lockfiles.release(_guard(lock), owner)
        if (owner := read_if_there(lock)) and _was_ours(owner):
            _break(lock, owner)


def trouble(repo: Repository) -> tuple[str, str] | None:
    """What is wrong with the lock, and what to do. It changes nothing."""
    lock = repo.git_dir / _NAME
    try:
        holder, age = parse_object(lock.read_bytes()), time.time() - lock.stat().st_mtime
    except OSError:
        return None
    if _is_stale(holder, age):
        advice = f"Letta breaks it when it next needs it, but a run was cut short. It is safe to delete {lock}."
        return "A stale lock: Letta's memory lock was left by a program that has ended", advice
    if age > _LONGEST_HOLD_SECONDS:
        return _describe(holder, age), "Reflections wait for it without limit. If that program is stuck, end it."
    return None


def owner_is_running(record: bytes) -> bool | None:
    """Letta names a worktree's owner as it names the lock's. None if the record names no process."""
    holder = parse_object(record)
    return _is_running(holder) if _pid(holder) else None


def _acquire(lock: Path, owner: bytes, waiting: Callable[[str], None]) -> None:
    told = False
    while True:
        cancel.check()
        if _publish(lock, owner):
            return
        try:
            holder, age = lock.read_bytes(), time.time() - lock.stat().st_mtime
        except FileNotFoundError:
            if lock.is_symlink():  # it would never be free, nor ever be read
                raise
            continue
        if _is_stale(parse_object(holder), age):
            if _break(lock, holder):
                continue
        elif not told:
            told = True
            waiting(_describe(parse_object(holder), age))
        time.sleep(_POLL_SECONDS)


def _is_stale(holder: dict[str, object], age: float) -> bool:
    if _number(holder, "acquiredAt") is None:
        return age > _MALFORMED_GRACE_SECONDS
    return _number(holder, "pid") is not None and not _is_running(holder)


def _break(lock: Path, holder: bytes) -> bool:
    """A second lock guards this, or two breakers could remove the lock that the faster of them has just taken."""
    guard, owner = _guard(lock), _new_owner()
    if not _publish(guard, owner):
        if (breaker := read_if_there(guard)) is not None and not _is_running(parse_object(breaker)):
            lockfiles.release(guard, breaker)
        return False
    try:
        return lockfiles.release(lock, holder)
    finally:
        lockfiles.release(guard, owner)


def _is_running(holder: dict[str, object]) -> bool:
    pid, started = _pid(holder), holder.get("started")
    if not processes.is_alive(pid):
        return False
    return not (started and isinstance(started, str)) or processes.start_time(pid) in (None, started)


def _was_ours(owner: bytes) -> bool:
    holder = parse_object(owner)
    return str(holder.get("token")).startswith(_MARK) and not _is_running(holder)


def _describe(holder: dict[str, object], age: float) -> str:
    program = "another program"
    if pid := _pid(holder):
        name = "memtui" if str(holder.get("token")).startswith(_MARK) else processes.program_name(pid)
        program = f"{name or program} (pid {pid})"
    since = time.strftime("%H:%M:%S" if age < 12 * 3600 else "%Y-%m-%d %H:%M", time.localtime(time.time() - age))
    return f"Letta's memory lock is held by {program} since {since}"


def _new_owner() -> bytes:
    pid = os.getpid()
    now = time.time_ns() // 1_000_000
    fields = {"pid": pid, "started": _own_start_time(pid), "acquiredAt": now, "token": f"{_MARK}{uuid.uuid4()}"}
    return json.dumps(fields, separators=(",", ":")).encode()


def _publish(lock: Path, owner: bytes) -> bool:
    return lockfiles.publish(lock, owner, lock.with_name(f"{lock.name}.{os.getpid()}.{_MARK}{uuid.uuid4()}.tmp"))


def _guard(lock: Path) -> Path:
    return lock.with_name(f"{lock.name}.reap")


def _number(holder: dict[str, object], key: str) -> float | None:
    value = holder.get(key)
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _pid(holder: dict[str, object]) -> int:
    pid = _number(holder, "pid")
    return pid if isinstance(pid, int) else 0
