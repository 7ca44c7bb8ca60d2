"""Works out each item's assessment."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from memtui.changes.merge.conflicts import Conflicts, Resolution
from memtui.changes.merge.files import merge_into
from memtui.changes.open_memory import OpenMemory
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.history.comparison import Comparison
from memtui.history.cost import context_tokens
from memtui.history.subjects import says_nothing
from memtui.history.synopsis import synopsis_of
from memtui.review.assessment import Assessment, Mergeability, Mildness, Risk
from memtui.review.gate.gates import gate_status
from memtui.review.inbox import Inbox
from memtui.review.items import Item, ItemKey, State
from memtui.review.ledger import pinned_names
from memtui.review.risks import Judge
from memtui.review.sources import rules_from_tools
from memtui.review.team import TeamStore, claims_on

if TYPE_CHECKING:
    from memtui.health.checker import Checker
    from memtui.health.findings import Finding


def _applied_changes(inbox: Inbox) -> Iterator[Comparison]:
    for item in sorted(inbox.items, key=lambda item: item.rank):
        if item.state is State.APPLIED:
            with suppress(MemtuiError):  # its own assessment says that it cannot be read
                yield item.comparison


class Assessor:
    def __init__(self, opened: OpenMemory, inbox: Inbox, checker: "Callable[[], Checker] | None" = None) -> None:
        """A `checker` that has seen this memory makes the first findings much quicker."""
        self._opened, self._given_checker = opened, checker
        self._head = opened.memory.snapshot(inbox.head)
        self.pins = pinned_names(opened.memory, inbox.record.pins)
        self._judge = Judge(opened, inbox.live, self.pins, inbox.decisions.refused())
        self._judge.unreviewed = partial(_applied_changes, inbox)
        self._claims = TeamStore(opened.memory).read().claims
        self._tokens_before: dict[ItemKey, int] = {}
        self.exact = opened.measurer.tokenizer.exact
        self.gate = gate_status(opened.memory)

    def assess(self, item: Item) -> Assessment:
        assessment = replace(self._assess(item), basis=(self._judge.current.commit, self.exact))
        if item.lead and not item.run and says_nothing(item.reason):
            with suppress(MemtuiError):
                assessment = replace(assessment, synopsis=synopsis_of(item.comparison))
        if self.gate.mode == "risky" and assessment.fit is not Mergeability.BLOCKED:
            with suppress(MemtuiError):  # its risks already say that it cannot be read
                is_mild, reason = self._judge.mildness(item.comparison, assessment.risks)
                if is_mild and item.state is State.PENDING:
                    reason += ". It was not let through when it was written, so it waits"
                return replace(assessment, mildness=Mildness(is_mild, reason))
        return assessment

    def _assess(self, item: Item) -> Assessment:
        opened, is_applied = self._opened, item.state is State.APPLIED
        if item.problem and (item.waiting or not item.before.files):
            return Assessment((Risk("blocked", 20, f"It cannot be approved: {item.problem}"),), 0, Mergeability.BLOCKED)
        lost = [Risk("lost", 100, "Drops what you had accepted, and no commit says so")] * item.lost
        try:
            cost = item.cost(opened.measurer.tokenizer)
            found = (*lost, *self._judge.risks(item.comparison, is_applied, cost), *claims_on(item, self._claims))
            found += tuple(rules_from_tools(opened.memory, item.commits, item.comparison))
            risks = tuple(sorted(found, key=lambda risk: -risk.weight))
        except MemtuiError as error:
            unreadable = Risk("unreadable", 45, f"It cannot be read: {error}")
            return Assessment((*lost, unreadable), 0, None if is_applied else Mergeability.BLOCKED)
        counts, find = item.comparison.counts, partial(self._findings, item)
        if is_applied:
            return Assessment(risks, cost, escape=self.gate.escape_cause(item.commits), counts=counts, find=find)
        if item.state is State.RUNNING:
            return Assessment(risks, cost, counts=counts, find=find)
        if item.run:
            return Assessment(risks, cost, Mergeability.BLOCKED, counts=counts, find=find)
        fit, faults = self._fit(item)
        return Assessment(
            tuple(sorted((*risks, *faults), key=lambda risk: -risk.weight)), cost, fit, counts=counts, find=find
        )

    def rehearse_gate(self) -> None:
        if self.gate.mode != "off":
            self.gate = gate_status(self._opened.memory, rehearse=True)

    def free_memory(self) -> None:
        self._judge.free_memory()

    def tokens_around(self, item: Item, assessment: Assessment) -> tuple[int, int]:
        """In context before and after: then, for what is applied; now, for a proposal."""
        opened, known = self._opened, self._tokens_before
        if item.state is State.APPLIED and item.key not in known:  # the app asks at each redraw
            known[item.key] = context_tokens(opened.memory, item.before, opened.measurer.tokenizer)
        before = known[item.key] if item.state is State.APPLIED else self._judge.tokens
        return before, before + assessment.cost

    @cached_property
    def _checker(self) -> "Checker":
        from memtui.health.checker import Checker

        return self._given_checker() if self._given_checker else Checker(self._opened)

    def _findings(self, item: Item) -> "tuple[Finding, ...]":
        try:
            if item.state is State.APPLIED:
                return self._checker.would_add(item.before, item.after)
            return self._checker.would_add(self._head, self._merged(item)[0].now)
        except MemtuiError:
            return ()  # its risks already say that it cannot be read or merged

    def _merged(self, item: Item) -> tuple[Staging, Mergeability]:
        opened, current = self._opened, item.before if item.waiting else self._head
        stage, fit = Staging(opened.memory, current, opened.measurer, {}), Mergeability.CLEAN
        try:
            merge_into(stage, item.comparison)
        except Conflicts:
            stage, fit = (
                Staging(opened.memory, current, opened.measurer, {None: Resolution.TAKE}),
                Mergeability.CONFLICT,
            )
            merge_into(stage, item.comparison)
        return stage, fit

    def _fit(self, item: Item) -> tuple[Mergeability, list[Risk]]:
        try:
            stage, fit = self._merged(item)
            revision = stage.revision()
            fault = next(stage.rules.violations(revision), None)
        except MemtuiError as error:
            return Mergeability.BLOCKED, [Risk("blocked", 20, f"It cannot be merged: {error}")]
        if fit is Mergeability.CLEAN:
            fit = (
                Mergeability.UNCOMMITTED
                if item.has_uncommitted_work
                else Mergeability.CLEAN
                if revision.paths
                else Mergeability.NOTHING
            )
        return fit, [Risk("invalid", 45, f"Breaks the layout's rules: {fault}")] if fault else []
