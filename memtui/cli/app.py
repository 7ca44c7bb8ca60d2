"""Commands that open the app, and shell completion."""

import gc
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memtui.cli.options import OPEN, complete_target, given_layout, given_target, target_option
from memtui.cli.output import say
from memtui.errors import UsageError
from memtui.system import is_terminal

if TYPE_CHECKING:
    from memtui.memory.memory import Memory
    from memtui.service.opening import Discovery
    from memtui.state.config import Config

_M_ARENA_MAX = -8
_VIEWS = click.Choice(["memory", "history", "review", "health"])


@click.command(OPEN)
@target_option
@click.option("--view", type=_VIEWS, default="memory", help="The screen to start on.")
@click.argument("target", required=False, shell_complete=complete_target)
def open_(target: str | None, view: str) -> None:
    """Open the app. The word `open` can be left out."""
    gc.disable()  # start-up makes no garbage; the app turns collection on after its first frame
    from memtui.service.opening import app_start

    _run_app(*app_start(given_target() if target is None else target, given_layout()), view)


@click.command()
@click.option("--view", type=_VIEWS, help="Start on this screen of the main agent, not on the Overview.")
@click.option("--no-open", is_flag=True, help="Only build the main agent's memory, and print its path.")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
def demo(folder: Path | None, view: str | None, no_open: bool) -> None:
    """Open five invented agents. Quitting throws them away, but DIR keeps the main one's memory."""
    import tempfile

    from memtui.demo import build_demo

    if no_open:
        build_demo(folder := folder or Path(tempfile.mkdtemp(prefix="memtui-demo-")))
        say(str(folder.resolve()))
    else:
        _require_terminal()
        _run_demo(folder, view)


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the completion script for a shell."""
    from click.shell_completion import shell_complete

    shell_complete(click.get_current_context().find_root().command, {}, "memtui", "_MEMTUI_COMPLETE", f"{shell}_source")


def _require_terminal() -> None:
    if not (is_terminal(sys.stdin) and is_terminal(sys.stdout)):
        raise UsageError("the app needs a terminal; scripts can use `memtui ls`, `log` and the other commands")
    if not is_terminal(sys.stderr):
        raise UsageError("the app draws on standard error, so that cannot be redirected")


def _run_demo(folder: Path | None, view: str | None) -> None:
    from memtui.demo.machine import demo_machine
    from memtui.service.opening import discover, memory_at

    with demo_machine(folder) as (path, config):
        _run_app(memory_at(path) if view else discover(), config, view or "memory")


def _run_app(start: "Memory | Discovery", config: "Config", view: str) -> None:
    from memtui.ui.app import MemtuiApp

    app = MemtuiApp(start, config, view)
    _require_terminal()
    sys.setswitchinterval(0.001)  # so that background work holds up a key press only briefly
    _share_one_heap()
    try:
        app.run()
    finally:
        app.finish_output()
    if app.failure:
        raise app.failure
    if app.wants_demo:
        _run_demo(None, None)
    sys.exit(app.return_code)


def _share_one_heap() -> None:
    """glibc gives each thread a heap of its own, so what one job frees the next cannot use."""
    with suppress(OSError, AttributeError, ImportError):
        import ctypes

        if sys.platform == "linux":
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
