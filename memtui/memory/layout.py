"""The interface that each agent's package implements: what memtui needs to know to read, change and review a memory."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from enum import StrEnum
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from memtui import wording
from memtui.errors import MemtuiError
from memtui.git.checkout import Checkout, DiskFile
from memtui.git.objects import Commit, Person
from memtui.git.repository import EntryPair, Repository
from memtui.memory.document import Document
from memtui.memory.facts import MARKDOWN, Fact, FactRules
from memtui.memory.links import Resolver, resolve_link
from memtui.memory.snapshot import Snapshot

if TYPE_CHECKING:
    from memtui.memory.gate import GateHooks


class Cut(NamedTuple):
    hidden: tuple[tuple[int, int], ...]
    """Spans of the file's text, in order."""
    loaded: str
    """What the model gets instead of the file."""
    rule: str
    """The agent's limit, as a sentence."""
    is_intended: bool = False
    """Whether the file itself asks for it, so that it is no fault."""

    def facts(self, document: Document) -> list[Fact]:
        """The facts that do not reach the model whole, headings and markup among them."""
        found, start, spans = [], 0, list(reversed(self.hidden))
        for fact in document.facts:
            while spans and spans[-1][1] <= start:
                spans.pop()
            if spans and spans[-1][0] < start + len(fact.body):
                found.append(fact)
            start += len(fact.source)
        return found

    def claims(self, document: Document) -> list[Fact]:
        return [fact for fact in self.facts(document) if fact.is_claim]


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


class Tier(StrEnum):
    CONTEXT = "context"
    EXTERNAL = "external"
    SKILL = "skill"


class Tag(StrEnum):
    REFLECTION = "reflection"
    DEFRAG = "defrag"
    INIT = "init"
    AGENT = "agent"
    HUMAN = "human"
    MERGE = "merge"
    UNKNOWN = "unknown"


class Agent(NamedTuple):
    """The owner of one memory."""

    id: str
    name: str
    path: Path
    home: str = ""
    """Where it runs, in a word or two."""
    last_active: float = 0
    project: Path | None = None
    """The folder that it works in, if the memory belongs to one. It may be gone."""
    orphaned: str | None = None
    """Why nothing will load this memory again, if that is so."""


class Stranding(NamedTuple):
    """How a memory that is named after its project has come apart from it."""

    successors: tuple[Agent, ...] = ()
    """For an orphaned memory, those that it may belong in, likeliest first. Their folders need not exist."""
    strays: tuple[Agent, ...] = ()
    """Orphaned memories that may belong in this one."""
    sharers: tuple[Path, ...] = ()
    """The projects that all load this memory, if there are several."""
    parting_advice: str = ""
    """How to give each of those its own."""


class Program(NamedTuple):
    """The program that runs an agent, as far as the files on this machine tell."""

    name: str
    version: str | None
    """None if it is not recorded here."""
    tested: tuple[str, ...]
    """The versions that memtui was run against."""
    followed: str
    """The tested version whose rules memtui applies to this agent."""


class Attribution(NamedTuple):
    tag: Tag
    agent_id: str | None = None
    parent_agent_id: str | None = None
    transcript: str | None = None


CALLER_TRAILER = "Memtui-Caller"
"""Marks a commit that memtui made for an agent, and not for a person."""


def memtuis_tag(commit: Commit) -> Tag | None:
    """Who had memtui make this commit, if it is one of memtui's."""
    if "memtui-op" not in commit.trailers:
        return None
    return Tag.AGENT if CALLER_TRAILER.lower() in commit.trailers else Tag.HUMAN


class Prompt(NamedTuple):
    """The memory as the model receives it."""

    parts: tuple[str, ...] = ()
    """Each starts a line, so that it can be counted alone."""
    left_out: Mapping[str, str] = MappingProxyType({})
    """Files that one would expect in it, each with the reason why it is not."""
    cuts: Mapping[str, Cut] = MappingProxyType({})
    """Files of which it holds only a part."""
    cut_warning: str = ""
    """The end of the text, if that is the agent's own note on a cut. It may quote what was not loaded."""

    @property
    def text(self) -> str:
        return "".join(self.parts)


class Outside(NamedTuple):
    """A file that loads with the memory but is no part of it. memtui shows it and never changes it."""

    path: Path
    file: DiskFile
    loaded: str


class Budget(NamedTuple):
    used: int
    limit: int
    unit: Literal["token", "character", "line", "byte"]
    source: str
    """Whose limit it is."""


class Conversation(NamedTuple):
    """What is on disk about one conversation. None is what is not known."""

    title: str
    model: str | None
    window: int | None
    system_prompt: str | None
    memory: str | None
    messages: tuple[str, ...] | None
    reported_tokens: int | None
    stale_advice: str | None
    """What to do about it, if the conversation runs on an older memory."""


class Compiled(NamedTuple):
    """The memory as the agent itself last compiled it."""

    text: str
    commit: str | None
    """None if the agent read the files on disk."""
    time: float
    file: Path


class Write(NamedTuple):
    """What one recorded tool call did to one file of this memory. A call that failed wrote nothing."""

    path: str
    """Within the memory."""
    text: str
    """The passage that it put there, or the whole file."""
    replaced: str = ""
    """The passage that it took out, or a part of that, if the call names one."""
    is_whole: bool = False
    """Whether `text` is all that the file then held. For a deleted file it is empty."""


class Turn(NamedTuple):
    """One message of a transcript."""

    speaker: str
    """One of person, agent, tool and system."""
    text: str
    detail: str = ""
    """For a tool's output, the call that produced it. For a turn with `writes`, the call that made them."""
    tool: str = ""
    """For a tool's output, the tool's name."""
    address: str = ""
    """For a tool's output, what it was asked for: a URL, a path, a query or a command."""
    is_echo: bool = False
    """Whether it only repeats this memory, as a read of its files or the receipt of a write does. That is no source."""
    writes: tuple[Write, ...] = ()
    """A call that wrote this memory is a turn of the agent's own, whose `text` is what it wrote."""
    time: float = 0
    """In seconds since the epoch. A turn with `writes` must have it."""


class ReflectionStatus(NamedTuple):
    """When the agent learns from its conversations, as its harness resolves that."""

    trigger: str
    step_count: int | None
    merge: str
    summary: str
    """Those three in words."""
    steps_since: int | None
    """In the latest conversation. None if none is on this machine."""
    last_success: float | None
    advice: str
    transcript: Path | None

    @property
    def progress(self) -> str:
        if self.steps_since is None and self.last_success is None:
            return "its progress is not recorded here"
        steps = "unknown steps" if self.steps_since is None else wording.count(self.steps_since, "step")
        if self.last_success is None:
            return f"{steps} so far; none has succeeded yet"
        return f"{steps} since the last, which succeeded {wording.ago(self.last_success)}"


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


class Layout(ABC):
    """One agent's conventions, for one repository. Nothing outside its package knows them."""

    name: ClassVar[str]
    title: ClassVar[str]
    family: ClassVar[str]
    """A memory keeps its family, and may pass between that family's layouts in its history."""
    names: ClassVar[tuple[str, ...]] = ()
    """If the folder holds more than the memory, globs for the top-level names that are memory."""
    signs: ClassVar[tuple[str, ...]] = ()
    """Files that suggest this agent's memory where the repository cannot be read."""
    reads_disk: ClassVar[bool] = False
    """Whether the prompt comes from the files on disk, and not from HEAD."""
    fact_rules: ClassVar[FactRules] = MARKDOWN
    """How its files are cut into facts. It must be the same throughout a family."""
    resets_git: ClassVar[bool] = False
    """Whether a .git in the folder is the agent's working state and no history. memtui leaves that alone."""
    signature: ClassVar[str] = ""
    """A pattern for the author or co-author of this agent's commits, in any folder that it works in."""

    def __init__(self, repo: Repository, all_layouts: Sequence[type["Layout"]]) -> None:
        self.repo, self.all_layouts = repo, all_layouts

    @classmethod
    def discover(cls) -> Iterator[Agent]:
        """The memories that this kind of agent keeps on this machine."""
        yield from ()

    @classmethod
    def discovery_problems(cls) -> Iterator[str]:
        """Why `discover` may have missed some."""
        yield from ()

    @classmethod
    def claims(cls, folder: Path) -> bool:
        """Whether the folder's place, or a few names in it, show that it is this agent's memory. It must be quick."""
        return False

    @classmethod
    def calling_agent(cls, on_own_memory: bool) -> Person | None:
        """This kind of agent, if the environment shows that it started this process."""
        return None

    @classmethod
    def last_used(cls, folder: Path) -> str | None:
        """The id of the agent that last worked in `folder`."""
        return None

    @classmethod
    def memory_of_turn(cls, event: bytes) -> Path | None:
        """The memory that this input of `track --after-turn` is about, if this agent's hook sent it."""
        return None

    @classmethod
    def memory_of_project(cls, folder: Path) -> Path | None:
        """The memory that a session in `folder` would use, if this agent has a status line. It need not exist."""
        return None

    @abstractmethod
    def fits(self, snapshot: Snapshot) -> bool:
        """Whether the agent would read this revision by this layout's rules."""

    @abstractmethod
    def owns_repository(self) -> bool:
        """Whether the agent has marked the whole repository as its memory."""

    @abstractmethod
    def resembles(self, snapshot: Snapshot) -> bool:
        """Whether the files themselves look like this agent's memory."""

    @abstractmethod
    def agent(self) -> Agent: ...

    @abstractmethod
    def tier(self, path: str) -> Tier: ...

    @abstractmethod
    def prompt(self, snapshot: Snapshot) -> Prompt: ...

    @abstractmethod
    def budget(self, snapshot: Snapshot, tokens: int) -> Budget:
        """The agent's own limit on what is in context, given the prompt's cost in `tokens`."""

    @abstractmethod
    def attribute(self, commit: Commit) -> Attribution: ...

    def program(self) -> Program | None:
        """None if memtui was never run against this kind of agent."""
        return None

    def stranding(self, project: Path | None = None) -> Stranding:
        """`project` is where the person says that the project is now."""
        return Stranding()

    def last_transcript(self) -> Path | None:
        reflecting = self.reflection_status()
        return reflecting.transcript if reflecting else None

    def prompt_needs(self) -> tuple[str, ...] | None:
        """If an edited file's cost depends on no other file, the paths that must be there beside it; else None."""
        return None

    def prompt_paths(self) -> tuple[str, ...]:
        """The files that the agent loads from disk by name, even if git ignores them."""
        return ()

    def disk_paths(self) -> tuple[str, ...]:
        """The files that are memory even if git ignores them."""
        return self.prompt_paths()

    def outside(self) -> Mapping[str, Outside]:
        """By the name that each is shown under."""
        return {}

    def notices(self) -> Iterator[str]:
        """Why the agent may load something other than `prompt`: a broken settings file, say."""
        yield from ()

    def resolver(self, snapshot: Snapshot) -> Resolver:
        return lambda link, source: resolve_link(link, source, snapshot.files)

    def is_log(self, path: str) -> bool:
        """Whether the file tells what was so at the time, and makes no claim about now."""
        return False

    def origin(self, snapshot: Snapshot, path: str) -> str | None:
        """The transcript that the file says it came from."""
        return None

    def retold_from(self, snapshot: Snapshot, path: str, text: str) -> str | None:
        """For a fact in a file that the agent rebuilds from notes on its conversations, the likeliest transcript."""
        return None

    def file_rules(self, snapshot: Snapshot) -> FileRules:
        return FileRules()

    def write_rules(self) -> WriteRules:
        return WriteRules()

    def review_rules(self) -> ReviewRules:
        return ReviewRules()

    def gate_hooks(self) -> "GateHooks | None":
        """For an agent that writes its files itself, the hooks with which a gate holds them."""
        return None

    def skills_prompt(self, snapshot: Snapshot) -> str:
        """What the memory's skills add to every request."""
        return ""

    def conversation(self, prompt: Prompt) -> Conversation | None:
        """The agent's latest conversation, compared with the current `prompt`."""
        return None

    def compiled(self) -> Compiled | None:
        """None if the agent keeps no prompt here. It must be quick."""
        return None

    def recorded_lengths(self, snapshot: Snapshot) -> str | None:
        """If `compiled` lists only each file's length, that list for `snapshot`."""
        return None

    def why_outdated(self, compiled: Compiled) -> str | None:
        """A sentence on why the agent may no longer compile that commit in that way."""
        return None

    def hook_faults(self) -> Iterator[str]:
        """Why the agent's own git hooks cannot work, each with its cure."""
        yield from ()

    def transcript(self, name: str) -> tuple[Turn, ...] | None:
        """The transcript that a commit or `transcripts` names, or None if it is gone. Damaged records are skipped."""
        return None

    def transcripts(self, since: float) -> Mapping[str, float]:
        """The transcripts that may record a write to this memory at or after `since`, each with its last change.

        It must be quick, and must not raise: one is read only when that time has changed.
        """
        return {}

    def reflection_status(self) -> ReflectionStatus | None:
        """None if this agent does not reflect."""
        return None

    def agent_link(self, agent_id: str) -> str | None:
        return None
