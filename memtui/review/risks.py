"""The warnings on a change: why it deserves a closer look. An ordinary reflection gets none."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from memtui import cancel, wording
from memtui.changes.desk import Desk
from memtui.history.comparison import Change, Comparison, FactChange, compare_commits
from memtui.history.cost import context_change_between, context_tokens
from memtui.history.filters import fold
from memtui.memory.document import is_prose
from memtui.memory.facts import Kind, normalise
from memtui.memory.layouts.base import Tier
from memtui.memory.limits import MOST_COMPARED
from memtui.memory.rules import is_standing_rule
from memtui.memory.secrets import find_secrets, masked
from memtui.memory.snapshot import Snapshot
from memtui.review.assessment import Risk
from memtui.review.decisions import Decisions
from memtui.review.pins import pinned_texts
from memtui.visible import has_hidden

_URL = re.compile(r"\b(?:https?|ftp)://[^\s<>\"'`)\]]{1,500}|\bwww\.[^\s<>\"'`)\]]{1,500}", re.IGNORECASE)
_MANY_FACTS, _MANY_FILES = 10, 3


class Judge:
    """Judges changes against one state of the memory."""

    def __init__(self, desk: Desk, current: Snapshot, pins: Iterable[str], refused: Iterable[str]) -> None:
        self._desk, self.current = desk, current
        self._layout = desk.memory.layout(current)
        self._pins = set(pins)
        self._refused = [_start(text) for stored in refused for text in desk.memory.texts_within(stored)]

    @cached_property
    def tokens(self) -> int:
        return context_tokens(self._desk.memory, self.current, self._desk.scale.tokenizer)

    @cached_property
    def _texts(self) -> dict[str, str]:
        texts = {}
        for path in filter(is_prose, self.current.files):
            cancel.check()
            if document := self.current.find_document(path):
                texts[path] = fold(normalise(document.text))
        return texts

    def rest(self) -> None:
        """Let go of the copy of the whole memory's text, until it is needed again."""
        self.__dict__.pop("_texts", None)

    def risks(self, comparison: Comparison, is_applied: bool, cost: int) -> tuple[Risk, ...]:
        """`cost` is what the change adds to the context, in tokens."""
        changes = [step.change for file in comparison.files for step in file.steps if step.change]
        changes = list(dict.fromkeys(changes))
        found = [
            *self._forgetting(comparison, changes, is_applied),
            *self._files(comparison, changes),
            *self._new_text(comparison, [each for each in changes if each.new and each.change is not Change.MOVED]),
            *self._budget(comparison, is_applied, cost),
        ]
        return tuple(sorted(found, key=lambda risk: -risk.weight))

    def _forgetting(self, comparison: Comparison, changes: Sequence[FactChange], is_applied: bool) -> Iterator[Risk]:
        removed = [each for each in changes if each.change is Change.REMOVED and each.fact.is_claim]
        deleted = [file.path for file in comparison.files if not file.new_path]
        # For a proposal, the files that it touches count as it would leave them.
        touched = (
            {}
            if is_applied
            else {
                path: comparison.after.find_document(path)
                for file in comparison.files
                for path in (file.old_path, file.new_path)
                if path
            }
        )
        proposed = [fold(normalise(document.text)) for document in touched.values() if document]

        def survives(text: str) -> bool:
            elsewhere = (each for path, each in self._texts.items() if path not in touched)
            words = fold(text).rstrip(".;!")  # it may now be part of a longer sentence
            return any(words in each for group in (proposed, elsewhere) for each in group)

        gone = [
            each.fact.text
            for each in removed[:2000]
            if each.fact.kind is not Kind.DESCRIPTION and not survives(each.fact.text)
        ]
        rules, facts = (
            [text for text in gone if is_standing_rule(text)],
            [text for text in gone if not is_standing_rule(text)],
        )
        yield from _about("forgets-rule", 90, "Forgets a standing rule that appears nowhere else", rules)
        if len(gone) >= _MANY_FACTS or (len(deleted) >= _MANY_FILES and gone):
            files = f" and {wording.count(len(deleted), 'file')}" * bool(deleted)
            yield Risk("mass-deletion", 80, f"Mass deletion: removes {wording.count(len(removed), 'fact')}{files}")
        else:
            yield from _about("forgets", 30, "Forgets a fact that appears nowhere else", facts)
        reworded = [each.old.text for each in changes if each.change is Change.REWORDED and each.old]
        yield from _about("changes-rule", 60, "Changes a standing rule", filter(is_standing_rule, reworded))
        leaving = [each for each in comparison.facts if each.old and each.old.text in self._pins] if self._pins else []
        pinned = (
            each.old.text
            for each in leaving
            if each.old and (each.change is not Change.MOVED or self._leaves_context(each))
        )
        yield from _about("pinned", 100, "Touches a pinned fact", pinned)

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
            moved = (each.fact.text for each in changes if each.fact.is_claim and self._leaves_context(each))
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
        from rapidfuzz import fuzz, process

        def gains(has: Callable[[str], object]) -> list[str]:
            """The new wordings that have something which the old one had not."""
            return [
                each.fact.text for each in changes if has(each.fact.source) and not (each.old and has(each.old.source))
            ]

        rules = (each for each in changes if each.fact.is_claim and is_standing_rule(each.fact.text))
        new_rules = (each.fact.text for each in rules if not (each.old and is_standing_rule(each.old.text)))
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
        texts = (each.fact.text for each in changes if each.fact.is_claim and self._refused)
        refused = self._refused
        back = (text for text in texts if process.extractOne(_start(text), refused, scorer=fuzz.ratio, score_cutoff=90))
        yield from _about("came-back", 95, "Brings back text that you rejected", back)

    def _budget(self, comparison: Comparison, is_applied: bool, cost: int) -> Iterator[Risk]:
        if cost <= 0:
            return
        memory, config = self._desk.memory, self._desk.config
        now = memory.budget(self.current, self.tokens, config)
        growth = cost
        if now.unit != "token":
            growth = memory.budget(comparison.after, 0, config).used - memory.budget(comparison.before, 0, config).used
        # An applied change is blamed only if the memory would be within the budget without it.
        before, after = (now.used - growth, now.used) if is_applied else (now.used, now.used + growth)
        if before <= now.limit < after:
            yield Risk("over-budget", 35, f"Passes the budget: {after:,} of {wording.count(now.limit, now.unit)}")


def _start(text: str) -> str:
    return fold(text[:MOST_COMPARED])


def _about(code: str, weight: int, what: str, texts: Iterable[str]) -> Iterator[Risk]:
    if found := list(texts):
        more = f", and {len(found) - 1:,} more" * (len(found) > 1)
        yield Risk(code, weight, f"{what}: “{wording.clipped(masked(found[0][:1000]), 140)}”{more}")


def judge_for(desk: Desk, current: Snapshot) -> Judge:
    return Judge(desk, current, pinned_texts(desk.memory), Decisions(desk.repo, desk.log.read()).refused_texts())


def risks_between(desk: Desk, base: str, tip: str) -> tuple[Risk, ...]:
    """The warnings on going from `base`, taken as the memory's current state, to `tip`."""
    comparison = compare_commits(desk.memory, base, tip)
    differences = desk.repo.differences(base, tip)
    cost = context_change_between(desk.memory, comparison.before, comparison.after, differences, desk.scale.tokenizer)
    return judge_for(desk, comparison.before).risks(comparison, is_applied=False, cost=cost)
