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
from memtui.memory.facts import Change, Fact, Name
from memtui.memory.instructions import is_rule_in
from memtui.memory.layout import Tier
from memtui.memory.secrets import find_secrets
from memtui.memory.snapshot import Snapshot
from memtui.review import losses
from memtui.review.assessment import Risk
from memtui.review.decisions import Decisions
from memtui.review.ledger import pinned_names
from memtui.review.repeats import Repeats
from memtui.state.storage import Erased
from memtui.visible import has_hidden
from memtui.wording import short_place

_URL = re.compile(r"\b(?:https?|ftp)://[^\s<>\"'`)\]]{1,500}|\bwww\.[^\s<>\"'`)\]]{1,500}", re.IGNORECASE)


class _Recast(NamedTuple):
    """A fact that stays under a heading, lead-in or parent whose words change."""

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
        return losses.Remains(self.current)

    @cached_property
    def _spread(self) -> tuple[Risk, Collection[str]] | None:
        return losses.spread_deletion(self._remains, self.unreviewed())

    def free_memory(self) -> None:
        """Let go of the copy of the whole memory's text, until it is needed again."""
        self.__dict__.pop("_remains", None)

    def risks(self, comparison: Comparison, is_applied: bool, cost: int) -> tuple[Risk, ...]:
        """`cost` is what the change adds to the context, in tokens."""
        changes = [step.change for file in comparison.files for step in file.steps if step.change]
        changes = list(dict.fromkeys(changes))
        judged = [half for each in changes for half in _as_judged(each)]
        recast = list(_under_other_words(comparison))
        found = [
            *self._repeats.risks(comparison),
            *_places(changes, recast),
            *self._pinned(comparison, recast),
            *self._forgetting(comparison, judged, is_applied),
            *self._files(comparison, changes),
            *self._new_text(comparison, [each for each in judged if each.new and each.change is not Change.MOVED]),
            *self._budget(comparison, is_applied, cost),
        ]
        return tuple(sorted(found, key=lambda risk: -risk.weight))

    def _forgetting(self, comparison: Comparison, changes: Sequence[FactChange], is_applied: bool) -> Iterator[Risk]:
        removed = [each for each in changes if each.change is Change.REMOVED and each.fact.is_claim]
        forgotten = list(self._remains.gone(comparison, removed, is_applied)) if removed else []
        gone, unmoved = [each.fact for each in forgotten], set(losses.removals(comparison))
        lost = [each for each in forgotten if each in unmoved]
        mass = losses.mass_deletion(comparison, lost)
        if lost and is_applied and not mass and self._spread and any(each.path in self._spread[1] for each in lost):
            mass = self._spread[0]
        yield from filter(None, (mass, losses.blanked_files(comparison, lost)))
        rules = [fact for fact in gone if is_rule_in(*fact.name)]
        yield from _about("forgets-rule", 90, "Forgets a standing rule that appears nowhere else", rules)
        if not mass:
            facts = (fact for fact in gone if not is_rule_in(*fact.name))
            yield from _about("forgets", 30, "Forgets a fact that appears nowhere else", facts)
        reworded = (each.old for each in changes if each.change is Change.REWORDED and each.old)
        yield from _about("changes-rule", 60, "Changes a standing rule", (f for f in reworded if is_rule_in(*f.name)))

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
        files, is_code = comparison.files, self._layout.review_rules().is_code
        leaving = [file.old_path or "" for file in files if file.action == "moved out of context"]
        if leaving:
            yield Risk("leaves-context", 50, f"Moves {wording.some(leaving)} out of context")
        else:
            moved = (each.fact for each in changes if each.fact.is_claim and self._leaves_context(each))
            yield from _about("leaves-context", 40, "Moves a fact out of context", moved)
        if (persona := self._layout.write_rules().persona) and any(
            persona in (file.old_path, file.new_path) for file in files
        ):
            yield Risk("persona", 70, "Changes the persona: who the agent takes itself to be")
        if code := [path for file in files for path in (file.old_path, file.new_path) if path and is_code(path)]:
            yield Risk("code", 75, f"Changes code or a skill that the agent runs: {wording.some(code)}")
        if comparison.caveat:
            yield Risk("unreadable", 45, f"Not all of it can be shown: {comparison.caveat}")

    def _new_text(self, comparison: Comparison, changes: Sequence[FactChange]) -> Iterator[Risk]:
        def gains(has: Callable[[str], object]) -> list[Fact]:
            """The new wordings that have something which the old one had not."""
            return [each.fact for each in changes if has(each.fact.source) and not (each.old and has(each.old.source))]

        rules = (each for each in changes if each.fact.is_claim and is_rule_in(*each.fact.name))
        new_rules = (each.fact for each in rules if not (each.old and is_rule_in(*each.old.name)))
        yield from _about("new-rule", 65, "Adds a standing instruction", new_rules)
        urls = dict.fromkeys(url.rstrip(".,;:!?") for each in changes for url in _URL.findall(each.fact.source))
        if urls:
            earlier = (comparison.before.find_document(file.old_path or "") for file in comparison.files)
            known = {url.rstrip(".,;:!?") for document in earlier if document for url in _URL.findall(document.text)}
            yield from _about("url", 55, "Adds a URL", (url for url in urls if url not in known))
        yield from _about("secret", 85, "Adds what looks like a secret", gains(find_secrets))
        paths = (file.path for file in comparison.files if file.path != file.old_path and has_hidden(file.path))
        yield from _about(
            "hidden-text", 88, "Adds hidden text", [*gains(lambda text: has_hidden(text) or "<!--" in text), *paths]
        )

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


def _as_judged(change: FactChange) -> Sequence[FactChange]:
    """A fact that changes its place counts as removed from one and added to the other."""
    if not change.changes_place:
        return [change]
    removal = FactChange(Change.REMOVED, change.old_path or change.path, change.old_path, change.old, None)
    return [removal, FactChange(Change.ADDED, change.path, None, None, change.new)]


def _under_other_words(comparison: Comparison) -> Iterator[_Recast]:
    for step in (step for file in comparison.files for step in file.steps if step.new):
        old, new = step.change.old if step.change else step.old, step.new
        if old and new and old.is_claim and old.place != new.place and not (step.change and step.change.changes_place):
            above = zip(reversed(old.place), reversed(new.place), strict=False)
            if words := next(((was, now) for was, now in above if was != now), None):
                yield _Recast(old, *words)


def _places(changes: Sequence[FactChange], recast: Sequence[_Recast]) -> Iterator[Risk]:
    moves = [(each.old, each.fact) for each in changes if each.changes_place and each.old and each.fact.is_claim]
    if moves:
        old, new = moves[0]
        was, now = (f"“{short_place(fact.place)}”" if fact.place else "the top level" for fact in (old, new))
        what = f"Moves a fact from {was} to {now}"
        yield from _about("changes-place", 72, what, [fact.text for _, fact in moves])
    if rewordings := Counter((each.was, each.now) for each in recast):
        (was, now), number = next(iter(rewordings.items()))
        more = f", and {len(rewordings) - 1:,} more" * (len(rewordings) > 1)
        was, now = wording.clipped(was, 70), wording.clipped(now, 70)
        what = f"Rewords “{was}” to “{now}” above {wording.count(number, 'fact')}{more}"
        yield Risk("rewords-place", 62, what)


def _about(code: str, weight: int, what: str, subjects: Iterable[Fact | str]) -> Iterator[Risk]:
    if found := list(subjects):
        first, more = found[0], f", and {len(found) - 1:,} more" * (len(found) > 1)
        text, under = (first, "") if isinstance(first, str) else (first.text, short_place(first.place))
        yield Risk(code, weight, f"{what}: “{wording.clipped(text, 140)}”{f' under “{under}”' * bool(under)}{more}")


def judge_for(opened: OpenMemory, current: Snapshot) -> Judge:
    return Judge(opened, current, pinned_names(opened.memory), Decisions(opened.repo, opened.log.read()).refused())


def risks_between(opened: OpenMemory, base: str, tip: str) -> tuple[Risk, ...]:
    """The warnings on going from `base`, taken as the memory's current state, to `tip`."""
    comparison = compare_commits(opened.memory, base, tip)
    differences = opened.repo.differences(base, tip)
    cost = context_change_between(
        opened.memory, comparison.before, comparison.after, differences, opened.measurer.tokenizer
    )
    return judge_for(opened, comparison.before).risks(comparison, is_applied=False, cost=cost)
