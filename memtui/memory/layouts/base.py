"""What memtui needs to know about one kind of agent."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from enum import StrEnum
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar, Literal, NamedTuple

from memtui import wording
from memtui.git.checkout import DiskFile
from memtui.git.objects import Commit, Person
from memtui.git.repository import Repository
from memtui.memory.layouts.cuts import Cut
from memtui.memory.layouts.reviewing import ReviewRules
from memtui.memory.layouts.writing import WriteRules
from memtui.memory.links import Resolver, resolve_link
from memtui.memory.snapshot import Snapshot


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
    commit: str
    time: float
    file: Path


class Turn(NamedTuple):
    """One message of a transcript."""

    speaker: str
    """One of person, agent, tool and system."""
    text: str
    detail: str = ""
    """For a tool's output, the call that produced it."""


class Reflecting(NamedTuple):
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
    """One agent's conventions, for one repository. Nothing outside a layout knows them."""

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
    splits_items: ClassVar[bool] = False
    """Whether each sentence of a list item is a fact. It must be the same throughout a family."""
    resets_git: ClassVar[bool] = False
    """Whether a .git in the folder is the agent's working state and no history. memtui leaves that alone."""

    def __init__(self, repo: Repository) -> None:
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
    def last_used(cls, folder: Path) -> str | None:
        """The id of the agent that last worked in `folder`."""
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

    def prompt_needs(self) -> tuple[str, ...] | None:
        """If an edited file's cost depends on no other file, the paths that must be there beside it; else None."""
        return None

    def prompt_paths(self) -> tuple[str, ...]:
        """The files that the agent loads from disk by name, even if git ignores them."""
        return ()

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

    def file_rules(self, snapshot: Snapshot) -> FileRules:
        return FileRules()

    def write_rules(self) -> WriteRules:
        return WriteRules()

    def review_rules(self) -> ReviewRules:
        return ReviewRules()

    def skills_prompt(self, snapshot: Snapshot) -> str:
        """What the memory's skills add to every request."""
        return ""

    def conversation(self, prompt: Prompt) -> Conversation | None:
        """The agent's latest conversation, compared with the current `prompt`."""
        return None

    def compiled(self) -> Compiled | None:
        """None if the agent keeps no prompt here. It must be quick."""
        return None

    def why_outdated(self, compiled: Compiled) -> str | None:
        """A sentence on why the agent may no longer compile that commit in that way."""
        return None

    def hook_faults(self) -> Iterator[str]:
        """Why the agent's own git hooks cannot work, each with its cure."""
        yield from ()

    def transcript(self, name: str) -> tuple[Turn, ...] | None:
        """The transcript that a commit names, or None if it is gone."""
        return None

    def reflecting(self) -> Reflecting | None:
        """None if this agent does not reflect."""
        return None

    def agent_link(self, agent_id: str) -> str | None:
        return None
