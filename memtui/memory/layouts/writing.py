"""What memtui needs to know about an agent to change its memory."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from memtui.errors import MemtuiError
from memtui.git.repository import EntryPair
from memtui.memory.snapshot import Snapshot


class Revision(NamedTuple):
    """A change to be judged."""

    before: Snapshot
    after: Snapshot
    paths: Mapping[str, EntryPair]
    """Every path that differs, with its entry on either side."""
    origins: Mapping[str, str]
    """For a file that moved, its old path by its new one."""

    def reversed(self) -> "Revision":
        return Revision(
            self.after,
            self.before,
            {path: (new, old) for path, (old, new) in self.paths.items()},
            {old: new for new, old in self.origins.items()},
        )


class Fault(NamedTuple):
    """A rule that the memory breaks as it stands."""

    path: str
    text: str
    lacks_fields: bool = False
    """Whether adding the required frontmatter would help."""
    unlisted: tuple[str, ...] = ()
    """The files that wait for a missing index."""
    cost: str = ""
    """What follows from it, for as long as it stays."""


class WriteRules:
    """These defaults suit an agent that has no rules."""

    index_name: str | None = None
    """The file in each folder that lists what the folder holds."""
    has_one_index = False
    """Whether the index at the top lists the files in folders too."""
    persona: str | None = None
    sync_branches: tuple[str, ...] = ()
    """How the branches begin on which the agent's harness syncs or repairs. They propose nothing."""
    excess_cost = ""
    """What follows from a file or a context that is over the agent's own limit."""

    def destination(self, path: str, into_context: bool) -> str:
        """Where a file goes when it changes tier, if it has not been there before."""
        raise MemtuiError("in this memory, a file's place does not decide whether it is in context")

    def why_fixed(self, path: str) -> str | None:
        """Why the file cannot change tier, in words that follow its path."""
        return None

    def overflow(self, path: str) -> str | None:
        """The file that can take what a limit cuts from this one."""
        return None

    def needs_listing(self, path: str) -> bool:
        """Whether the file's folder, and each above it, must have an index."""
        return False

    def required_fields(self, path: str) -> tuple[str, ...]:
        """The frontmatter that a file needs at this path."""
        return ()

    def violations(self, revision: Revision) -> Iterator[str]:
        """The rules that the change would break. Faults that were there before are not its doing."""
        yield from ()

    def file_faults(self, snapshot: Snapshot, paths: Collection[str]) -> Iterator[Fault]:
        """What is wrong in these files, going only by each one's path and content. Size is for FileRules."""
        yield from ()

    def tree_faults(self, snapshot: Snapshot) -> Iterator[Fault]:
        """What is wrong in how the files are arranged and configured."""
        yield from ()

    def lock_trouble(self) -> tuple[str, str] | None:
        """If the agent's own lock was abandoned or is stuck: what is wrong, and what to do."""
        return None

    def with_lock(self, snapshot: Snapshot, paths: Collection[str], locked: bool) -> Mapping[str, bytes | None]:
        """The files to write so that the agent cannot, or again can, change `paths`."""
        raise MemtuiError("this agent has no way to lock a file")

    def exclusive(self, waiting: Callable[[str], None]) -> AbstractContextManager[None]:
        """Hold the agent's own lock, calling `waiting` with its holder if it is taken."""
        return nullcontext()

    def clean_up(self) -> None:
        """Remove what a killed memtui left of that lock."""

    def hook_environment(self, paths: Collection[str]) -> Mapping[str, str]:
        """What the agent's hook needs to accept a person's change to `paths`."""
        return {}

    def hook_reads_only_index(self, script: bytes) -> bool:
        return False

    def is_remote(self) -> bool:
        """Whether the agent reads its memory from the remote, so that a change is not live until it is pushed."""
        return False

    def login_advice(self, had_login: bool) -> str | None:
        """The next step when the remote refuses git's login, if the agent has its own."""
        return None

    def when_seen(self) -> str:
        return "The agent sees it when it next reads its memory."
