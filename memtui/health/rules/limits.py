"""More than the budget or a file's limit allows, and the facts that a limit keeps from the model."""

from collections.abc import Iterator, Mapping
from functools import partial

from memtui import wording
from memtui.changes.move import move_overflow
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.rule import Rule, Survey
from memtui.history.cost import context_tokens
from memtui.memory.document import Document


class OverBudget(Rule[int]):
    id = "over-budget"

    def note(self, document: Document) -> int:
        return len(document.text)

    def find(self, survey: Survey, notes: Mapping[str, int]) -> Iterator[Finding]:
        opened, snapshot = survey.opened, survey.snapshot
        tokenizer = opened.measurer.tokenizer
        budget = opened.memory.budget(snapshot, context_tokens(opened.memory, snapshot, tokenizer), opened.config)
        cost = survey.layout.write_rules().excess_cost
        if budget.used > budget.limit and not (budget == survey.layout.budget(snapshot, 0) and _is_told(survey)):
            used = wording.amount(budget.used, tokenizer.exact or budget.unit != "token")
            own_cost = cost if budget.unit == "character" else ""
            largest = sorted(filter(survey.in_context, notes), key=lambda path: -notes[path])[:3]
            yield self.finding(
                "error",
                f"The context is over budget: {used} of {wording.count(budget.limit, budget.unit)} ({budget.source})",
                [Citation(path) for path in largest] or [Citation("")],
                [Fix("Fit to budget", fits_budget=True)],
                f"The agent pays for this on every call. These are the largest files. {own_cost}".strip(),
                about=[str(budget.limit)],
            )
        limits = survey.layout.file_rules(snapshot)
        for path, size in notes.items():
            if (limit := limits.max_characters(path)) and size > limit:
                yield self.finding(
                    "error",
                    f"The file is over its limit: {size:,} of {wording.count(limit, 'character')}",
                    [Citation(path)],
                    [fixes.edit(Citation(path), "Shorten it")],
                    f"Cut {wording.count(size - limit, 'character')}, or move them to another file. {cost}".strip(),
                    about=[path, str(limit)],
                )


def _is_told(survey: Survey) -> bool:
    """Where the agent's own limit cuts a file or makes it invalid, the finding about that says more."""
    rules = survey.layout.write_rules()
    costs = (fault.cost for fault in rules.tree_faults(survey.snapshot) if fault.cost)
    return bool(survey.layout.prompt(survey.snapshot).cuts) or rules.excess_cost in costs


class Truncated(Rule[None]):
    id = "truncated"

    def find(self, survey: Survey, notes: Mapping[str, None]) -> Iterator[Finding]:
        layout, snapshot = survey.layout, survey.loaded
        for path, cut in layout.prompt(snapshot).cuts.items():
            if cut.is_intended:
                continue
            places = [Citation.of(path, fact) for fact in cut.claims(snapshot.document(path))]
            options = [fixes.edit(places[0] if places else Citation(path), "Shorten it")]
            if target := layout.write_rules().overflow(path):
                options.insert(0, Fix(f"Move what is cut to {target}, and link it", partial(move_overflow, path=path)))
            yield self.finding(
                "error",
                f"The model never sees {wording.count(len(places), 'fact') if places else 'part'} of {path}",
                places or [Citation(path)],
                options,
                cut.rule,
            )
