"""One package for each kind of agent, and what they share.

Each package's `__init__` declares an `AgentKind`. `memtui --help` reads those, so their other imports are late.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathlib import Path

    from memtui.memory.layout import Layout

Layouts = tuple[type["Layout"], ...]


class IntegrationReport(NamedTuple):
    lines: tuple[str, ...]
    json: Mapping[str, object] | None = None
    to_track: tuple["Path", ...] = ()
    """Memories whose history is to begin now, so that the agent's next turn has something to differ from."""


class Integration(NamedTuple):
    """A subcommand of `memtui integrate`."""

    name: str
    help: str
    flags: Mapping[str, str]
    """The help of each, by its name on the command line."""
    run: Callable[..., IntegrationReport]
    """It takes each flag as a keyword."""
    has_json: bool = False


class AgentKind(NamedTuple):
    title: str
    layout_names: tuple[str, ...]
    """What `--layout` takes."""
    layouts: Callable[[], Layouts]
    """Of those that fit a revision, the first wins. The last must fit any."""
    task_command: tuple[str, ...] = ()
    """The example for `command` under `[tasks]` in the config."""
    audit_command: tuple[str, ...] = ()
    """The same for `[audit]`. It prints the model's answer, and has no tool that writes."""
    integration: Integration | None = None
