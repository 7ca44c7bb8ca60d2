"""The one way to write: a Plan becomes one commit, or nothing happens."""

import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace

from memtui import cancel, wording
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Plan
from memtui.changes.refusals import refusal_details
from memtui.changes.uncommitted import finish_uncommitted, save_versions, write_uncommitted
from memtui.errors import MemtuiError
from memtui.git import branches, log
from memtui.git.commit import create_commit, run_post_commit
from memtui.git.landing import HeadMoved, RetryMode, land, others_paused, recover
from memtui.git.lockfiles import clear_abandoned
from memtui.git.objects import Person
from memtui.git.trees import write_tree
from memtui.memory.layout import CALLER_TRAILER
from memtui.memory.measure import Measurer
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.memory.tokens import Tokenizer
from memtui.state.config import Config
from memtui.state.operations import TRUSTS, TYPED, Details, Operation
from memtui.state.storage import StateError, locked, write_private

Waiting = Callable[[str], None]
OPERATION_TRAILER = "Memtui-Op"
_AGENT_JOURNAL = "agent-records.json"
_ATTEMPTS = 100
_POLITE_ATTEMPTS = 10


class Refused(MemtuiError):
    def __init__(self, reasons: tuple[str, ...]) -> None:
        more = [f"and {len(reasons) - 10:,} more"] * (len(reasons) > 10)
        super().__init__("\n".join([*reasons[:10], *more]))


class PlanChanged(MemtuiError):
    """The memory moved on after the preview, and the same action now has another result."""

    def __init__(self, plan: Plan) -> None:
        super().__init__("the agent changed these files after the preview, so nothing was done")
        self.plan = plan


@dataclass(frozen=True)
class Applied:
    plan: Plan
    operation: Operation
    when_seen: str
    is_live: bool
    """False while the agent reads a remote that does not have it."""
    outcome: str = ""
    """What came of a change that cannot be undone."""


def apply(opened: OpenMemory, plan: Plan, reason: str, waiting: Waiting = lambda _: None) -> Applied:
    """`waiting` is told who holds a lock, if one does. Cancelling the current scope gives up the wait."""
    check_reason(reason)
    _check(plan)
    if opened.memory.is_gone and plan.differences:
        raise MemtuiError(f"{opened.memory.path} is gone; rejecting its loss in Review brings it back")
    person, operation_id = opened.person(), uuid.uuid4().hex[:16]
    noted = {"by_agent": True} if opened.calling_agent() else refusal_details(plan, opened.log.read())
    with exclusive(opened, waiting):
        hooks_agreed = False
        for attempt in range(_ATTEMPTS):
            retry = RetryMode.CATCH_UP if hooks_agreed and not opened.memory.branch else RetryMode.NONE
            retry = RetryMode.HOLD_LOCK if retry and attempt >= _POLITE_ATTEMPTS else retry
            with (
                others_paused(opened.repo, opened.folder / "journal") if retry is RetryMode.HOLD_LOCK else nullcontext()
            ):
                plan = _up_to_date(opened, plan)
                operation = _operation(plan, operation_id, reason, noted)
                save_versions(opened, plan, operation_id)
                if trusted := plan.intent.details.get(TRUSTS):
                    opened.require_person("have the agent trust a file")
                    opened.memory.layout().write_rules().trust(plan.before, trusted)
                if not plan.committed:
                    _before_write(opened, plan.after, plan.differences)
                    opened.log.write([*opened.log.read(), operation])
                    break
                commit, hooks_agreed = _commit(opened, plan, operation, person, run_hooks=not hooks_agreed)
                try:
                    operation = land_logged(opened, plan.before.commit, replace(operation, commit=commit), retry)
                    break
                except HeadMoved:
                    cancel.check()
        else:
            raise MemtuiError("the agent kept committing, so nothing was changed; try again when it is less busy")
        if plan.committed:
            _before_write(opened, plan.after, plan.differences.keys() & plan.on_disk)
        write_uncommitted(opened, plan)
    rules = opened.memory.layout().write_rules()
    if not operation.commit:
        return Applied(plan, operation, rules.when_seen() if plan.differences else "No file changed.", is_live=True)
    if branch := opened.memory.branch:
        return Applied(plan, operation, f"It is on the branch {branch}, which the agent does not see.", is_live=True)
    run_post_commit(opened.repo)
    if rules.is_remote():
        return Applied(plan, operation, "Not live yet: the agent's server has it once it is pushed.", is_live=False)
    return Applied(plan, operation, rules.when_seen(), is_live=True)


@contextmanager
def exclusive(opened: OpenMemory, waiting: Waiting) -> Iterator[None]:
    """Hold memtui's lock and the agent's, after finishing or taking back any write that was cut short."""
    memory = opened.memory
    with (
        cancel.protected(),
        cleared_up_if_killed(memory.agents_own) if memory.branch else nullcontext(),
        locked(opened.folder, waiting),
    ):
        _recover_write(opened)
        write_private(memory.write_marker, b"")
        try:
            with nullcontext() if memory.branch else memory.layout().write_rules().exclusive(waiting):
                yield
        finally:
            _recover_write(opened)


@contextmanager
def cleared_up_if_killed(memory: Memory) -> Iterator[None]:
    """For a write that does not hold this memory's lock. The marker makes the next start recover it."""
    with cancel.protected():
        write_private(memory.write_marker, b"")
        try:
            yield
        finally:
            with cancel.Scope().entered():
                recover_if_killed(memory)


def recover_if_killed(memory: Memory) -> None:
    """Finish or take back a write that was cut short. One that another memtui is still making is left to it."""

    def leave_it(_: str) -> None:
        raise StateError("busy")

    if not memory.write_marker.exists():
        return
    if not memory.branch and any(memory.state_folder.glob(f"branches/*/{memory.write_marker.name}")):
        for name in branches.forks(memory.repo):
            with suppress(MemtuiError):  # git may have deleted it
                if (side := memory.on_branch(name)).branch:
                    recover_if_killed(side)
    with cancel.protected(), suppress(StateError), locked(memory.work_folder, leave_it):
        _recover_write(OpenMemory(memory, Config(), Measurer(Tokenizer())))


def land_logged(
    opened: OpenMemory, base: str | None, operation: Operation, retry: RetryMode = RetryMode.NONE
) -> Operation:
    """Move the branch to the operation's commit, and log it. The caller holds `exclusive`, which settles the entry."""
    assert operation.commit
    _before_write(opened, opened.memory.snapshot(operation.commit), opened.repo.differences(base, operation.commit))
    earlier = opened.log.read()
    opened.log.write([*earlier, replace(operation, landing=True)])
    try:
        origins = {new: old for old, new in operation.renames.items()}
        reflog = f"memtui: {operation.action}"
        commit = land(opened.repo, base, operation.commit, opened.folder / "journal", reflog, origins, retry)
    except HeadMoved:
        opened.log.write(earlier)
        raise
    return replace(operation, commit=commit)


def _before_write(opened: OpenMemory, after: Snapshot, paths: Collection[str]) -> None:
    if paths and not opened.memory.branch:
        opened.memory.layout().write_rules().before_write(after, paths, opened.folder / _AGENT_JOURNAL)


def _recover_write(opened: OpenMemory) -> None:
    with cancel.Scope().entered():  # this must finish even for work that was cancelled
        recover(opened.repo, opened.folder / "journal", opened.folder / "scratch")
        if not opened.memory.branch:
            opened.memory.layout().write_rules().clean_up()
            clear_abandoned(opened.repo.git_dir)
        _settle_log(opened)
        finish_uncommitted(opened)
        if not opened.memory.branch:
            opened.memory.layout().write_rules().after_write(opened.folder / _AGENT_JOURNAL)
    opened.memory.write_marker.unlink(missing_ok=True)


def _settle_log(opened: OpenMemory) -> None:
    operations = opened.log.read()
    if operations and (last := operations[-1]).landing:
        landed = [replace(last, landing=False, commit=commit)] if (commit := find_commit(opened, last)) else []
        opened.log.write([*operations[:-1], *landed])


def find_commit(opened: OpenMemory, operation: Operation) -> str | None:
    """The operation's commit in today's history. Letta's rebase may have given it another id."""
    head = opened.repo.head()
    if not (head and operation.commit):
        return None
    if opened.repo.contains(head, operation.commit):
        return operation.commit
    return log.find_message(opened.repo, head, f"{OPERATION_TRAILER}: {operation.id}", operation.time)


def check_reason(reason: str) -> None:
    if not reason.strip():
        raise MemtuiError("the reason is empty; every change needs one")


def _check(plan: Plan) -> None:
    if plan.refusals:
        raise Refused(plan.refusals)
    if plan.is_empty:
        raise MemtuiError("this would change nothing")


def _up_to_date(opened: OpenMemory, plan: Plan) -> Plan:
    opened.memory.catch_up()
    # An undo also depends on the log, which another memtui may have added to.
    if plan.before.commit == opened.repo.head() and not plan.intent.is_worth_logging:
        return plan
    fresh = opened.plan(plan.recipe, plan.answers)
    if fresh.differences != plan.differences or fresh.intent != plan.intent:
        raise PlanChanged(fresh)
    _check(fresh)
    return fresh


def _operation(plan: Plan, operation_id: str, reason: str, noted: Details) -> Operation:
    intent = plan.intent
    return Operation(
        operation_id,
        intent.action,
        intent.title,
        reason.strip().replace("\0", ""),
        wording.now(),
        undoes=intent.undoes,
        redoes=intent.redoes,
        renames={old: new for new, old in plan.origins.items()},
        details={**intent.details, **noted, **({TYPED: True} if intent.is_typed else {})},
    )


def commit_message(operation: Operation, trailers: tuple[tuple[str, str], ...] = ()) -> str:
    subject, _, rest = operation.reason.partition("\n")
    title = "" if operation.title in (operation.reason, subject) else operation.title
    trailers += ((CALLER_TRAILER, "agent"),) * bool(operation.details.get("by_agent"))
    lines = (f"{key}: {' '.join(value.split())}" for key, value in (*trailers, (OPERATION_TRAILER, operation.id)))
    return "\n\n".join(filter(None, [subject, rest.strip(), " ".join(title.split()), "\n".join(lines)])) + "\n"


def plan_tree(plan: Plan) -> str:
    entries = {path: new for path, (_, new) in plan.committed.items()}
    contents = {blob: file.data for blob, file in plan.after.unstored.items() if file.data is not None}
    return write_tree(plan.memory.repo, plan.before.commit, entries, contents)


def _commit(opened: OpenMemory, plan: Plan, operation: Operation, person: Person, run_hooks: bool) -> tuple[str, bool]:
    """The commit, and whether the hooks left it as it was.

    If they did, a retry of the same change skips them, as a rebase would: a slow hook would lose every race.
    """
    rules, base = opened.memory.layout(plan.before).write_rules(), plan.before.commit
    reviewer = [("Reviewed-By", f"{person.name} <{person.email}>")] * plan.intent.names_reviewer
    message = commit_message(operation, (*plan.intent.trailers, *reviewer))
    commit = create_commit(
        opened.repo,
        plan_tree(plan),
        [base] if base else [],
        message,
        plan.intent.author or person,
        person,
        opened.folder / "scratch",
        rules.hook_environment(plan.differences),
        rules.hook_reads_only_index,
        run_hooks,
    )
    untouched = opened.repo.differences(base, commit) == plan.committed and opened.repo.message(commit) == message
    return commit, untouched
