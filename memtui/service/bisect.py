"""Narrows a change in behaviour down to a commit. A person or a command judges the states between good and bad."""

import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from memtui.errors import MemtuiError, UsageError, on_os_error
from memtui.git import log
from memtui.git.objects import EXECUTABLE, SYMLINK, Commit
from memtui.git.repository import Repository
from memtui.history.comparison import Comparison, compare_commit, compare_commits
from memtui.history.points import UNSHALLOW, find_point
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot


class BisectMark(StrEnum):
    GOOD = "good"
    BAD = "bad"
    SKIP = "skip"


@dataclass(frozen=True)
class Question:
    """The state to judge next."""

    commit: Commit
    suspects: int

    @property
    def steps(self) -> int:
        """About how many verdicts are still needed, with this one."""
        return max((self.suspects - 1).bit_length(), 1)


@dataclass(frozen=True)
class BisectResult:
    suspects: tuple[Commit, ...]
    """Oldest first. There are several only if the states between them were skipped."""
    merge: Commit | None = None
    """The merge that brought them into the memory."""

    @property
    def culprit(self) -> Commit | None:
        return self.suspects[0] if len(self.suspects) == 1 else None

    def comparison(self, memory: Memory, max_bytes: int | None = None) -> Comparison:
        if self.culprit:
            return compare_commit(memory, self.culprit, max_bytes)
        return compare_commits(memory, self.suspects[0].parent, self.suspects[-1].id, max_bytes)


@dataclass(frozen=True)
class Bisection:
    """It searches the states that the agent really had, and only then the branch that a merge brought in."""

    repo: Repository
    good: Commit
    bad: Commit
    verdicts: Mapping[str, BisectMark] = field(default_factory=dict)
    """In the order in which they were given."""

    def judged(self, commit_id: str, verdict: BisectMark) -> "Bisection":
        return replace(self, verdicts={**self.verdicts, commit_id: verdict})

    def without_last(self) -> "Bisection":
        return replace(self, verdicts=dict(list(self.verdicts.items())[:-1]))

    def next(self) -> Question | BisectResult:
        return self._search(log.states(self.repo, self.bad.id, self.good.id) or [self.bad.id], None)

    def _search(self, states: Sequence[str], merge: Commit | None) -> Question | BisectResult:
        """The last of the states is bad, and the one before the first is good."""
        verdicts = [*map(self.verdicts.get, states[:-1]), BisectMark.BAD]
        end = verdicts.index(BisectMark.BAD)
        start = max((index + 1 for index in range(end) if verdicts[index] is BisectMark.GOOD), default=0)
        if unjudged := [index for index in range(start, end) if verdicts[index] is None]:
            middle = min(unjudged, key=lambda index: abs(2 * index + 1 - start - end))
            return Question(log.commit(self.repo, states[middle]), end - start + 1)
        suspects = tuple(log.commit(self.repo, each) for each in states[start : end + 1])
        if len(suspects) == 1 and len(suspects[0].parents) == 2:
            return self._inside(suspects[0], merge or suspects[0]) or BisectResult(suspects, merge)
        return BisectResult(suspects, merge)

    def _inside(self, merge: Commit, outermost: Commit) -> Question | BisectResult | None:
        """None if the merge itself is to blame: its branch is good alone, or cannot be judged."""
        repo = self.repo
        if not (branch := log.states(repo, merge.parents[1], merge.parents[0], self.good.id)):
            return None
        tip = log.commit(repo, branch[-1])
        is_all_it_brought = (
            repo.differences(tip.parent, tip.id).keys() == repo.differences(merge.parent, merge.id).keys()
        )
        if self.verdicts.get(tip.id) is BisectMark.BAD or (len(branch) == 1 and is_all_it_brought):
            return self._search(branch, outermost)
        return None if tip.id in self.verdicts else Question(tip, len(branch) + 1)


def start_bisection(memory: Memory, good_revision: str, bad_revision: str) -> Bisection:
    repo = memory.repo
    good, bad = find_point(repo, good_revision), find_point(repo, bad_revision)
    if good.id == bad.id:
        raise UsageError(f"the good and the bad state are the same commit, {good.short_id}")
    if repo.contains(good.id, bad.id):
        raise UsageError(f"the good state, {good.short_id}, is newer than the bad one, {bad.short_id}; swap them")
    if not repo.contains(bad.id, good.id):
        if repo.is_shallow:
            raise MemtuiError(f"this shallow clone lacks the history between the two states; {UNSHALLOW}")
        raise UsageError(f"the good state, {good.short_id}, is not in the history of the bad one, {bad.short_id}")
    if not repo.differences(good.id, bad.id):
        raise MemtuiError("the memory is the same in both states, so the cause lies elsewhere")
    return Bisection(repo, good, bad)


_SKIP = 125
_CANNOT_START = {126: "it is not executable", 127: "it was not found"}
_STANDARD_ERROR = 2


def run_bisection(
    memory: Memory, bisection: Bisection, command: Sequence[str], report: Callable[[Commit, BisectMark], None]
) -> BisectResult:
    def judge(commit: Commit) -> BisectMark:
        report(commit, verdict := probe(memory, commit, command))
        return verdict

    _check_ends(bisection, judge(bisection.good), judge(bisection.bad))
    while isinstance(step := bisection.next(), Question):
        bisection = bisection.judged(step.commit.id, judge(step.commit))
    return step


def _check_ends(bisection: Bisection, at_good: BisectMark, at_bad: BisectMark) -> None:
    if BisectMark.SKIP in (at_good, at_bad):
        end = bisection.good if at_good is BisectMark.SKIP else bisection.bad
        raise MemtuiError(f"the command skips {end.short_id} (exit status {_SKIP}), but it must judge both ends")
    if at_good is at_bad:
        raise MemtuiError(
            f"the command does not tell the two ends apart: it {'passes' if at_good is BisectMark.GOOD else 'fails'} "
            "on both. It should read $MEMORY_DIR or $MEMTUI_PROMPT_FILE, and exit with 0 for good and 1 for bad"
        )
    if at_good is BisectMark.BAD:
        raise MemtuiError(
            "the command fails on the good state and passes on the bad one; it should exit with 0 for good"
        )


def probe(memory: Memory, commit: Commit, command: Sequence[str]) -> BisectMark:
    """What the command prints goes to standard error, which leaves standard output to the result."""
    snapshot = memory.snapshot(commit.id)
    if Path(gettempdir()).resolve().is_relative_to(memory.repo.location.root):
        raise UsageError("the temporary folder is inside the agent's checkout; set TMPDIR to another")
    with (
        on_os_error(f"cannot write a temporary copy of {commit.short_id}"),
        TemporaryDirectory(prefix="memtui-bisect-", ignore_cleanup_errors=True) as scratch,
    ):
        folder, prompt = Path(scratch).resolve() / "memory", Path(scratch).resolve() / "prompt.txt"
        write_out(snapshot, folder)
        prompt.write_bytes(memory.prompt(snapshot).text.encode(errors="surrogateescape") + b"\n")
        given = {"MEMORY_DIR": str(folder), "MEMTUI_PROMPT_FILE": str(prompt), "MEMTUI_COMMIT": commit.id}
        status = _run(command, {**os.environ, **given})
    if status in _CANNOT_START:
        raise UsageError(f"{command[0]} cannot start a program: {_CANNOT_START[status]} (exit status {status})")
    if not 0 <= status < 128:
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        raise MemtuiError(f"the command was stopped at {commit.short_id} ({how}), so the bisection ends here")
    return {0: BisectMark.GOOD, _SKIP: BisectMark.SKIP}.get(status, BisectMark.BAD)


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
