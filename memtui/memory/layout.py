"""The interface that each agent's package implements: what memtui needs to know to read, change and review a memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from memtui.git.checkout import DiskFile
from memtui.git.objects import Commit, Person
from memtui.git.repository import Repository
from memtui.memory.conversations import Compiled, Conversation, ReflectionStatus, Turn
from memtui.memory.document import Document
from memtui.memory.facts import MARKDOWN, Fact, FactRules
from memtui.memory.links import Resolver, resolve_link
from memtui.memory.rules import (
    FileRules,
    ReviewRules,
    WriteRules,
)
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
    program: str = ""
    """Its name, where `home` does not give it."""

    @property
    def kind(self) -> str:
        """What a list of all memories says of it, beside its name."""
        return "orphaned" if self.orphaned else f"{self.program} {self.home}".strip()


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


def is_by_memtui(commit: Commit) -> bool:
    return "memtui-op" in commit.trailers


def memtuis_tag(commit: Commit) -> Tag | None:
    """Who had memtui make this commit, if it is one of memtui's."""
    if not is_by_memtui(commit):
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
        """`all_layouts` is for a layout that must recognise the commits of other agents."""
        self.repo = repo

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
    def last_used(cls, folder: Path) -> tuple[str, Path] | None:
        """The id of the agent that last worked in `folder`, and the project that it worked in."""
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

    def conditions(self) -> tuple[object, ...] | None:
        """All outside a commit that its prompt, tiers and file rules depend on. None if that is too much to name."""
        return None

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

    def gives_orders(self, snapshot: Snapshot, path: str) -> bool:
        """Whether the agent takes all that the file says for instructions, in whatever words."""
        return self.tier(path) is Tier.SKILL and path.endswith("/SKILL.md")

    def without_own_marks(self, text: str) -> str:
        """Without the comments that the agent's harness leaves for its own bookkeeping."""
        return text

    def tracks_work(self, snapshot: Snapshot, path: str) -> bool:
        """Whether the file says that it tells how some work stands, and so is meant to be up to date."""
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
