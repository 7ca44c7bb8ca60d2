"""One thing to decide on."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memtui.errors import MemtuiError
from memtui.git.objects import Commit
from memtui.git.repository import EntryPair, Repository
from memtui.history.cost import context_change_between
from memtui.memory.memory import Memory
from memtui.memory.rules import WaitingWrite
from memtui.memory.snapshot import Snapshot, differences_between
from memtui.memory.tokens import Tokenizer

if TYPE_CHECKING:
    from memtui.history.comparison import Comparison
    from memtui.review.runs.store import Run


class State(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    APPLIED = "applied"
    DISCARDED = "discarded"


ItemKey = tuple[str, str, str | None]
_GROUPS = {
    State.PENDING: "Waiting for you",
    State.RUNNING: "Running",
    State.APPLIED: "Applied, not reviewed",
    State.DISCARDED: "Discarded by the agent",
}


@dataclass(frozen=True)
class Item:
    memory: Memory
    id: str
    """The commit that holds the result. Without one, a digest."""
    state: State
    commits: tuple[Commit, ...]
    """Those that did the work, newest first, without merges. A run that has not committed has none."""
    before: Snapshot
    after: Snapshot
    branch: str | None = None
    worktree: Path | None = None
    has_uncommitted_work: bool = False
    problem: str | None = None
    """Why it cannot be approved."""
    lost: bool = False
    """It drops what was accepted, and no commit says so: the history was amended, reset or replaced."""
    decision: str | None = None
    run: "Run | None" = None
    """The run of `memtui propose` that is at work on it, or left it unfinished."""
    step: Mapping[str, EntryPair] | None = None
    """If it is applied: its share of the differences between the accepted memory and the live one."""
    rank: int = 0
    """If it is applied: its place among those shares, from the oldest."""
    waiting: WaitingWrite | None = None
    """If the agent itself holds it for approval."""

    @property
    def key(self) -> ItemKey:
        """The same from one reading of the inbox to the next."""
        return self.id, self.state, self.branch

    @property
    def group(self) -> str:
        """The title that it is listed under."""
        if self.decision:
            return "Put aside: refused before" if self.decision == "put aside" else "Rejected"
        return "Lost from the history" if self.lost else _GROUPS[self.state]

    @property
    def lead(self) -> Commit | None:
        return self.commits[0] if self.commits else None

    @property
    def reason(self) -> str:
        if self.waiting:
            return self.waiting.summary
        if self.run:
            return f"{self.run.outcome}: " * bool(self.run.outcome) + self.run.request.reason.partition("\n")[0]
        if self.lead:
            return self.lead.subject
        if self.memory.is_gone and self.lost:
            return "the whole memory is gone"
        if self.state is State.APPLIED:
            return "changes that are not committed" if self.has_uncommitted_work else "changes that no commit explains"
        return f"{'at work on' if self.state is State.RUNNING else 'uncommitted work on'} {self.branch}"

    @property
    def time(self) -> int:
        if self.waiting:
            return int(self.waiting.time)
        return self.lead.time if self.lead else int(self.run.started) if self.run else 0

    @cached_property
    def differences(self) -> Mapping[str, EntryPair]:
        if self.step is not None:
            return self.step
        if self.before.unstored or self.after.unstored:
            return differences_between(self.before, self.after)
        return self.memory.repo.differences(self.before.commit, self.after.commit)

    def cost(self, tokenizer: Tokenizer) -> int:
        """What it adds to the context. Kept, since the inbox is assessed again after every commit."""
        if tokenizer not in self._costs:
            self._costs[tokenizer] = context_change_between(
                self.memory, self.before, self.after, self.differences, tokenizer
            )
        return self._costs[tokenizer]

    @cached_property
    def _costs(self) -> dict[Tokenizer, int]:
        return {}

    @cached_property
    def comparison(self) -> "Comparison":
        from memtui.history.comparison import compare

        return compare(self.memory, self.before, self.after, self.differences)


def id_without_commit(ref: str) -> str:
    """For work that has not committed. Its branch still points at a commit that may be another item's."""
    return hashlib.sha256(ref.encode(errors="replace")).hexdigest()[:40]


def signature(commit: Commit) -> str:
    """What a rebase leaves as it was. Stored decisions hold these, so the recipe must never change."""
    return _digest(f"{commit.author.email}\0{commit.time}\0{commit.message.strip()}".encode(errors="replace"))


def content_signature(repo: Repository, commit: Commit) -> str:
    """The lines that a commit adds and removes, wherever they are. It tells apart commits with one signature."""
    sides: tuple[set[bytes], set[bytes]] = set(), set()
    try:
        for pair in repo.differences(commit.parent, commit.id).values():
            old, new = (set(repo.read(entry.id).splitlines()) if entry and entry.is_file else set() for entry in pair)
            sides[0].update(old - new)
            sides[1].update(new - old)
    except MemtuiError:
        return ""
    return _digest(b"\0".join(b"\n".join(sorted(side)) for side in sides))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]
