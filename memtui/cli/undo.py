"""Commands that take changes back or erase a text, and the log of what was done."""

import sys
from typing import Any

import click

from memtui import wording
from memtui.cli.options import branch_option, chosen_memory, memory_options
from memtui.cli.output import date_json, print_json, print_table, say
from memtui.cli.preview import Invocation, changing, changing_checkout, conflict_option
from memtui.errors import MemtuiError
from memtui.system import is_terminal


@click.command()
@click.option("--skip", is_flag=True, help="Keep the newest change for good, so that undo reaches the one before.")
@conflict_option
@changing
def undo(change: Invocation, skip: bool) -> None:
    """Take back your last change, as a new commit."""
    from memtui.service import changes

    change.run(changes.undo(change.opened, skip))


@click.command()
@conflict_option
@changing
def redo(change: Invocation) -> None:
    """Make again the change that was last undone."""
    from memtui.service import changes

    change.run(changes.redo(change.opened))


@click.command()
@click.option("--path", "paths", multiple=True, metavar="PATH", help="Only what it did to this file or folder.")
@click.option("--fact", "texts", multiple=True, metavar="TEXT", help="Only what it did to facts that hold this text.")
@conflict_option
@click.argument("revisions", metavar="REV...", nargs=-1, required=True)
@changing
def revert(change: Invocation, revisions: tuple[str, ...], paths: tuple[str, ...], texts: tuple[str, ...]) -> None:
    """Take back commits, or parts of them, keeping what came after."""
    from memtui.service import changes

    change.run(changes.revert_matching(change.opened, revisions, change.paths(paths), texts))


@click.command()
@click.argument("revision", metavar="REV")
@click.argument("path", required=False)
@changing
def restore(change: Invocation, revision: str, path: str | None) -> None:
    """Bring a file, a folder or everything back to how it was at REV."""
    from memtui.service import changes

    change.run(changes.restore_to(change.opened, revision, change.path(path) if path else ""))


@click.command()
@branch_option
@memory_options
def ops(as_json: bool) -> None:
    """List what you did to this memory, newest first."""
    from memtui.service.status import list_operations

    operations = list_operations(chosen_memory())
    if as_json:
        print_json(
            [
                {key: getattr(each, key) for key in ("id", "action", "title", "reason", "commit")}
                | {"date": date_json(each.time), "undone": undone}
                | ({"by": by} if (by := each.details.get("teammate")) else {})
                for each, undone in operations
            ]
        )
    elif operations:
        print_table(
            [
                [
                    wording.age(each.time),
                    (each.commit or "")[:7],
                    each.title + (f" (by {by})" if (by := each.details.get("teammate")) else "") + " (undone)" * undone,
                    "" if each.reason == each.title else each.reason.partition("\n")[0],
                ]
                for each, undone in operations
            ],
            right={0},
        )
    else:
        say("You have not changed this memory with memtui yet.")


@click.command()
@click.argument("text")
@changing_checkout
def erase(change: Invocation, text: str) -> None:
    """Remove a secret from the memory and from all that memtui stored.

    This cannot be undone. With - as TEXT it is read from standard input, which keeps it out of your shell's history.
    """
    from memtui.service.erase import Erasure

    if text == "-" and is_terminal(sys.stdin):
        text = click.prompt("Text to erase", hide_input=True, err=True)
    elif text == "-":
        text = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
    erasure = Erasure(change.opened, text)

    def findings() -> dict[str, Any]:
        stored = None if change.dry_run else erasure.leftovers + erasure.elsewhere
        return {"still_stored": stored, "history": erasure.holders._asdict(), "left_out": erasure.left_out}

    applied = change.run(erasure.action, findings)
    if erasure.leftovers:
        raise MemtuiError(erasure.outcome)
    if applied and not change.as_json:
        say(erasure.outcome)
