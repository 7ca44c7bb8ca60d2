"""Commands that explore other states of the memory: compare, branch, merge and bisect."""

import shlex
from typing import TYPE_CHECKING, Any

import click

from memtui import wording
from memtui.cli.browse import commit_json
from memtui.cli.options import branch_option, chosen_memory, given_target, memory_options
from memtui.cli.output import fact_json, print_comparison, print_json, print_table, say, warn
from memtui.cli.preview import Invocation, changing, conflict_option
from memtui.errors import MemtuiError, Nothing, UsageError

if TYPE_CHECKING:
    from memtui.git.objects import Commit
    from memtui.history.branch_tree import Branch
    from memtui.memory.memory import Memory
    from memtui.service.bisect import BisectMark, BisectResult


@click.command()
@branch_option
@memory_options
@click.argument("old", metavar="REV")
@click.argument("new", metavar="[REV]", default="HEAD")
def compare(old: str, new: str, as_json: bool) -> None:
    """Compare two commits, dates or branches, fact by fact."""

    from memtui.service import travel

    first, second, comparison = travel.compare_points(chosen_memory(), old, new)
    if as_json:
        facts = [fact_json(change) for change in comparison.facts]
        print_json({"from": first.id, "to": second.id, "summary": comparison.summary, "facts": facts})
    else:
        say(f"{first.short_id} → {second.short_id}: {comparison.summary}")
        print_comparison(comparison)


@click.command()
@click.option("-d", "--delete", is_flag=True, help="Delete the branch. It can be recovered.")
@click.option("--recover", is_flag=True, help="Bring a deleted branch back; without NAME, list those.")
@memory_options
@click.argument("name", required=False)
@click.argument("revision", metavar="[REV]", required=False)
def branch(name: str | None, revision: str | None, delete: bool, recover: bool, as_json: bool) -> None:
    """List the branches, or start one at REV. The agent stays on its own."""
    from memtui.service.branches import create_branch, delete_branch, recover_branch

    if (delete and (recover or name is None)) or (revision is not None and (delete or recover)):
        raise UsageError("give one of --delete and --recover, with the branch's name and nothing else")
    memory = chosen_memory()
    if name is None:
        (_list_deleted if recover else _list_branches)(memory, as_json)
        return
    if delete:
        action, tip = "deleted", delete_branch(memory, name).tip
        hint = f"`{_command('branch', '--recover', *_name(name))}` brings it back."
    else:
        if recover:
            action, tip = "recovered", recover_branch(memory, name).tip
        else:
            action, tip = "created", create_branch(memory, name, "HEAD" if revision is None else revision)
        hint = f"Commands work on it with {shlex.quote(f'--branch={name}')}."
    if as_json:
        print_json({"name": name, "id": tip, "action": action})
    else:
        say(f"{action.title()} the branch {name} at {tip[:7]}. {hint}")


def _list_branches(memory: "Memory", as_json: bool) -> None:
    from memtui.service.branches import list_branches

    branches = list_branches(memory)
    if as_json:
        print_json([_branch_json(each) for each in branches])
    elif branches:
        print_table([[each.twig + each.name, each.tip.short_id, each.standing, each.tip.subject] for each in branches])
    else:
        say("No commits yet.")


def _branch_json(branch: "Branch") -> dict[str, Any]:
    return {
        "name": branch.name,
        "id": branch.tip.id,
        "subject": branch.tip.subject,
        "date": branch.tip.date.isoformat(),
        "current": branch.parent is None,
        "own": branch.is_own,
    } | {key: getattr(branch, key) for key in ("parent", "fork", "ahead", "behind", "merged")}


def _list_deleted(memory: "Memory", as_json: bool) -> None:
    from memtui.service.branches import deleted_branches

    deleted = deleted_branches(memory)
    if as_json:
        print_json([{"name": each.name, "id": each.tip} for each in deleted])
    elif deleted:
        print_table([[each.name, each.tip[:7], f"deleted {wording.ago(each.time)}"] for each in deleted])
    else:
        say("There is no deleted branch.")


@click.command()
@conflict_option
@click.argument("name")
@changing
def merge(change: Invocation, name: str) -> None:
    """Bring in what is new on a branch, fact by fact."""
    from memtui.service import branches

    try:
        change.run(branches.merge(change.opened, name))
    except Nothing as nothing:
        if change.as_json:
            print_json({"id": None, "applied": False, "facts": []})
        else:
            say(wording.sentence(str(nothing)))


@click.command(context_settings={"allow_interspersed_args": False})
@branch_option
@click.option("--good", metavar="REV", required=True, help="A commit or date at which all was well.")
@click.option("--bad", metavar="REV", default="HEAD", help="One at which it was not. By default, now.")
@memory_options
@click.argument("command", metavar="-- COMMAND...", nargs=-1, required=True)
def bisect(good: str, bad: str, command: tuple[str, ...], as_json: bool) -> None:
    """Find the commit that changed a behaviour.

    COMMAND gets each state as the folder $MEMORY_DIR and as the file $MEMTUI_PROMPT_FILE. It exits with 0 if the
    state is good, 1 if it is bad, and 125 if it cannot tell.
    """
    from memtui.service.bisect import run_bisection, start_bisection

    memory, steps = chosen_memory(), []

    def report(commit: "Commit", verdict: "BisectMark") -> None:
        steps.append({"id": commit.id, "verdict": verdict})
        warn(f"{verdict:4}  {commit.short_id}  {wording.clipped(commit.subject, 64)}")

    finding = run_bisection(memory, start_bisection(memory, good, bad), command, report)
    _report_finding(memory, finding, steps, as_json)
    if finding.culprit is None:
        raise MemtuiError(f"the command skipped the states between {len(finding.suspects)} commits; any may be the one")


def _report_finding(memory: "Memory", finding: "BisectResult", steps: list[dict[str, str]], as_json: bool) -> None:
    from memtui.service.history import layout_of

    comparison, layout, culprit = finding.comparison(memory), layout_of(memory), finding.culprit
    on_branch = [f"--branch={memory.branch}"] * bool(memory.branch)
    revert = _command("revert", *on_branch, culprit.id[:12]) if culprit else None
    if as_json:
        print_json(
            (commit_json(culprit, layout) if culprit else {"id": None})
            | {"merge": finding.merge and finding.merge.id, "suspects": [each.id for each in finding.suspects]}
            | {"facts": [fact_json(change) for change in comparison.facts], "steps": steps, "revert": revert}
        )
        return
    say("", "The first bad commit:" if culprit else "The first bad commit is one of:")
    for each in finding.suspects:
        say(
            f"{each.short_id}  {layout.attribute(each).tag}  {each.author.name}, {wording.moment(each.time)}",
            f"    {each.subject}",
        )
    say(*[f"It came in with the merge {finding.merge.short_id}."] if finding.merge else [], "", comparison.summary)
    print_comparison(comparison)
    if revert:
        say("", f"To take it back: {revert}")


def _name(name: str) -> list[str]:
    return ["--", name] if name.startswith("-") else [name]


def _command(*words: str) -> str:
    target = given_target()
    return shlex.join(["memtui", *(["-C", target] if target else ()), *words])
