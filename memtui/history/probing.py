"""Lets a command judge states of the memory, each in a temporary folder."""

import os
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from memtui.errors import MemtuiError, UsageError
from memtui.git.objects import EXECUTABLE, SYMLINK, Commit
from memtui.history.bisect import Bisection, Finding, Question, Verdict
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot

_SKIP = 125
_CANNOT_START = {126: "it is not executable", 127: "it was not found"}
_STANDARD_ERROR = 2


def run_bisection(
    memory: Memory, bisection: Bisection, command: Sequence[str], report: Callable[[Commit, Verdict], None]
) -> Finding:
    def judge(commit: Commit) -> Verdict:
        report(commit, verdict := probe(memory, commit, command))
        return verdict

    _check_ends(bisection, judge(bisection.good), judge(bisection.bad))
    while isinstance(step := bisection.next(), Question):
        bisection = bisection.judged(step.commit.id, judge(step.commit))
    return step


def _check_ends(bisection: Bisection, at_good: Verdict, at_bad: Verdict) -> None:
    if Verdict.SKIP in (at_good, at_bad):
        end = bisection.good if at_good is Verdict.SKIP else bisection.bad
        raise MemtuiError(f"the command skips {end.short_id} (exit status {_SKIP}), but it must judge both ends")
    if at_good is at_bad:
        raise MemtuiError(
            f"the command does not tell the two ends apart: it {'passes' if at_good is Verdict.GOOD else 'fails'} on "
            "both. It should read $MEMORY_DIR or $MEMTUI_PROMPT_FILE, and exit with 0 for good and 1 for bad"
        )
    if at_good is Verdict.BAD:
        raise MemtuiError(
            "the command fails on the good state and passes on the bad one; it should exit with 0 for good"
        )


def probe(memory: Memory, commit: Commit, command: Sequence[str]) -> Verdict:
    """What the command prints goes to standard error, which leaves standard output to the result."""
    snapshot = memory.snapshot(commit.id)
    if Path(gettempdir()).resolve().is_relative_to(memory.repo.location.root):
        raise UsageError("the temporary folder is inside the agent's checkout; set TMPDIR to another")
    try:
        with TemporaryDirectory(prefix="memtui-bisect-", ignore_cleanup_errors=True) as scratch:
            folder, prompt = Path(scratch).resolve() / "memory", Path(scratch).resolve() / "prompt.txt"
            write_out(snapshot, folder)
            prompt.write_bytes(memory.prompt(snapshot).text.encode(errors="surrogateescape") + b"\n")
            given = {"MEMORY_DIR": str(folder), "MEMTUI_PROMPT_FILE": str(prompt), "MEMTUI_COMMIT": commit.id}
            status = _run(command, {**os.environ, **given})
    except OSError as error:
        raise MemtuiError(f"cannot write a temporary copy of {commit.short_id}: {error.strerror}") from error
    if status in _CANNOT_START:
        raise UsageError(f"{command[0]} cannot start a program: {_CANNOT_START[status]} (exit status {status})")
    if not 0 <= status < 128:
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        raise MemtuiError(f"the command was stopped at {commit.short_id} ({how}), so the bisection ends here")
    return {0: Verdict.GOOD, _SKIP: Verdict.SKIP}.get(status, Verdict.BAD)


def _run(command: Sequence[str], env: dict[str, str]) -> int:
    try:
        return subprocess.run(command, env=env, stdin=subprocess.DEVNULL, stdout=_STANDARD_ERROR).returncode
    except OSError as error:
        hint = "; for a shell line, write sh -c '…'" * (" " in command[0])
        raise UsageError(f"cannot start {command[0]}: {error.strerror}{hint}") from error


def write_out(snapshot: Snapshot, folder: Path) -> None:
    """The snapshot's files, without any path or symlink that leads out of `folder`."""
    folder.mkdir()
    links = {}
    for path, entry in snapshot.files.items():
        if {"", ".", "..", ".git"} & set(path.lower().split("/")):
            continue
        (file := folder / path).parent.mkdir(parents=True, exist_ok=True)
        if entry.mode == SYMLINK:
            links[file] = os.fsdecode(snapshot.read(path))
        elif entry.is_file:
            file.write_bytes(snapshot.read(path))
            file.chmod(0o700 if entry.mode == EXECUTABLE else 0o600)
    for file, target in links.items():  # last, so that nothing is written through one
        with suppress(OSError, ValueError):
            file.symlink_to(target)
    # One link can lead out by way of another, so they are judged where they lie.
    while leaving := [each for each in links if not Path(os.path.realpath(each)).is_relative_to(folder)]:
        for file in leaving:
            file.unlink()
