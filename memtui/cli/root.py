"""The options that commands share, and the memory that they choose."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from memtui.agents.registry import LAYOUT_NAMES
from memtui.masking import MASKER
from memtui.visible import visible

if TYPE_CHECKING:
    from memtui.memory.memory import Memory

_Function = TypeVar("_Function", bound=Callable[..., Any])
OPEN = "open"


def complete_target(ctx: click.Context, param: click.Parameter | None, incomplete: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    from memtui.agents.memories import all_agents

    if incomplete.startswith((".", "~")) or os.sep in incomplete:
        return [CompletionItem(incomplete, type="dir")]
    names = {visible(name) for agent in all_agents() for name in (agent.name, agent.id)}
    return [CompletionItem(name) for name in sorted(names) if name.startswith(incomplete)]


def _remember_target(ctx: click.Context, param: click.Parameter, value: str | None) -> None:
    if value is not None:
        ctx.meta["target"] = value


def _remember_layout(ctx: click.Context, param: click.Parameter, value: str | None) -> None:
    if value is not None:
        ctx.meta["layout"] = value


_layout_option = click.option(
    "--layout",
    type=click.Choice(LAYOUT_NAMES),
    metavar="NAME",
    expose_value=False,
    callback=_remember_layout,
    help=f"Read the memory as one of {', '.join(LAYOUT_NAMES)}.",
)


def target_option(function: _Function) -> _Function:
    return click.option(
        "-C",
        metavar="TARGET",
        expose_value=False,
        callback=_remember_target,
        shell_complete=complete_target,
        help="The memory: a path, an agent's name or its id.",
    )(_layout_option(function))


def _remember_branch(ctx: click.Context, param: click.Parameter, value: str | None) -> None:
    ctx.meta["branch"] = value


branch_option = click.option(
    "--branch",
    metavar="NAME",
    expose_value=False,
    callback=_remember_branch,
    help="Work on this branch. The agent stays on its own.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def given_target() -> str | None:
    return click.get_current_context().meta.get("target")


def given_layout() -> str | None:
    return click.get_current_context().meta.get("layout")


def chosen_memory() -> "Memory":
    from memtui.agents.memories import require_memory

    memory = require_memory(given_target(), given_layout())
    MASKER.lessons.append(lambda: _learn_secrets(memory))
    if memory.write_marker.exists():
        from memtui.changes.apply import recover_if_killed

        recover_if_killed(memory)
    if (memory.state_folder / "gate").exists():
        from memtui.review.gate.switch import bring_up_to_date

        bring_up_to_date(memory)
    branch = click.get_current_context().meta.get("branch")
    return memory if branch is None else memory.on_branch(branch)


def _learn_secrets(memory: "Memory") -> None:
    from memtui.memory.known_secrets import learn_secrets

    learn_secrets(memory)
