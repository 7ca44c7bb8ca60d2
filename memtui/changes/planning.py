"""Turns a recipe into a Plan: its cost, its warnings, and any reason to refuse it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from memtui import wording
from memtui.changes.leaks import history_warnings, keep_erased_out
from memtui.changes.linking import broken_links
from memtui.changes.masks import written_masks
from memtui.changes.paths import path_faults
from memtui.changes.plan import Plan, Recipe
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.git.landing import check_landable
from memtui.memory.layouts.base import Budget, Prompt, Tier
from memtui.memory.layouts.writing import Revision

if TYPE_CHECKING:
    from memtui.changes.desk import Desk

_TYPED = ("edit", "new", "replace")
"""Actions whose words are the person's own, who may write an erased text again."""


def make_plan(desk: "Desk", stage: Staging, recipe: Recipe) -> Plan:
    memory, before = desk.memory, stage.before
    intent = recipe(stage)
    if intent.action not in _TYPED:
        keep_erased_out(stage)
    after, revision = stage.now, stage.revision()
    prompts = memory.prompt(before), memory.prompt(after)
    tokens = [desk.scale.tokenizer.count_parts(prompt.parts) for prompt in prompts]
    budgets = memory.budget(before, tokens[0], desk.config), memory.budget(after, tokens[1], desk.config)
    refusals = (*_refusals(desk, stage, revision), *written_masks(intent, revision))
    warnings = [*stage.warnings, *_warnings(stage, revision, prompts, budgets)]
    if intent.action != "erase":  # which says exactly where the text remains
        warnings += history_warnings(before, after, revision.paths)
    if not refusals and (obstacle := next(memory.layout(after).write_rules().violations(revision.reversed()), None)):
        warnings.append(f"This cannot be undone, because the undo would break a rule: {obstacle}")
    return Plan(
        memory,
        recipe,
        stage.answers,
        intent,
        before,
        after,
        revision.paths,
        stage.origins,
        (tokens[0], tokens[1]),
        desk.scale.tokenizer.exact,
        budgets[1],
        tuple(dict.fromkeys(warnings)),
        refusals,
    )


def _refusals(desk: "Desk", stage: Staging, revision: Revision) -> Iterator[str]:
    if faults := list(path_faults(revision)):
        yield from faults
        return
    yield from (
        f"{path} is not part of this memory" for path in revision.paths if not desk.repo.location.includes(path)
    )
    yield from stage.rules.violations(revision)
    if desk.calling_agent() and stage.rules.hook_environment(revision.paths):
        yield "only a person may change the agent's limits and locks"
    if revision.paths:
        try:
            check_landable(desk.repo, revision.paths)
        except MemtuiError as error:
            yield str(error)


def _warnings(
    stage: Staging, revision: Revision, prompts: tuple[Prompt, Prompt], budgets: tuple[Budget, Budget]
) -> Iterator[str]:
    persona = stage.rules.persona
    if persona and persona in revision.before.files and persona not in revision.after.files:
        new_path = stage.renames.get(persona)
        if new_path is None or stage.layout.tier(new_path) is not Tier.CONTEXT:
            yield "The persona leaves context: the agent will no longer be told who it is."
    old, new = budgets
    if new.used > max(new.limit, old.used if old.unit == new.unit else 0):
        yield f"This passes the budget: {new.used:,} of {wording.count(new.limit, new.unit)} ({new.source})."
    for path in sorted(prompts[1].left_out.keys() - prompts[0].left_out.keys())[:3]:
        yield f"{path} will be left out of the prompt. {prompts[1].left_out[path]}"
    for path, cut in prompts[1].cuts.items():
        was = prompts[0].cuts.get(path)
        known = {fact.text for fact in was.claims(revision.before.document(path))} if was else set()
        if lost := [fact for fact in cut.claims(revision.after.document(path)) if fact.text not in known]:
            yield f"The model will not see {wording.count(len(lost), 'fact')} of {path}. {cut.rule}"
    yield from list(filter(None, map(stage.caution, revision.paths)))[:3]
    if sources := broken_links(stage, revision.paths):
        yield f"Links will lead nowhere in {wording.some(sources)}."
