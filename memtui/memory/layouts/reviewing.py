"""What memtui needs to know about an agent to review its changes."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from memtui.git.checkout import Checkout
from memtui.git.objects import Commit, Person
from memtui.memory.snapshot import Snapshot

if TYPE_CHECKING:
    from memtui.memory.layouts.base import Agent

PROPOSER_ADDRESS = "agent@memtui.invalid"


class ReviewRules:
    """These defaults suit an agent that proposes nothing of its own accord."""

    gated_prefixes: tuple[str, ...] = ()
    """How the branches begin that the agent merges of its own accord, which the gate can take back."""
    litter: tuple[str, ...] = ()
    """The folders, each with its slash, that the agent's harness leaves wherever it runs. They are no memory."""

    def proposer(self, agent: "Agent") -> Person:
        """Whose name goes on what a run proposes."""
        return Person(agent.name, PROPOSER_ADDRESS)

    def run_environment(self, folder: Path) -> Mapping[str, str]:
        """What the agent's harness needs, beside $MEMORY_DIR, to take `folder` for the memory."""
        return {}

    def guidance(self, snapshot: Snapshot) -> str:
        """The layout's rules, for a model that is to change this memory."""
        return "Follow the conventions of the files that are there."

    def landing_command(self, branch: str, tip: str) -> tuple[str, ...]:
        """The git command with which the agent brings in one of those branches."""
        return ("merge", branch)

    def is_proposal_merge(self, commit: Commit) -> bool:
        """Whether this merge brought in one piece of the agent's work."""
        return False

    def is_running(self, worktree: Path, has_commits: bool) -> bool:
        """Whether the agent is still at work there."""
        return False

    def is_code(self, path: str) -> bool:
        """Whether the agent's harness runs this file, or follows it as a procedure."""
        return False

    def obstacles(self, checkout: Checkout) -> Iterator[str]:
        """Why the agent cannot learn right now, and what to do."""
        yield from ()
