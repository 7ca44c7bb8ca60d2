"""The options that commands share, and the memory that they choose."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from memtui.agents.registry import LAYOUT_NAMES
from memtui.errors import UsageError
from memtui.visible import visible

if TYPE_CHECKING:
    from memtui.memory.memory import Memory

_Function = TypeVar("_Function", bound=Callable[..., Any])
OPEN = "open"


def complete_target(ctx: click.Context, param: click.Parameter | None, incomplete: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    from memtui.service.opening import discover

    if incomplete.startswith((".", "~")) or os.sep in incomplete:
        return [CompletionItem(incomplete, type="dir")]
    names = {visible(name) for agent in discover().agents for name in (agent.name, agent.id)}
    return [CompletionItem(name) for name in sorted(names) if name.startswith(incomplete)]


def _remember(ctx: click.Context, param: click.Parameter, value: str | None) -> None:
    """These options may stand before or after the command, so all contexts share their values."""
    if value is not None:
        ctx.meta[param.opts[0]] = value


_layout_option = click.option(
    "--layout",
    type=click.Choice(LAYOUT_NAMES),
    metavar="NAME",
    expose_value=False,
    callback=_remember,
    help=f"Read the memory as one of {', '.join(LAYOUT_NAMES)}.",
)


def target_option(function: _Function) -> _Function:
    return click.option(
        "-C",
        metavar="TARGET",
        expose_value=False,
        callback=_remember,
        shell_complete=complete_target,
        help="The memory: a path, an agent's name or its id.",
    )(_layout_option(function))


branch_option = click.option(
    "--branch",
    metavar="NAME",
    expose_value=False,
    callback=_remember,
    help="Work on this branch. The agent stays on its own.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

all_option = click.option("--all", "everywhere", is_flag=True, help="In every memory on this machine.")


def memory_options(function: _Function) -> _Function:
    """What nearly every command takes: the choice of a memory, and --json."""
    return target_option(json_option(function))


def refuse_one_memory() -> None:
    """For a command that was given --all."""
    if given := [name for name in ("-C", "--layout") if name in click.get_current_context().meta]:
        raise UsageError(f"--all is every memory, so it cannot go with {given[0]}")


def given_target() -> str | None:
    return click.get_current_context().meta.get("-C")


def given_layout() -> str | None:
    return click.get_current_context().meta.get("--layout")


def chosen_memory() -> "Memory":
    from memtui.service.opening import memory_for_command

    return memory_for_command(given_target(), given_layout(), click.get_current_context().meta.get("--branch"))
