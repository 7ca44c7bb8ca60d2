"""The health commands: findings and their fixes, growth, fitting to a budget, and the doctor."""

import sys
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memtui import wording
from memtui.cli.output import placed, print_json, print_table, say, warn
from memtui.cli.preview import Change, changing, open_chosen, parse_numbers
from memtui.cli.root import chosen_memory, json_option, target_option
from memtui.errors import MemtuiError, UsageError

if TYPE_CHECKING:
    from memtui.changes.open_memory import OpenMemory
    from memtui.health.findings import Finding, Fix, Place, Report
    from memtui.health.origins import Origin, Origins
    from memtui.state.config import Config

_PLACES_SHOWN = 6

project_option = click.option(
    "--paths",
    "project",
    metavar="PROJECT",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Also check that the paths which facts name exist in this folder.",
)


def _report(opened: "OpenMemory", project: Path | None) -> "Report":
    from memtui.git.checkout import read_checkout
    from memtui.health.checker import Checker
    from memtui.review.gate.status import gate_status

    gate = gate_status(opened.memory, rehearse=True)
    return Checker(opened).check(opened.memory.head(), read_checkout(opened.repo), project, gate.trouble)


def _find(findings: "tuple[Finding, ...]", name: str) -> "Finding":
    found = [finding for finding in findings if name and finding.key.startswith(name.lower())]
    if len(found) != 1:
        problem = f"{len(found):,} findings begin with" if found else "no finding has the id"
        raise UsageError(f"{problem} '{name}'; `memtui check` lists them")
    return found[0]


def finding_json(finding: "Finding", origin: "Origin | None" = None) -> dict[str, Any]:
    def place_json(place: "Place") -> dict[str, Any]:
        return {"path": place.path or None, "line": place.line, "text": place.text or None, "place": place.under}

    return {
        "id": finding.id,
        "rule": finding.rule,
        "severity": finding.severity,
        **place_json(finding.places[0]),
        "message": finding.message,
        "related": list(map(place_json, finding.places[1:])),
        "advice": finding.advice or None,
        "wasted_tokens": finding.wasted,
        "fixes": [fix.label for fix in finding.fixes],
        "commit": origin and origin.commit,
        "author": origin and origin.author,
        "date": origin and datetime.fromtimestamp(origin.time, UTC).isoformat(),
    }


def _print_finding(finding: "Finding", origins: "Origins") -> None:
    def signed(source: "Origin | None") -> str:
        return f"{source.commit[:7]}, {source.author}, {wording.ago(source.time)}" if source else ""

    say(f"{finding.id}  {finding.severity}  {finding.rule}: {finding.message}")
    is_pair = finding.rule == "contradiction"
    for place in filter(lambda place: place.path, finding.places[:_PLACES_SHOWN]):
        source = signed(origins.of_place[place]) if is_pair else ""
        fact = placed(place.under, wording.clipped(place.text, 200))
        say(f"    {place.label}  {fact}{f'  ({source})' * bool(source)}")
    if len(finding.places) > _PLACES_SHOWN:
        say(f"    and {len(finding.places) - _PLACES_SHOWN:,} more")
    if not is_pair and (source := signed(origins.brought_by(finding))):
        say(f"    From {source}")
    fixes = "  ".join(f"[{number}] {fix.label}" for number, fix in enumerate(finding.fixes, 1))
    say(*(f"    {line}" for line in (finding.advice, fixes) if line), "")


@click.command()
@target_option
@project_option
@click.option("--dismissed", is_flag=True, help="List the findings that were dismissed instead.")
@json_option
def check(project: Path | None, dismissed: bool, as_json: bool) -> None:
    """Find what is contradictory, stale or wasteful. Exits with 1 on an error."""
    from memtui.health.findings import SEVERITIES
    from memtui.health.origins import Origins
    from memtui.history.index import Index

    opened = open_chosen()
    report, built = _report(opened, project), Index(opened.memory)
    index = built if built.is_complete(opened.repo.head()) else None  # building it costs more than asking git
    findings = report.dismissed if dismissed else report.findings
    origins = Origins(opened.memory, index, findings)
    severities = [finding.severity for finding in findings]
    if as_json:
        listed = [finding_json(finding, origins.brought_by(finding)) for finding in findings]
        print_json({"findings": listed, "dismissed": len(report.dismissed)})
    else:
        for finding in findings:
            _print_finding(finding, origins)
        nouns = dict(zip(SEVERITIES, ("error", "warning", "note"), strict=True))
        counts = [wording.count(severities.count(each), nouns[each]) for each in SEVERITIES if each in severities]
        hidden = f" ({len(report.dismissed):,} dismissed)" * bool(report.dismissed and not dismissed)
        hint = "`memtui dismiss --undo ID` brings one back" if dismissed else "`memtui fix ID N` applies a fix"
        hint = f" {hint}." * (dismissed or any(finding.fixes for finding in findings))
        say(f"{', '.join(counts)}{hidden}.{hint}" if counts else f"No {'dismissed ' * dismissed}findings{hidden}.")
    if "error" in severities and not dismissed:
        raise click.exceptions.Exit(1)


@click.command()
@project_option
@click.option("--encoding", metavar="NAME", help="For an `encoding` finding: convert the file from this one.")
@click.argument("name", metavar="ID")
@click.argument("number", metavar="[N]", type=int, required=False)
@changing
def fix(change: Change, name: str, number: int | None, project: Path | None, encoding: str | None) -> None:
    """Apply fix N of a finding, as `check` numbers them."""
    finding = _find(_report(change.opened, project).findings, name)
    if not finding.fixes:
        raise MemtuiError(f"memtui has no fix for this. {finding.advice}")
    if encoding is not None:
        from memtui.health.rules.encoding import convert

        if finding.rule != "encoding":
            raise UsageError("--encoding is only for a finding of the rule `encoding`")
        from memtui.service.action import action_for

        change.run(action_for(change.opened, "", partial(convert, path=finding.places[0].path, name=encoding)))
        return
    if (
        number is None
        and sum(not (each.edits or each.converts) for each in finding.fixes) == 1
        and not finding.fixes[0].edits
    ):
        number = 1
    if number is None or not 0 < number <= len(finding.fixes):
        warn(finding.message, *(f"  {n}  {each.label}" for n, each in enumerate(finding.fixes, 1)))
        raise UsageError(f"choose a fix: `memtui fix {finding.id} N`")
    chosen = finding.fixes[number - 1]
    if chosen.recipe and chosen.guess and not change.dry_run and (change.as_json or not change.may_ask):
        from memtui.service.action import action_for

        replace(change, dry_run=True).run(action_for(change.opened, "", chosen.recipe))
        again = f"memtui fix {finding.id} --encoding {chosen.guess}"
        raise MemtuiError(f"{chosen.guess} is a guess. If the text is right, run `{again}`")
    if chosen.recipe:
        from memtui.service.action import action_for

        change.run(action_for(change.opened, "", chosen.recipe))
    else:
        _settle(change, finding, chosen)


def _settle(change: Change, finding: "Finding", chosen: "Fix") -> None:
    """The fixes that make no commit of their own."""
    from memtui.health.marks import confirm, dismiss

    if chosen.edits:
        line = f" (line {chosen.edits.line})" * bool(chosen.edits.line)
        raise MemtuiError(f"this one needs an editor: run `memtui edit {chosen.edits.path}`{line}")
    if chosen.converts:
        raise MemtuiError(f"this one needs the encoding's name: `memtui fix {finding.id} --encoding NAME`")
    if chosen.fits_budget:
        raise MemtuiError("this one needs a target: `memtui fit TOKENS --dry-run` shows a plan")
    if chosen.confirms and not change.dry_run:
        confirm(change.opened, *chosen.confirms.name)
    elif not change.dry_run:
        dismiss(change.opened, finding)
    action = "confirm" if chosen.confirms else "dismiss"
    if change.as_json:
        print_json({"id": None, "applied": not change.dry_run, "action": action, "title": chosen.label})
    else:
        say(
            f"{chosen.label}. {'Nothing was recorded (--dry-run).' if change.dry_run else 'Recorded; no file changed.'}"
        )


@click.command()
@target_option
@project_option
@click.option("--undo", is_flag=True, help="Bring a dismissed finding back.")
@click.argument("names", metavar="ID...", nargs=-1, required=True)
def dismiss(names: tuple[str, ...], undo: bool, project: Path | None) -> None:
    """Hide findings until their facts change."""
    from memtui.health import marks

    opened = open_chosen()
    report = _report(opened, project)
    for finding in [_find(report.findings + report.dismissed, name) for name in names]:
        marks.dismiss(opened, finding, not undo)
        say(f"{'Brought back' if undo else 'Dismissed'}: {finding.message}")


@click.command()
@target_option
@json_option
def growth(as_json: bool) -> None:
    """Show how the context has grown, and when it will reach the budget."""
    from memtui.health import growth as growing
    from memtui.history.cost import context_tokens

    opened = open_chosen()
    memory, tokenizer, head = opened.memory, opened.scale.tokenizer, opened.memory.head()
    tokens = context_tokens(memory, head, tokenizer)
    budget = memory.budget(head, tokens, opened.config)
    found = growing.growth(memory, tokenizer, budget)
    full = date.fromtimestamp(found.full_at).isoformat() if found.full_at else None
    if as_json:
        points = [{"date": datetime.fromtimestamp(at, UTC).isoformat(), "tokens": n} for at, n in found.points]
        top = [{"id": commit.id, "subject": commit.subject, "added": added} for commit, added in found.top]
        rate = {"per_day": round(found.per_day, 2), "budget_tokens": found.limit, "full_on": full}
        print_json({"tokenizer": tokenizer.name, "points": points, "sampled": found.sampled, "top": top} | rate)
        return
    if not found.points:
        say("This memory has no commits yet.")
        return
    first, last = (date.fromtimestamp(found.points[end][0]) for end in (0, -1))
    outlook = f"At that rate the budget is reached around {full}." if full else "That rate never reaches the budget."
    say(
        f"{first} {_sparkline(found.points)} {last}",
        f"In context: {wording.amount(tokens, tokenizer.exact)} tokens; the budget is "
        f"{wording.count(budget.limit, budget.unit)} ({budget.source}).",
        f"Growth: {found.per_day:+,.1f} tokens a day over the last {growing.RATE_DAYS} days. "
        + ("The budget is already reached." if budget.used >= budget.limit else outlook),
    )
    if found.top:
        say("", f"Added most{' (of the commits that were sampled)' * found.sampled}:")
        rows = [[wording.signed(n, tokenizer.exact), c.short_id, f"{c.date:%Y-%m-%d}", c.subject] for c, n in found.top]
        print_table(rows, right=[0])


def _sparkline(points: tuple[tuple[int, int], ...], width: int = 48) -> str:
    start, span, highest = points[0][0], points[-1][0] - points[0][0], max(tokens for _, tokens in points) or 1
    times = (start + span * column / (width - 1) for column in range(width))
    values = (next(tokens for at, tokens in reversed(points) if at <= time) for time in times)
    return "".join("▁▂▃▄▅▆▇█"[round(7 * value / highest)] for value in values)


@click.command()
@click.option("--only", metavar="N,N", help="Only these steps, by their numbers in `fit TARGET --dry-run`.")
@click.argument("tokens", metavar="TARGET", type=click.IntRange(min=1))
@changing
def fit(change: Change, tokens: int, only: str | None) -> None:
    """Bring the context down to TARGET tokens, by dropping repeats and moving files out."""
    from memtui.git.checkout import read_checkout
    from memtui.health.fit import apply_steps, fit_steps
    from memtui.history.index import Index
    from memtui.memory.inventory import take_inventory
    from memtui.review.pins import pinned_names

    opened = change.opened
    head, index = opened.memory.head(), Index(opened.memory)
    inventory = take_inventory(opened.memory, head, opened.scale, opened.config, read_checkout(opened.repo).uncommitted)
    amount = partial(wording.amount, exact=opened.scale.tokenizer.exact)
    for _ in index.update(head.commit) if inventory.context_tokens > tokens else ():
        pass
    steps = fit_steps(opened, inventory, index, pinned_names(opened.memory), tokens)
    active = [step for step in steps if step.action != "keep"]
    numbers = parse_numbers(only, len(active)) if only is not None and active else range(1, len(active) + 1)
    picked = [active[number - 1] for number in sorted(numbers)]
    if not picked and inventory.context_tokens > tokens:
        raise MemtuiError(f"nothing more can leave the context, which holds {amount(inventory.context_tokens)} tokens")
    if not (picked or change.as_json):
        say(f"The context already fits: {amount(inventory.context_tokens)} of {tokens:,} tokens.")
        return
    listed = [
        {"n": n if step.action != "keep" else None, "picked": step in picked}
        | {name: getattr(step, name) for name in ("action", "path", "saves", "why", "unseen")}
        for n, step in enumerate(steps, 1)
    ]
    for n, step in () if change.as_json else enumerate(steps, 1):
        saves = f"saves {amount(step.saves)}{'' if step in picked else ', not picked'}; " * (step.action != "keep")
        say(f"{n if saves else '':>3} {step.action:6} {step.path}  {saves}{step.why}")
        if step.unseen:
            say(f"           No longer seen unasked: {step.unseen}")
    if (left := inventory.context_tokens - sum(step.saves for step in picked)) > tokens:
        warn(f"This does not reach {tokens:,}: about {left:,} tokens stay.")
    if not change.as_json:
        say("Relevance is a heuristic: memtui cannot see what the model uses.", "")
    if picked:
        from memtui.service.action import action_for

        replace(change, extra_json={"steps": listed}).run(
            action_for(change.opened, "", partial(apply_steps, steps=picked))
        )
    else:
        print_json({"id": None, "applied": False, "tokens_before": left, "tokens_after": left, "steps": listed})


@click.command()
@target_option
@json_option
def doctor(as_json: bool) -> None:
    """Test each thing that memtui relies on. Exits with 1 if one fails."""
    from memtui.doctor import examine

    checks = []
    for check in examine(chosen_memory, _checked_config):
        checks.append(check)
        if not as_json:
            say(f"{check.status if check.ok else 'FAILED':7}  {check.id:10}  {check.message}")
            sys.stdout.flush()  # the next may wait for the remote
    if as_json:
        print_json({"checks": [{"id": each.id, "ok": each.ok} | each._asdict() for each in checks]})
    if not all(check.ok for check in checks):
        sys.exit(1)


def _checked_config() -> "Config":
    from memtui.state.config import Config, load_config

    config = load_config()
    if config.keys or config.theme != Config.theme:
        from memtui.ui.app import MemtuiApp

        MemtuiApp(None, config)  # only the app knows its keys and themes
    return config
