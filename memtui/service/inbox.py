"""What waits for review, with each item's warnings. The first frame reads this, so the assessor is imported late."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from memtui import cancel, wording
from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError, UsageError
from memtui.git import log, refs
from memtui.git.checkout import Checkout, read_checkout
from memtui.git.remote import last_fetch, remote_name
from memtui.memory.facts import Name
from memtui.memory.memory import Memory
from memtui.review.assessment import Assessment, riskiest_first
from memtui.review.gate.setting import is_set
from memtui.review.inbox import Inbox, read_inbox
from memtui.review.items import Item, ItemKey, State, signature
from memtui.state.memories import accepted_record

if TYPE_CHECKING:
    from memtui.health.checker import Checker
    from memtui.health.findings import Finding
    from memtui.review.assessor import Assessor
    from memtui.review.gate.gates import GateStatus


@dataclass(frozen=True)
class Reviews:
    """One reading of the inbox."""

    opened: OpenMemory
    inbox: Inbox
    assessor: "Assessor | None" = None
    """None in the bare list that the first frame shows."""
    assessments: Mapping[ItemKey, Assessment] = field(default_factory=dict)
    """Those that are ready. While `watch_reviews` is at work, an item has its last one, or none."""
    is_final: bool = False

    def items(self, rejected: bool = False) -> Sequence[Item]:
        """The open ones, or else the proposals that were rejected."""
        return self.inbox.declined if rejected else self.inbox.items

    def ranked(self, rejected: bool = False) -> list[Item]:
        """By group, and within it riskiest first, as far as the assessments are ready."""
        return sorted(self.items(rejected), key=lambda item: riskiest_first(item, self.assessments.get(item.key)))

    def assessed(self, items: Sequence[Item]) -> "Reviews":
        """With an assessment of each of these. Slow for those that have none yet."""
        assessor = self.assessor or _assessor(self.opened, self.inbox)
        new = {item.key: assessor.assess(item) for item in items if item.key not in self.assessments}
        return replace(self, assessor=assessor, assessments={**self.assessments, **new})

    def details(self, item: Item) -> "Details":
        reviews = self.assessed([item])
        assessor, assessment = reviews.assessor, reviews.assessments[item.key]
        assert assessor
        return Details(assessment, assessor.tokens_around(item, assessment), assessor.exact)

    def without(self, items: Sequence[Item]) -> "Reviews":
        gone = {item.key for item in items}
        left, declined = (tuple(item for item in self.items(each) if item.key not in gone) for each in (False, True))
        return replace(self, inbox=self.inbox._replace(items=left, declined=declined))

    def find(self, name: str) -> Item:
        """By its id, the start of that, its branch, or the id that one of its commits has or had."""
        everything: Sequence[Item] = (*self.inbox.items, *self.inbox.declined)
        for matches in (
            [item for item in everything if item.branch == name],
            [item for item in everything if len(name) >= 4 and item.id.startswith(name)],
        ):
            if len(matches) > 1:
                raise UsageError(f"'{name}' fits {len(matches)} items; give more of the id, or the branch")
            if matches:
                return matches[0]
        if not self.opened.repo.has(name):
            raise UsageError(f"no item has the id '{name}'; `memtui review list` shows the open ones")
        commit = log.commit(self.opened.repo, self.opened.repo.resolve(name))
        for item in everything:
            if any(each.id == commit.id or signature(each) == signature(commit) for each in item.commits):
                if item.state is State.APPLIED or item.id == commit.id:
                    return item
                raise MemtuiError(
                    f"{item.branch or 'that proposal'} has moved since; look at it again, as {item.id[:12]}"
                )
        if decision := self.inbox.decisions.on(commit):
            raise MemtuiError(f"{commit.short_id} was already {decision.verdict}; `memtui undo` takes a decision back")
        raise MemtuiError(f"{commit.short_id} is not open for review; `memtui review list` shows what is")

    @property
    def pins(self) -> frozenset[Name]:
        return self.assessor.pins if self.assessor else frozenset()

    @property
    def gate(self) -> "GateStatus | None":
        return self.assessor.gate if self.assessor else None

    @property
    def when_empty(self) -> str:
        """What an inbox without items may say of itself."""
        return "No change in what could be read." if self.inbox.unseen else "Nothing to review."

    def unreviewed_history(self, older: str) -> str | None:
        """Said until the first decision, and whenever nothing else is open. `older` names the way to open it."""
        commit, _, count = self.inbox.baseline
        if not (commit and count) or (self.inbox.decisions.all and self.items()):
            return None
        return f"{wording.count(count, 'commit')} up to the baseline ({commit[:7]}) had no review; {older} opens them."

    @property
    def findings(self) -> "tuple[Finding, ...]":
        """What Health is to show, as far as the assessments are ready."""
        from memtui.review.unreviewed import gate_finding, unreviewed_findings, unseen_findings

        assessed = ((item, self.assessments[item.key]) for item in self.items() if item.key in self.assessments)
        gate = [gate_finding(self.gate.trouble)] if self.gate and self.gate.trouble else []
        return (*gate, *unreviewed_findings(assessed), *unseen_findings(self.inbox.unseen))

    @property
    def alarm(self) -> str | None:
        if any(item.lost for item in self.items()):
            return "Memory that you had accepted has vanished, and no commit says so. Review shows what was lost."
        causes = (each.escape for item in self.items() if (each := self.assessments.get(item.key)))
        return (self.gate.trouble if self.gate else None) or next(filter(None, causes), None)


class Details(NamedTuple):
    assessment: Assessment
    tokens: tuple[int, int]
    """In context, before and after."""
    exact: bool


def read_reviews(opened: OpenMemory) -> Reviews:
    """Every item, and no assessment yet."""
    return Reviews(opened, read_inbox(opened))


def glance_at_reviews(opened: OpenMemory) -> Reviews:
    """The quickest reading. It searches for no discarded work, and notes no proposal."""
    opened = opened.agents_own  # The app may be showing another branch.
    return Reviews(opened, read_inbox(opened, thorough=False, remember=False))


def watch_reviews(
    opened: OpenMemory, shown: Callable[[], Reviews | None], checker: "Callable[[], Checker]", rehearse: bool
) -> Iterator[Reviews]:
    """Ever fuller readings, which reuse what is `shown`. The last is final, after a rehearsal of the gate if asked."""
    opened = opened.agents_own  # The app may be showing another branch.

    def assess(inbox: Inbox) -> Generator[Reviews, None, Reviews]:
        earlier = shown()
        # An item that is the same keeps its object, and with it the comparison that was worked out.
        same = {item.key: item for item in earlier.items() if item.state is not State.RUNNING} if earlier else {}
        inbox = inbox._replace(items=tuple(_reused(item, same.get(item.key)) for item in inbox.items))
        assessor = _assessor(opened, inbox, checker)
        assessments = dict(earlier.assessments) if earlier else {}
        pause = monotonic() + 0.08 * bool(assessments)  # the first warnings must not wait for a slow second item
        if not (earlier and earlier.assessor):
            yield Reviews(opened, inbox, assessor)
        for item in (*inbox.items, *inbox.declined):
            cancel.check()
            assessments[item.key] = assessor.assess(item)
            if monotonic() > pause:
                yield Reviews(opened, inbox, assessor, dict(assessments))
                pause = monotonic() + 0.4
        assessor.free_memory()
        yield (reviews := Reviews(opened, inbox, assessor, assessments))
        return reviews

    # First use copies the whole memory, which the first warnings should not wait for.
    is_first_use = not accepted_record(opened.memory.state_folder).exists()
    inbox = read_inbox(opened, thorough=False, remember=not is_first_use)
    reviews = yield from assess(inbox)
    if is_first_use or (inbox.head and inbox.record.packs != refs.pack_names(opened.repo)):
        reviews = yield from assess(read_inbox(opened))
    if rehearse and reviews.assessor:
        reviews.assessor.rehearse_gate()
    yield replace(reviews, is_final=True)


def _assessor(opened: OpenMemory, inbox: Inbox, checker: "Callable[[], Checker] | None" = None) -> "Assessor":
    from memtui.review.assessor import Assessor

    return Assessor(opened, inbox, checker)


def _reused(item: Item, earlier: Item | None) -> Item:
    if earlier is None:
        return item
    is_same = all(
        getattr(item, name) == getattr(earlier, name)
        for name in ("commits", "problem", "has_uncommitted_work", "step", "rank", "waiting")
    )
    return earlier if is_same and item.before.commit == earlier.before.commit else item


def notices(memory: Memory, fetch: str, sync: str, checkout: Checkout | None = None) -> Iterator[str]:
    """Why the inbox may not be the whole story. `fetch` and `sync` name the ways to do those."""
    checkout = checkout or read_checkout(memory.repo)
    yield from memory.layout().review_rules().obstacles(checkout)
    if memory.repo.location.history == "tracked" and not is_set(memory):
        yield "Here review comes after the write: the agent already uses what is applied, until you reject it."
    if checkout.behind:
        yield f"The remote is {wording.count(checkout.behind, 'commit')} ahead of this inbox; {sync} catches up."
    if remote_name(memory.repo):
        fetched = last_fetch(memory.repo)
        yield f"Last fetched: {wording.ago(fetched) if fetched else 'never'}. {fetch} looks for newer changes."
