"""Kills and full disks: afterwards the repository is whole, as it was before or as it should be after."""

import itertools
import os
import resource
import shutil
import signal
import subprocess

import pytest

from memtui.git.landing import land, recover
from memtui.git.runner import GitError
from tests.git.writing import commit_with, hook, in_child, killed_at, open_repo, state
from tests.repos import V1, Repo

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

CHANGE = {"system/human.md": None, "people/ana.md": "Ana\n", "reference/db.md": "PostgreSQL 16\n"}


class Scene:
    """A change that is ready to land beside the agent's unfinished work."""

    def __init__(self, folder, change=CHANGE):
        self.repo = Repo.create(folder / "memory", V1)
        self.journal = folder / "journal"
        self.repo.write({"system/persona.md": "staged"})
        self.repo.git("add", "-A")
        self.repo.write({"system/persona.md": "unstaged"})
        self.old, self.new = commit_with(self.repo, change)
        shutil.rmtree(self.repo.path / ".git/hooks")
        self.before = state(self.repo)

    def land(self):
        land(open_repo(self.repo), self.old, self.new, self.journal, "test")

    def recover(self):
        recover(open_repo(self.repo), self.journal)

    def recovered(self):
        self.recover()
        assert not list(self.journal.glob("*"))
        return state(self.repo)

    def die_while_git_writes(self, path, script):
        """Run `script` as git is about to write `path`. There $PPID is git and $LANDING is us."""
        self.repo.write({".git/info/attributes": f"{path} filter=trap\n"})
        self.before = state(self.repo)

        def work():
            trap = {"GIT_CONFIG_KEY_0": "filter.trap.smudge", "GIT_CONFIG_VALUE_0": script}
            os.environ.update(trap, GIT_CONFIG_COUNT="1", LANDING=str(os.getpid()))
            self.land()

        assert in_child(work) == -signal.SIGKILL

    def die_before_the_swap(self):
        def work():
            replace = os.replace
            os.replace = lambda a, b: os.kill(os.getpid(), signal.SIGKILL) if b.name == "main" else replace(a, b)
            self.land()

        assert in_child(work) == -signal.SIGKILL


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path)


def test_a_kill_at_every_step(scene, tmp_path):
    shutil.copytree(scene.repo.path, tmp_path / "start")
    outcomes = []
    for step in itertools.count(1):
        if not killed_at(step, scene.land):
            break
        outcomes.append(scene.recovered())
        if outcomes[-1] != scene.before:
            shutil.rmtree(scene.repo.path)
            shutil.copytree(tmp_path / "start", scene.repo.path)
    undone = outcomes.count(scene.before)
    assert 10 < undone < len(outcomes)
    assert outcomes[undone:] == [state(scene.repo)] * (len(outcomes) - undone)


def test_a_kill_at_every_step_of_recovering(scene):
    for step in itertools.count(1):
        scene.die_before_the_swap()
        killed = killed_at(step, scene.recover)
        assert scene.recovered() == scene.before, step
        if not killed:
            break
    assert step > 10


@pytest.mark.parametrize("path", ["people/ana.md", "reference/db.md"])
def test_git_killed_with_us_as_it_writes_has_touched_nothing(scene, path):
    scene.die_while_git_writes(path, "kill -9 $LANDING $PPID")
    assert {name: found for name, found in state(scene.repo).items() if "memtui-landing" not in name} == scene.before
    assert scene.recovered() == scene.before


def test_git_that_outlives_us_is_waited_for(scene):
    scene.die_while_git_writes("people/ana.md", "kill -9 $LANDING; sleep 0.2; cat")
    assert scene.recovered() == scene.before


def test_the_next_landing_recovers_first(scene):
    scene.die_before_the_swap()
    scene.land()
    assert (scene.repo.head, scene.repo.git("status", "--porcelain")) == (scene.new, "MM system/persona.md")


def test_what_the_agent_wrote_after_the_kill_stays(scene):
    scene.die_before_the_swap()
    written = {"system/human.md": "back", "people/ana.md": "A", "reference/db.md": "PostgreSQL 17\n"}
    scene.repo.write(written)
    assert scene.recovered()["index"] == scene.before["index"]
    assert {path: scene.repo.read(path) for path in written} == written


def test_what_the_agent_committed_after_removing_our_locks_stays(scene):
    scene.die_before_the_swap()
    for lock in list(scene.repo.path.glob(".git/**/*.lock")):
        lock.unlink()
    scene.repo.write({"reference/db.md": "PostgreSQL 17\n"})
    scene.repo.git("commit", "-m", "the agent's", "--", "reference/db.md", "people")
    head = scene.repo.head
    scene.repo.write({".git/HEAD.lock": ""})
    assert ".git/HEAD.lock" in scene.recovered()
    assert (scene.repo.head, scene.repo.git("status", "--porcelain")) == (head, "MM system/persona.md")


def test_a_repository_that_was_replaced_is_left_alone(scene):
    scene.die_before_the_swap()
    shutil.rmtree(scene.repo.path)
    Repo.create(scene.repo.path, {"people/ana.md": "Ana\n"}).write({".git/index.lock": ""})
    before = state(scene.repo)
    assert scene.recovered() == before


def test_a_kill_during_a_hook_leaves_only_scratch(scene, tmp_path):
    hook(scene.repo, "pre-commit", "kill -9 $COMMITTING")
    before = state(scene.repo)
    status = in_child(lambda: (os.environ.update(COMMITTING=str(os.getpid())), commit_with(scene.repo, CHANGE)))
    assert (status, state(scene.repo)) == (-signal.SIGKILL, before)
    assert list(tmp_path.glob("scratch/*"))
    recover(open_repo(scene.repo), scene.journal, tmp_path / "scratch")
    assert not list(tmp_path.glob("scratch/*"))


@pytest.mark.parametrize("limit", [0, 100, 300, 5000])
def test_a_file_too_large_to_write(tmp_path, limit):
    scene = Scene(tmp_path, {**CHANGE, "reference/db.md": "long\n" * 9000})

    def work():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        with pytest.raises(GitError):
            scene.land()

    assert in_child(work) == 0
    assert state(scene.repo) == scene.before


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=512k", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("cannot mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_at_every_step(small_disk):
    scene = Scene(small_disk, {**CHANGE, "reference/db.md": "long\n" * 4000})
    filler = small_disk / "filler"
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(1 << 20))
    with pytest.raises(GitError, match="No space"):
        commit_with(scene.repo, {"more.md": "more"})
    for failures in itertools.count():
        try:
            scene.land()
            break
        except GitError:
            assert state(scene.repo) == scene.before, failures
            os.truncate(filler, filler.stat().st_size - resource.getpagesize())
    assert failures > 5
    assert (scene.repo.head, scene.repo.git("status", "--porcelain")) == (scene.new, "MM system/persona.md")
