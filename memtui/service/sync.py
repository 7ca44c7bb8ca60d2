"""Brings a memory and its remote together: fetch, plan, then push and land."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, replace
from functools import partial

from memtui import cancel, wording
from memtui.changes.apply import (
    Applied,
    PlanChanged,
    Refused,
    check_reason,
    commit_message,
    exclusive,
    land_logged,
    plan_tree,
)
from memtui.changes.merge.conflicts import Answers, Conflicts
from memtui.changes.merge.files import merge_into
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent, Plan
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.git import transfer
from memtui.git.commit import create_commit, run_post_commit
from memtui.git.landing import HeadMoved, check_landable
from memtui.git.objects import Commit
from memtui.git.obstacles import writable_branch
from memtui.git.remote import RemoteError, Standing, Upstream, find_upstream, standing
from memtui.git.runner import GitError
from memtui.git.transfer import LoginRefused, RemoteMoved
from memtui.history.comparison import compare_commits
from memtui.memory.rules import Revision
from memtui.service.action import Action
from memtui.service.team import exchange
from memtui.state.operations import Operation

_ATTEMPTS = 5


@dataclass(frozen=True)
class Sync(Plan):
    """What the local files become, and the commits that go each way."""

    incoming: tuple[Commit, ...]
    outgoing: tuple[Commit, ...]
    """Newest first, as `incoming` is."""
    upstream: Upstream
    theirs: str | None

    @property
    def is_empty(self) -> bool:
        return not (self.incoming or self.outgoing)

    @property
    def needs_commit(self) -> bool:
        """Whether both sides have moved, so that it takes a merge commit, a reason and the person's name."""
        return bool(self.incoming and self.outgoing)


def sync_action(opened: OpenMemory, offers_again: bool = True) -> Action:
    """To follow `fetch_remote`. If a side moves after the preview, it fails, or `offers_again` with the new result."""

    def apply(shown: Plan, reason: str, progress: Callable[[str], None]) -> Applied:
        assert isinstance(shown, Sync)
        try:
            return finish_sync(opened, shown, reason, progress)
        except SyncAgain as error:
            if not offers_again:
                raise
            raise PlanChanged(plan_sync(opened, shown.answers)) from error

    sides = "The current text is this machine's, and the proposed one is the remote's."
    return Action("Sync", partial(plan_sync, opened), apply, "sync", sides, reports_steps=True)


def _upstream(opened: OpenMemory) -> Upstream:
    upstream, location = find_upstream(opened.repo), opened.repo.location
    if location.prefix:
        raise RemoteError(
            f"this memory is one folder of the repository in {location.root}, and a sync would push and merge "
            "the rest too; use git there"
        )
    writable_branch(opened.repo)
    return upstream


def plan_sync(opened: OpenMemory, answers: Answers) -> Sync:
    """Raises Conflicts, as any merge does."""
    upstream = _upstream(opened)
    seen: list[Standing] = []

    def recipe(stage: Staging) -> Intent:
        seen.append(standing(opened.repo, upstream, stage.before.commit))
        return _combine(stage, seen[-1], upstream.name)

    plan = opened.plan(recipe, answers)
    sides = seen[-1]
    # No sync can be undone, so the warning that this one cannot says nothing.
    plan = replace(plan, warnings=tuple(each for each in plan.warnings if not each.startswith("This cannot be undone")))
    if not sides.outgoing:  # the remote's state is taken as it is, even where it breaks a rule
        plan = replace(plan, refusals=tuple(_obstacles(opened, plan)))
    elif plan.refusals and set(plan.refusals) != set(_obstacles(opened, plan)):
        advice = f"If {upstream.name} brought this, `git pull --rebase` in {opened.memory.folder} takes it as it is."
        plan = replace(plan, refusals=(*plan.refusals, advice))
    planned = {each.name: getattr(plan, each.name) for each in fields(plan)}
    return Sync(**planned, incoming=sides.incoming, outgoing=sides.outgoing, upstream=upstream, theirs=sides.theirs)


def _combine(stage: Staging, sides: Standing, name: str) -> Intent:
    incoming, outgoing = (wording.count(len(commits), "commit") for commits in (sides.incoming, sides.outgoing))
    if not sides.incoming:
        return Intent("sync", f"Push {outgoing} to {name}" if sides.outgoing else f"In sync with {name}")
    if sides.outgoing:
        merge_into(stage, compare_commits(stage.memory, sides.base, sides.theirs), follows_moves=False)
        return Intent("sync", f"Merge {incoming} from {name}, and push {outgoing}", f"Merge {name}")
    stage.files.clear()
    stage.files.update(stage.memory.repo.files(sides.theirs))
    return Intent("sync", f"Take {incoming} from {name}")


def _obstacles(opened: OpenMemory, plan: Plan) -> Iterator[str]:
    revision = Revision(plan.before, plan.after, plan.differences, plan.origins)
    yield from opened.memory.layout(plan.before).write_rules().write_refusals(revision)
    try:
        if plan.differences:
            check_landable(opened.repo, plan.differences)
    except MemtuiError as error:
        yield str(error)


class SyncAgain(MemtuiError):
    """One side moved on after the preview, and the result is no longer the one that was shown."""


def fetch_remote(opened: OpenMemory, progress: Callable[[str], None]) -> None:
    with _login_advice(opened):
        transfer.fetch(opened.repo, _upstream(opened).remote, progress, opened.config.team.share)


def finish_sync(opened: OpenMemory, sync: Sync, reason: str, progress: Callable[[str], None]) -> Applied:
    """Do what `sync` previewed. `progress` also hears who holds a lock."""
    if sync.refusals:
        raise Refused(sync.refusals)
    done = _finish_branch(opened, sync, reason, progress)
    operation = replace(_operation(done, reason), commit=opened.repo.head())
    applied = Applied(done, operation, "", True, _outcome(opened, done))
    if not opened.config.team.share:
        return applied

    try:
        with _login_advice(opened):
            said = exchange(opened, sync.upstream.remote, progress)
    except MemtuiError as error:
        raise MemtuiError(f"{applied.outcome} But sharing decisions failed: {error}") from error
    return replace(applied, outcome=f"{applied.outcome} {said}".strip())


def _finish_branch(opened: OpenMemory, sync: Sync, reason: str, progress: Callable[[str], None]) -> Sync:
    if sync.is_empty:
        _set_upstream(opened, sync)
        return sync
    if sync.needs_commit:
        check_reason(reason)
        opened.person()  # asked for before anything is under way
    if sync.outgoing:
        fetch_remote(opened, progress)  # a push would quietly undo a rewind that the remote made during the preview
    with exclusive(opened, progress), _login_advice(opened):
        done = _Run(opened, sync, reason, progress).finish()
        _set_upstream(opened, done)
    if done.needs_commit:
        run_post_commit(opened.repo)
    return done


class _Run:
    def __init__(self, opened: OpenMemory, shown: Sync, reason: str, progress: Callable[[str], None]) -> None:
        self._opened, self._shown, self._reason, self._progress = opened, shown, reason, progress
        self._pushed = False

    def finish(self) -> Sync:
        try:
            for _ in range(_ATTEMPTS):
                cancel.check()
                sync = self._up_to_date()
                try:
                    self._attempt(sync)
                    return sync
                except RemoteMoved:
                    fetch_remote(self._opened, self._progress)
                except HeadMoved:
                    pass
            raise SyncAgain("new commits kept arriving, here or on the remote; none was lost, so sync again")
        except MemtuiError as error:
            if not self._pushed:
                raise
            name = self._shown.upstream.name
            raise SyncAgain(f"the merge is on {name}, but not here yet; sync again to get it. {error}") from error

    def _up_to_date(self) -> Sync:
        opened, shown = self._opened, self._shown
        if (upstream := _upstream(opened)).name != shown.upstream.name:
            raise SyncAgain("another branch was checked out after the preview; sync again")
        theirs = opened.repo.resolve(upstream.ref) if opened.repo.has(upstream.ref) else None
        if (opened.repo.head(), theirs) == (shown.before.commit, shown.theirs):
            return shown
        changed = SyncAgain("new commits arrived after the preview, and they change the result; sync again")
        try:
            fresh = plan_sync(opened, shown.answers)
        except Conflicts as error:
            raise changed from error
        if fresh.differences and fresh.differences != shown.differences:
            raise changed
        if fresh.refusals:
            raise Refused(fresh.refusals)
        return fresh

    def _attempt(self, sync: Sync) -> None:
        if sync.is_empty:
            return
        opened, ours, operation = self._opened, sync.before.commit, _operation(sync, self._reason)
        if not sync.incoming:
            assert ours
            transfer.push(opened.repo, sync.upstream, ours, self._progress)
            opened.log.write([*opened.log.read(), operation])
            return
        commit = sync.theirs
        if sync.needs_commit:
            commit = self._merge_commit(sync, operation)
            if opened.repo.head() != ours:
                raise HeadMoved
            # Pushed first: Letta rebases what is unpushed, which would drop the merge and the answers in it.
            transfer.push(opened.repo, sync.upstream, commit, self._progress)
            self._pushed = True
        land_logged(opened, ours, replace(operation, commit=commit))

    def _merge_commit(self, sync: Sync, operation: Operation) -> str:
        opened, person = self._opened, self._opened.person()
        assert sync.before.commit and sync.theirs
        rules = opened.memory.layout(sync.before).write_rules()
        self._progress("Committing the merge")
        return create_commit(
            opened.repo,
            plan_tree(sync),
            [sync.before.commit, sync.theirs],
            commit_message(operation),
            person,
            person,
            opened.folder / "scratch",
            rules.hook_environment(sync.differences),
            rules.hook_reads_only_index,
        )


def _operation(sync: Sync, reason: str) -> Operation:
    title = sync.intent.title
    reason = reason.replace("\0", "").strip() or title
    return Operation(uuid.uuid4().hex[:16], "sync", title, reason, wording.now(), undoable=False)


def _set_upstream(opened: OpenMemory, sync: Sync) -> None:
    """As `git push -u` does, so that ahead and behind can be counted."""
    if not sync.upstream.is_configured:
        with suppress(GitError):
            opened.repo.git.run("branch", f"--set-upstream-to={sync.upstream.ref}")


@contextmanager
def _login_advice(opened: OpenMemory) -> Iterator[None]:
    try:
        yield
    except LoginRefused as error:
        if advice := opened.memory.layout().write_rules().login_advice(error.had_login):
            raise RemoteError(f"{error.problem}. {advice}") from error
        raise


def _outcome(opened: OpenMemory, sync: Sync) -> str:
    name, rules = sync.upstream.name, opened.memory.layout().write_rules()
    incoming, outgoing = (wording.count(len(commits), "commit") for commits in (sync.incoming, sync.outgoing))
    if sync.is_empty:
        return f"Already in sync with {name}."
    if not sync.incoming:
        return f"Pushed {outgoing} to {name}."
    done = (
        f"Merged {incoming} from {name}, and pushed {outgoing}." if sync.outgoing else f"Took {incoming} from {name}."
    )
    return f"{done} {rules.when_seen()}" if sync.differences and not rules.is_remote() else done
