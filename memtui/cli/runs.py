"""Commands that let any agent propose a change: propose, task and runs."""

import os
import shlex
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memtui import wording
from memtui.cli.options import chosen_memory, memory_options
from memtui.cli.output import date_json, fact_json, print_comparison, print_json, print_table, say
from memtui.cli.preview import open_chosen
from memtui.masking import masked
from memtui.visible import visible

if TYPE_CHECKING:
    from memtui.review.runs.store import Ending, Request, Run
    from memtui.service.runs import RunEntry

merge_option = click.option("--merge", is_flag=True, help="Merge it if it is clean and valid, and the gate allows.")
timeout_option = click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), metavar="S", help="Stop it after S seconds (default 1800)."
)
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Do not pass on the command's output.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would run, and run nothing.")
id_argument = click.argument("name", metavar="ID")


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("-m", "--reason", metavar="REASON", required=True, help="Why. It becomes the commit's message.")
@merge_option
@timeout_option
@dry_run_option
@quiet_option
@memory_options
@click.argument("command", metavar="-- COMMAND...", nargs=-1, required=True)
def propose(reason: str, command: tuple[str, ...], merge: bool, timeout: float | None, **options: bool) -> None:
    """Run COMMAND in a worktree of its own, and offer what it changes for review."""
    from memtui.review.runs.store import DEFAULT_SECONDS, Request

    # It starts in the worktree, but `./script` was typed here.
    program = str(Path(command[0]).absolute()) if os.sep in command[0] else command[0]
    _start(Request(reason, (program, *command[1:]), merge, timeout or DEFAULT_SECONDS), **options)


@click.command()
@click.option("-m", "--reason", metavar="REASON", help="The commit's message, in place of the task's own.")
@merge_option
@timeout_option
@dry_run_option
@quiet_option
@memory_options
@click.argument("name", type=click.Choice(["init", "reflect", "defrag"]))
@click.argument("source", metavar="[PATH]", required=False, type=click.Path())
def task(
    name: str, source: str | None, reason: str | None, merge: bool, timeout: float | None, **options: bool
) -> None:
    """Have your agent build a first memory, learn from a transcript, or tidy up.

    PATH is the project for init (default: this folder), and the transcript for reflect (default: the latest).
    """
    from memtui.service.tasks import task_request

    request = task_request(open_chosen(), name, source)
    reason = request.reason if reason is None else reason
    _start(replace(request, reason=reason, merge=merge, seconds=timeout or request.seconds), **options)


def _start(request: "Request", dry_run: bool, quiet: bool, as_json: bool) -> None:
    from memtui.service.runs import propose_run, starting_commit

    opened = open_chosen()
    if not dry_run:
        _follow(partial(propose_run, opened, request), quiet, as_json)
        return
    starting_commit(opened, request)
    if as_json:
        print_json({"outcome": None, "id": None, "command": request.command, "prompt": request.prompt})
    else:
        prompt = request.prompt.splitlines() if request.prompt else []
        say(shlex.join(request.command), "", *prompt, "Nothing was run (--dry-run).")


def _follow(work: "Callable[[Callable[[str], None]], tuple[Run, Ending]]", quiet: bool, as_json: bool) -> None:
    unfinished = ""

    def pass_on(text: str) -> None:
        nonlocal unfinished
        # Whole lines only, since half a secret is not recognised.
        lines, newline, unfinished = (unfinished + text).rpartition("\n")
        if newline and not quiet:
            with suppress(OSError):  # a closed pipe must not stop the run
                sys.stderr.write(visible(masked(lines), keep="\n\t") + newline)
                sys.stderr.flush()

    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run, ending = work(pass_on)
    finally:
        signal.signal(signal.SIGTERM, earlier)
    if unfinished:
        pass_on("\n")
    _report(run, ending, as_json)


def _report(run: "Run", ending: "Ending", as_json: bool) -> None:

    outcome = ending.outcome
    worktree = str(ending.kept_in) if ending.kept_in else None
    branch = None if outcome in ("no-op", "merged") else run.branch
    if as_json:
        about = {"message": ending.message, "run": run.id, "branch": branch, "worktree": worktree}
        print_json({"outcome": outcome, "id": ending.id} | about)
    else:
        say(*f"{outcome}: {ending.message}".split("\n"))
        if worktree:
            say("Nothing was saved." + (f" The work is kept in {worktree}" if Path(worktree).is_dir() else ""))
            say(f"Next: memtui runs show|retry|submit|discard {run.id}")
        elif branch and ending.id:
            say(f"Next: memtui review show|approve|reject {ending.id[:10]}")
    if worktree or outcome == "conflict":
        sys.exit(1)


@click.group(invoke_without_command=True)
@memory_options
@click.pass_context
def runs(context: click.Context, as_json: bool) -> None:
    """List the runs that are at work or did not end well, or act on one."""
    if context.invoked_subcommand is None:
        context.invoke(list_, as_json=as_json)


def _run_json(entry: "RunEntry") -> dict[str, Any]:
    run = entry.run
    return {
        "run": run.id,
        "id": entry.item_id,
        "outcome": run.outcome,
        "message": run.message,
        "reason": run.request.reason,
        "task": run.request.task,
        "started": date_json(run.started),
        "branch": run.branch,
        "worktree": str(entry.worktree),
    }


@runs.command("list")
@memory_options
def list_(as_json: bool) -> None:
    """List them, oldest first."""

    from memtui.service.runs import list_runs

    found = list_runs(chosen_memory())
    if as_json:
        print_json(list(map(_run_json, found)))
    else:
        rows = [[run.id, run.outcome or "running", wording.age(run.started), run.request.subject] for run, *_ in found]
        print_table(rows or [["No run is at work, and none has work kept."]])


@runs.command()
@memory_options
@id_argument
def show(name: str, as_json: bool) -> None:
    """Show a run's output, and what it has changed."""

    from memtui.service.runs import find_run, run_changes, run_output

    memory = chosen_memory()
    run = (entry := find_run(memory, name)).run
    output, comparison = run_output(memory, run), run_changes(memory, run)
    if as_json:
        print_json(_run_json(entry) | {"output": output, "facts": list(map(fact_json, comparison.facts))})
        return
    say(*f"{run.request.reason}\n{run.outcome or 'running'}: {run.message}".split("\n"))
    say(str(entry.worktree))
    say("", *(f"    {line}" for line in output.splitlines() or ["(no output)"]))
    print_comparison(comparison)


@runs.command()
@memory_options
@id_argument
def cancel(name: str, as_json: bool) -> None:
    """Stop a run. Its work is kept."""
    from memtui.service.runs import CANCEL_DONE, cancel_run, find_run

    entry = find_run(memory := chosen_memory(), name)
    _done(entry._replace(run=cancel_run(memory, entry.run)), as_json, CANCEL_DONE)


@runs.command()
@memory_options
@id_argument
def discard(name: str, as_json: bool) -> None:
    """Delete a run's kept work, for good."""
    from memtui.service.runs import discard_run, find_run

    opened = open_chosen()
    entry = find_run(opened.memory, name)
    discard_run(opened, entry.run)
    _done(entry, as_json, "Discarded.")


def _done(entry: "RunEntry", as_json: bool, message: str) -> None:
    if as_json:
        print_json(_run_json(entry))
    else:
        say(message)


@runs.command()
@timeout_option
@quiet_option
@memory_options
@id_argument
def retry(name: str, timeout: float | None, quiet: bool, as_json: bool) -> None:
    """Run the command again, from the memory as it is now."""
    from memtui.service.runs import find_run, retry_run

    opened = open_chosen()
    run = find_run(opened.memory, name).run
    run = replace(run, request=replace(run.request, seconds=timeout or run.request.seconds))
    _follow(partial(retry_run, opened, run), quiet, as_json)


@runs.command()
@memory_options
@id_argument
def submit(name: str, as_json: bool) -> None:
    """Propose a run's kept work, as it now is in its worktree."""
    from memtui.service.runs import find_run, submit_run

    opened = open_chosen()
    run = find_run(opened.memory, name).run
    _report(run, submit_run(opened, run), as_json)
