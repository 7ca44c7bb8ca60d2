"""Commands about the remote: sync with it, and say how the memory stands to it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from memtui import wording
from memtui.cli.options import all_option, chosen_memory, memory_options, refuse_one_memory
from memtui.cli.output import date_json, fail_if_incomplete, memory_json, print_json, print_table, say, warn
from memtui.cli.preview import Invocation, changing_checkout, conflict_option, plan_json, print_plan
from memtui.masking import masked
from memtui.system import is_terminal
from memtui.visible import visible

if TYPE_CHECKING:
    from memtui.changes.apply import Applied
    from memtui.git.objects import Commit
    from memtui.memory.conversations import ReflectionStatus
    from memtui.service.status import Status
    from memtui.service.summaries import Summary
    from memtui.service.sync import Sync

_LISTED = 20


@click.command()
@conflict_option
@changing_checkout
def sync(change: Invocation) -> None:
    """Fetch from the remote, combine, and push. Never forced."""
    from memtui.service.sync import Sync, fetch_remote, sync_action

    with _progress() as report:
        fetch_remote(change.opened, report)
    action = sync_action(change.opened, offers_again=False)
    planned = change.plan(action)
    assert isinstance(planned, Sync)
    if not (change.as_json or planned.is_empty):
        _preview(planned)
    reason, applied = change.reason or planned.reason, None
    if change.dry_run:
        outcome = f"{planned.intent.title}. " * planned.is_empty + "Fetched; nothing else was changed (--dry-run)."
    else:
        reason = change.confirmed_reason(planned, "Sync?", planned.needs_commit)
        with _progress() as report:
            applied = action.apply(planned, reason, report)
        outcome = applied.outcome
    if change.as_json:
        print_json(_sync_json(planned, applied) | {"reason": reason, "message": outcome})
    else:
        say(*[""] * (not planned.is_empty), outcome)


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """Reports each step. git's meters are only for a terminal, where each replaces the last."""
    from memtui.git.transfer import METER

    def show_meter(line: str) -> None:
        if is_terminal(sys.stderr):
            sys.stderr.write(f"\r{visible(masked(line))[:78]}\x1b[K")
            sys.stderr.flush()

    def report(line: str) -> None:
        if METER.match(line):
            show_meter(line)
        else:
            show_meter("")
            warn(line)

    try:
        yield report
    finally:
        show_meter("")


def _preview(planned: "Sync") -> None:
    for heading, commits in (("Incoming", planned.incoming), ("Outgoing", planned.outgoing)):
        if commits:
            say(heading, *(f"  {each.short_id}  {each.author.name}: {each.subject}" for each in commits[:_LISTED]))
            say(*[f"  and {len(commits) - _LISTED:,} more"] * (len(commits) > _LISTED), "")
    if planned.differences:
        print_plan(planned)
    else:
        say(planned.intent.title)


def _sync_json(planned: "Sync", applied: "Applied | None") -> dict[str, Any]:
    def listed(commits: Sequence["Commit"]) -> list[dict[str, str]]:
        return [{"id": each.id, "subject": each.subject, "author": each.author.name} for each in commits]

    return plan_json(planned, applied) | {
        "applied": applied is not None and not planned.is_empty,
        "upstream": planned.upstream.name,
        "incoming": listed(planned.incoming),
        "outgoing": listed(planned.outgoing),
    }


@click.command()
@all_option
@memory_options
def status(everywhere: bool, as_json: bool) -> None:
    """Say how the memory stands to its remote, and what is unfinished. Uses no network."""
    from memtui.service.status import read_status

    if everywhere:
        _status_of_all(as_json)
        return
    found = read_status(memory := chosen_memory())
    if as_json:
        print_json(_status_json(found))
        return
    checkout, remote, fetched, is_counted, live, drafts, gate, reflecting, unrecorded = found
    counts = f"{checkout.upstream}: {checkout.ahead:,} ahead, {checkout.behind:,} behind"
    not_live = "the agent reads its server; `memtui sync` pushes"
    if memory.is_gone:
        not_live = "its folder is gone; rejecting the loss in `memtui review` brings it back"
    rows = {
        "Branch": [checkout.branch or "none (HEAD is detached)"],
        "Remote": [counts if is_counted else f"{remote}: not known to have this branch" if remote else "none"],
        "Last fetch": [wording.ago(fetched) if fetched else "never"] * bool(remote),
        "Live": ["yes" if live else f"no: {not_live}"],
        "Unfinished": [f"a {checkout.unfinished}"] * bool(checkout.unfinished),
        "Uncommitted": sorted(checkout.uncommitted) or [unrecorded or "nothing"],
        "Drafts": drafts,
        "Gate": [gate.label] * bool(reflecting or gate.mode != "off" or gate.trouble),
        "Reflection": [reflecting.summary, reflecting.progress, reflecting.advice] if reflecting else [],
    }
    print_table([["" if n else label, value] for label, values in rows.items() for n, value in enumerate(values)])


def _status_of_all(as_json: bool) -> None:
    from memtui.service.overview import read_overview

    refuse_one_memory()
    summaries, problems = read_overview()
    if as_json:
        print_json(list(map(_summary_json, summaries)))
    elif summaries:
        titles = ["Memory", "Agent", "To review", "Gate", "Budget", "Changed", "Sync"]
        print_table([titles, *map(_summary_row, summaries)])
        for each in summaries:
            if texts := [concern.text for concern in each.concerns if not each.problem]:
                say("", f"{each.agent.name} ({each.agent.path})", *(f"  {text}" for text in texts))
    else:
        say("No agents on this machine. Open a memory by its path, or try `memtui demo`.")
    if new := [each.agent.name for each in summaries if each.is_first_sight]:
        warn(f"{wording.some(new)}: Review's baseline was just set.")
    broken = [
        f"{each.agent.name} ({each.agent.path}) cannot be read: {each.problem}" for each in summaries if each.problem
    ]
    fail_if_incomplete([*problems, *broken])


def _summary_row(summary: "Summary") -> list[str]:
    agent = summary.agent
    if summary.problem:
        return [agent.name, agent.kind, "unreadable", "?", "?", "?", "?"]
    return [agent.name, agent.kind, *(cell.text for cell in summary.cells)]


def _summary_json(summary: "Summary") -> dict[str, Any]:
    entry = memory_json(summary.agent, summary.layout) | {"orphaned": bool(summary.agent.orphaned)}
    if not (summary.status and summary.budget):
        return entry | {"error": summary.problem}
    counts = {severity: summary.count(severity) for severity in ("error", "warning", "info")}
    change, trend = summary.last_change, summary.trend
    return (entry | _status_json(summary.status)) | {
        "review": {"open": sum(counts.values()), "severities": counts, "new_baseline": summary.is_first_sight},
        "tokens": summary.tokens,
        "exact": summary.exact,
        "budget": summary.budget._asdict(),
        "trend": trend and {"tokens": trend.tokens, "since": date_json(trend.since)},
        "last_change": change and change.date.isoformat(),
        "attention": [concern.text for concern in summary.concerns],
    }


def _status_json(status: "Status") -> dict[str, Any]:
    checkout, remote, fetched, is_counted, live, drafts, gate, reflecting, unrecorded = status
    return {
        "branch": checkout.branch,
        "remote": remote,
        "upstream": checkout.upstream,
        "ahead": checkout.ahead if is_counted else None,
        "behind": checkout.behind if is_counted else None,
        "last_fetch": date_json(fetched) if fetched else None,
        "uncommitted": sorted(checkout.uncommitted),
        "unrecorded": unrecorded,
        "unfinished": checkout.unfinished,
        "live": live,
        "drafts": drafts,
        "reflection": reflecting and _reflection_json(reflecting),
        "gate": {"on": gate.holds, "mode": gate.mode, "trouble": gate.trouble},
    }


def _reflection_json(reflecting: "ReflectionStatus") -> dict[str, Any]:
    success = reflecting.last_success
    return {
        "trigger": reflecting.trigger,
        "step_count": reflecting.step_count,
        "merge": reflecting.merge,
        "steps_since": reflecting.steps_since,
        "last_success": date_json(success) if success else None,
    }
