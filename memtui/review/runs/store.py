"""What a run is, and the folder with its record, output and worktree. It is alive while that folder is locked."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from memtui.errors import MemtuiError
from memtui.git import refs
from memtui.git.checkout import read_checkout
from memtui.git.objects import Person
from memtui.memory.memory import Memory
from memtui.review.items import Item, State, id_without_commit
from memtui.review.runs.process import as_plain_text
from memtui.state.storage import StateError, locked, make_private, or_damaged, read_record, write_record
from memtui.system import remove_tree

DEFAULT_SECONDS = 30 * 60


class Outcome(StrEnum):
    NO_OP = "no-op"
    PROPOSED = "proposed"
    MERGED = "merged"
    CONFLICT = "conflict"
    DIRTY = "dirty"
    FAILED = "failed"

    @property
    def keeps_work(self) -> bool:
        return self in (Outcome.DIRTY, Outcome.FAILED)


@dataclass(frozen=True)
class Request:
    """What to run. It is all that a retry needs."""

    reason: str
    command: tuple[str, ...]
    merge: bool = False
    seconds: float = DEFAULT_SECONDS
    task: str | None = None
    prompt: str | None = None
    source: str | None = None
    """The project or transcript that a task reads."""

    @property
    def subject(self) -> str:
        return self.reason.strip().partition("\n")[0]


@dataclass(frozen=True)
class Run:
    """One that is at work, or whose work is kept. Any other has left only its branch, or nothing."""

    id: str
    request: Request
    base: str
    author: Person
    started: float
    outcome: Outcome | None = None
    message: str = "it is still at work"

    @property
    def branch(self) -> str:
        return f"memtui/run/{self.id}"


class Ending(NamedTuple):
    outcome: Outcome
    message: str
    id: str | None = None
    """Its item in Review."""
    kept_in: Path | None = None
    """The worktree, if the work is kept there and not saved."""


_KILLED = "memtui was stopped before the run ended"
_MOST_RETIRED = 5000
OUTPUT_BYTES = 1 << 18


def item_id(run: Run) -> str:
    return id_without_commit(f"refs/heads/{run.branch}")


def litter(memory: Memory) -> tuple[str, ...]:
    """Of every kind of agent, since any of them may be the one that runs."""
    return tuple(dict.fromkeys(path for layout in memory.layouts for path in layout.review_rules().litter))


class Runs:
    def __init__(self, memory: Memory) -> None:
        self._folder = memory.state_folder / "runs"

    def folder(self, run: Run) -> Path:
        return self._folder / run.id

    def worktree(self, run: Run) -> Path:
        return self.folder(run) / f"memtui-run-{run.id}"  # git names its own record after this

    def log(self, run: Run) -> Path:
        return self.folder(run) / "output"

    def cancel_marker(self, run: Run) -> Path:
        return self.folder(run) / "cancel"

    def output(self, run: Run, most_bytes: int = OUTPUT_BYTES) -> str:
        """The end of what the command has printed."""
        try:
            with self.log(run).open("rb") as file:
                file.seek(max(file.seek(0, 2) - most_bytes, 0))
                return as_plain_text(file.read().decode(errors="replace"))
        except OSError:
            return ""

    def all(self) -> list[Run]:
        """Oldest first."""
        found = (self.get(file.parent.name) for file in self._folder.glob("*/run.json"))
        return sorted(filter(None, found), key=lambda run: run.started)

    def get(self, run_id: str) -> Run | None:
        run = self._read(run_id)
        if run and run.outcome is None:
            with suppress(StateError), self.owning(run, patience=0):
                run = self._read(run_id)  # it may have ended just now
                if run and run.outcome is None:
                    return replace(run, outcome=Outcome.FAILED, message=_KILLED)
        return run

    def save(self, run: Run) -> None:
        write_record(self.folder(run) / "run.json", asdict(run))

    def remove(self, run: Run) -> None:
        (self.folder(run) / "run.json").unlink(missing_ok=True)
        remove_tree(self.folder(run), ignore_errors=True)

    @contextmanager
    def owning(self, run: Run, patience: float = 1) -> Iterator[None]:
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder(run) / "alive")
        try:
            make_private(self.folder(run))
            lock.acquire(timeout=patience)
        except Timeout as error:
            raise StateError(f"run {run.id} is still at work; cancel it first") from error
        except OSError as error:
            raise StateError(f"cannot write in {self.folder(run)}: {error.strerror}") from error
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def taking_over(self, run: Run) -> Iterator[None]:
        """Own a run that has ended."""
        with self.owning(run):
            if self._read(run.id) is None:
                self.remove(run)
                raise MemtuiError(f"run {run.id} is no longer there")
            yield

    def one_at_a_time(self) -> AbstractContextManager[None]:
        """git trips over a worktree that another git is still adding."""
        return locked(self._folder)

    def merging(self) -> AbstractContextManager[None]:
        """A plan that is made while another run lands would take that run's files for uncommitted work."""
        return locked(self._folder / "merging")

    def retired(self) -> list[str]:
        """Commits that a run made and has replaced or thrown away. They are nobody's proposal."""
        return list(read_record(self._folder / "retired.json").get("commits", ()))

    def retire(self, commit_ids: Iterable[str]) -> None:
        """The caller holds `one_at_a_time`."""
        if new := list(commit_ids):
            write_record(self._folder / "retired.json", {"commits": [*self.retired(), *new][-_MOST_RETIRED:]})

    def _read(self, run_id: str) -> Run | None:
        file = self._folder / run_id / "run.json"
        if not (stored := read_record(file)):
            return None
        with or_damaged(file):
            request = Request(**stored["request"] | {"command": tuple(stored["request"]["command"])})
            outcome = Outcome(stored["outcome"]) if stored["outcome"] else None
            author = Person(*stored["author"])
            return Run(run_id, request, stored["base"], author, float(stored["started"]), outcome, stored["message"])


def with_runs(memory: Memory, unmerged: Iterable[Item]) -> list[Item]:
    """Until a run has ended well, its branch is no proposal: the run stands in for it."""
    items, runs = list(unmerged), Runs(memory)
    found, retired = runs.all(), set(runs.retired())
    branches = {run.branch for run in found}
    others = (item for item in items if item.branch not in branches and item.id not in retired)
    return [*others, *(run_item(memory, run) for run in found)]


def run_item(memory: Memory, run: Run) -> Item:
    repo, worktree = memory.repo, Runs(memory).worktree(run)
    before = after = memory.snapshot(run.base if repo.has(run.base) else repo.head())
    left_out = litter(memory)
    with suppress(MemtuiError, OSError):  # the worktree may be coming or going this moment
        inner = refs.open_worktree(repo, worktree)
        uncommitted = frozenset(path for path in read_checkout(inner).uncommitted if not path.startswith(left_out))
        after = replace(memory.snapshot(inner.head() or before.commit), repo=inner).with_disk(uncommitted)
    state = State.PENDING if run.outcome else State.RUNNING
    problem = f"the run is not saved, as {run.message}" if run.outcome else run.message
    return Item(memory, item_id(run), state, (), before, after, run.branch, worktree, problem=problem, run=run)
