"""Commands that attach memtui to an agent or a folder: `integrate` and `track`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memtui import wording
from memtui.agents import Integration
from memtui.agents.registry import INTEGRATIONS
from memtui.cli.options import given_target, json_option, memory_options
from memtui.cli.output import print_json, print_table, say, warn
from memtui.errors import UsageError
from memtui.system import is_terminal

if TYPE_CHECKING:
    from memtui.memory.tracking.registry import Tracked
    from memtui.memory.tracking.snapshots import SnapshotReport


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
@click.option("--watch", is_flag=True, help="Keep running, and take a snapshot at each change.")
@click.option("--restore", is_flag=True, help="Write the last snapshot's files back, if the folder was deleted.")
@click.option("--moved-from", type=_PATH, metavar="OLD", help="Go on with the history of a folder that is now DIR.")
@click.option("--after-turn", is_flag=True, hidden=True)
@click.option("--status-line", is_flag=True, hidden=True)
@memory_options
@click.argument("folder", metavar="[DIR]", type=_PATH, required=False)
def track(
    folder: Path | None,
    watch: bool,
    restore: bool,
    moved_from: Path | None,
    after_turn: bool,
    status_line: bool,
    as_json: bool,
) -> None:
    """Keep a history of DIR in memtui's data folder. Without DIR, list the tracked folders."""
    from memtui.service import tracking
    from memtui.service.integrations import save_status_line, status_line_of, track_after_turn

    if status_line:
        if agent := given_target():
            say(status_line_of(agent))
        else:
            save_status_line()
        return
    if after_turn:
        track_after_turn(None if is_terminal(sys.stdin) else sys.stdin.buffer.read())
        return
    if folder is None and (target := given_target()):
        folder = tracking.folder_named(target)
    if folder is None:
        if watch or restore or moved_from:
            raise UsageError("name the folder")
        _list(tracking.tracked_folders(), as_json)
        return
    folder = folder.resolve()
    restored = tracking.reconnect(folder, moved_from, restore)
    if restore:
        warn(f"Restored {wording.count(restored, 'file')}.")
    tracked, taken = tracking.start_tracking(folder)
    if as_json:
        print_json(_json(tracked) | {"snapshot": taken.commit, "skipped": taken.skipped})
    else:
        say(f"Tracking {tracked.path}; its history is in {tracked.home}.")
    _report(taken, quiet=as_json)
    if watch:
        tracking.keep_tracking(tracked, _report, lambda error: warn(f"memtui: {error}"))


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


def _report(taken: "SnapshotReport", quiet: bool = False) -> None:
    if taken.commit and not quiet:
        say(f"{taken.commit[:7]}  {taken.summary}")
        sys.stdout.flush()
    warn(*filter(None, [taken.trouble]))
