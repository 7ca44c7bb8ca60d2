"""Commands for the gate, and the entry that its hook calls."""

import os
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memtui import wording
from memtui.cli.output import print_json, say
from memtui.cli.root import chosen_memory, given_layout, json_option, target_option

if TYPE_CHECKING:
    from memtui.changes.open_memory import OpenMemory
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
    from memtui.review.gate.status import LIMITS
    from memtui.review.gate.switch import turn_on

    opened = _opened()
    _report(opened.memory, as_json, turn_on(opened, risky), LIMITS)


@gate.command()
@target_option
@json_option
def off(as_json: bool) -> None:
    """Stop holding reflections, and put the hooks back as they were."""
    from memtui.review.gate.switch import turn_off

    opened = _opened()
    _report(opened.memory, as_json, turn_off(opened))


@gate.command()
@target_option
@json_option
def status(as_json: bool) -> None:
    """Rehearse a reflection, and say whether the gate holds."""
    from memtui.review.gate.escapes import SYNCED
    from memtui.review.gate.status import LIMITS, gate_status
    from memtui.review.gate.switch import PROMISES, REHEARSED

    memory = chosen_memory()
    found = gate_status(memory, rehearse=True)
    if as_json:
        _report(memory, as_json)
        return
    say(found.trouble or PROMISES[found.mode] + f" {REHEARSED}" * found.holds)
    if found.since:
        say(f"It was turned on {wording.ago(found.since)}.", LIMITS)
    if synced := sum(each.cause == SYNCED for each in found.escapes):
        say(f"Since then, {wording.count(synced, 'reflection')} arrived by a sync.")


@gate.command(hidden=True, context_settings={"allow_extra_args": True})
@target_option
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--before", default="ORIG_HEAD")
@click.option("--failed")
def hook(folder: Path, before: str, failed: str | None) -> None:
    """Hold the reflection, if any, that a merge onto --before brought."""
    from memtui.agents.memories import open_memory
    from memtui.review.gate.hook import hold_merge
    from memtui.review.gate.script import HELD, REHEARSAL

    if real := os.environ.get(REHEARSAL):
        from memtui.review.gate.rehearsal import open_scratch

        memory = open_memory(Path(real), layout=given_layout())
        is_held = hold_merge(open_scratch(folder, given_layout()), before, real=memory)
    else:
        is_held = hold_merge(memory := open_memory(folder, layout=given_layout()), before, failed)
        from memtui.review.gate.switch import bring_up_to_date  # not sooner: until now, the merge could be seen

        bring_up_to_date(memory)
    sys.exit(HELD if is_held else 0)


def _opened() -> "OpenMemory":
    from memtui.changes.open_memory import OpenMemory
    from memtui.memory.measure import Scale
    from memtui.memory.tokens import Tokenizer
    from memtui.state.config import load_config

    return OpenMemory(chosen_memory(), load_config(), Scale(Tokenizer()))


def _report(memory: "Memory", as_json: bool, *lines: str) -> None:
    from memtui.review.gate.status import LIMITS, gate_status

    if not as_json:
        say(*lines)
        return
    found = gate_status(memory)
    since = found.since and datetime.fromtimestamp(found.since, UTC).isoformat(timespec="seconds")
    print_json({"on": found.holds, "mode": found.mode, "since": since, "trouble": found.trouble, "limits": LIMITS})
