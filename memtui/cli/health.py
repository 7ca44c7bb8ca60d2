"""The health commands: findings and their fixes, growth, fitting to a budget, and the doctor."""

import sys
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memtui import wording
from memtui.cli.options import chosen_memory, memory_options, target_option
from memtui.cli.output import date_json, placed, print_json, print_table, say, warn
from memtui.cli.preview import Invocation, changing, open_chosen, parse_numbers
from memtui.errors import MemtuiError, UsageError

if TYPE_CHECKING:
    from memtui.health.findings import Citation, Finding
    from memtui.health.origins import Origin, Origins
    from memtui.state.config import Config

_PLACES_SHOWN = 6

project_option = click.option(
    "--paths",
    "--project",
    "project",
    metavar="PROJECT",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The project's folder: look there for the paths that facts name, and offer it to an orphaned memory.",
)


def finding_json(finding: "Finding", origin: "Origin | None" = None) -> dict[str, Any]:
    def place_json(place: "Citation") -> dict[str, Any]:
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
        "date": origin and date_json(origin.time),
    }


def print_finding(finding: "Finding", origins: "Origins") -> None:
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
@project_option
@click.option("--dismissed", is_flag=True, help="List the findings that were dismissed instead.")
@memory_options
def check(project: Path | None, dismissed: bool, as_json: bool) -> None:
    """Find what is contradictory, stale or wasteful. Exits with 1 on an error."""
    from memtui.service import health

    opened = open_chosen()
    report = health.check(opened, project)
    findings = report.dismissed if dismissed else report.findings
    origins = health.origins_of(opened.memory, findings)
    severities: list[str] = [finding.severity for finding in findings]
    if as_json:
        listed = [finding_json(finding, origins.brought_by(finding)) for finding in findings]
        print_json({"findings": listed, "dismissed": len(report.dismissed)})
    else:
        for finding in findings:
            print_finding(finding, origins)
        counts = wording.severity_counts(severities)
        hidden = f" ({len(report.dismissed):,} dismissed)" * bool(report.dismissed and not dismissed)
        hint = "`memtui dismiss --undo ID` brings one back" if dismissed else "`memtui fix ID N` applies a fix"
        hint = f" {hint}." * (dismissed or any(finding.fixes for finding in findings))
        say(f"{', '.join(counts)}{hidden}.{hint}" if counts else f"No {'dismissed ' * dismissed}findings{hidden}.")
        if not (counts or dismissed):
            say(report.scope)
    if "error" in severities and not dismissed:
        raise click.exceptions.Exit(1)


@click.command()
@project_option
@click.option("--encoding", metavar="NAME", help="For an `encoding` finding: convert the file from this one.")
@click.argument("name", metavar="ID")
@click.argument("number", metavar="[N]", type=int, required=False)
@changing
def fix(change: Invocation, name: str, number: int | None, project: Path | None, encoding: str | None) -> None:
    """Apply fix N of a finding, as `check` numbers them."""
    from memtui.service import health

    finding = health.find_finding(health.check(change.opened, project).findings, name)
    health.require_fixes(finding)
    if encoding is not None:
        if finding.rule != "encoding":
            raise UsageError("--encoding is only for a finding of the rule `encoding`")
        change.run(health.convert_action(change.opened, finding.places[0].path, encoding))
        return
    chosen = finding.obvious_fix if number is None else dict(enumerate(finding.fixes, 1)).get(number)
    if chosen is None:
        warn(finding.message, *(f"  {n}  {each.label}" for n, each in enumerate(finding.fixes, 1)))
        raise UsageError(f"choose a fix: `memtui fix {finding.id} N`")
    if action := health.fix_action(change.opened, chosen):
        if chosen.guess and not change.dry_run and (change.as_json or not change.may_ask):
            replace(change, dry_run=True).run(action)
            again = f"memtui fix {finding.id} --encoding {chosen.guess}"
            raise MemtuiError(f"{chosen.guess} is a guess. If the text is right, run `{again}`")
        change.run(action)
        return
    if chosen.edits:
        line = f" (line {chosen.edits.line})" * bool(chosen.edits.line)
        raise MemtuiError(f"this one needs an editor: run `memtui edit {chosen.edits.path}`{line}")
    if chosen.converts:
        raise MemtuiError(f"this one needs the encoding's name: `memtui fix {finding.id} --encoding NAME`")
    if chosen.fits_budget:
        raise MemtuiError("this one needs a target: `memtui fit TOKENS --dry-run` shows a plan")
    if chosen.confirms and not change.dry_run:
        health.confirm(change.opened, *chosen.confirms.name)
    elif not change.dry_run:
        health.dismiss(change.opened, finding)
    kind = "confirm" if chosen.confirms else "dismiss"
    if change.as_json:
        print_json({"id": None, "applied": not change.dry_run, "action": kind, "title": chosen.label})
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
    from memtui.service import health

    opened = open_chosen()
    report = health.check(opened, project)
    for finding in [health.find_finding(report.findings + report.dismissed, name) for name in names]:
        health.dismiss(opened, finding, not undo)
        say(f"{'Brought back' if undo else 'Dismissed'}: {finding.message}")


@click.command()
@memory_options
def growth(as_json: bool) -> None:
    """Show how the context has grown, and when it will reach the budget."""
    from memtui.service.growth import RATE_DAYS, context_growth

    opened = open_chosen()
    tokenizer, (tokens, budget, found) = opened.measurer.tokenizer, context_growth(opened)
    full = date.fromtimestamp(found.full_at).isoformat() if found.full_at else None
    if as_json:
        points = [{"date": date_json(at), "tokens": n} for at, n in found.points]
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
        f"Growth: {found.per_day:+,.1f} tokens a day over the last {RATE_DAYS} days. "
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
def fit(change: Invocation, tokens: int, only: str | None) -> None:
    """Bring the context down to TARGET tokens, by dropping repeats and moving files or sections out.

    If there is room, it suggests moving in what the agent often reads. Only --only takes those steps.
    """
    from memtui.service.fit import fit_action, survey_fit

    held, steps, read = survey_fit(change.opened, tokens)
    amount = partial(wording.amount, exact=change.opened.measurer.tokenizer.exact)
    active = [step for step in steps if step.action != "keep"]
    picked = [step for step in active if step.is_needed]
    if only is not None and active:
        picked = [active[number - 1] for number in sorted(parse_numbers(only, len(active)))]
    if not picked and held > tokens:
        raise MemtuiError(f"nothing more can leave the context, which holds {amount(held)} tokens")
    if not (picked or change.as_json):
        say(f"The context already fits: {amount(held)} of {tokens:,} tokens.")
    for n, step in () if change.as_json else enumerate(steps if picked else active, 1):
        saves = f"{'saves' if step.saves >= 0 else 'adds'} {amount(abs(step.saves))}"
        saves = f"{saves}{'' if step in picked else ', not picked'}; " * (step.action != "keep")
        say(f"{n if saves else '':>3} {step.action:7} {step.subject}  {saves}{step.why}")
        if step.unseen:
            say(f"            No longer seen unasked: {step.unseen}")
    if (left := held - sum(step.saves for step in picked)) > tokens:
        warn(f"This does not reach {tokens:,}: about {left:,} tokens stay.")
    listed = [
        {"n": n if step.action != "keep" else None, "picked": step in picked}
        | {name: getattr(step, name) for name in ("action", "path", "section", "saves", "why", "unseen")}
        for n, step in enumerate(steps, 1)
    ]
    more = {"steps": listed, "conversations": read.conversations, "reads": dict(read.counts)}
    if picked:
        if not change.as_json:
            say(f"Relevance is a heuristic. {read.summary}", "")
        change.run(fit_action(change.opened, picked), lambda: more)
    elif change.as_json:
        print_json({"id": None, "applied": False, "tokens_before": left, "tokens_after": left} | more)
    else:
        say(read.summary, *[f"To take a suggestion: memtui fit {tokens} --only 1"] * bool(active))


@click.command()
@memory_options
def doctor(as_json: bool) -> None:
    """Test each thing that memtui relies on. Exits with 1 if one fails."""
    from memtui.service.doctor import examine

    checks = []
    for check in examine(chosen_memory, _check_keys_and_theme):
        checks.append(check)
        if not as_json:
            say(f"{check.status if check.ok else 'FAILED':7}  {check.id:10}  {check.message}")
            sys.stdout.flush()  # The next check may wait for the remote.
    if as_json:
        print_json({"checks": [{"id": each.id, "ok": each.ok} | each._asdict() for each in checks]})
    if not all(check.ok for check in checks):
        sys.exit(1)


def _check_keys_and_theme(config: "Config") -> None:
    if config.keys or config.theme != type(config).theme:
        from memtui.ui.app import MemtuiApp

        MemtuiApp(None, config)  # Only the app knows its keys and themes.
