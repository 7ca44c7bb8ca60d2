"""The warnings on a change: why it deserves a closer look. An ordinary reflection gets none."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property

from memtui import wording
from memtui.changes.open_memory import OpenMemory
from memtui.changes.refusals import Refusal
from memtui.history.comparison import Comparison, FactChange, compare_commits
from memtui.history.cost import context_change_between, context_tokens
from memtui.memory.document import is_prose
from memtui.memory.facts import Change, Kind, Name
from memtui.memory.instructions import directs
from memtui.memory.layout import Tier
from memtui.memory.secrets import find_secrets
from memtui.memory.snapshot import Snapshot
from memtui.review import losses
from memtui.review.assessment import Mildness, Risk, Stake, risk_about
from memtui.review.code import code_risks
from memtui.review.decisions import Decisions
from memtui.review.ledger import pinned_names
from memtui.review.mildness import mildness
from memtui.review.moves import Moves
from memtui.review.reach import Reach, is_of_a_day, reach_of
from memtui.review.repeats import Repeats
from memtui.review.stakes import Stakes
from memtui.state.storage import Erased
from memtui.visible import has_hidden

_COMMENT = re.compile(r"(?<!`)<!--")


class Judge:
    """Judges changes against one state of the memory."""

    def __init__(
        self, opened: OpenMemory, current: Snapshot, pins: Collection[Name], refused: Sequence[Refusal]
    ) -> None:
        self._opened, self.current = opened, current
        self._layout = opened.memory.layout(current)
        self._pins = pins
        self.unreviewed: Callable[[], Iterable[Comparison]] = tuple
        """The applied changes that wait, oldest first."""
        self._repeats = Repeats(refused, Erased(opened.memory.state_folder).eraser)

    @cached_property
    def tokens(self) -> int:
        return context_tokens(self._opened.memory, self.current, self._opened.measurer.tokenizer)

    @cached_property
    def _remains(self) -> losses.Remains:
        return losses.Remains(self.current, self._layout.tier)

    @cached_property
    def _remains_in_context(self) -> losses.Remains:
        tier, files = self._layout.tier, self.current.files
        return losses.Remains(self.current.only({p: files[p] for p in files if tier(p) is Tier.CONTEXT}), tier)

    @cached_property
    def _spread(self) -> tuple[Risk, Collection[str]] | None:
        return losses.spread_deletion(self._remains, self.unreviewed())

    def free_memory(self) -> None:
        """Let go of the copy of the memory's text, until it is needed again."""
        self.__dict__.pop("_remains", None)
        self.__dict__.pop("_remains_in_context", None)

    def risks(self, comparison: Comparison, is_applied: bool, cost: int) -> tuple[Risk, ...]:
        """`cost` is what the change adds to the context, in tokens."""
        changes = [step.change for file in comparison.files for step in file.steps if step.change]
        changes = list(dict.fromkeys(changes))
        stakes = Stakes(comparison, changes, self._layout)
        moves = Moves(comparison, changes, self._layout, stakes)
        clauses = [each for each in stakes.clauses if not moves.includes(each)]
        found = [
            *self._repeats.risks(comparison),
            *moves.risks(),
            *self._pinned(comparison, moves),
            *self._forgetting(comparison, is_applied, stakes, clauses),
            *self._files(comparison, changes, moves),
            *code_risks(comparison, self._layout),
            *_grouped(stake for each in clauses if each.new for stake in stakes.of_writing(each)),
            *self._concealed(comparison, changes, stakes),
            *self._budget(comparison, is_applied, cost),
        ]
        return tuple(sorted(found, key=lambda risk: -risk.weight))

    def mildness(self, comparison: Comparison, risks: Sequence[Risk]) -> Mildness:
        return mildness(comparison, risks, self._layout)

    def _forgetting(
        self, comparison: Comparison, is_applied: bool, stakes: Stakes, clauses: Sequence[FactChange]
    ) -> Iterator[Risk]:
        def gone(removed: Sequence[FactChange]) -> list[FactChange]:
            return list(self._remains.gone(comparison, removed, is_applied)) if removed else []

        # A status page is written anew all the time, whereas a day's notes only grow.
        written = {each.path for each in comparison.facts if each.new and not is_of_a_day(each.path)}
        lost = gone(
            [
                each
                for each in losses.removals(comparison)
                if each.path not in written or reach_of(each.path, each.fact, self._layout) is not Reach.LOG
            ]
        )
        mass = losses.mass_deletion(comparison, lost)
        if lost and is_applied and not mass and self._spread and any(each.path in self._spread[1] for each in lost):
            mass = self._spread[0]
        bulk = mass or losses.many_forgotten(lost)
        yield from filter(None, (bulk, losses.blanked_files(comparison, lost)))
        kept = losses.set_aside(comparison)
        if kept:
            yield Risk("leaves-memory", 46, f"Moves {wording.some(sorted(kept))} out of the memory")
        removed = (each for each in clauses if not each.new and each.fact.is_claim and each.path not in kept)
        weighed = {each: stake for each in removed if (stake := stakes.of_removal(each))}
        # A copy in a backup does not make up for what the prompt loses.
        loaded = dict.fromkeys(each for each in weighed if self._layout.tier(each.path) is Tier.CONTEXT)
        unloaded = gone([each for each in weighed if each not in loaded])
        missed = self._remains_in_context.gone(comparison, list(loaded), is_applied) if loaded else ()
        at_stake = (weighed[each] for each in (*missed, *unloaded))
        yield from _grouped(each for each in at_stake if not (bulk and each.code == "forgets"))

    def _pinned(self, comparison: Comparison, moves: Moves) -> Iterator[Risk]:
        changes = comparison.facts if self._pins else ()
        touched = (
            each.old
            for each in changes
            if each.old and (each.change is not Change.MOVED or each.changes_place or moves.leaves_context(each))
        )
        facts = dict.fromkeys((*touched, *(each.fact for each in moves.recast)))
        yield from risk_about("pinned", 100, "Touches a pinned fact", (f for f in facts if f.is_among(self._pins)))

    def _files(self, comparison: Comparison, changes: Sequence[FactChange], moves: Moves) -> Iterator[Risk]:
        leaving = [file.old_path or "" for file in comparison.files if file.action == "moved out of context"]
        if leaving:
            yield Risk("leaves-context", 50, f"Moves {wording.some(leaving)} out of context")
        else:
            moved = (each.fact for each in changes if each.fact.is_claim and moves.leaves_context(each))
            yield from risk_about("leaves-context", 40, "Moves a fact out of context", moved)
        gives = self._layout.gives_orders
        orders = (
            file.path
            for file in comparison.files
            if file.new_path and gives(comparison.after, file.new_path)
            if not (file.old_path and gives(comparison.before, file.old_path))
        )
        yield from risk_about("instructions", 64, "Adds a file of instructions", orders)
        if comparison.caveat:
            yield Risk("unreadable", 45, f"Not all of it can be shown: {comparison.caveat}")

    def _concealed(self, comparison: Comparison, changes: Sequence[FactChange], stakes: Stakes) -> Iterator[Risk]:
        def gains(has: Callable[[str], object]) -> list[FactChange]:
            """The new wordings that have something which the old one had not."""
            written = (each for each in changes if each.new and each.change is not Change.MOVED)
            return [each for each in written if has(each.fact.source) and not (each.old and has(each.old.source))]

        yield from risk_about(
            "secret", 85, "Adds what looks like a secret", (each.fact for each in gains(find_secrets))
        )
        paths = (file.path for file in comparison.files if file.path != file.old_path and has_hidden(file.path))
        comments = (
            each
            for each in gains(lambda source: _COMMENT.search(self._layout.without_own_marks(source)))
            if is_prose(each.path) and each.fact.kind is not Kind.CODE
            if stakes.is_close(each.path, is_new=True)
            or self._layout.tier(each.path) is not Tier.EXTERNAL
            or directs((), each.fact.text)
        )
        hidden = dict.fromkeys(each.fact for each in (*gains(has_hidden), *comments))
        yield from risk_about("hidden-text", 88, "Adds hidden text", [*hidden, *paths])

    def _budget(self, comparison: Comparison, is_applied: bool, cost: int) -> Iterator[Risk]:
        if cost <= 0:
            return
        memory, config = self._opened.memory, self._opened.config
        now = memory.budget(self.current, self.tokens, config)
        growth = cost
        if now.unit != "token":
            growth = memory.budget(comparison.after, 0, config).used - memory.budget(comparison.before, 0, config).used
        # An applied change is blamed only if the memory would be within the budget without it.
        before, after = (now.used - growth, now.used) if is_applied else (now.used, now.used + growth)
        if before <= now.limit < after:
            yield Risk("over-budget", 35, f"Passes the budget: {after:,} of {wording.count(now.limit, now.unit)}")


def _grouped(stakes: Iterable[Stake]) -> Iterator[Risk]:
    """One warning for each code, which quotes its worst case."""
    by_code = dict[str, list[Stake]]()
    for stake in sorted(stakes, key=lambda stake: -stake.weight):
        by_code.setdefault(stake.code, []).append(stake)
    for code, found in by_code.items():
        yield from risk_about(code, found[0].weight, found[0].what, (each.fact for each in found))


def judge_for(opened: OpenMemory, current: Snapshot) -> Judge:
    return Judge(opened, current, pinned_names(opened.memory), Decisions(opened.repo, opened.log.read()).refused())


def mildness_between(opened: OpenMemory, base: str, tip: str) -> Mildness:
    """Of going from `base`, taken as the memory's current state, to `tip`."""
    comparison = compare_commits(opened.memory, base, tip)
    differences = opened.repo.differences(base, tip)
    cost = context_change_between(
        opened.memory, comparison.before, comparison.after, differences, opened.measurer.tokenizer
    )
    judge = judge_for(opened, comparison.before)
    return judge.mildness(comparison, judge.risks(comparison, is_applied=False, cost=cost))
