"""What a layout can tell of its agent's conversations: their prompts, their turns, and when it learns from them."""

from pathlib import Path
from typing import NamedTuple

from memtui import wording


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
    reads: tuple[str, ...] = ()
    """For a tool's output, the paths within this memory that it read, or in which a search found something."""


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
