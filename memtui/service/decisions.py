"""Approves and rejects items, and takes back everything from one source."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from memtui import wording
from memtui.agents.memories import recreate
from memtui.changes import indexes
from memtui.changes.apply import Applied
from memtui.changes.links import rewrite_links
from memtui.changes.merge.files import merge_into
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent, Plan
from memtui.changes.refusals import LIFTS, lifted_by
from memtui.changes.revert import revert
from memtui.changes.staging import Staging
from memtui.changes.validation import history_warnings
from memtui.errors import MemtuiError, Nothing, UsageError
from memtui.git import log
from memtui.git.objects import Commit
from memtui.history.timeline import Filter
from memtui.memory.facts import Kind
from memtui.memory.layout import Tag
from memtui.memory.snapshot import Snapshot, differences_between
from memtui.review.accepted import ACCEPTS, START, Accepted
from memtui.review.baseline import earlier_baseline
from memtui.review.decisions import APPROVED, PARTLY, REJECTED, Decisions, entry_for
from memtui.review.items import Item, State
from memtui.review.own_words import without_unreviewed
from memtui.review.runs import account
from memtui.review.verdicts import Verdict, between
from memtui.review.versions import Versions
from memtui.review.waiting import still_waits
from memtui.service.action import Action, action_for, apply_and_accept
from memtui.service.inbox import Reviews


def decide(opened: OpenMemory, reviews: Reviews, verdicts: Sequence[Verdict]) -> Action:
    """The Plan of an approval carries the warnings of what it approves."""
    warnings = cache(partial(_warnings, reviews, verdicts))

    def recipe(stage: Staging) -> Intent:
        intent = _decide(opened, verdicts, stage)
        stage.warnings[:0] = warnings()
        return intent

    return Action("Decide", partial(opened.plan, recipe), partial(_apply_each, opened, verdicts))


def decide_at_once(opened: OpenMemory, verdict: Verdict) -> Action | None:
    """For an item whose facts and warnings the person has seen. None if a preview would have more to show or ask."""
    item = verdict.item
    # Taking back more than a deletion can touch later changes.
    if item.state is State.APPLIED and verdict.changes_files and any(new for _, new in item.differences.values()):
        return None
    try:
        plan = opened.plan(partial(_decide, opened, [verdict]))
    except MemtuiError:
        return None
    return None if plan.warnings else Action("Decide", lambda _: plan, partial(_apply_each, opened, [verdict]))


def _warnings(reviews: Reviews, verdicts: Sequence[Verdict]) -> list[str]:
    """All of one item's; of several items, the worst of each."""
    approved = [each for each in verdicts if each.approve]
    whole = [each.item for each in approved if each.word == APPROVED and each.edited is None]
    parts = [each for each in approved if each.word != APPROVED or each.edited is not None]
    # What is left out or reworded is not approved, so the rest is assessed by itself, under an id of its own.
    items = [
        *whole,
        *(replace(each.item, id=f"{each.item.id}-part", after=_wanted(reviews.opened, each).now) for each in parts),
    ]
    assessments = reviews.assessed(items).assessments if items else {}
    risks = [assessments[item.key].risks for item in items]
    if len(risks) == 1:
        return [risk.text for risk in risks[0]]
    worst = sorted((each[0] for each in risks if each), key=lambda risk: -risk.weight)
    more = [f"{len(worst) - 3:,} more of these items have warnings."] * (len(worst) > 4)
    return [*(risk.text for risk in worst[: 3 if more else None]), *more]


def _wanted(opened: OpenMemory, verdict: Verdict) -> Staging:
    """The memory as the item would have left it, had it held only what the person wants."""
    wanted = Staging(opened.memory, verdict.item.before, opened.measurer, {})
    merge_into(wanted, verdict.comparison, verdict.picked)
    return wanted


def _decide(opened: OpenMemory, verdicts: Sequence[Verdict], stage: Staging) -> Intent:
    decisions = Decisions(opened.repo, opened.log.read())
    opened.require_person("approve or reject a change")
    # What the agent holds is written to the live files, and so is decided as if it were there already.
    applied = [each for each in _in_order(verdicts) if _is_on_live_files(each.item)]
    live = opened.memory.live() if applied else stage.before
    touched = {path for each in applied if each.changes_files for path in each.item.differences}
    stage.use_live(live, touched)
    for verdict in _in_order(verdicts):
        _check_current(opened, decisions, verdict)
        if verdict.changes_files:
            _carry_out(opened, stage, verdict)
        if verdict.word != APPROVED:
            item = verdict.item
            stage.warnings += history_warnings(item.after, stage.now, differences_between(item.before, item.after))
    details: dict[str, object] = {ACCEPTS: _accepts(opened, applied, stage, live)} if applied else {}
    if lifted := lifted_by((name for each in verdicts for name in each.wanted()), decisions.logged):
        details[LIFTS] = lifted
    first = verdicts[0]
    what = f'"{first.item.reason}"' if len(verdicts) == 1 else wording.count(len(verdicts), "item")
    verb = {APPROVED: "Approve", PARTLY: "Approve part of", REJECTED: "Reject"}[first.word]
    if first.item.state is State.DISCARDED:
        verb = "Recover" if first.approve else "Let go of"
    entries = [entry_for(each.item, each.word, each.refused()) for each in verdicts]
    intent = Intent(
        "approve" if first.approve else "reject", f"{verb} {what}", details={"reviewed": entries, **details}
    )
    # Whoever chose between two wordings of a fact has read both.
    return _credited(opened, replace(intent, is_typed=first.approve and bool(stage.answers)), verdicts)


def _is_on_live_files(item: Item) -> bool:
    """A write that the gate held was made to the files on disk, which may be ahead of the agent's last commit."""
    is_held_write = item.state is State.PENDING and not item.branch and item.memory.repo.location.history == "own"
    return item.state is State.APPLIED or bool(item.waiting) or (is_held_write and item.memory.layout().reads_disk)


def _accepts(opened: OpenMemory, applied: Sequence[Verdict], stage: Staging, live: Snapshot) -> dict[str, object]:
    """The accepted files gain what is approved, and the links and indexes that the decision mends on its way."""
    accepted, written = Accepted.up_to_date(opened), stage.revision().paths
    wanted = [
        (each, _wanted(opened, each).now if each.changes_files else each.item.after) for each in applied if each.approve
    ]
    first = state = accepted.beside(live)
    if not live.files and all(each.word == APPROVED and each.item.memory.is_gone for each in applied):
        return dict.fromkeys(state.files)
    versions = Versions(state, live, stage.now, *(side for each, after in wanted for side in (each.item.before, after)))
    goal = versions.snapshot(live, {path: new for path, (_, new) in written.items()})
    for verdict, after in reversed(wanted):
        item = verdict.item
        change = item.differences if after is item.after else differences_between(item.before, after)
        origins = {file.path: file.old_path or "" for file in verdict.comparison.files if file.is_rename}
        state = versions.snapshot(state, versions.carry(state, change, goal, origins, overrides=verdict.changes_files))
    if along := list(_accepted_along(versions, first, state, wanted)):
        quoted = wording.some([f"“{wording.clipped(text, 140)}”" for text in along])
        stage.warnings.append(f"This also accepts {quoted} from another item, since its facts stand under that.")
    mended = {
        path: pair for path, pair in written.items() if all(path not in each.item.differences for each in applied)
    }
    entries = versions.carry(state, mended, goal, overrides=True)
    state = versions.snapshot(state, without_unreviewed(versions, state, live, entries, mended, {}))
    return accepted.keep({path: new for path, (_, new) in differences_between(first, state).items()}, versions)


def _accepted_along(
    versions: Versions, first: Snapshot, state: Snapshot, wanted: Sequence[tuple[Verdict, Snapshot]]
) -> Iterator[str]:
    """The headings, parents and descriptions that an approved fact needs, and that an undecided item wrote."""
    items = [each.item for each, _ in wanted]
    earliest = {path: old for item in items for path, (old, _) in item.differences.items()}
    if paths := [path for path, old in earliest.items() if old != first.files.get(path)]:
        sides = [(path, each.item.before, after) for each, after in wanted for path in each.item.differences]
        own = [(path, before.files.get(path), after.files.get(path)) for path, before, after in sides if path in paths]
        shown = {change.new.text for each in own for change in versions.changes(*each) or () if change.new}
        shown |= {change.new.text for item in items for change in item.comparison.facts if change.new}
        for path in paths:
            for change in versions.changes(path, first.files.get(path), state.files.get(path)) or ():
                if change.new and change.new.kind is not Kind.MARKUP and change.new.text not in shown:
                    yield change.new.text


def review_older(opened: OpenMemory) -> Action:
    """Open the commits before the baseline for review."""
    return action_for(opened, "Review older history", partial(_open_older, opened))


def _open_older(opened: OpenMemory, stage: Staging) -> Intent:
    opened.require_person("move the baseline")
    memory, accepted = opened.memory, Accepted.up_to_date(opened)
    if not ((start := accepted.baseline.commit) and accepted.baseline.older):
        raise Nothing("there is no older history to review")
    if not memory.repo.has(start):
        raise MemtuiError("the repository no longer has the history from before the baseline")
    baseline = earlier_baseline(memory, start)
    state, then = accepted.beside(memory.live()), memory.snapshot(baseline.commit)
    versions = Versions(state)
    entries = versions.carry(state, memory.repo.differences(start, baseline.commit), then)
    title = f"Open {wording.count(accepted.baseline.older - baseline.older, 'older commit')} for review"
    return Intent("older", title, details={ACCEPTS: accepted.keep(entries, versions), START: list(baseline)})


def _in_order(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Take back the newest first, and bring in the oldest first."""
    applied = [verdict for verdict in verdicts if verdict.item.state is State.APPLIED]
    others = [verdict for verdict in verdicts if verdict.item.state is not State.APPLIED]
    newest_first = sorted(applied, key=lambda verdict: -verdict.item.rank)
    return [*newest_first, *sorted(others, key=lambda verdict: verdict.item.time)]


def _apply_each(
    opened: OpenMemory, verdicts: Sequence[Verdict], whole: Plan, reason: str, waiting: Callable[[str], None]
) -> Applied:
    """Apply the plan for all the verdicts: a commit for each item brought in, so that it keeps its author."""
    if opened.memory.is_gone and whole.differences:
        opened = opened.on(recreate(opened.memory))
        whole = opened.plan(partial(_decide, opened, verdicts), whole.answers)
    brought_in = [each for each in _in_order(verdicts) if each.approve and each.item.state is not State.APPLIED]
    rest = [each for each in verdicts if not any(each is other for other in brought_in)]
    batches = [*([rest] if rest else ()), *([each] for each in brought_in)]
    if len(batches) == 1:
        return apply_and_accept(opened, whole, reason, waiting)
    done: list[Applied] = []
    for batch in batches:
        try:
            plan = opened.plan(partial(_decide, opened, batch), whole.answers)
            done.append(apply_and_accept(opened, plan, plan.reason if reason == whole.reason else reason, waiting))
        except MemtuiError as error:
            if not done:
                raise
            raise MemtuiError(f'stopped at "{batch[0].item.reason}", with those before it decided: {error}') from error
    return replace(done[-1], plan=whole)


def _check_current(opened: OpenMemory, decisions: Decisions, verdict: Verdict) -> None:
    item, repo = verdict.item, opened.repo
    if item.run and item.run.outcome:
        raise MemtuiError(f"{item.problem}\nSee `memtui runs show|retry|submit|discard {item.run.id}`")
    if item.waiting and not still_waits(item):
        raise MemtuiError(f'"{item.reason}" no longer waits; it was decided elsewhere')
    if item.state is State.RUNNING or (item.problem and (verdict.approve or not (item.commits or item.waiting))):
        raise MemtuiError(f'"{item.reason}" cannot be decided: {item.problem}')
    earlier = [decisions.on(commit) for commit in item.commits]
    if (
        earlier
        and all(earlier)
        and earlier[0]
        and not (verdict.approve and earlier[0].verdict == item.decision != APPROVED)
    ):
        raise MemtuiError(f'"{item.reason}" was already {earlier[0].verdict}')
    if item.state is State.APPLIED or item.waiting:
        return
    tips = {repo.resolve(ref) for ref in (f"refs/heads/{item.branch}", f"refs/remotes/{item.branch}") if repo.has(ref)}
    if tips and item.id not in tips and item.state is State.PENDING:
        raise MemtuiError(f"{item.branch} has moved since it was shown; look at it again")
    if (head := repo.head()) and repo.contains(head, item.id):
        raise MemtuiError(f'"{item.reason}" was merged meanwhile; it is now under Applied')


def _carry_out(opened: OpenMemory, stage: Staging, verdict: Verdict) -> None:
    item = verdict.item
    if item.state is not State.APPLIED:
        merge_into(stage, verdict.comparison, verdict.picked)
    elif not verdict.approve:
        merge_into(stage, item.comparison.reversed())
    else:
        # Go from what the agent wrote to what it should have written.
        wanted = _wanted(opened, verdict)
        stage.warnings += wanted.warnings
        merge_into(stage, between(item, item.after, wanted.now))
    # A file that is as it was accepted keeps even a link that was broken then.
    restored = {
        path for path, entry in item.before.files.items() if not verdict.approve and stage.files.get(path) == entry
    }
    rewrite_links(stage, only_broken=True, spared=restored)
    if verdict.word == PARTLY:
        indexes.add_missing(stage)


def _credited(opened: OpenMemory, intent: Intent, verdicts: Sequence[Verdict]) -> Intent:
    """The commit names the reviewer and the decision. What it brings in keeps its author and agent ids."""
    first, layout = verdicts[0], opened.memory.layout()
    trailers = [("Review-Decision", first.word + ", edited" * (first.edited is not None))]
    trailers += [("Reviewed-Commit", verdict.item.id) for verdict in verdicts if verdict.item.commits]
    if len(verdicts) == 1 and first.approve and first.item.waiting:
        intent = replace(intent, reason=first.item.reason, author=layout.review_rules().proposer(opened.memory.agent))
    lead = first.item.lead
    if len(verdicts) > 1 or not (lead and first.approve) or first.item.state is State.APPLIED:
        return replace(intent, trailers=tuple(trailers), names_reviewer=True)
    source = layout.attribute(lead)
    ids = (
        ("Reviewed-Transcript", source.transcript),
        ("Agent-ID", source.agent_id),
        ("Parent-Agent-ID", source.parent_agent_id),
    )
    told = account.entries(lead.body) if account.RUN_TRAILER.lower() in lead.trailers else []
    trailers = [*told, *((key, value) for key, value in ids if value), *trailers]
    return replace(intent, reason=lead.subject, author=lead.author, trailers=tuple(trailers), names_reviewer=True)


@dataclass(frozen=True)
class PurgeFilter:
    """Which of the agent's commits to take back. All the parts that are given must fit."""

    agent_id: str | None = None
    transcript: str | None = None
    since: str | None = None
    until: str | None = None
    """Dates, as the person typed them."""


def purge(opened: OpenMemory, chosen: PurgeFilter) -> Action:
    """After a poisoning: take back everything from one agent, one transcript or one span of time."""
    span = Filter.of([("since", chosen.since), ("until", chosen.until)])
    return action_for(opened, "Take back everything from one source", partial(_purge, opened, chosen, span))


def _commits_from(stage: Staging, source: PurgeFilter, span: Filter) -> Iterator[Commit]:
    """The agent's commits from that source. A person's own are never among them."""
    if not (source.agent_id or source.transcript or span.since is not None or span.until is not None):
        raise UsageError("name an agent id, a transcript or a span of time")
    for commit in log.walk(stage.memory.repo, stage.before.commit) if stage.before.commit else ():
        by = stage.layout.attribute(commit)
        if len(commit.parents) != 1 or by.tag is Tag.HUMAN:
            continue
        if source.agent_id and by.agent_id != source.agent_id:
            continue
        if source.transcript and not f"/{by.transcript}/".count(f"/{source.transcript.strip('/')}/"):
            continue
        if (span.since or 0) <= commit.time < (span.until or float("inf")):
            yield commit


def _purge(opened: OpenMemory, source: PurgeFilter, span: Filter, stage: Staging) -> Intent:
    opened.require_person("reject all that came from a source")
    if not (commits := list(_commits_from(stage, source, span))):
        raise MemtuiError("the history has no change by the agent from that source")
    intent, memory = revert(stage, commits), stage.memory
    items = (
        Item(memory, each.id, State.APPLIED, (each,), memory.snapshot(each.parent), memory.snapshot(each.id))
        for each in commits
    )
    entries = [entry_for(item, REJECTED, Verdict(item, approve=False).refused()) for item in items]
    origin = source.agent_id or source.transcript or "that span of time"
    title = f"Revert {wording.count(len(commits), 'commit')} from {origin}"
    return replace(intent, title=title, details={"reviewed": entries})
