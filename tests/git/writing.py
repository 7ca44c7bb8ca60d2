"""What the tests of committing and landing share."""

import itertools
import os
import signal
import sys
import tempfile
import time
import traceback

from memtui.git.commit import create_commit
from memtui.git.location import locate
from memtui.git.objects import FILE, Entry, Person, blob_id
from memtui.git.repository import Repository
from memtui.git.trees import write_tree

ANA = Person("Ana", "ana@example.com")
_CHANGES = {"os.link", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.utime", "subprocess.Popen"}


def open_repo(repo):
    return Repository(locate(repo.path))


def tree_with(repo, files, base=None):
    """HEAD's tree with text or bytes by path; None deletes."""
    data = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    changes = {path: None if raw is None else Entry(blob_id(raw), FILE) for path, raw in data.items()}
    contents = {blob_id(raw): raw for raw in data.values() if raw is not None}
    opened = open_repo(repo)
    return write_tree(opened, base or opened.head(), changes, contents)


def commit_with(repo, files, message="change"):
    """HEAD, and a commit on top of it that has not landed."""
    opened = open_repo(repo)
    old = opened.head()
    tree = tree_with(repo, files, old)
    return old, create_commit(opened, tree, [old] if old else [], message, ANA, ANA, repo.path.parent / "scratch")


def hook(repo, name, script, shebang="#!/bin/sh\n"):
    file = repo.path / ".git" / "hooks" / name
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"{shebang}{script}\n")
    file.chmod(0o755)


def state(repo):
    """The index's entries and every other file and folder, .git included, but for git's objects."""
    found = {"index": repo.git("ls-files", "--stage")}
    for folder, folders, files in os.walk(repo.path):
        if folder == str(repo.path / ".git"):
            folders.remove("objects")
            files = [name for name in files if name != "index"]
        found[os.path.relpath(folder, repo.path)] = None
        for file in (repo.path / folder / name for name in files):
            content = file.readlink() if file.is_symlink() else file.read_bytes()
            if "logs" in file.parts:
                content = [line.split()[:2] for line in content.splitlines()]
            found[str(file.relative_to(repo.path))] = content, file.lstat().st_mode
    return found


def eventually(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def in_child(work):
    """Run `work` in a process of its own. Returns its exit status, which is negative for a signal."""
    if not (pid := os.fork()):
        try:
            work()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _before_each_step(act):
    """A step is a change to a file, or the start of a program."""

    def watch(event, args):
        writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) and str(args[0]) != os.devnull
        if event in _CHANGES or (writes and not isinstance(args[0], int)):
            act()

    sys.dont_write_bytecode = True
    sys.addaudithook(watch)


def steps_of(work):
    """Run `work` to its end in a process of its own, and count its steps."""
    with tempfile.TemporaryFile(buffering=0) as tally:
        assert in_child(lambda: (_before_each_step(lambda: tally.write(b".")), work())) == 0
        return tally.tell()


def killed_at(step, work):
    """SIGKILL `work` just before its `step`th step. False if it finished first."""
    status = signalled_at(step, work, signal.SIGKILL)
    assert status in (0, -signal.SIGKILL)
    return status != 0


def signalled_at(step, work, number):
    """Signal `work` and its children, as a terminal does, just before its `step`th step. Returns its exit status."""
    count = itertools.count(1)

    def send():
        if next(count) == step:
            os.killpg(0, number)

    return in_child(lambda: (os.setpgid(0, 0), _before_each_step(send), work()))
