"""Turns what a command left in its worktree into one commit, and finds that commit's outcome."""

from contextlib import nullcontext

from memtui import wording
from memtui.changes.apply import PlanChanged, apply
from memtui.changes.merge.conflicts import Conflicts
from memtui.changes.merge.files import merge_into
from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.git import log, refs
from memtui.git.checkout import read_checkout
from memtui.git.commit import HookRefused, create_commit
from memtui.git.objects import Commit
from memtui.git.refs import set_branch, tree_on_disk, unstage_new_repositories
from memtui.review.gate.gates import gate_status
from memtui.review.items import Item, State
from memtui.review.risks import mildness_between
from memtui.review.runs import account
from memtui.review.runs.store import Ending, Outcome, Run, Runs, litter

_NO_ACCOUNT = ("Confidence", "unknown; the agent gave no account of its changes")
_ATTEMPTS = 20


def finish(opened: OpenMemory, run: Run, as_it_is: bool = False) -> Ending:
    """With `as_it_is`, a person has said that a mix of committed and uncommitted work is all wanted."""
    runs, repo, layout = Runs(opened.memory), opened.repo, opened.memory.layout()
    if not (runs.worktree(run) / ".git").exists():
        return Ending(Outcome.FAILED, "its worktree, or the .git file in it, was deleted")
    inner, left_out = refs.open_worktree(repo, runs.worktree(run)), litter(opened.memory)
    checkout = read_checkout(inner)
    if checkout.unfinished:
        return Ending(Outcome.DIRTY, f"it left a {checkout.unfinished} unfinished")
    if checkout.branch != run.branch:
        return Ending(Outcome.DIRTY, "it left its worktree on another branch")
    tip = repo.resolve(f"refs/heads/{run.branch}")
    # A command may have caught up with the agent's branch.
    caught_up = repo.merge_base(repo.head() or run.base, tip)
    base = caught_up if caught_up and repo.contains(caught_up, run.base) else run.base
    own = list(log.walk(repo, tip, f"^{base}"))
    if (
        own
        and not as_it_is
        and (rest := sorted(each for each in checkout.uncommitted if not each.startswith(left_out)))
    ):
        return Ending(Outcome.DIRTY, f"it committed some of its work, but not {wording.some(rest)}")
    tree = tree_on_disk(inner, base, left_out)
    if nested := unstage_new_repositories(inner, base):
        where = wording.some(nested)
        return Ending(Outcome.DIRTY, f"it made a git repository in {where}; delete the .git there to propose its files")
    if tree == repo.git.run("rev-parse", f"{base}^{{tree}}").text:
        return Ending(Outcome.NO_OP, "nothing changed")
    author = own[0].author if own else run.author
    prose, trailers = _prose(run, own), _trailers(opened, run, own, runs.output(run))
    message = prose + "\n\n" + "".join(f"{key}: {value}\n" for key, value in trailers)
    scratch, index_only = runs.folder(run) / "scratch", layout.write_rules().hook_reads_only_index
    try:
        commit = create_commit(repo, tree, [base], message, author, run.author, scratch, {}, index_only)
    except HookRefused as error:
        return Ending(Outcome.DIRTY, str(error))
    with runs.one_at_a_time():
        runs.retire(each.id for each in own)
        set_branch(repo, run.branch, commit)
    sides = opened.memory.snapshot(base), opened.memory.snapshot(commit)
    item = Item(opened.memory, commit, State.PENDING, (log.commit(repo, commit),), *sides, run.branch)
    intent = Intent("propose", prose.partition("\n")[0], prose, tuple(trailers), author)
    try:
        merge = run.request.merge and not as_it_is
        with runs.merging() if merge else nullcontext():
            return _settle(opened.as_agent(run.author), item, intent, merge)
    except Conflicts as error:
        paths = wording.some(each.path for each in error.conflicts)
        return Ending(Outcome.CONFLICT, f"it conflicts with the memory in {paths}; Review asks what to keep", commit)
    except MemtuiError as error:
        return Ending(Outcome.PROPOSED, f"it waits in Review, and cannot be merged as things are: {error}", commit)


def _prose(run: Run, own: list[Commit]) -> str:
    told = (each.message.strip() for each in reversed(own) if account.RUN_TRAILER.lower() not in each.trailers)
    return "\n\n".join(dict.fromkeys([run.request.reason.strip(), *filter(None, told)]))


def _trailers(opened: OpenMemory, run: Run, own: list[Commit], output: str) -> list[tuple[str, str]]:
    request = run.request
    given = account.from_output(output)
    if request.task and not given and not any(account.entries(each.message) for each in own):
        given = [_NO_ACCOUNT]
    signed = Commit("", (run.base,), run.author, run.author, 0, "")
    ids = {
        "Reviewed transcript": request.source if request.task == "reflect" else None,
        "Agent-ID": opened.memory.layout().attribute(signed).agent_id,
        account.RUN_TRAILER: run.id,
    }
    return [*given, *((key, " ".join(value.split("\n"))) for key, value in ids.items() if value)]


def _settle(opened: OpenMemory, item: Item, intent: Intent, merge: bool) -> Ending:
    def recipe(stage: Staging) -> Intent:
        merge_into(stage, item.comparison)
        return intent

    for _ in range(_ATTEMPTS):
        plan = opened.plan(recipe)
        if not merge:
            return Ending(Outcome.PROPOSED, "it waits in Review", item.id)
        if hold := _why_it_waits(opened, item) or next(iter(plan.refusals), None):
            return Ending(Outcome.PROPOSED, f"it was not merged, and waits in Review: {hold}", item.id)
        if plan.is_empty:
            return Ending(Outcome.PROPOSED, "it waits in Review: merging it would change no fact", item.id)
        try:
            applied = apply(opened, plan, plan.reason)
        except PlanChanged:
            continue
        return Ending(Outcome.MERGED, f"it is in the memory. {applied.when_seen}", applied.operation.commit)
    raise MemtuiError("its files kept changing")


def _why_it_waits(opened: OpenMemory, item: Item) -> str | None:
    gate = gate_status(opened.memory)
    if gate.mode == "risky" and item.before.commit:
        mildness = mildness_between(opened, item.before.commit, item.id)
        return None if mildness.is_mild else f"the gate holds it. {mildness.reason}"
    return "the gate is on" if gate.holds else gate.trouble
