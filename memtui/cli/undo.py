"""Commands that take changes back or erase a text, and the log of what was done."""

import sys
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from memtui import wording
from memtui.cli.output import print_json, print_table, say
from memtui.cli.preview import Change, changing, changing_checkout, conflict_option
from memtui.cli.root import branch_option, chosen_memory, json_option, target_option
from memtui.errors import MemtuiError
from memtui.system import is_terminal

if TYPE_CHECKING:
    from collections.abc import Callable

    from memtui.changes.apply import Applied
    from memtui.changes.plan import Intent, Plan
    from memtui.changes.staging import Staging
    from memtui.git.objects import Commit


def _commit(change: Change, revision: str) -> "Commit":
    from memtui.history.points import find_point

    return find_point(change.opened.repo, revision)


@click.command()
@click.option("--skip", is_flag=True, help="Keep the newest change for good, so that undo reaches the one before.")
@conflict_option
@changing
def undo(change: Change, skip: bool) -> None:
    """Take back your last change, as a new commit."""
    from memtui.changes import revert as reverting
    from memtui.service.action import action_for

    change.run(action_for(change.opened, "", partial(reverting.skip_undo if skip else reverting.undo, change.opened)))


@click.command()
@conflict_option
@changing
def redo(change: Change) -> None:
    """Make again the change that was last undone."""
    from memtui.changes import revert as reverting
    from memtui.service.action import action_for

    change.run(action_for(change.opened, "", partial(reverting.redo, change.opened)))


@click.command()
@click.option("--path", "paths", multiple=True, metavar="PATH", help="Only what it did to this file or folder.")
@click.option("--fact", "texts", multiple=True, metavar="TEXT", help="Only what it did to facts that hold this text.")
@conflict_option
@click.argument("revisions", metavar="REV...", nargs=-1, required=True)
@changing
def revert(change: Change, revisions: tuple[str, ...], paths: tuple[str, ...], texts: tuple[str, ...]) -> None:
    """Take back commits, or parts of them, keeping what came after."""
    from memtui.changes import revert as reverting

    commits = [_commit(change, revision) for revision in revisions]
    picked = None
    if paths or texts:
        picked = reverting.parts_matching(change.opened.memory, commits, list(map(change.path, paths)), texts)
        if not picked:
            raise MemtuiError("no such file or fact was changed there; `memtui show` lists what was")
    from memtui.service.action import action_for

    change.run(action_for(change.opened, "", partial(reverting.revert, commits=commits, picked=picked)))


@click.command()
@click.argument("revision", metavar="REV")
@click.argument("path", required=False)
@changing
def restore(change: Change, revision: str, path: str | None) -> None:
    """Bring a file, a folder or everything back to how it was at REV."""
    from memtui.changes import revert as reverting
    from memtui.service.action import action_for

    change.run(
        action_for(
            change.opened,
            "",
            partial(reverting.restore, commit=_commit(change, revision), path=change.path(path) if path else ""),
        )
    )


@click.command()
@target_option
@branch_option
@json_option
def ops(as_json: bool) -> None:
    """List what you did to this memory, newest first."""
    from memtui.state.operations import OperationLog, undone_ids

    operations = OperationLog(chosen_memory().work_folder).read()[::-1]
    undone = undone_ids(operations[::-1])
    if as_json:
        print_json(
            [
                {key: getattr(each, key) for key in ("id", "action", "title", "reason", "commit")}
                | {"date": datetime.fromtimestamp(int(each.time), UTC).isoformat(), "undone": each.id in undone}
                for each in operations
            ]
        )
    elif operations:
        print_table(
            [
                [
                    wording.age(each.time),
                    (each.commit or "")[:7],
                    each.title + " (undone)" * (each.id in undone),
                    "" if each.reason == each.title else each.reason.partition("\n")[0],
                ]
                for each in operations
            ],
            right={0},
        )
    else:
        say("You have not changed this memory with memtui yet.")


@click.command()
@click.argument("text")
@changing_checkout
def erase(change: Change, text: str) -> None:
    """Remove a secret from the memory and from all that memtui stored.

    This cannot be undone. With - as TEXT it is read from standard input, which keeps it out of your shell's history.
    """
    from memtui.review.erase.erasure import Erasure

    if text == "-" and is_terminal(sys.stdin):
        text = click.prompt("Text to erase", hide_input=True, err=True)
    elif text == "-":
        text = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
    erasure = Erasure(change.opened, text)
    extra: dict[str, Any] = {"still_stored": None}

    def recipe(stage: "Staging") -> "Intent":
        intent = erasure.recipe(stage)
        extra.update(history=erasure.holders._asdict(), left_out=erasure.left_out)
        return intent

    def apply(plan: "Plan", reason: str, waiting: "Callable[[str], None]") -> "Applied":
        applied = erasure.apply(plan, reason, waiting)
        extra["still_stored"] = erasure.leftovers + erasure.elsewhere
        return applied

    from memtui.service.action import action_for

    applied = replace(change, extra_json=extra).run(action_for(change.opened, "", recipe)._replace(apply=apply))
    if erasure.leftovers:
        raise MemtuiError(erasure.outcome)
    if applied and not change.as_json:
        say(erasure.outcome)
