"""Each kind of write, killed or signalled before each git call and each change to a file.

Two steps of the main kinds are tried. MEMTUI_TEST_KILLS=all tries every step of every kind.
"""

import io
import itertools
import os
import pty
import re
import shutil
import signal
import sys
import tempfile
import termios
from contextlib import suppress
from pathlib import Path

import pytest

from memtui.cli import main
from memtui.memory.tracking.registry import tracked_folders
from memtui.review.accepted import Accepted
from memtui.service.branches import deleted_branches
from memtui.service.opening import with_settings
from tests.agents.folders import OPENCLAW
from tests.changes.helpers import USER
from tests.git.writing import eventually, hook, in_child, killed_at, signalled_at, steps_of
from tests.repos import V1, Repo
from tests.review.reflecting import DB, HUMAN, adding, changing, inbox, propose, reflect

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

EVERY_STEP = os.environ.get("MEMTUI_TEST_KILLS") == "all"
MOVE = ("mv", DB, "reference/data.md", "-m", "why", "-y")
LEFTOVER = re.compile(
    r"\.(lock|part|tmp|reap)$|memtui-(landing|draft)|/(writing|landing\.json)$|/(scratch|temp|\.starting)/."
)


class Write:
    """A memory beside the agent's unfinished work, a command, and what a person can see of the two."""

    command = ""

    def __init__(self, home):
        self.home, self.repo = home, Repo.create(home / "memory", V1)
        self.prepare()
        self.repo.write({"system/persona.md": V1["system/persona.md"] + "Unfinished.\n"})

    def prepare(self):
        pass

    def run(self, command=None):
        self.repo.memtui(*(command or self.command).split())

    def start(self):
        self.run("ls")

    def seen(self):
        operations = [each["action"] for each in self.repo.json("ops")]
        return self.files(), operations, self.history(), self.repo.git("status", "--porcelain"), self.more()

    def more(self):
        return None

    def files(self):
        return {file: file.read_bytes() for file in self.repo.path.rglob("*.md")}

    def history(self):
        return self.repo.git("log", "--first-parent", "--format=%T")

    def git_dirs(self):
        return [self.repo.path / ".git"]

    def check_finished(self):
        pass


class Approve(Write):
    def prepare(self):
        self.command = f"review approve {propose(self.repo, 'pets', adding(self.repo, 'Has a cat.', 'Keeps bees.'))}"
        self.command += " --only 2"

    def more(self):
        return inbox(self.repo), accepted_texts(self.repo)


class Reject(Approve):
    def prepare(self):
        self.command = f"review reject {reflect(self.repo, 'pets', adding(self.repo, 'Has a cat.'))}"


class FirstCopy(Write):
    """The first reading of the inbox copies the memory."""

    command = "review list"

    def prepare(self):
        reflect(self.repo, "pets", adding(self.repo, "Has a cat."))

    def more(self):
        return inbox(self.repo), accepted_texts(self.repo)


class ApproveApplied(FirstCopy):
    def prepare(self):
        self.command = f"review approve {reflect(self.repo, 'pets', adding(self.repo, 'Has a cat.'))} -y"
        inbox(self.repo)


class RejectUncommitted(FirstCopy):
    def __init__(self, home):
        self.home, self.repo = home, Repo.create(home / "workspace")
        self.repo.git("config", "--remove-section", "letta")
        self.repo.git("config", "user.email", "agent@example.com")
        self.repo.commit(OPENCLAW)
        inbox(self.repo)
        self.repo.write({"MEMORY.md": "- Nothing.\n", "USER.md": None, "memory/new.md": "- New.\n"})
        self.command = f"review reject {self.repo.json('review', 'list')[0]['id']} -y"


def accepted_texts(repo):
    """From the store alone, as if the repository were gone."""
    memory = repo.memory
    accepted = Accepted.up_to_date(with_settings(memory)).beside(memory.snapshot(None))
    return {path: accepted.unstored[entry.id].data for path, entry in accepted.files.items()}


class Undo(Write):
    command = "undo"

    def prepare(self):
        hook(self.repo, "pre-commit", "true")
        self.run(f"mv {DB} reference/data/db.md -m why -y")


class OnBranch(Write):
    command = "replace Porto Lisbon --branch idea -m why -y"

    def prepare(self):
        self.run("branch idea")
        self.run("replace green black --branch idea -m why -y")

    def more(self):
        listed = {each["name"]: each for each in self.repo.json("branch")}
        own = {
            name: (self.repo.git("rev-parse", f"{name}^{{tree}}"), len(self.repo.json("ops", "--branch", name)))
            for name in listed
        }
        return own, [each.name for each in deleted_branches(self.repo.memory)]


class Merge(OnBranch):
    command = "merge idea -m why -y"

    def prepare(self):
        super().prepare()
        self.repo.commit(changing(self.repo, "15", "16", DB))

    def more(self):
        return self.repo.git("rev-parse", "idea")


class NewBranch(OnBranch):
    command = "branch other idea"


class RecoverBranch(OnBranch):
    command = "branch --recover idea"

    def prepare(self):
        super().prepare()
        self.run("branch -d idea")


class DeleteBranch(OnBranch):
    command = "branch -d idea"

    def check_finished(self):
        self.run("branch --recover idea")
        assert len(self.repo.json("ops", "--branch", "idea")) == 1


class Sync(Write):
    command = "sync -m why -y"

    def prepare(self):
        self.remote = Repo(self.home / "remote.git")
        self.repo.commit(changing(self.repo, "15", "16", DB))
        self.repo.git("clone", "-q", "--template=", "--bare", ".", self.remote.path)
        self.repo.git("reset", "-q", "--hard", "HEAD~")
        self.repo.git("remote", "add", "origin", self.remote.path)
        self.repo.commit(changing(self.repo, "Porto", "Lisbon", HUMAN))

    def history(self):
        return self.repo.git("rev-parse", "HEAD^{tree}"), self.repo.git("rev-list", "--count", "HEAD")

    def git_dirs(self):
        return [*super().git_dirs(), self.remote.path]

    def check_finished(self):
        assert self.repo.head == self.remote.head


class GateOn(Write):
    command = "gate on"

    def prepare(self):
        self.repo.git("config", "core.hooksPath", self.home / "shared-hooks")

    def seen(self):
        """Half a switch shows as such, and the same command ends it."""
        return self.files(), self.history()

    def check_finished(self):
        self.run("gate on")
        self.run("gate off")
        assert self.repo.git("config", "--get-all", "core.hooksPath") == str(self.home / "shared-hooks")


class GateBesideHook(GateOn):
    def prepare(self):
        hook(self.repo, "post-merge", "echo mine")

    def check_finished(self):
        self.run("gate on")
        self.run("gate off")
        assert self.repo.read(".git/hooks/post-merge") == "#!/bin/sh\necho mine\n"


class GateOff(GateOn):
    command = "gate off"

    def prepare(self):
        super().prepare()
        self.run("gate on")


class Snapshot(Write):
    command = "track"

    def __init__(self, home):
        self.home, self.repo = home, Repo(home / "notes")
        self.command = self.command.replace("track", f"track {self.repo.path}")
        self.write({"tea.md": "- Likes green tea.\n", "town.md": "- Lives in Porto.\n"})
        self.prepare()

    def prepare(self):
        self.run(f"track {self.repo.path}")
        self.write({"tea.md": "- Likes black tea.\n", "pets/cat.md": "- Has a cat.\n"})

    def write(self, files):
        self.repo.write(files)
        for name in files:
            os.utime(self.repo.path / name, (1, 1))  # a fresh file would be waited for

    def seen(self):
        kept = [each["subject"] for each in self.repo.json("log")] if tracked_folders() else None
        return self.files(), kept

    def git_dirs(self):
        return [each.home / "git" for each in tracked_folders()]

    def check_finished(self):
        assert len(list(self.home.rglob("tracked/**/git"))) == 1
        self.run("replace Porto Lisbon -m why -y")


class Track(Snapshot):
    def prepare(self):
        pass


class TrackedChange(Snapshot):
    command = "mv tea.md drinks/tea.md -m why -y"

    def prepare(self):
        self.run(f"track {self.repo.path}")


MAIN = [Approve, Merge, Sync, Snapshot, FirstCopy, RejectUncommitted]
OTHERS = [ApproveApplied, Reject, Undo, OnBranch, NewBranch, DeleteBranch, RecoverBranch, Track, TrackedChange]
OTHERS += [GateOn, GateBesideHook, GateOff]


def leftovers(folder):
    return [path for path in map(Path.as_posix, folder.rglob("*")) if LEFTOVER.search(path.removeprefix(str(folder)))]


@pytest.mark.parametrize("kind", MAIN + OTHERS * EVERY_STEP)
def test_a_kill_leaves_all_of_a_write_or_none(kind, home, tmp_path, configure, monkeypatch):
    configure(USER)
    (home / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(home / "temp"))
    write = kind(home)
    shutil.copytree(home, tmp_path / "start", symlinks=True)

    def start_over():
        shutil.rmtree(home)
        shutil.copytree(tmp_path / "start", home, symlinks=True)

    before = write.seen()
    start_over()
    steps = steps_of(write.run)
    after = write.seen()
    tried = range(1, steps + 1) if EVERY_STEP else (steps * 3 // 4, steps - 3)
    print(f"{kind.__name__}: {len(tried)} of {steps} steps")
    for step in tried:
        start_over()
        assert killed_at(step, write.run), step
        write.start()
        assert leftovers(write.repo.path) + leftovers(home / "temp") == [], step
        if (seen := write.seen()) != after:
            assert seen == before, step
            write.run()
            assert write.seen() == after, step
        write.check_finished()
        for git_dir in write.git_dirs():
            assert Repo(git_dir).git("--git-dir=.", "fsck", "--strict", "--no-dangling") == "", step
        # A record's draft has one name, so there is at most one, and the next write of that record uses it up.
        assert [each for each in leftovers(home) if not each.endswith(".part")] == [], step


def agents_locks(repo):
    return [each for each in leftovers(repo.path) if "/.git/" in each]


@pytest.mark.parametrize(
    "kind", [Undo, Sync] + [each for each in MAIN + OTHERS if each not in (Undo, Sync)] * EVERY_STEP
)
def test_a_signal_leaves_no_lock_and_all_of_a_write_or_none(kind, home, tmp_path, configure):
    """Nothing of memtui's runs between the signal and the look at the locks and the files."""
    configure(USER)
    write = kind(home)
    shutil.copytree(home, tmp_path / "start", symlinks=True)

    def start_over():
        shutil.rmtree(home)
        shutil.copytree(tmp_path / "start", home, symlinks=True)

    def run():
        sys.argv, sys.stdin = ["memtui", "-C", str(write.repo.path), *write.command.split()], io.StringIO()
        with pytest.raises(SystemExit):
            main()

    before = write.files(), write.seen()
    start_over()
    steps = steps_of(run)
    after = write.files(), write.seen()
    numbers = itertools.cycle((signal.SIGTERM, signal.SIGHUP, signal.SIGINT))
    for step, number in zip(range(steps, 0, -1 if EVERY_STEP else -10), numbers, strict=False):
        start_over()
        assert signalled_at(step, run, number) in (0, 128 + number), step
        assert agents_locks(write.repo) == [], step
        assert (write.files(), write.seen()) in (before, after), step


def test_a_signal_ends_a_hook_and_its_git_removes_its_lock(v1, configure):
    configure(USER)
    waits = "while test ! -e refs/heads/other.lock; do :; done"
    holds_a_lock = '(printf "start\\ncreate refs/heads/other HEAD\\nprepare\\n"; sleep 60) | git update-ref --stdin'
    hook(v1, "pre-commit", f"(cd {v1.path}/.git; {waits}; kill -TERM $MEMTUI_PID) &\n{holds_a_lock}")
    head = v1.head
    assert in_child(lambda: (os.environ.update(MEMTUI_PID=str(os.getpid())), v1.memtui(*MOVE))) == 128 + signal.SIGTERM
    assert (agents_locks(v1), v1.head, v1.git("status", "--porcelain")) == ([], head, "")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, None], ids=["term", "int", "closed terminal"])
def test_the_app_ends_on_a_signal_and_leaves_no_lock(v1, configure, tmp_path, number):
    configure(USER)
    hook(v1, "pre-commit", f"touch {tmp_path}/hooked; sleep 60")
    head = v1.head
    pid, terminal = pty.fork()
    if not pid:
        termios.tcsetwinsize(0, (40, 120))
        for each in (signal.SIGINT, signal.SIGHUP):  # tests in the background or under nohup inherit them as ignored
            signal.signal(each, signal.SIG_DFL)
        os.execv(sys.executable, [sys.executable, "-m", "memtui", str(v1.path)])
    os.set_blocking(terminal, False)
    shown = bytearray()

    def shows(text):
        with suppress(OSError):
            shown.extend(os.read(terminal, 1 << 16))
        return text in shown

    try:
        eventually(lambda: shows(b"wrappers and outline"), 30)
        os.write(terminal, b"jjm")
        eventually(lambda: shows(b"apply"), 30)
        os.write(terminal, b"\r")
        eventually(lambda: shows(b"") and (tmp_path / "hooked").exists(), 30)
        assert agents_locks(v1)
        if number:
            os.kill(pid, number)
            eventually(lambda: shows(b"\x1b[?1049l"))  # the shell's screen is back
        else:
            os.close(terminal)
        eventually(lambda: os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        if number:
            os.close(terminal)
    assert (agents_locks(v1), v1.head, v1.git("status", "--porcelain")) == ([], head, "")
