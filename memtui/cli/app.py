"""Commands that open the app, and shell completion."""

import gc
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from memtui.cli.options import OPEN, complete_target, given_layout, given_target, target_option
from memtui.cli.output import say
from memtui.errors import UsageError
from memtui.system import is_terminal

_M_ARENA_MAX = -8

view_option = click.option(
    "--view",
    type=click.Choice(["memory", "history", "review", "health"]),
    default="memory",
    help="The screen to start on.",
)


@click.command(OPEN)
@target_option
@view_option
@click.argument("target", required=False, shell_complete=complete_target)
def open_(target: str | None, view: str) -> None:
    """Open the app. The word `open` can be left out."""
    gc.disable()  # start-up makes no garbage; the app turns collection on after its first frame
    _run_app(given_target() if target is None else target, given_layout(), view)


@click.command()
@view_option
@click.option("--no-open", is_flag=True, help="Only build it, and print its path.")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
def demo(folder: Path | None, view: str, no_open: bool) -> None:
    """Build the demo memory and open it. Without DIR, it is thrown away on quitting."""
    import tempfile

    from memtui.demo import build_demo

    if not no_open:
        _require_terminal()
    with ExitStack() as cleanup:
        if folder is None and no_open:
            folder = Path(tempfile.mkdtemp(prefix="memtui-demo-"))
        elif folder is None:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="memtui-demo-")))
        build_demo(folder)
        if no_open:
            say(str(folder.resolve()))
        else:
            _run_app(str(folder.resolve()), None, view)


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


def _run_app(target: str | None, layout: str | None, view: str) -> None:
    from memtui.service.opening import app_start
    from memtui.ui.app import MemtuiApp

    app = MemtuiApp(*app_start(target, layout), view)
    _require_terminal()
    sys.setswitchinterval(0.001)  # so that background work holds up a key press only briefly
    _share_one_heap()
    app.run()
    if app.failure:
        raise app.failure
    sys.exit(app.return_code)


def _share_one_heap() -> None:
    """glibc gives each thread a heap of its own, so what one job frees the next cannot use."""
    with suppress(OSError, AttributeError, ImportError):
        import ctypes

        if sys.platform == "linux":
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
