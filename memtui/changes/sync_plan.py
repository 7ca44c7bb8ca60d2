"""Works out what a sync would do, from what was last fetched. Changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from memtui import wording
from memtui.changes.desk import Desk
from memtui.changes.merging.conflicts import Answers
from memtui.changes.merging.merge import merge_into
from memtui.changes.plan import Intent, Plan
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.git.landing import check_landable
from memtui.git.objects import Commit
from memtui.git.obstacles import writable_branch
from memtui.git.remote import RemoteError, Upstream, find_upstream
from memtui.git.remote_history import Standing, standing
from memtui.history.comparison import compare_commits


@dataclass(frozen=True)
class Sync:
    plan: Plan
    """What the local files become."""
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


def sync_upstream(desk: Desk) -> Upstream:
    upstream, location = find_upstream(desk.repo), desk.repo.location
    if location.prefix:
        raise RemoteError(
            f"this memory is one folder of the repository in {location.root}, and a sync would push and merge "
            "the rest too; use git there"
        )
    writable_branch(desk.repo)
    return upstream


def plan_sync(desk: Desk, answers: Answers) -> Sync:
    """Raises Conflicts, as any merge does."""
    upstream = sync_upstream(desk)
    seen: list[Standing] = []

    def recipe(stage: Staging) -> Intent:
        seen.append(standing(desk.repo, upstream, stage.before.commit))
        return _combine(stage, seen[-1], upstream.name)

    plan = desk.plan(recipe, answers)
    sides = seen[-1]
    # No sync can be undone, so the warning that this one cannot says nothing.
    plan = replace(plan, warnings=tuple(each for each in plan.warnings if not each.startswith("This cannot be undone")))
    if not sides.outgoing:  # the remote's state is taken as it is, even where it breaks a rule
        plan = replace(plan, refusals=tuple(_obstacles(desk, plan)))
    elif plan.refusals and set(plan.refusals) != set(_obstacles(desk, plan)):
        advice = f"If {upstream.name} brought this, `git pull --rebase` in {desk.memory.folder} takes it as it is."
        plan = replace(plan, refusals=(*plan.refusals, advice))
    return Sync(plan, sides.incoming, sides.outgoing, upstream, sides.theirs)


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


def _obstacles(desk: Desk, plan: Plan) -> Iterator[str]:
    try:
        if plan.differences:
            check_landable(desk.repo, plan.differences)
    except MemtuiError as error:
        yield str(error)
