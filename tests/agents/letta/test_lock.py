import itertools
import json
import os
import re
import subprocess
import threading
import time

import pytest

from memtui import cancel
from memtui.agents.letta.lock import clear_abandoned, operation_lock
from memtui.git.runner import GitError
from tests.git.writing import killed_at, open_repo

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture
def lock(v1):
    return v1.path / ".git/letta-memory-operation.lock"


@pytest.fixture
def living():
    with subprocess.Popen(["sleep", "31.4159"]) as process:
        yield process.pid
        process.kill()


@pytest.fixture
def dead():
    with subprocess.Popen(["true"]) as process:
        return process.pid


def started(pid):
    env = {**os.environ, "TZ": "UTC", "LC_ALL": "C"}
    return subprocess.check_output(["ps", "-o", "lstart=", "-p", str(pid)], env=env, text=True).strip()


def owner(pid, **more):
    return json.dumps({"pid": pid, "acquiredAt": 1, "token": "letta", **more})


def leftovers(lock):
    return sorted(path.name for path in lock.parent.glob("letta-memory-operation*"))


def wait_in_vain(repo):
    scope, told = cancel.Scope(), []
    threading.Timer(0.15, scope.cancel).start()
    with scope.entered(), pytest.raises(cancel.Cancelled), operation_lock(open_repo(repo), told.append):
        pass
    return told


def test_the_lock_is_in_lettas_format_and_is_released_on_failure(v1, lock, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    with pytest.raises(OSError, match="the caller's"), operation_lock(open_repo(v1), pytest.fail):
        fields = json.loads(lock.read_text())
        assert leftovers(lock) == [lock.name]
        raise OSError("the caller's")
    assert list(fields) == ["pid", "started", "acquiredAt", "token"]
    assert (fields["pid"], fields["started"]) == (os.getpid(), started(os.getpid()))
    assert abs(fields["acquiredAt"] / 1000 - time.time()) < 60
    assert not leftovers(lock)


def test_a_lock_that_changed_hands_is_not_released(v1, lock, living):
    with operation_lock(open_repo(v1), pytest.fail):
        lock.write_text(owner(living))
    assert lock.exists()


def test_it_says_once_who_holds_it_and_waits(v1, lock, living):
    lock.write_text(owner(living, started=started(living)))
    told = []
    threading.Timer(0.25, lock.unlink).start()
    with operation_lock(open_repo(v1), told.append):
        assert json.loads(lock.read_text())["pid"] == os.getpid()
    (message,) = told
    assert re.fullmatch(rf"Letta's memory lock is held by sleep \(pid {living}\) since \d\d:\d\d:\d\d", message)


def test_no_age_breaks_a_lock(v1, lock, living):
    for content in (owner(living), owner(None)):
        lock.write_text(content)
        os.utime(lock, (1, 1))
        assert len(wait_in_vain(v1)) == 1
        assert (leftovers(lock), lock.read_text()) == ([lock.name], content)


def test_a_dead_reused_or_malformed_lock_is_broken(v1, lock, living, dead):
    reused = owner(living, started="Thu Jan  1 00:00:00 1970")
    for content in (owner(dead), reused, owner(-1), owner(10**30), "", "[]", json.dumps({"pid": living})):
        lock.write_text(content)
        os.utime(lock, (1, 1))
        with operation_lock(open_repo(v1), pytest.fail):
            assert json.loads(lock.read_text())["pid"] == os.getpid()
        assert not leftovers(lock)


def test_breaking_waits_for_a_living_breaker_only(v1, lock, living, dead):
    guard = lock.with_suffix(".lock.reap")
    lock.write_text(owner(dead))
    guard.write_text(owner(living))
    wait_in_vain(v1)
    assert lock.read_text() == owner(dead)
    guard.write_text(owner(dead))
    with operation_lock(open_repo(v1), pytest.fail):
        assert leftovers(lock) == [lock.name]


def test_a_lock_that_cannot_be_read_is_a_plain_failure(v1, lock):
    lock.mkdir()
    with pytest.raises(GitError, match="cannot take"), operation_lock(open_repo(v1), pytest.fail):
        pass


def test_a_kill_at_any_step_leaves_nothing_of_ours(v1, lock, dead):
    def work():
        with operation_lock(open_repo(v1), pytest.fail):
            pass

    for step in itertools.count(1):
        lock.write_text(owner(dead))
        killed = killed_at(step, work)
        clear_abandoned(open_repo(v1))
        assert not leftovers(lock) or (leftovers(lock), lock.read_text()) == ([lock.name], owner(dead))
        if not killed:
            break
    assert step > 10


def test_clearing_leaves_what_is_not_an_abandoned_memtuis(v1, lock, dead):
    with operation_lock(open_repo(v1), pytest.fail):
        clear_abandoned(open_repo(v1))
        assert lock.exists()
    for suffix in ("", ".reap", f".{dead}.1234.tmp", f".{os.getpid()}.memtui-1234.tmp"):
        lock.with_name(lock.name + suffix).write_text(owner(dead))
    clear_abandoned(open_repo(v1))
    assert len(leftovers(lock)) == 4
