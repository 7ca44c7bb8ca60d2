"""What a run is, and how it can end."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from memtui.git.objects import Person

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
