"""Shares out the differences between the accepted memory and the live one among items.

Each file goes from its accepted version to its live one in steps, and each step belongs to one item. Commits only say
which item that is, so no difference can be missed or shown twice, whatever was done to the history.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import cached_property
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, NamedTuple

from memtui import cancel
from memtui.errors import MemtuiError
from memtui.git import log
from memtui.git.objects import Commit, Entry
from memtui.git.repository import EntryPair
from memtui.memory.document import is_prose
from memtui.memory.facts import Fact, Kind
from memtui.memory.layout import Layout, Tag, is_by_memtui
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot, differences_between
from memtui.review.decisions import Decisions
from memtui.review.items import Item, State, signature
from memtui.review.versions import Versions
from memtui.state.operations import is_the_persons

if TYPE_CHECKING:
    from memtui.history.comparison import FactChange

_UNEXPLAINED = 0
"""The rank of what no commit explains. Commits follow from the oldest, and what is not committed comes last."""


class Baseline(NamedTuple):
    """Where reviewing began."""

    commit: str | None
    time: int
    older: int
    """How many commits lead up to it, which nobody has reviewed."""


class Group(NamedTuple):
    """One piece of work."""

    result: str
    base: str | None
    commits: tuple[Commit, ...]
    is_plain_merge: bool = False
    """Its sides are groups of their own, so it explains only what they do not."""


class _Touch(NamedTuple):
    rank: int
    old: Entry | None
    new: Entry | None


def applied_items(
    memory: Memory, accepted: Snapshot, live: Snapshot, baseline: Baseline, decisions: Decisions
) -> Iterator[Item]:
    """Newest first."""
    if not (differences := differences_between(accepted, live)):
        return
    head, versions = memory.snapshot(live.commit), Versions(accepted, live)
    if memory.is_gone:
        last = head if head.files else accepted  # a tracked history also has what was still to be reviewed
        step = differences_between(last, live)
        yield Item(memory, _digest(step), State.APPLIED, (), last, live, lost=True, step=step)
        return
    groups = dict(enumerate(list(commit_groups(memory, live.commit, baseline, decisions))[::-1], _UNEXPLAINED + 1))
    made = {rank: memory.repo.differences(group.base, group.result) for rank, group in groups.items()}
    made[len(groups) + 1] = differences_between(head, live) if live.files != head.files else {}
    touches, merges = defaultdict[str, list[_Touch]](list), defaultdict[str, list[_Touch]](list)
    for rank, changed in made.items():
        for path, pair in changed.items():
            (merges if rank in groups and groups[rank].is_plain_merge else touches)[path].append(_Touch(rank, *pair))
    for operation in decisions.operations:  # the person may have moved a file that has changes to review
        touches |= {new: sorted([*touches[old], *touches[new]], key=_rank) for old, new in operation.renames.items()}
    steps = defaultdict[int, dict[str, EntryPair]](dict)
    carried = _Carried(memory, versions, live, baseline, decisions, touches)
    for path, (old, new) in differences.items():
        cancel.check()
        for touch in _steps(versions, path, old, new, touches[path], merges[path], carried):
            steps[touch.rank][path] = touch.old, touch.new
    earlier = _superseded(versions, {path: touches[path] for path in differences}, groups, steps.keys())
    for rank, step in sorted(steps.items(), reverse=True):
        olds, news = ({path: pair[side] for path, pair in step.items()} for side in (0, 1))
        if (group := groups.get(rank)) and step == made[rank]:
            before, after = memory.snapshot(group.base), memory.snapshot(group.result)
        else:
            around = memory.snapshot(group.result) if group else live if rank else accepted
            before, after = versions.snapshot(around, olds), versions.snapshot(around, news)
        name = group.result if group else _digest(step)
        lost = rank == _UNEXPLAINED and any(_line_changes(versions, path, *pair)[1] for path, pair in step.items())
        yield Item(
            *(memory, name, State.APPLIED, (*group.commits, *earlier[rank]) if group else (), before, after),
            has_uncommitted_work=rank > len(groups),
            lost=lost,
            step=step,
            rank=rank,
        )


def _digest(step: Mapping[str, EntryPair]) -> str:
    return hashlib.sha256(ascii(sorted(step.items())).encode()).hexdigest()[:40]


def _superseded(
    versions: Versions, touches: Mapping[str, list[_Touch]], groups: Mapping[int, Group], shown: Set[int]
) -> Mapping[int, list[Commit]]:
    """The commits of which nothing is left but what an item rewrote, by that item."""
    heirs, commits = {rank: rank for rank in shown}, defaultdict[int, list[Commit]](list)
    for path, row in touches.items():
        removers = dict[bytes, int]()
        for touch in reversed(row) if any(each.rank not in shown for each in row) else ():
            come, gone = _line_changes(versions, path, touch.old, touch.new)
            later = [heirs[removers[line]] for line in come if removers.get(line) in heirs]
            if later and touch.rank not in heirs:
                heirs[touch.rank] = min(later)
                commits[min(later)] += groups[touch.rank].commits
            removers |= dict.fromkeys(gone, touch.rank)
    return commits


def _rank(touch: _Touch) -> int:
    return touch.rank


def _steps(
    versions: Versions,
    path: str,
    old: Entry | None,
    new: Entry | None,
    touches: list[_Touch],
    merges: list[_Touch],
    carried: "_Carried",
) -> Sequence[_Touch]:
    """One file's way from `old` to `new`."""
    is_unbroken = [old, *(each.new for each in touches)] == [*(each.old for each in touches), new]
    if is_unbroken and (len(touches) == 1 or (is_prose(path) and _are_independent(versions, path, touches))):
        return touches
    writers = [each.rank for each in (*merges, *touches) if each.new == new]
    if (changes := versions.changes(path, old, new)) is None:  # the person may have changed the script since
        changes, writers = [], writers or [each.rank for each in touches]
    blame = _blamer(versions, path, [*touches[::-1], *merges[::-1]] if changes else [], new, carried)
    owners = {change: rank for change in changes if (rank := blame(change)) is not None}
    *earlier, last = sorted(set(owners.values())) or writers[-1:] or [_UNEXPLAINED]

    def up_to(rank: int) -> Entry | None:
        return versions.between(path, old, new, lambda change: owners.get(change, last) <= rank)

    ways = zip([*earlier, last], pairwise([old, *map(up_to, earlier), new]), strict=True)
    return [_Touch(rank, *pair) for rank, pair in ways if pair[0] != pair[1]]


def _are_independent(versions: Versions, path: str, touches: Sequence[_Touch]) -> bool:
    """Whether no commit changed a line that another did. Each one's own diff is then still true."""
    added, removed = set[bytes](), set[bytes]()
    for touch in touches:
        come, gone = _line_changes(versions, path, touch.old, touch.new)
        if come & removed or gone & added or not (come or gone):
            return False
        added, removed = added | come, removed | gone
    return True


def _line_changes(versions: Versions, path: str, old: Entry | None, new: Entry | None) -> tuple[set[bytes], set[bytes]]:
    """The lines that came and those that went."""

    def lines(entry: Entry | None) -> Counter[bytes]:
        with suppress(MemtuiError):
            return Counter(filter(None, versions.read(path, entry).splitlines()) if entry else ())
        return Counter([repr(entry).encode()])

    before, after = lines(old), lines(new)
    return set(after - before), set(before - after)


def _blamer(
    versions: Versions, path: str, touches: Sequence[_Touch], live: Entry | None, carried: "_Carried"
) -> "Callable[[FactChange], int | None]":
    """Gives the rank of the first of `touches` that made a change. None means that it may go with any."""
    come, gone, counted = dict[Hashable, int](), dict[Hashable, int](), dict[Entry | None, Counter[Hashable]]()
    for touch in touches:
        cancel.check()
        for entry in {touch.old, touch.new} - counted.keys():
            facts = document.facts if (document := versions.prose(path, entry)) else ()
            counted[entry] = Counter(key for fact in facts for key in (fact.text, fact.name))
        come = dict.fromkeys(counted[touch.new] - counted[touch.old], touch.rank) | come
        gone = dict.fromkeys(counted[touch.old] - counted[touch.new], touch.rank) | gone

    def blame(change: "FactChange") -> int | None:
        old, new = change.old, change.new
        if change.fact.kind is Kind.MARKUP:
            return (come if new else gone).get(change.fact.name)
        if old and new and old.text == new.text:
            return come.get(new.name, _UNEXPLAINED) if change.changes_place else None
        if old and old.text not in gone and old.name not in gone:
            return carried.writer_of(path, new, old) if new else _UNEXPLAINED
        found = come if new else gone
        rank = found.get(change.fact.text, found.get(change.fact.name))
        return rank if rank is not None else writer_of(new) if new else _UNEXPLAINED

    def writer_of(fact: Fact) -> int | None:
        """Of a fact that has been reworded since, as when the person renames a file that it links to."""
        for touch in touches:
            cancel.check()
            for later in versions.changes(path, touch.new, live) or ():
                if later.old and later.new and later.new.name == fact.name and later.old.name in come:
                    return come[later.old.name]
        return carried.writer_of(path, fact)

    return blame


class _Carried:
    """Traces a fact that the person's own commits took from one file to another, as when a section moves."""

    def __init__(
        self,
        memory: Memory,
        versions: Versions,
        live: Snapshot,
        baseline: Baseline,
        decisions: Decisions,
        touches: Mapping[str, Sequence[_Touch]],
    ) -> None:
        self._memory, self._head, self._baseline, self._touches = memory, live.commit, baseline, touches
        self._own = {each.id for each in decisions.logged if is_the_persons(each)}
        self._versions = versions
        self._texts: dict[Entry | None, set[str]] = {}

    @cached_property
    def _changes(self) -> list[Mapping[str, EntryPair]]:
        """Newest first."""
        commits = _commits_since(self._memory, self._head, self._baseline) if self._head and self._own else ()
        own = (each for each in commits if each.trailers.get("memtui-op") in self._own)
        return [self._memory.repo.differences(each.parent, each.id) for each in own]

    def writer_of(self, path: str, fact: Fact, replaced: Fact | None = None) -> int | None:
        """What a move itself made, such as the link that it left behind, goes with the waiting facts that it took."""
        for change in self._changes:
            if path not in change or fact.text not in self._come(path, *change[path]):
                continue
            gone = {each: self._come(each, new, old) for each, (old, new) in change.items()}
            sources = [each for each, texts in gone.items() if fact.text in texts]
            if not sources:
                ranks = [rank for each, texts in gone.items() for rank in self._writers(each, texts)]
                return _UNEXPLAINED if replaced else max(ranks, default=None)
            path = sources[0]
            if ranks := self._writers(path, {fact.text}):
                is_lost = replaced and not any(
                    replaced.text in self._come(path, each.new, each.old) for each in self._touches[path]
                )
                return _UNEXPLAINED if is_lost else max(ranks)
        return _UNEXPLAINED

    def _writers(self, path: str, texts: Set[str]) -> list[int]:
        touches = self._touches.get(path, ()) if texts else ()
        return [each.rank for each in touches if texts & self._come(path, each.old, each.new)]

    def _come(self, path: str, old: Entry | None, new: Entry | None) -> set[str]:
        for entry in {old, new} - self._texts.keys():
            cancel.check()
            document = self._versions.prose(path, entry)
            self._texts[entry] = {fact.text for fact in document.facts} if document else set()
        return self._texts[new] - self._texts[old]


def commit_groups(memory: Memory, head: str | None, baseline: Baseline, decisions: Decisions) -> Iterator[Group]:
    """The work since the baseline that the person has neither done nor decided on, newest first."""
    own = {each.id for each in decisions.logged if is_the_persons(each)}
    for group in _groups(_commits_since(memory, head, baseline) if head else (), memory.layout()):
        if not all(each.trailers.get("memtui-op") in own or decisions.on(each) for each in group.commits):
            yield group
        elif group.result != group.commits[0].id:  # the merge may have added something of its own
            yield group._replace(commits=(log.commit(memory.repo, group.result),), is_plain_merge=True)


def _commits_since(memory: Memory, head: str, baseline: Baseline) -> list[Commit]:
    repo = memory.repo
    if not (baseline.commit and repo.has(baseline.commit)):  # only the date is left to go by
        recent = log.walk(repo, f"--since=@{max(baseline.time, 10**8)}", head)
        return [each for each in recent if each.time > baseline.time]
    # A rebase gives old commits new ids, and may slip in others of any date beneath them.
    rebased = {signature(each) for each in log.walk(repo, baseline.commit, f"^{head}")}
    commits = log.walk(repo, head, f"^{baseline.commit}")
    return [each for each in commits if not (rebased and signature(each) in rebased)]


def _groups(commits: Sequence[Commit], layout: Layout) -> Iterator[Group]:
    by_id, rules = {commit.id: commit for commit in commits}, layout.review_rules()
    mainline = {commit.id for commit in _first_parents(by_id, commits[0].id)} if commits else set()
    taken: set[str] = set()
    for commit in commits:
        if commit.id in taken:
            continue
        if len(commit.parents) > 1:
            side = list(
                takewhile(
                    lambda each: each.id not in mainline and each.id not in taken,
                    _first_parents(by_id, commit.parents[1]),
                )
            )
            work = tuple(each for each in side if len(each.parents) == 1)
            if work and (rules.is_proposal_merge(commit) or len(side) == 1):
                taken.update(each.id for each in side)
                yield Group(commit.id, commit.parent, work)
            else:
                yield Group(commit.id, commit.parent, (commit,), is_plain_merge=True)
            continue
        run = [commit]
        for earlier in _first_parents(by_id, commit.parent):
            if earlier.id in taken or not _same_run(layout, commit, earlier):
                break
            run.append(earlier)
        taken.update(each.id for each in run)
        yield Group(commit.id, run[-1].parent, tuple(run))


def _same_run(layout: Layout, later: Commit, earlier: Commit) -> bool:
    """One reflection may commit several times. It has an id of its own, and reads one transcript."""
    first, second = layout.attribute(later), layout.attribute(earlier)
    is_reflection = first.tag is Tag.REFLECTION and bool(first.transcript and first.parent_agent_id)
    return is_reflection and first == second and later.committer == earlier.committer and not is_by_memtui(later)


def _first_parents(by_id: Mapping[str, Commit], commit_id: str | None) -> Iterator[Commit]:
    while commit := by_id.get(commit_id or ""):
        yield commit
        commit_id = commit.parent
