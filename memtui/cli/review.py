"""The review commands, and pins."""

from typing import TYPE_CHECKING, Any

import click

from memtui import wording
from memtui.cli.edit import facts_holding
from memtui.cli.health import finding_json
from memtui.cli.options import all_option, memory_options, refuse_one_memory, target_option
from memtui.cli.output import (
    date_json,
    fact_json,
    fail_if_incomplete,
    memory_json,
    placed,
    print_fact,
    print_json,
    print_table,
    say,
    story_json,
    the_one,
    warn,
)
from memtui.cli.preview import Invocation, changing_checkout, conflict_option, open_chosen, parse_numbers
from memtui.errors import UsageError

if TYPE_CHECKING:
    from memtui.changes.open_memory import OpenMemory
    from memtui.history.picks import Pick
    from memtui.review.assessment import Assessment
    from memtui.review.items import Item
    from memtui.service.inbox import Reviews


@click.group(invoke_without_command=True)
@target_option
@click.pass_context
def review(context: click.Context) -> None:
    """Approve, edit or reject what the agent changes."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


def _item_json(item: "Item", assessment: "Assessment") -> dict[str, Any]:
    from memtui.service.history import layout_of

    by = layout_of(item.memory).attribute(item.lead) if item.lead else None
    return {
        "id": item.id,
        "state": item.state,
        "reason": item.reason,
        "synopsis": assessment.synopsis and assessment.synopsis.text,
        "severity": assessment.severity,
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
        "mild": assessment.mildness and assessment.mildness.is_mild,
        "mild_reason": assessment.mildness and assessment.mildness.reason,
        "decision": item.decision,
    }


@review.command("list")
@click.option("--rejected", is_flag=True, help="List the proposals that were rejected instead.")
@all_option
@memory_options
def list_(rejected: bool, everywhere: bool, as_json: bool) -> None:
    """List what is open, riskiest first."""
    from memtui.service.inbox import read_reviews

    if everywhere:
        _list_all(rejected, as_json)
        return
    reviews = read_reviews(open_chosen())
    reviews = reviews.assessed(reviews.items(rejected))
    if as_json:
        print_json([_item_json(item, reviews.assessments[item.key]) for item in reviews.ranked(rejected)])
    elif reviews.items(rejected):
        _print_items(reviews, rejected)
    else:
        say("No proposal was rejected." if rejected else reviews.when_empty)
    warn(*filter(None, [reviews.unreviewed_history("`memtui review older`")]), *_caveats(reviews))


def _list_all(rejected: bool, as_json: bool) -> None:
    from memtui.service.overview import read_inboxes

    refuse_one_memory()
    inboxes, problems = read_inboxes(rejected)
    entries, listed, whose = [], 0, dict[str, list[str]]()
    for agent, layout, reviews, is_first_sight in inboxes:
        memory = memory_json(agent, layout)
        if as_json:
            entries += [_item_json(item, reviews.assessments[item.key]) | memory for item in reviews.ranked(rejected)]
        elif reviews.items(rejected):
            say(*[""] * bool(listed), f"{agent.name} ({agent.path})")
            _print_items(reviews, rejected, "  ")
            listed += 1
        older = ["Commits up to the baseline had no review; `memtui review older` opens them."]
        caveats = ["Review's baseline was just set."] * is_first_sight + older * bool(reviews.unreviewed_history(""))
        for caveat in (*caveats, *_caveats(reviews)):
            whose.setdefault(caveat, []).append(agent.name)
    if as_json:
        print_json(entries)
    elif not listed and not rejected and (partial := [each.reviews for each in inboxes if each.reviews.inbox.unseen]):
        say(partial[0].when_empty)
    elif not listed:
        nothing = "No proposal was rejected" if rejected else "Nothing to review"
        say(f"{nothing} in the memories that could be read." if problems else f"{nothing} in any memory.")
    warn(*(f"{wording.some(names)}: {caveat}" for caveat, names in whose.items()))
    fail_if_incomplete(problems)


def _print_items(reviews: "Reviews", rejected: bool, indent: str = "") -> None:
    from memtui.review.assessment import FIT_WORDS

    title = ""
    for item in reviews.ranked(rejected):
        assessment = reviews.assessments[item.key]
        if item.group != title:
            say(*[""] * bool(title and not indent), indent + (title := item.group))
        fit = f"  ({FIT_WORDS[assessment.fit]})" if assessment.fit else ""
        serious = "  (serious)" * (assessment.severity == "error")
        words = wording.with_subject(assessment.synopsis and assessment.synopsis.text, item.reason)
        say(f"{indent}  {item.id[:10]}  {wording.age(item.time) if item.time else '':>6}  {words}{fit}{serious}")
        for text in (*(risk.text for risk in assessment.risks), *filter(None, [assessment.escape])):
            say(f"{indent}      ! {text}")
        if assessment.mildness:
            say(f"{indent}      {assessment.mildness.reason}")


def _caveats(reviews: "Reviews") -> list[str]:
    from memtui.service.inbox import notices

    trouble = reviews.gate and reviews.gate.trouble
    others = notices(reviews.opened.memory, "`memtui sync`", "`memtui sync`")
    return list(filter(None, [reviews.inbox.unseen, *others, trouble]))


def _find(change: Invocation, names: tuple[str, ...]) -> tuple["Reviews", list["Item"]]:
    from memtui.service.inbox import read_reviews

    reviews = read_reviews(change.opened)
    return reviews, list({item.id: item for item in map(reviews.find, names)}.values())


def _pick_json(number: int, pick: "Pick") -> dict[str, Any]:
    if pick.change:
        return {"n": number, **fact_json(pick.change)}
    file = pick.file
    if file.old_path and file.new_path:
        change = "moved" if file.is_rename else "reworded"
    else:
        change = "added" if file.new_path else "removed"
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
@memory_options
@click.argument("name", metavar="ID")
def show(name: str, as_json: bool) -> None:
    """Show one item, with its facts numbered."""
    from memtui.review.assessment import FIT_WORDS
    from memtui.review.verdicts import Verdict
    from memtui.service.inbox import read_reviews
    from memtui.service.transcripts import stories_of_item

    reviews = read_reviews(open_chosen())
    item = reviews.find(name)
    stories = stories_of_item(item)
    (assessment, tokens, exact), parts = reviews.details(item), Verdict(item).parts
    if as_json:
        facts = [_pick_json(number, pick) for number, pick in enumerate(parts, 1)]
        for fact in facts:
            story = stories.get((fact["path"], fact["text"]))
            fact["story"] = story and story_json(story)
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
    before, after = (wording.amount(each, exact) for each in tokens)
    say(
        f"{item.comparison.summary}; in context: {before} → {after} tokens",
        *(f"! {risk.text}" for risk in assessment.risks),
        *([assessment.mildness.reason] if assessment.mildness else []),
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
                print_fact(step.change, f"{numbers.get(step.change.key, ''):>4}")
                if step.change.new and (story := stories.get((step.change.path, step.change.fact.text))):
                    say(f"       {story.summary}")


ids_argument = click.argument("names", metavar="ID...", nargs=-1, required=True)


@review.command()
@click.option("--only", metavar="N,N", help="Only these facts, by their numbers in `review show`.")
@click.option("--edit", "edits", type=(int, str), multiple=True, metavar="N TEXT", help="Reword fact N first.")
@conflict_option
@ids_argument
@changing_checkout
def approve(change: Invocation, names: tuple[str, ...], only: str | None, edits: tuple[tuple[int, str], ...]) -> None:
    """Bring proposals in, or accept what is already applied."""
    from memtui.review.verdicts import Verdict
    from memtui.service.decisions import decide

    reviews, items = _find(change, names)
    verdicts = [Verdict(item) for item in items]
    if only is not None or edits:
        if len(verdicts) > 1:
            raise UsageError("--only and --edit take one item")
        parts = verdicts[0].parts
        if only is not None:
            verdicts = [Verdict(verdicts[0].item, picked={parts[n - 1].key for n in parse_numbers(only, len(parts))})]
        # From the last fact to the first, so that each is still where the numbering found it.
        for number, text in sorted(dict(edits).items(), reverse=True):
            fact = parts[number - 1].change if 0 < number <= len(parts) else None
            if not (fact and fact.new):
                raise UsageError(f"--edit: {number} is not a fact that this item adds or rewords")
            verdicts = [verdicts[0].reworded(fact, text, keep_marker=True)]
    change.run(decide(change.opened, reviews, verdicts))


@review.command()
@conflict_option
@ids_argument
@changing_checkout
def reject(change: Invocation, names: tuple[str, ...]) -> None:
    """Turn proposals down, or revert what is already applied."""
    from memtui.review.verdicts import Verdict
    from memtui.service.decisions import decide

    reviews, items = _find(change, names)
    change.run(decide(change.opened, reviews, [Verdict(item, approve=False) for item in items]))


@review.command()
@changing_checkout
def older(change: Invocation) -> None:
    """Open the 25 commits before the baseline for review."""
    from memtui.service.decisions import review_older

    change.run(review_older(change.opened))


@review.command()
@click.option("--agent", metavar="ID", help="Everything that this agent id wrote.")
@click.option("--transcript", metavar="PATH", help="Everything learned from this transcript, or its conversation.")
@click.option(
    "--since", metavar="DATE", help="Everything that the agent wrote from this date, such as 2026-03-01 or 7d."
)
@click.option("--until", metavar="DATE", help="Up to and including this date.")
@conflict_option
@changing_checkout
def revert(change: Invocation, agent: str | None, transcript: str | None, since: str | None, until: str | None) -> None:
    """Revert everything from one source in one step, keeping the rest."""
    from memtui.service.decisions import PurgeFilter, purge

    change.run(purge(change.opened, PurgeFilter(agent, transcript, since, until)))


@click.command()
@click.option("--lift", "names", metavar="ID", multiple=True, help="Let the agent write this fact again, unremarked.")
@changing_checkout
def refusals(change: Invocation, names: tuple[str, ...]) -> None:
    """List the facts that you forgot, reverted, rejected or corrected."""
    from memtui.service.refusals import lift, list_refusals

    if names:
        change.run(lift(change.opened, names))
        return
    found = list_refusals(change.opened)
    if change.as_json:
        keys = ("id", "place", "text", "verb", "reason", "by")
        print_json([{key: getattr(each, key) for key in keys} | {"date": date_json(each.time)} for each in found])
        return
    for each in found:
        say(f"{each.id}  {placed(each.place or (), each.text)}", f"{'':12}{each.account}")
    if not found:
        say("No fact is refused.")


@click.command()
@memory_options
@click.argument("text", required=False)
@click.argument("paths", metavar="[PATH]...", nargs=-1)
def pin(text: str | None, paths: tuple[str, ...], as_json: bool) -> None:
    """Be warned when a change touches the fact that holds TEXT. Without TEXT, list the pins."""
    from memtui.review.ledger import Pin
    from memtui.service.pins import set_pin

    opened = open_chosen()
    for fact in () if text is None else facts_holding(opened, text, paths):
        set_pin(opened, Pin(*fact), wanted=True)
    _print_pins(opened, as_json)


@click.command()
@memory_options
@click.argument("text")
def unpin(text: str, as_json: bool) -> None:
    """Remove the pin that holds TEXT."""
    from memtui.service.pins import pins_holding, set_pin

    opened = open_chosen()
    pins = pins_holding(opened, text)
    the_one(text, [(pin.path, pin.text) for pin in pins], "pin")
    for pin in pins:
        set_pin(opened, pin, wanted=False)
    _print_pins(opened, as_json)


def _print_pins(opened: "OpenMemory", as_json: bool) -> None:
    from memtui.service.pins import list_pins, pinned_by

    pins, by = list_pins(opened), pinned_by(opened)
    if as_json:
        print_json([pin._asdict() | ({"by": by[pin.name]} if pin.name in by else {}) for pin in pins])
    else:
        notes = {name: f"  (pinned by {teammate})" for name, teammate in by.items()}
        print_table([[pin.path, pin.label + notes.get(pin.name, "")] for pin in pins] or [["No fact is pinned."]])
