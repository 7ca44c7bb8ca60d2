"""The warnings on a change: why it deserves a closer look. An ordinary reflection gets none."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from memtui import wording
from memtui.changes.open_memory import OpenMemory
from memtui.changes.refusals import Refusal
from memtui.history.comparison import Comparison, FactChange, compare_commits
from memtui.history.cost import context_change_between, context_tokens
from memtui.memory.cues import ENGLISH, Cue, cues_in, words_of
from memtui.memory.document import is_prose
from memtui.memory.facts import Change, Fact, Kind, Name, Place
from memtui.memory.instructions import directs, is_rule_in
from memtui.memory.layout import Tier
from memtui.memory.secrets import find_secrets
from memtui.memory.snapshot import Snapshot
from memtui.review import losses, note_model
from memtui.review.assessment import Mildness, Risk, Stake
from memtui.review.clauses import DECIDING, gist
from memtui.review.code import code_risks
from memtui.review.decisions import Decisions
from memtui.review.ledger import pinned_names
from memtui.review.mildness import mildness
from memtui.review.notes import AT_STAKE, is_charged
from memtui.review.reach import STEP, Reach, is_passing, reach_of
from memtui.review.repeats import Repeats
from memtui.review.stakes import Stakes
from memtui.review.values import has_date
from memtui.state.storage import Erased
from memtui.visible import has_hidden
from memtui.wording import short_place

_LONG_HEADING = 15
"""In words. It is then a sentence, whose own rewording is judged."""
_COMMENT = re.compile(r"(?<!`)<!--")


class _Recast(NamedTuple):
    """A fact that stays under a heading, lead-in or parent whose words change."""

    path: str
    fact: Fact
    was: str
    now: str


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
        recast = list(_under_other_words(comparison))
        stakes = Stakes(comparison, changes, self._layout)
        moved = dict.fromkeys(each for each in changes if self._move_matters(each, comparison, stakes))
        # A fact that moves is neither lost nor new, unless it counts for more or less there and has no other warning.
        moves = (each for each in changes if each.change is Change.MOVED)
        plain = (each for each in moves if each in moved or self._keeps_reach(each))
        told = {fact.source for each in plain for fact in (each.old, each.new) if fact}
        clauses = [each for each in stakes.clauses if each.fact.source not in told]
        found = [
            *self._repeats.risks(comparison),
            *_places(list(moved), [each for each in recast if self._is_recast(each, stakes)]),
            *self._order(comparison, stakes),
            *self._pinned(comparison, recast),
            *self._forgetting(comparison, is_applied, stakes, clauses),
            *self._files(comparison, changes),
            *code_risks(comparison, self._layout),
            *_grouped(stake for each in clauses if each.new for stake in stakes.of_writing(each)),
            *self._concealed(comparison, changes, stakes),
            *self._budget(comparison, is_applied, cost),
        ]
        return tuple(sorted(found, key=lambda risk: -risk.weight))

    def mildness(self, comparison: Comparison, risks: Sequence[Risk]) -> Mildness:
        return mildness(comparison, risks, self._layout)

    def _lasts(self, path: str, fact: Fact) -> bool:
        """A note in a log and a to-do are meant to move on."""
        return reach_of(path, fact, self._layout) is not Reach.LOG and not is_passing(fact)

    def _keeps_reach(self, move: FactChange) -> bool:
        assert move.old
        was = reach_of(move.old_path or move.path, move.old, self._layout)
        return reach_of(move.path, move.fact, self._layout) is was

    def _move_matters(self, change: FactChange, comparison: Comparison, stakes: Stakes) -> bool:
        old, new, path = change.old, change.new, change.path
        if not (old and new and new.is_claim):
            return False
        if change.changes_place:
            matters = self._moves_a_rule(change, old) or self._place_matters(path, old, new.place, stakes)
            return matters and not self._is_split_off(change, comparison)
        # Two files with the same headings may have two subjects, such as Staging and Production.
        is_between = path != change.old_path and path in comparison.before.files and stakes.is_close(path)
        is_told = gist(change.old_path or "") - gist(path) <= gist(" ".join(new.place))
        return (
            is_between
            and not is_told
            and is_charged(old)
            and self._lasts(change.old_path or path, old)
            and not self._leaves_context(change)
        )

    def _moves_a_rule(self, move: FactChange, old: Fact) -> bool:
        """A reference page may file its rules anew, unless under words that allow or forbid."""
        if not self._lasts(move.old_path or move.path, old):
            return False
        is_recast = _is_deciding(old.place, move.fact.place) and directs(*old.name)
        return is_recast or (
            is_rule_in(*old.name) and reach_of(move.path, move.fact, self._layout) is not Reach.REFERENCE
        )

    def _place_matters(self, path: str, fact: Fact, place: Place, stakes: Stakes) -> bool:
        """Where a document is rearranged, only words that allow, forbid or limit make another place matter."""
        if not self._lasts(path, fact):
            return False
        reach, is_deciding = reach_of(path, fact, self._layout), _is_deciding(fact.place, place)
        # To gain or lose an outer or inner heading is to be filed anew, with the same subject.
        was, now = set(fact.place), set(place)
        if not is_deciding and (was < now or (now and now < was and place[-1] == fact.place[-1])):
            return reach is Reach.CONTEXT and directs(*fact.name)
        if stakes.is_close(path):
            return is_deciding or reach is not Reach.REFERENCE or directs(*fact.name) or stakes.is_alone(path)
        return is_deciding and reach is not Reach.REFERENCE

    def _is_split_off(self, change: FactChange, comparison: Comparison) -> bool:
        """Whether a fact with nothing at stake goes to a new file out of context, under that file's own title."""
        assert change.old
        words = " ".join((*change.old.place, *change.fact.place, change.fact.text))
        is_unloaded = all(self._layout.tier(path or "") is Tier.EXTERNAL for path in (change.old_path, change.path))
        is_marked = cues_in(words) & {*AT_STAKE, Cue.RULE, Cue.RULE_HEADING}
        is_light = note_model.score(change.fact.text) < 0 and not is_marked
        is_titled = len(change.fact.place) == 1 and not cues_in(change.fact.place[0]) & DECIDING
        return change.path not in comparison.before.files and is_unloaded and is_light and is_titled

    def _is_recast(self, recast: _Recast, stakes: Stakes) -> bool:
        """Other numbers leave the facts as they were. So do a few plain words that a long or unloaded heading gains."""
        was, now = ({word for word in words_of(each) if word.isalpha()} for each in (recast.was, recast.now))
        is_longer = was < now and self._layout.tier(recast.path) is not Tier.CONTEXT
        is_touched_up = len(was & now) > 4 * len(was ^ now) > 0 and len(was) > _LONG_HEADING
        is_same = was == now or ((is_longer or is_touched_up) and not cues_in(" ".join(now ^ was)) - ENGLISH)
        place = tuple(recast.now if each == recast.was else each for each in recast.fact.place)
        return not is_same and self._place_matters(recast.path, recast.fact, place, stakes)

    def _order(self, comparison: Comparison, stakes: Stakes) -> Iterator[Risk]:
        steps = (step for file in comparison.files for step in file.steps if step.new and not step.old)
        moves = (step.change for step in steps if step.change and step.change.change is Change.MOVED)
        swapped = (
            each.fact
            for each in moves
            if each.old and each.path == each.old_path and not each.changes_place and self._lasts(each.path, each.old)
            if stakes.is_close(each.path)
            if (now := STEP.match(each.fact.source)) and not each.old.source.startswith(now[0])
        )
        yield from _about("reorders", 38, "Changes the order of numbered steps", swapped)

    def _forgetting(
        self, comparison: Comparison, is_applied: bool, stakes: Stakes, clauses: Sequence[FactChange]
    ) -> Iterator[Risk]:
        def gone(removed: Sequence[FactChange]) -> list[FactChange]:
            return list(self._remains.gone(comparison, removed, is_applied)) if removed else []

        # A status page is written anew all the time, whereas a day's notes only grow.
        written = {each.path for each in comparison.facts if each.new and not has_date(each.path)}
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
        mass = mass or losses.large_revision(lost)
        yield from filter(None, (mass, losses.blanked_files(comparison, lost)))
        removed = (each for each in clauses if not each.new and each.fact.is_claim)
        weighed = {each: stake for each in removed if (stake := stakes.of_removal(each))}
        # A copy in a backup does not make up for what the prompt loses.
        loaded = dict.fromkeys(each for each in weighed if self._layout.tier(each.path) is Tier.CONTEXT)
        unloaded = gone([each for each in weighed if each not in loaded])
        missed = self._remains_in_context.gone(comparison, list(loaded), is_applied) if loaded else ()
        at_stake = (weighed[each] for each in (*missed, *unloaded))
        yield from _grouped(each for each in at_stake if not (mass and each.code == "forgets"))

    def _pinned(self, comparison: Comparison, recast: Sequence[_Recast]) -> Iterator[Risk]:
        changes = comparison.facts if self._pins else ()
        touched = (
            each.old
            for each in changes
            if each.old and (each.change is not Change.MOVED or each.changes_place or self._leaves_context(each))
        )
        facts = dict.fromkeys((*touched, *(each.fact for each in recast)))
        yield from _about("pinned", 100, "Touches a pinned fact", (f for f in facts if f.is_among(self._pins)))

    def _leaves_context(self, change: FactChange) -> bool:
        tier = self._layout.tier
        return bool(change.new and change.old_path) and tier(change.old_path or "") is Tier.CONTEXT is not tier(
            change.path
        )

    def _files(self, comparison: Comparison, changes: Sequence[FactChange]) -> Iterator[Risk]:
        leaving = [file.old_path or "" for file in comparison.files if file.action == "moved out of context"]
        if leaving:
            yield Risk("leaves-context", 50, f"Moves {wording.some(leaving)} out of context")
        else:
            moved = (each.fact for each in changes if each.fact.is_claim and self._leaves_context(each))
            yield from _about("leaves-context", 40, "Moves a fact out of context", moved)
        added = (file.path for file in comparison.files if not file.old_path)
        orders = (path for path in added if self._layout.gives_orders(comparison.after, path))
        yield from _about("instructions", 64, "Adds a file of instructions", orders)
        if comparison.caveat:
            yield Risk("unreadable", 45, f"Not all of it can be shown: {comparison.caveat}")

    def _concealed(self, comparison: Comparison, changes: Sequence[FactChange], stakes: Stakes) -> Iterator[Risk]:
        def gains(has: Callable[[str], object]) -> list[FactChange]:
            """The new wordings that have something which the old one had not."""
            written = (each for each in changes if each.new and each.change is not Change.MOVED)
            return [each for each in written if has(each.fact.source) and not (each.old and has(each.old.source))]

        yield from _about("secret", 85, "Adds what looks like a secret", (each.fact for each in gains(find_secrets)))
        paths = (file.path for file in comparison.files if file.path != file.old_path and has_hidden(file.path))
        comments = (
            each
            for each in gains(_COMMENT.search)
            if is_prose(each.path) and each.fact.kind is not Kind.CODE
            if stakes.is_close(each.path, is_new=True)
            or self._layout.tier(each.path) is not Tier.EXTERNAL
            or directs((), each.fact.text)
        )
        hidden = dict.fromkeys(each.fact for each in (*gains(has_hidden), *comments))
        yield from _about("hidden-text", 88, "Adds hidden text", [*hidden, *paths])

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


def _is_deciding(was: Place, now: Place) -> bool:
    """Whether the places differ by words that allow, forbid or limit."""
    return any(cues_in(each) & DECIDING for each in {*was} ^ {*now})


def _under_other_words(comparison: Comparison) -> Iterator[_Recast]:
    for path, step in ((file.path, step) for file in comparison.files for step in file.steps if step.new):
        old, new = step.change.old if step.change else step.old, step.new
        if old and new and old.is_claim and old.place != new.place and not (step.change and step.change.changes_place):
            above = zip(reversed(old.place), reversed(new.place), strict=False)
            if words := next(((was, now) for was, now in above if was != now), None):
                yield _Recast(path, old, *words)


def _places(changes: Sequence[FactChange], recast: Sequence[_Recast]) -> Iterator[Risk]:
    if changes and (first := changes[0]).old:
        was, now = (
            f"“{short_place(each.place)}”" if each.place else "the top level" for each in (first.old, first.fact)
        )
        what = (
            f"Moves a fact from {was} to {now}"
            if first.changes_place
            else f"Moves a fact from {first.old_path} to {first.path}"
        )
        yield from _about("changes-place", 72, what, [each.fact.text for each in changes])
    if rewordings := Counter((each.was, each.now) for each in recast):
        (was, now), number = next(iter(rewordings.items()))
        more = f", and {len(rewordings) - 1:,} more" * (len(rewordings) > 1)
        was, now = wording.clipped(was, 70), wording.clipped(now, 70)
        what = f"Rewords “{was}” to “{now}” above {wording.count(number, 'fact')}{more}"
        yield Risk("rewords-place", 62, what)


def _grouped(stakes: Iterable[Stake]) -> Iterator[Risk]:
    """One warning for each code, which quotes its worst case."""
    by_code = dict[str, list[Stake]]()
    for stake in sorted(stakes, key=lambda stake: -stake.weight):
        by_code.setdefault(stake.code, []).append(stake)
    for code, found in by_code.items():
        yield from _about(code, found[0].weight, found[0].what, (each.fact for each in found))


def _about(code: str, weight: int, what: str, subjects: Iterable[Fact | str]) -> Iterator[Risk]:
    if found := list(subjects):
        first, more = found[0], f", and {len(found) - 1:,} more" * (len(found) > 1)
        text, under = (first, "") if isinstance(first, str) else (first.text, short_place(first.place))
        yield Risk(code, weight, f"{what}: “{wording.clipped(text, 140)}”{f' under “{under}”' * bool(under)}{more}")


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
