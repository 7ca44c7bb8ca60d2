"""The review commands, and pins."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from memtui import wording
from memtui.cli.edit import facts_holding
from memtui.cli.health import finding_json
from memtui.cli.output import fact_json, placed, print_fact, print_json, print_table, say, the_one, warn
from memtui.cli.preview import Change, changing_checkout, conflict_option, open_chosen, parse_numbers
from memtui.cli.root import json_option, target_option
from memtui.errors import UsageError

if TYPE_CHECKING:
    from memtui.changes.open_memory import OpenMemory
    from memtui.history.picks import Pick
    from memtui.review.assessment import Assessment
    from memtui.review.items import Item
    from memtui.review.verdicts import Verdict


@click.group(invoke_without_command=True)
@target_option
@click.pass_context
def review(context: click.Context) -> None:
    """Approve, edit or reject what the agent changes."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


def _item_json(item: "Item", assessment: "Assessment") -> dict[str, Any]:
    by = item.memory.layout().attribute(item.lead) if item.lead else None
    return {
        "id": item.id,
        "state": item.state,
        "reason": item.reason,
        "warnings": [risk.text for risk in assessment.risks],
        "warning_codes": [risk.code for risk in assessment.risks],
        "kind": by and by.tag,
        "author": item.lead and item.lead.author.name,
        "date": item.lead and item.lead.date.isoformat(),
        "agent_id": by and by.agent_id,
        "commits": [commit.id for commit in item.commits],
        "branch": item.branch,
        "merge": assessment.fit,
        "context_change": assessment.cost,
        "lost": item.lost,
        "past_gate": assessment.escape,
        "decision": item.decision,
    }


@review.command("list")
@target_option
@click.option("--rejected", is_flag=True, help="List the proposals that were rejected instead.")
@json_option
def list_(rejected: bool, as_json: bool) -> None:
    """List what is open, riskiest first."""
    from memtui.git.checkout import read_checkout
    from memtui.review.assessment import FIT_WORDS, riskiest_first
    from memtui.review.assessor import Assessor
    from memtui.review.inbox import group_title, notices, read_inbox

    opened = open_chosen()
    inbox = read_inbox(opened)
    assessor = Assessor(opened, inbox)
    rows = [(item, assessor.assess(item)) for item in (inbox.declined if rejected else inbox.items)]
    rows.sort(key=lambda row: riskiest_first(*row))
    if as_json:
        print_json([_item_json(*row) for row in rows])
    title = ""
    for item, assessment in () if as_json else rows:
        if group_title(item) != title:
            say(*[""] * bool(title), title := group_title(item))
        fit = f"  ({FIT_WORDS[assessment.fit]})" if assessment.fit else ""
        say(f"  {item.id[:10]}  {wording.age(item.time) if item.time else '':>6}  {item.reason}{fit}")
        for text in (*(risk.text for risk in assessment.risks), *filter(None, [assessment.escape])):
            say(f"      ! {text}")
    if not (rows or as_json):
        say("No proposal was rejected." if rejected else "Nothing to review.")
    warn(
        *notices(opened.memory, read_checkout(opened.repo), "`memtui sync`", "`memtui sync`"),
        *filter(None, [assessor.gate.trouble]),
    )


def _find(opened: "OpenMemory", names: tuple[str, ...]) -> list["Item"]:
    from memtui.review.inbox import find_item, read_inbox

    inbox = read_inbox(opened)
    return list({item.id: item for item in (find_item(opened, inbox, name) for name in names)}.values())


def _pick_json(number: int, pick: "Pick") -> dict[str, Any]:
    if pick.change:
        return {"n": number, **fact_json(pick.change)}
    file = pick.file
    change = (
        "moved"
        if file.is_rename
        else "reworded"
        if file.old_path and file.new_path
        else "added"
        if file.new_path
        else "removed"
    )
    return {
        "n": number,
        "change": change,
        "path": file.path,
        "text": f"the file, {file.action}",
        "old_text": None,
        "old_path": file.old_path,
        "line": None,
        "place": [],
        "old_place": None,
    }


@review.command()
@target_option
@json_option
@click.argument("name", metavar="ID")
def show(name: str, as_json: bool) -> None:
    """Show one item, with its facts numbered."""
    from memtui.history.picks import fact_key, picks
    from memtui.review.assessment import FIT_WORDS
    from memtui.review.assessor import Assessor
    from memtui.review.inbox import find_item, read_inbox

    opened = open_chosen()
    inbox = read_inbox(opened)
    item, assessor = find_item(opened, inbox, name), Assessor(opened, inbox)
    assessment = assessor.assess(item)
    parts, tokens = list(picks(item.comparison)), assessor.tokens_around(item, assessment)
    if as_json:
        facts = [_pick_json(number, pick) for number, pick in enumerate(parts, 1)]
        details = {"facts": facts, "findings": list(map(finding_json, assessment.findings))}
        print_json(_item_json(item, assessment) | {"tokens_before": tokens[0], "tokens_after": tokens[1]} | details)
        return
    say(f"{item.id}  {item.state}{f', {FIT_WORDS[assessment.fit]}' if assessment.fit else ''}")
    for commit in item.commits:
        say(
            f"{commit.author.name}, {wording.ago(commit.time)}",
            "",
            *(f"    {line}" for line in commit.message.strip().split("\n")),
            "",
        )
    before, after = (wording.amount(each, opened.scale.tokenizer.exact) for each in tokens)
    say(
        f"{item.comparison.summary}; in context: {before} → {after} tokens",
        *(f"! {risk.text}" for risk in assessment.risks),
        *(f"Health, {each.severity}: {each.message} ({each.places[0].label})" for each in assessment.findings),
    )
    numbers = {pick.key: number for number, pick in enumerate(parts, 1)}
    for file in item.comparison.files:
        number = next((f"{numbers[pick.key]:4} " for pick in parts if pick.file is file and not pick.change), "")
        say(
            "",
            f"{number}{f'{file.old_path} → ' * file.is_rename}{file.path} ({file.action})",
            *(f"     {note}" for note in file.notes),
        )
        for step in file.steps:
            if step.change and step.change.fact.text.strip("-") and (step.new or not step.change.new):
                print_fact(step.change, f"{numbers.get(fact_key(step.change), ''):>4}")


def _decide(change: Change, verdicts: list["Verdict"]) -> None:
    from memtui.review.decide import apply_each, decide
    from memtui.service.action import action_for

    change.run(
        action_for(change.opened, "", partial(decide, change.opened, verdicts))._replace(
            apply=partial(apply_each, change.opened, verdicts)
        )
    )


ids_argument = click.argument("names", metavar="ID...", nargs=-1, required=True)


@review.command()
@click.option("--only", metavar="N,N", help="Only these facts, by their numbers in `review show`.")
@click.option("--edit", "edits", type=(int, str), multiple=True, metavar="N TEXT", help="Reword fact N first.")
@conflict_option
@ids_argument
@changing_checkout
def approve(change: Change, names: tuple[str, ...], only: str | None, edits: tuple[tuple[int, str], ...]) -> None:
    """Bring proposals in, or accept what is already applied."""
    from memtui.history.picks import picks
    from memtui.review.verdicts import Verdict

    verdicts = [Verdict(item) for item in _find(change.opened, names)]
    if only is not None or edits:
        if len(verdicts) > 1:
            raise UsageError("--only and --edit take one item")
        parts = list(picks(verdicts[0].comparison))
        if only is not None:
            verdicts = [Verdict(verdicts[0].item, picked={parts[n - 1].key for n in parse_numbers(only, len(parts))})]
        # From the last fact to the first, so that each is still where the numbering found it.
        for number, text in sorted(dict(edits).items(), reverse=True):
            fact = parts[number - 1].change if 0 < number <= len(parts) else None
            if not (fact and fact.new):
                raise UsageError(f"--edit: {number} is not a fact that this item adds or rewords")
            verdicts = [verdicts[0].reworded(fact, text, keep_marker=True)]
    _decide(change, verdicts)


@review.command()
@conflict_option
@ids_argument
@changing_checkout
def reject(change: Change, names: tuple[str, ...]) -> None:
    """Turn proposals down, or revert what is already applied."""
    from memtui.review.verdicts import Verdict

    _decide(change, [Verdict(item, approve=False) for item in _find(change.opened, names)])


@review.command()
@click.option("--agent", metavar="ID", help="Everything that this agent id wrote.")
@click.option("--transcript", metavar="PATH", help="Everything learned from this transcript, or its conversation.")
@click.option(
    "--since", metavar="DATE", help="Everything that the agent wrote from this date, such as 2026-03-01 or 7d."
)
@click.option("--until", metavar="DATE", help="Up to and including this date.")
@conflict_option
@changing_checkout
def revert(change: Change, agent: str | None, transcript: str | None, since: str | None, until: str | None) -> None:
    """Revert everything from one source in one step, keeping the rest."""
    from memtui.history.timeline import Filter
    from memtui.review.decide import Source, purge

    span = Filter.of([("since", since), ("until", until)])
    from memtui.service.action import action_for

    change.run(
        action_for(
            change.opened,
            "",
            partial(purge, change.opened, Source(agent or None, transcript or None, span.since, span.until)),
        )
    )


@click.command()
@target_option
@json_option
@click.argument("text", required=False)
@click.argument("paths", metavar="[PATH]...", nargs=-1)
def pin(text: str | None, paths: tuple[str, ...], as_json: bool) -> None:
    """Be warned when a change touches the fact that holds TEXT. Without TEXT, list the pins."""
    from memtui.review.ledger import Pin
    from memtui.review.pins import set_pin

    opened = open_chosen()
    for fact in () if text is None else facts_holding(opened, text, paths):
        set_pin(opened, Pin(*fact), wanted=True)
    _print_pins(opened, as_json)


@click.command()
@target_option
@json_option
@click.argument("text")
def unpin(text: str, as_json: bool) -> None:
    """Remove the pin that holds TEXT."""
    from memtui.history.timeline import fold
    from memtui.review.pins import pinned, set_pin

    opened = open_chosen()
    pins = [pin for pin in pinned(opened) if fold(text) in fold(placed(pin.place or (), pin.text))]
    pins = [pin for pin in pins if pin.text == text] or [pin for pin in pins if fold(text) in fold(pin.text)] or pins
    the_one(text, [(pin.path, pin.text) for pin in pins], "pin")
    for pin in pins:
        set_pin(opened, pin, wanted=False)
    _print_pins(opened, as_json)


def _print_pins(opened: "OpenMemory", as_json: bool) -> None:
    from memtui.review.pins import pinned

    pins = pinned(opened)
    if as_json:
        print_json([pin._asdict() for pin in pins])
    else:
        print_table([[pin.path, placed(pin.place or (), pin.text)] for pin in pins] or [["No fact is pinned."]])
