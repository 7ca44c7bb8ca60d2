"""The `memtui` command and every command under it. A command's module is imported only when it is needed."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Any

import click

from memtui import __version__, cancel
from memtui.cli.options import OPEN, complete_target, target_option
from memtui.errors import MemtuiError, UsageError
from memtui.masking import MASKER, masked
from memtui.system import restart_in_utf8_mode
from memtui.visible import visible

_Commands = list[click.Command]


def _app() -> _Commands:
    from memtui.cli import app

    return [app.open_, app.demo, app.completion]


def _browse() -> _Commands:
    from memtui.cli import browse

    return [browse.agents, browse.ls, browse.prompt, browse.log, browse.show, browse.export]


def _edit() -> _Commands:
    from memtui.cli import edit

    return [
        edit.move,
        edit.mv,
        edit.unpack,
        edit.rm,
        edit.forget,
        edit.edit,
        edit.new,
        edit.replace,
        edit.lock,
        edit.unlock,
    ]


def _undo() -> _Commands:
    from memtui.cli import undo

    return [undo.undo, undo.redo, undo.revert, undo.restore, undo.ops, undo.erase]


def _review() -> _Commands:
    from memtui.cli import review

    return [review.review, review.refusals, review.pin, review.unpin]


def _gate() -> _Commands:
    from memtui.cli import gate

    return [gate.gate]


def _search() -> _Commands:
    from memtui.cli import search

    return [search.search, search.lineage, search.forgotten]


def _facts() -> _Commands:
    from memtui.cli import facts

    return [facts.fates, facts.transcript, facts.confirm, facts.recall]


def _branches() -> _Commands:
    from memtui.cli import branches

    return [branches.compare, branches.branch, branches.merge, branches.bisect]


def _health() -> _Commands:
    from memtui.cli import audit, health

    return [health.check, audit.audit, health.fix, health.dismiss, health.growth, health.fit, health.doctor]


def _sync() -> _Commands:
    from memtui.cli import sync

    return [sync.sync, sync.status]


def _integrate() -> _Commands:
    from memtui.cli import integrate

    return [integrate.track, integrate.integrate]


def _runs() -> _Commands:
    from memtui.cli import runs

    return [runs.propose, runs.task, runs.runs]


SECTIONS: dict[str, dict[Callable[[], _Commands], tuple[str, ...]]] = {
    "Opening": {_app: ("open", "demo", "completion")},
    "Reading": {_browse: ("agents", "ls", "prompt", "log", "show", "export")},
    "Changing": {_edit: ("move", "mv", "unpack", "rm", "forget", "edit", "new", "replace", "lock", "unlock")},
    "Taking back": {_undo: ("undo", "redo", "revert", "restore", "ops", "erase")},
    "Reviewing": {_review: ("review", "refusals", "pin", "unpin"), _gate: ("gate",)},
    "Tracing": {_search: ("search", "lineage", "forgotten"), _facts: ("fates", "transcript", "confirm", "recall")},
    "Exploring": {_branches: ("compare", "branch", "merge", "bisect")},
    "Health": {_health: ("check", "audit", "fix", "dismiss", "growth", "fit", "doctor")},
    "Syncing and tracking": {_sync: ("sync", "status"), _integrate: ("track",)},
    "Working with agents": {_runs: ("propose", "task", "runs"), _integrate: ("integrate",)},
}
"""The sections of the help, and in each the names of the commands, by the function that imports them."""
MODULES = {name: module for section in SECTIONS.values() for module, names in section.items() for name in names}


_FIRST_STEPS = (
    ("memtui", "Open the app. Its footer shows the keys."),
    ("memtui demo", "Try it on five invented agents."),
    ("memtui review", "See what the agent changed, riskiest first."),
    ("memtui search TEXT", "Find what it knows."),
    ("memtui check", "Find what is wrong with the memory."),
    ("memtui undo", "Take back your last change."),
)


def load(name: str) -> click.Command:
    return next(each for each in MODULES[name]() if each.name == name)


def in_section(title: str) -> dict[str, click.Command]:
    return {name: load(name) for names in SECTIONS[title].values() for name in names}


class _Root(click.Group):
    """Anything that names no command is the TARGET and options of `open`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _with_secrets_option(load(cmd_name)) if cmd_name in MODULES else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("To begin with"):
            formatter.write_dl(_FIRST_STEPS)
        for title in SECTIONS:
            with formatter.section(title):
                commands = in_section(title).items()
                formatter.write_dl([(f"{name:10}", each.get_short_help_str(100)) for name, each in commands])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = 0
        while first < len(args) and args[first].startswith(("-C", "--layout", "--show-secrets")):
            first += 2 if args[first] in ("-C", "--layout") else 1
        own = (*MODULES, "-h", "--help", "--version")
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
        from memtui.service import crash

        click.echo(f"memtui: {crash.report(error)}", err=True)
        sys.exit(crash.EXIT_STATUS)
    finally:
        if folders := sys.modules.get("memtui.state.storage"):  # without it, nothing was stored
            folders.close_to_others()
