"""Commands for the gate, and the entry that its hook calls."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memtui.cli.options import chosen_memory, given_layout, memory_options, target_option
from memtui.cli.output import date_json, print_json, say
from memtui.cli.preview import open_chosen

if TYPE_CHECKING:
    from memtui.memory.memory import Memory


@click.group()
@target_option
def gate() -> None:
    """Make an agent's changes wait for your approval."""


@gate.command()
@click.option("--risky", is_flag=True, help="Let through what is provably mild.")
@click.option("--own-commits", is_flag=True, help="Where the agent commits, hold its own commits too.")
@memory_options
def on(risky: bool, own_commits: bool, as_json: bool) -> None:
    """Hold reflections or writes from now on, even with memtui closed."""
    from memtui.service.gate import gate_terms, turn_on

    said = turn_on(open_chosen(), risky, own_commits)
    memory = chosen_memory()  # it may have a history only now
    _report(memory, as_json, said, gate_terms(memory)[1])


@gate.command()
@memory_options
def off(as_json: bool) -> None:
    """Stop holding, and put the hooks back as they were."""
    from memtui.service.gate import turn_off

    opened = open_chosen()
    _report(opened.memory, as_json, turn_off(opened))


@gate.command()
@memory_options
def status(as_json: bool) -> None:
    """Rehearse a change, and say whether the gate holds."""
    from memtui.service.gate import read_gate

    memory = chosen_memory()
    _report(memory, as_json, *read_gate(memory, rehearse=True)[1])


@gate.command(hidden=True, context_settings={"allow_extra_args": True})
@target_option
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--before", default="ORIG_HEAD")
@click.option("--failed")
@click.option("--committed", is_flag=True)
def hook(folder: Path, before: str, failed: str | None, committed: bool) -> None:
    """Hold the reflection, if any, that a merge onto --before brought; or the commit that was just made."""
    from memtui.service.gate_hook import run_hook

    sys.exit(run_hook(folder, given_layout(), before, failed, committed))


@gate.command(hidden=True)
@target_option
@click.argument("folder", type=click.Path(path_type=Path))
def hold(folder: Path) -> None:
    """Hold what was written to the memory and is not accepted."""
    from memtui.service.gate_hook import run_hold

    run_hold(folder, given_layout())


def _report(memory: "Memory", as_json: bool, *lines: str) -> None:
    from memtui.service.gate import gate_terms, read_gate

    if not as_json:
        say(*lines)
        return
    found, limits = read_gate(memory)[0], gate_terms(memory)[1]
    since = found.since and date_json(found.since)
    state = {"on": found.holds, "mode": found.mode, "since": since, "trouble": found.trouble}
    print_json(state | {"limits": limits, "own_commits": found.own_commits})
