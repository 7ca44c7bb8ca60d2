"""Where the facts that a person confirmed, and the findings that they dismissed, are kept."""

from functools import partial

from memtui.changes.open_memory import OpenMemory
from memtui.state.marks import Marks, MarkStore


def read_marks(opened: OpenMemory) -> Marks:
    return mark_store(opened).read()


def mark_store(opened: OpenMemory) -> MarkStore:
    return MarkStore(opened.memory.state_folder, partial(_upgraded, opened))


def _upgraded(opened: OpenMemory, marks: Marks) -> Marks:
    from memtui.health.checker import upgrade_marks  # only old marks need the rules, which are slow to import

    return upgrade_marks(opened, marks)
