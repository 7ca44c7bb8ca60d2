"""`memtui erase`."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from memtui.cli.changing import Change, changing_checkout
from memtui.cli.output import say
from memtui.errors import MemtuiError
from memtui.git.files import is_terminal

if TYPE_CHECKING:
    from collections.abc import Callable

    from memtui.changes.applying import Applied
    from memtui.changes.plan import Intent, Plan
    from memtui.changes.staging import Staging


@click.command()
@click.argument("text")
@changing_checkout
def erase(change: Change, text: str) -> None:
    """Remove a secret from the memory and from all that memtui stored.

    This cannot be undone. With - as TEXT it is read from standard input, which keeps it out of your shell's history.
    """
    from memtui.review.erasing.erasure import Erasure

    if text == "-" and is_terminal(sys.stdin):
        text = click.prompt("Text to erase", hide_input=True, err=True)
    elif text == "-":
        text = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
    erasure = Erasure(change.desk, text)
    extra: dict[str, Any] = {"still_stored": None}

    def recipe(stage: "Staging") -> "Intent":
        intent = erasure.recipe(stage)
        extra.update(history=erasure.holders._asdict(), left_out=erasure.left_out)
        return intent

    def apply(plan: "Plan", reason: str, waiting: "Callable[[str], None]") -> "Applied":
        applied = erasure.apply(plan, reason, waiting)
        extra["still_stored"] = erasure.leftovers + erasure.elsewhere
        return applied

    applied = replace(change, extra_json=extra).run(recipe, apply)
    if erasure.leftovers:
        raise MemtuiError(erasure.outcome)
    if applied and not change.as_json:
        say(erasure.outcome)
