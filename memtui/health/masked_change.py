"""Hides the secrets in a change that is only being shown."""

from dataclasses import replace
from functools import cache

from memtui.health.findings import safe
from memtui.history.comparison import Comparison, Step
from memtui.memory.facts import Fact


def without_secrets(comparison: Comparison) -> Comparison:
    mask = cache(safe)

    def hide(fact: Fact | None) -> Fact | None:
        if fact is None:
            return None
        return replace(fact, text=mask(fact.text), source=mask(fact.source), place=tuple(map(mask, fact.place)))

    def hidden(step: Step) -> Step:
        change = step.change and replace(step.change, old=hide(step.change.old), new=hide(step.change.new))
        return Step(hide(step.old), hide(step.new), change)

    files = (replace(file, steps=tuple(map(hidden, file.steps))) for file in comparison.files)
    return replace(comparison, files=tuple(files))
