"""The `memtui` command itself, and the options that its subcommands share."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from memtui import __version__, cancel
from memtui.agents.registry import LAYOUT_NAMES
from memtui.cli import catalog
from memtui.cli.utf8_mode import restart_in_utf8_mode
from memtui.errors import MemtuiError, UsageError
from memtui.masking import MASKER, masked
from memtui.visible import visible

if TYPE_CHECKING:
    from memtui.memory.memory import Memory

_Function = TypeVar("_Function", bound=Callable[..., Any])
OPEN = "open"


class _Root(click.Group):
    """Anything that names no command is the TARGET and options of `open`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(catalog.MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _with_secrets_option(catalog.load(cmd_name)) if cmd_name in catalog.MODULES else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title in catalog.SECTIONS:
            with formatter.section(title):
                commands = catalog.in_section(title).items()
                formatter.write_dl([(f"{name:10}", each.get_short_help_str(100)) for name, each in commands])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = 0
        while first < len(args) and args[first].startswith(("-C", "--layout", "--show-secrets")):
            first += 2 if args[first] in ("-C", "--layout") else 1
        own = (*catalog.MODULES, "-h", "--help", "--version")
        if not ctx.resilient_parsing and (first == len(args) or (first < len(args) and args[first] not in own)):
            args = [*args[:first], OPEN, *args[first:]]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:  # click prints these itself, and they quote the arguments
            if (message := masked(error.format_message())) == error.format_message():
                raise
            raise click.UsageError(message, error.ctx) from None

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        return [*super().shell_complete(ctx, incomplete), *complete_target(ctx, None, incomplete)]


def _show_secrets(ctx: click.Context, param: click.Parameter, value: bool) -> None:
    MASKER.shows_secrets |= value


_SECRETS_OPTION = click.Option(
    ["--show-secrets"], is_flag=True, expose_value=False, callback=_show_secrets, help="Do not mask secrets."
)


def _with_secrets_option(command: click.Command) -> click.Command:
    if _SECRETS_OPTION not in command.params:
        command.params.append(_SECRETS_OPTION)
        for each in command.commands.values() if isinstance(command, click.Group) else ():
            _with_secrets_option(each)
    return command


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


@click.group(
    cls=_Root,
    params=[_SECRETS_OPTION],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    subcommand_metavar="[TARGET | COMMAND [ARGS]...]",
)
@click.version_option(__version__, prog_name="memtui", message="%(prog)s %(version)s")
@target_option
def memtui() -> None:
    """A terminal memory palace for long-lived AI agents.

    With no command, opens the app on TARGET: a path, an agent's name or its id.
    """
    if os.path.expanduser("~") == "~":  # noqa: PTH111 (memtui's own files would go to a folder of that name)
        raise UsageError(f"cannot tell your home folder; set {'USERPROFILE' if sys.platform == 'win32' else 'HOME'}")


def main() -> None:
    restart_in_utf8_mode()
    gc.set_threshold(20_000, 20, 50)  # a full collection stops every thread, and for long in a large memory
    atexit.register(gc.freeze)  # or Python would look for garbage once more on its way out
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    MASKER.shows_secrets = False
    try:
        with cancel.signals_handled():
            memtui(prog_name="memtui")
    except MemtuiError as error:
        message = visible(masked(str(error)), keep="\n")
        click.echo(f"memtui: {message}", err=True)
        sys.exit(error.exit_status)
    except Exception as error:
        if os.environ.get("MEMTUI_DEBUG"):
            raise
        from memtui.cli import crash

        click.echo(f"memtui: {crash.report(error)}", err=True)
        sys.exit(crash.EXIT_STATUS)
    finally:
        if folders := sys.modules.get("memtui.state.storage"):  # without it, nothing was stored
            folders.close_to_others()
