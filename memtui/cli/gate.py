"""Commands for the gate, and the entry that its hook calls."""

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memtui import wording
from memtui.cli.output import print_json, say, warn
from memtui.cli.root import chosen_memory, json_option, target_option

if TYPE_CHECKING:
    from memtui.changes.desk import Desk
    from memtui.memory.memory import Memory


@click.group()
@target_option
def gate() -> None:
    """Make reflections wait for your approval."""


@gate.command()
@target_option
@click.option("--risky", is_flag=True, help="Hold only reflections that have a warning.")
@json_option
def on(risky: bool, as_json: bool) -> None:
    """Hold reflections from now on, even with memtui closed."""
    from memtui.review.gate import LIMITS
    from memtui.review.gate.switching import turn_on

    desk = _desk()
    _report(desk.memory, as_json, turn_on(desk, risky), LIMITS)


@gate.command()
@target_option
@json_option
def off(as_json: bool) -> None:
    """Stop holding reflections, and put the hooks back as they were."""
    from memtui.review.gate.switching import turn_off

    desk = _desk()
    _report(desk.memory, as_json, turn_off(desk))


@gate.command()
@target_option
@json_option
def status(as_json: bool) -> None:
    """Say whether the gate is on, and whether it works."""
    from memtui.review.gate import LIMITS, gate_status
    from memtui.review.gate.switching import PROMISES

    memory = chosen_memory()
    found = gate_status(memory)
    if as_json:
        _report(memory, as_json)
        return
    say("The gate is on, but may not be working." if found.trouble and found.since else PROMISES[found.mode])
    if found.since:
        say(f"It was turned on {wording.ago(found.since)}.", LIMITS)
    if found.trouble:
        warn(found.trouble)


@gate.command(hidden=True)
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("branch", required=False)
def hook(folder: Path, branch: str | None) -> None:
    """Hold the merge of BRANCH that git has just made. Without one, only clear up after a run that was killed."""
    from memtui.changes.rewinding import recover_rewind
    from memtui.memory.opening import open_memory
    from memtui.review.gate.holding import hold_merge
    from memtui.review.gate.script import HELD

    memory = open_memory(folder)
    is_held = branch is not None and hold_merge(memory, branch)
    recover_rewind(memory)

    from memtui.changes.applying import recover_if_killed  # not sooner: until now, the merge could be seen

    recover_if_killed(memory)
    sys.exit(HELD if is_held else 0)


def _desk() -> "Desk":
    from memtui.changes.desk import Desk
    from memtui.memory.measure import Scale
    from memtui.memory.tokens import Tokenizer
    from memtui.state.config import load_config

    return Desk(chosen_memory(), load_config(), Scale(Tokenizer()))


def _report(memory: "Memory", as_json: bool, *lines: str) -> None:
    from memtui.review.gate import LIMITS, gate_status

    if not as_json:
        say(*lines)
        return
    found = gate_status(memory)
    since = found.since and datetime.fromtimestamp(found.since, UTC).isoformat(timespec="seconds")
    print_json(
        {"on": found.mode != "off", "mode": found.mode, "since": since, "trouble": found.trouble, "limits": LIMITS}
    )
