"""The rules that a layout supplies: for single files, for writing to the memory, and for reviewing it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memtui.errors import MemtuiError
from memtui.git.checkout import Checkout
from memtui.git.objects import Commit, Person
from memtui.git.repository import EntryPair
from memtui.memory.snapshot import Snapshot

if TYPE_CHECKING:
    from memtui.memory.layout import Agent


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


class Distrust(NamedTuple):
    """A file that the agent no longer trusts, or will not once it next writes it."""

    path: str
    why: str
    is_marked: bool
    """Whether that has happened."""


class FileRules:
    """The limits on single files in one snapshot. These defaults set none."""

    def max_characters(self, path: str) -> int | None:
        return None

    def is_read_only(self, path: str, declared: bool) -> bool:
        """`declared` is whether the file's frontmatter says so."""
        return False

    def caution(self, path: str) -> str | None:
        """What a person should know before changing this file."""
        return None


class WriteRules:
    """These defaults suit an agent that has no rules."""

    index_name: str | None = None
    """The file in each folder that lists what the folder holds."""
    has_one_index = False
    """Whether the index at the top lists the files in folders too."""
    has_wiki_links = False
    """Whether the agent links its files as [[path]]."""
    persona: str | None = None
    sync_branches: tuple[str, ...] = ()
    """How the branches begin on which the agent's harness syncs or repairs. They propose nothing."""
    setup_files: tuple[str, ...] = ()
    """Files that load only while the agent is new, and are often left behind."""
    excess_cost = ""
    """What follows from a file or a context that is over the agent's own limit."""

    def destination(self, path: str, into_context: bool) -> str:
        """Where a file goes when it changes tier, if it has not been there before."""
        if fixed := self.why_fixed(path):
            raise MemtuiError(f"{path} {fixed}")
        raise MemtuiError("in this memory, a file's place does not decide whether it is in context")

    def why_fixed(self, path: str) -> str | None:
        """Why the file cannot change tier, in words that follow its path."""
        return None

    def section_file(self, name: str, into_context: bool) -> str:
        """Where a section goes that becomes a file with this name."""
        return self.destination(name, into_context)

    def main_file(self, in_context: Sequence[str]) -> str | None:
        """The file that takes a section which moves into context, if that gets no file of its own."""
        return None

    def new_fields(self, path: str, name: str, description: str) -> Mapping[str, str]:
        """The frontmatter of a file that memtui makes."""
        return {key: {"name": name, "description": description}[key] for key in self.required_fields(path)}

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

    def why_no_lock(self, snapshot: Snapshot, paths: Iterable[str], locked: bool) -> str | None:
        """Why this agent has no way to lock these files, or else to unlock them. It must be quick."""
        return "this agent has no way to lock a file"

    def with_lock(self, snapshot: Snapshot, paths: Collection[str], locked: bool) -> Mapping[str, bytes | None]:
        """The files to write so that the agent cannot, or again can, change `paths`. Ask `why_no_lock` first."""
        raise NotImplementedError

    def exclusive(self, waiting: Callable[[str], None]) -> AbstractContextManager[None]:
        """Hold the agent's own lock, calling `waiting` with its holder if it is taken."""
        return nullcontext()

    def clean_up(self) -> None:
        """Remove what a killed memtui left of that lock."""

    def write_refusals(self, revision: Revision) -> Iterator[str]:
        """Why the agent's own records, as they stand now, would not survive this change to its files."""
        yield from ()

    def before_write(self, after: Snapshot, paths: Collection[str], journal: Path) -> None:
        """Runs just before `paths` become on disk as they are in `after`. Raising prevents the write.

        What `after_write` needs goes in the file `journal`. The agent must come to no harm if that never runs.
        """

    def after_write(self, journal: Path) -> None:
        """Runs after the write, whether or not it succeeded, or at the next start if memtui was killed."""

    def distrusted(self) -> Iterator[Distrust]:
        yield from ()

    def trust(self, shown: Snapshot, path: str) -> None:
        """Have the agent trust the file, if it is still as the person saw it in `shown`."""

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


PROPOSER_ADDRESS = "agent@memtui.invalid"


class WaitingWrite(NamedTuple):
    """A write that the agent itself holds back until a person approves it."""

    file: Path
    summary: str
    time: float
    results: Mapping[str, bytes]
    """The files as the agent would leave them."""
    problem: str | None = None
    """Why the agent would refuse to carry it out."""


class ReviewRules:
    """These defaults suit an agent that proposes nothing of its own accord."""

    gated_prefixes: tuple[str, ...] = ()
    """How the branches begin that the agent merges of its own accord, which the gate can take back."""
    rehearsal_file = ("notes.md", "")
    """The path and the frontmatter of a file in context, for the gate's rehearsal to change."""
    litter: tuple[str, ...] = ()
    """The folders, each with its slash, that the agent's harness leaves wherever it runs. They are no memory."""
    waiting_folder: Path | None = None
    """Where the agent keeps a JSON file for each write that waits for approval, until that is decided."""

    def waiting_write(self, file: Path, data: bytes, snapshot: Snapshot) -> WaitingWrite:
        """What one of those files would do to `snapshot`."""
        raise NotImplementedError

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
