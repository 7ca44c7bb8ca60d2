"""Decides what counts as accepted when a memory is first reviewed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from memtui import cancel, wording
from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError
from memtui.git import log, refs
from memtui.git.objects import Commit
from memtui.memory.layout import Tag
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot, differences_between
from memtui.review.applied import Baseline, Group, commit_groups
from memtui.review.decisions import REJECTED, Decisions
from memtui.review.items import State, signature
from memtui.review.ledger import Ledger
from memtui.review.own_words import without_unreviewed
from memtui.review.versions import Differences, Entries, Versions
from memtui.state.operations import Operation, is_the_persons

_FIRST_DAYS, _AT_LEAST, _AT_MOST = 14, 5, 25
_MOST_COMMITS = 20_000


def first_state(
    opened: OpenMemory, operations: Sequence[Operation]
) -> tuple[Baseline, Snapshot, dict[str, Differences]]:
    """The baseline, the accepted files, and what each operation so far would have done to them.

    Review state of format 1 had decisions on commits and no accepted files. Those are the memory without what still
    waited, and with what had been reviewed and then lost.
    """
    memory, head = opened.memory, opened.repo.head()
    if head is None:
        return Baseline(None, 0, 0), memory.live(), {each.id: {} for each in operations}
    start = Ledger(memory).read().start
    baseline = Baseline(start["commit"], start["time"], 0) if start else _recent_baseline(memory, head)
    if not (start or operations):
        return baseline, memory.snapshot(baseline.commit), {}
    decisions = Decisions(opened.repo, operations)
    groups = [
        each for each in commit_groups(memory, head, baseline, decisions) if each.base and not each.is_plain_merge
    ]
    waiting = [
        each for each in groups if not (start and all(_is_a_persons(memory, c, decisions) for c in each.commits))
    ]
    state, replayed = _replayed_without(waiting, memory, head, operations)
    moved = {old for each in operations for old in each.renames} - memory.snapshot(head).files.keys()
    # A merge or an undo may have brought in some of what waits all the same.
    sides = [(memory.snapshot(each.result), memory.snapshot(each.base), moved) for each in waiting]
    for before, after, skipped in (*sides, *((*each, set()) for each in _lost_changes(memory, head, decisions))):
        versions = Versions(state, before, after)
        change = {path: pair for path, pair in differences_between(before, after).items() if path not in skipped}
        state = versions.snapshot(state, versions.carry(state, change, after))
    return baseline, state, _earlier_steps(memory, operations, replayed)


def _replayed_without(
    waiting: Sequence[Group], memory: Memory, head: str, operations: Sequence[Operation]
) -> tuple[Snapshot, dict[str, Differences]]:
    """What the other commits come to, and each operation's part. To move or reword a fact is not to vouch for it."""
    mainline = list(log.walk(memory.repo, "--first-parent", head, f"^{waiting[-1].base}")) if waiting else []
    skipped = {each.result for each in waiting} | {commit.id for each in waiting for commit in each.commits}
    renames = {each.id: each.renames for each in operations}
    state, steps = memory.snapshot(mainline[-1].parent if mainline else head), dict[str, Differences]()
    for commit in (each for each in reversed(mainline) if each.id not in skipped):
        cancel.check()
        before, after = memory.snapshot(commit.parent), memory.snapshot(commit.id)
        change, versions = memory.repo.differences(commit.parent, commit.id), Versions(state, after)
        operation = commit.trailers.get("memtui-op", "")
        origins = {new: old for old, new in renames.get(operation, {}).items() if new in change and old in change}
        entries: Entries = versions.carry(state, change, after, origins, overrides=True)
        if any(state.files.get(path) != old for path, (old, _) in change.items()):
            entries = without_unreviewed(versions, state, before, entries, change, origins)
        steps[operation] = {path: (state.files.get(path), entry) for path, entry in entries.items()}
        state = versions.snapshot(state, entries)
    return state, steps


def earlier_baseline(memory: Memory, start: str) -> Baseline:
    """A screenful of commits further back."""
    mainline = list(islice(log.walk(memory.repo, "--first-parent", start), _AT_MOST + 1))
    first = mainline[-1] if len(mainline) > _AT_MOST else None
    return counted(memory, Baseline(first.id, first.time, 0)) if first else Baseline(None, 0, 0)


def _recent_baseline(memory: Memory, head: str) -> Baseline:
    """The last two weeks, but a handful of commits at least and a screenful at most. All of a tracked history."""
    is_tracked = memory.repo.location.history == "tracked"
    mainline = list(islice(log.walk(memory.repo, "--first-parent", head), None if is_tracked else _AT_MOST + 1))
    recent = sum(is_tracked or commit.time > wording.now() - _FIRST_DAYS * 86400 for commit in mainline)
    start = mainline[min(max(recent, _AT_LEAST), len(mainline) - 1)] if mainline else log.commit(memory.repo, head)
    return Baseline(start.id, start.time, 0)


def counted(memory: Memory, baseline: Baseline) -> Baseline:
    """With the number of older commits, which takes a walk through all of them."""
    if baseline.commit is None:
        return baseline
    older = memory.repo.git.run("rev-list", "--count", baseline.commit, "--", *log.scope(memory.repo), check=False)
    return baseline._replace(older=int(older.text or 0))


def _is_a_persons(memory: Memory, commit: Commit, decisions: Decisions) -> bool:
    """Format 1 asked for no decision on these. An approval has the agent as its author, and a person as committer."""
    signed = [replace(commit, author=commit.committer)] * ("memtui-op" in commit.trailers)
    return bool(decisions.on(commit)) or any(
        memory.layout().attribute(each).tag is Tag.HUMAN for each in (commit, *signed)
    )


def _lost_changes(memory: Memory, head: str, decisions: Decisions) -> Iterator[tuple[Snapshot, Snapshot]]:
    """The copies of what was approved or done, and is in the history under no id."""
    repo, copies = memory.repo, Ledger(memory).copies
    expected = [each.commit for each in decisions.operations if each.commit and not (each.undoes or each.redoes)]
    entries = [each.entry for each in decisions.all if each.entry["lost"] or each.verdict != REJECTED]
    expected += [each["id"] for each in entries if each["state"] == State.APPLIED]
    settled, outside = {each["id"] for each in entries if each["lost"]}, set(refs.beyond(repo, expected, head))
    for commit_id in expected:
        if commit_id not in settled and (commit_id in outside or not repo.has(commit_id)):
            commits, before, after = copies.load(commit_id) or ((), None, None)
            oldest = min((each.time for each in commits), default=0)
            present = set(map(signature, log.since(repo, head, oldest, _MOST_COMMITS))) if commits else set()
            if before and after and not present.issuperset(map(signature, commits)):
                yield before, after


def _earlier_steps(
    memory: Memory, operations: Sequence[Operation], replayed: dict[str, Differences]
) -> dict[str, Differences]:
    """So that undo can take them back."""
    repo, steps, latest = memory.repo, dict[str, Differences](), dict[str, str]()
    for operation in (each for each in operations if not each.landing):
        subject, step = operation.undoes or operation.redoes, {}
        applied = [each for each in operation.details.get("reviewed", ()) if each["state"] == State.APPLIED]
        with suppress(MemtuiError):  # the repository may have lost those commits
            if subject:
                step = {path: (new, old) for path, (old, new) in steps.get(latest.get(subject, ""), {}).items()}
            elif applied:
                for entry in (each for each in applied if each["verdict"] != REJECTED):
                    for path, (old, new) in repo.differences(entry["base"], entry["id"]).items():
                        step[path] = (old, step[path][1] if path in step else new)
            elif operation.id in replayed and is_the_persons(operation):
                step = dict(replayed[operation.id])
            elif operation.commit and is_the_persons(operation):
                step = dict(repo.differences(log.commit(repo, operation.commit).parent, operation.commit))
        steps[operation.id], latest[subject or operation.id] = step, operation.id
    return steps
