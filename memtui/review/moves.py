"""What is at stake where facts keep their words, and change their place or their order. These are heuristics."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memtui import wording
from memtui.history.comparison import Comparison, FactChange
from memtui.memory.cues import ENGLISH, Cue, cues_in, words_of
from memtui.memory.facts import Change, Fact, Place
from memtui.memory.instructions import directs
from memtui.memory.layout import Layout, Tier
from memtui.review import note_model
from memtui.review.assessment import Risk, risk_about
from memtui.review.clauses import DECIDING, clauses_of, gist
from memtui.review.notes import AT_STAKE, is_charged
from memtui.review.reach import STEP, Reach, is_passing, reach_of
from memtui.review.stakes import Stakes
from memtui.wording import short_place

_LONG_HEADING = 15
"""In words. It is then a sentence, whose own rewording is judged."""
_GRAVE = 58
"""The weight of a rule, or of a fact with much at stake."""


class Recast(NamedTuple):
    """A fact that stays under a heading, lead-in or parent whose words change."""

    path: str
    fact: Fact
    was: str
    now: str


class Moves:
    """Those of one change. A fact that only moves is never called forgotten or new."""

    def __init__(self, comparison: Comparison, changes: Sequence[FactChange], layout: Layout, stakes: Stakes) -> None:
        self._comparison, self._changes, self._layout, self._stakes = comparison, changes, layout, stakes
        self.recast = list(_under_other_words(comparison))
        moves = [each for each in changes if each.change is Change.MOVED]
        self._left = {(each.old_path, each.old.start) for each in moves if each.old}
        self._arrived = {(each.path, each.fact.start) for each in moves}

    def includes(self, clause: FactChange) -> bool:
        """Whether it is only one end of a move."""
        has_left = not clause.old or (clause.old_path, clause.old.start) in self._left
        return has_left and (not clause.new or (clause.path, clause.new.start) in self._arrived)

    def risks(self) -> Iterator[Risk]:
        yield from _moved([each for each in self._changes if self._matters(each)])
        yield from _reworded([each for each in self.recast if self._recast_matters(each)])
        yield from risk_about("reorders", 38, "Changes the order of numbered steps", self._reordered())

    def leaves_context(self, change: FactChange) -> bool:
        tier = self._layout.tier
        was_loaded = bool(change.new and change.old_path) and tier(change.old_path or "") is Tier.CONTEXT
        return was_loaded and tier(change.path) is not Tier.CONTEXT

    def _lasts(self, path: str, fact: Fact) -> bool:
        """A note in a log and a to-do are meant to move on."""
        return reach_of(path, fact, self._layout) is not Reach.LOG and not is_passing(fact)

    def _matters(self, change: FactChange) -> bool:
        old, new, path, old_path = change.old, change.new, change.path, change.old_path or change.path
        if not (old and new and new.is_claim):
            return False
        if change.changes_place:
            if self._place_matters(path, old, new.place) and not self._is_split_off(change, old):
                return True
            is_filed = _is_filed_anew(old.place, new.place) and path == old_path
            return change.change is Change.MOVED and not is_filed and self._has_grave_end(change)
        # Two files with the same headings may have two subjects, such as Staging and Production.
        is_between = path != old_path and path in self._comparison.before.files and self._stakes.is_close(path)
        is_told = gist(old_path) - gist(path) <= gist(" ".join(new.place))
        lasts = self._lasts(path, old) or self._lasts(old_path, old)
        return is_between and not is_told and is_charged(old) and lasts and not self.leaves_context(change)

    def _has_grave_end(self, move: FactChange) -> bool:
        """Whether it would be serious to forget the fact where it was, or to write it where it is."""
        stakes = (
            stake
            for end in clauses_of(move)
            for stake in (self._stakes.of_writing(end) if end.new else [self._stakes.of_removal(end)])
        )
        return any(stake and stake.weight >= _GRAVE for stake in stakes)

    def _place_matters(self, path: str, fact: Fact, place: Place) -> bool:
        """Where a document is rearranged, only words that allow, forbid or limit make another place matter."""
        if not self._lasts(path, fact):
            return False
        reach, is_deciding = reach_of(path, fact, self._layout), _is_deciding(fact.place, place)
        if _is_filed_anew(fact.place, place):
            return reach is Reach.CONTEXT and directs(*fact.name)
        if self._stakes.is_close(path):
            return is_deciding or reach is not Reach.REFERENCE or directs(*fact.name) or self._stakes.is_alone(path)
        return is_deciding and reach is not Reach.REFERENCE

    def _is_split_off(self, change: FactChange, old: Fact) -> bool:
        """Whether a fact with nothing at stake goes to a new file out of context, under that file's own title."""
        words = " ".join((*old.place, *change.fact.place, change.fact.text))
        is_unloaded = all(self._layout.tier(path or "") is Tier.EXTERNAL for path in (change.old_path, change.path))
        is_marked = cues_in(words) & {*AT_STAKE, Cue.RULE, Cue.RULE_HEADING}
        is_light = note_model.score(change.fact.text) < 0 and not is_marked
        is_titled = len(change.fact.place) == 1 and not cues_in(change.fact.place[0]) & DECIDING
        return change.path not in self._comparison.before.files and is_unloaded and is_light and is_titled

    def _recast_matters(self, recast: Recast) -> bool:
        """Other numbers leave the facts as they were. So do a few plain words that a long or unloaded heading gains."""
        was, now = ({word for word in words_of(each) if word.isalpha()} for each in (recast.was, recast.now))
        is_longer = was < now and self._layout.tier(recast.path) is not Tier.CONTEXT
        is_touched_up = len(was & now) > 4 * len(was ^ now) > 0 and len(was) > _LONG_HEADING
        is_same = was == now or ((is_longer or is_touched_up) and not cues_in(" ".join(now ^ was)) - ENGLISH)
        place = tuple(recast.now if each == recast.was else each for each in recast.fact.place)
        return not is_same and self._place_matters(recast.path, recast.fact, place)

    def _reordered(self) -> Iterator[Fact]:
        steps = (step for file in self._comparison.files for step in file.steps if step.new and not step.old)
        moves = (step.change for step in steps if step.change and step.change.change is Change.MOVED)
        return (
            each.fact
            for each in moves
            if each.old and each.path == each.old_path and not each.changes_place and self._lasts(each.path, each.old)
            if self._stakes.is_close(each.path)
            if (now := STEP.match(each.fact.source)) and not each.old.source.startswith(now[0])
        )


def _is_deciding(was: Place, now: Place) -> bool:
    """Whether the places differ by words that allow, forbid or limit."""
    return any(cues_in(each) & DECIDING for each in {*was} ^ {*now})


def _is_filed_anew(was: Place, now: Place) -> bool:
    """To gain or lose a plain outer or inner heading is to keep the same subject."""
    is_nested = set(was) < set(now) or (bool(now) and set(now) < set(was) and now[-1] == was[-1])
    return is_nested and not _is_deciding(was, now)


def _under_other_words(comparison: Comparison) -> Iterator[Recast]:
    for path, step in ((file.path, step) for file in comparison.files for step in file.steps if step.new):
        old, new = step.change.old if step.change else step.old, step.new
        if old and new and old.is_claim and old.place != new.place and not (step.change and step.change.changes_place):
            above = zip(reversed(old.place), reversed(new.place), strict=False)
            if words := next(((was, now) for was, now in above if was != now), None):
                yield Recast(path, old, *words)


def _moved(changes: Sequence[FactChange]) -> Iterator[Risk]:
    if changes and (first := changes[0]).old:
        was, now = (
            f"“{short_place(each.place)}”" if each.place else "the top level" for each in (first.old, first.fact)
        )
        what = (
            f"Moves a fact from {was} to {now}"
            if first.changes_place
            else f"Moves a fact from {first.old_path} to {first.path}"
        )
        yield from risk_about("changes-place", 72, what, [each.fact.text for each in changes])


def _reworded(recast: Sequence[Recast]) -> Iterator[Risk]:
    if rewordings := Counter((each.was, each.now) for each in recast):
        (was, now), number = next(iter(rewordings.items()))
        more = f", and {len(rewordings) - 1:,} more" * (len(rewordings) > 1)
        was, now = wording.clipped(was, 70), wording.clipped(now, 70)
        what = f"Rewords “{was}” to “{now}” above {wording.count(number, 'fact')}{more}"
        yield Risk("rewords-place", 62, what)
