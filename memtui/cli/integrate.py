"""Commands that attach memtui to an agent or a folder: `integrate` and `track`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memtui import wording
from memtui.agents import Integration
from memtui.agents.registry import INTEGRATIONS
from memtui.cli.output import print_json, print_table, say, warn
from memtui.cli.root import given_target, json_option, target_option
from memtui.errors import MemtuiError, UsageError
from memtui.system import is_terminal

if TYPE_CHECKING:
    from memtui.memory.tracking.registry import Tracked
    from memtui.memory.tracking.snapshots import Taken


@click.group()
def integrate() -> None:
    """Connect memtui to an agent."""


def _add_subcommand(integration: Integration) -> None:
    def run(as_json: bool = False, **flags: bool) -> None:
        from memtui.service.integrations import run_integration

        report = run_integration(integration.name, flags)
        if as_json:
            print_json(report.json)
        else:
            say(*report.lines)

    options = [click.Option([name], is_flag=True, help=text) for name, text in integration.flags.items()]
    command = integrate.command(integration.name, help=integration.help, params=list(options))
    command(json_option(run) if integration.has_json else run)


for _integration in INTEGRATIONS.values():
    _add_subcommand(_integration)


_PATH = click.Path(path_type=Path)


@click.command()
@target_option
@click.option("--watch", is_flag=True, help="Keep running, and take a snapshot at each change.")
@click.option("--restore", is_flag=True, help="Write the last snapshot's files back, if the folder was deleted.")
@click.option("--moved-from", type=_PATH, metavar="OLD", help="Go on with the history of a folder that is now DIR.")
@click.option("--after-turn", is_flag=True, hidden=True)
@json_option
@click.argument("folder", metavar="[DIR]", type=_PATH, required=False)
def track(
    folder: Path | None, watch: bool, restore: bool, moved_from: Path | None, after_turn: bool, as_json: bool
) -> None:
    """Keep a history of DIR in memtui's data folder. Without DIR, list the tracked folders."""
    from memtui.agents.memories import require_memory
    from memtui.memory.tracking import registry
    from memtui.review.starting import start_tracking
    from memtui.system import expand_home

    if after_turn:
        _after_turn()
        return
    if folder is None and (target := given_target()):
        known = registry.tracked_at(expand_home(target))  # it may be gone, and then it cannot be opened
        folder = known.path if known else require_memory(target).path
    if folder is None:
        if watch or restore or moved_from:
            raise UsageError("name the folder")
        _list(registry.tracked_folders(), as_json)
        return
    folder = folder.resolve()
    if moved_from:
        registry.repoint(moved_from.resolve(), folder)
    if restore:
        warn(f"Restored {wording.count(registry.restore_folder(folder), 'file')}.")
    tracked, taken = start_tracking(folder)
    if as_json:
        print_json(_json(tracked) | {"snapshot": taken.commit, "skipped": taken.skipped})
    else:
        say(f"Tracking {tracked.path}; its history is in {tracked.home}.")
    _report(taken, quiet=as_json)
    if watch:
        _watch(tracked)


def _json(tracked: "Tracked") -> dict[str, object]:
    return {"path": str(tracked.path), "history": str(tracked.home), "exists": os.path.lexists(tracked.path)}


def _list(folders: list["Tracked"], as_json: bool) -> None:
    if as_json:
        print_json([_json(each) for each in folders])
    else:
        rows = [
            [str(each.path), "" if os.path.lexists(each.path) else "gone; --restore brings it back"] for each in folders
        ]
        print_table(rows or [["No folder is tracked. `memtui track DIR` starts."]])


def _report(taken: "Taken", quiet: bool = False) -> None:
    if taken.commit and not quiet:
        say(f"{taken.commit[:7]}  {taken.summary}")
        sys.stdout.flush()
    warn(*filter(None, [taken.trouble]))


def _watch(tracked: "Tracked") -> None:
    import threading

    from memtui.git.repository import Repository
    from memtui.git.watch import watch
    from memtui.memory.tracking import catch_up

    repo, last_error = Repository(tracked.location), ""

    def changed() -> None:
        nonlocal last_error
        try:
            _report(catch_up(repo))
            last_error = ""
        except MemtuiError as error:
            warn(*[f"memtui: {error}"] * (str(error) != last_error))
            last_error = str(error)

    stop = threading.Event()
    watcher = threading.Thread(target=watch, args=(tracked.location, changed, stop))
    watcher.start()
    try:
        while watcher.is_alive():
            watcher.join(3600)
    except KeyboardInterrupt:
        stop.set()
        watcher.join()


def _after_turn() -> None:
    """Snapshot every tracked folder, and begin with this project's memory if it is new."""
    from contextlib import suppress

    from memtui.agents.memories import memory_of_turn
    from memtui.memory.tracking import tracked_folders
    from memtui.review.starting import start_tracking

    own = None if is_terminal(sys.stdin) else memory_of_turn(sys.stdin.buffer.read())
    known = (each.path for each in tracked_folders())
    for folder in dict.fromkeys([*filter(None, [own]), *known]):
        with suppress(MemtuiError):  # the app and `track` say what is wrong; a hook has nobody to tell
            start_tracking(folder)
