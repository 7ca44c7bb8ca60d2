"""Says where a fact in a diff came from, or went to."""

from collections.abc import Callable

from memtui.history.comparison import Step
from memtui.memory.facts import Place
from memtui.memory.places import short_place


def move_note(step: Step, label: Callable[[Place], str] = short_place) -> str:
    """Empty for a fact that stays where it was."""
    change = step.change
    if not (change and change.old and change.new) or (step.old and step.new and not change.changes_place):
        return ""
    way, path, other = ("from", change.old_path, change.old) if step.new else ("to", change.path, change.new)
    where = [path or ""] * (change.path != change.old_path)
    if change.changes_place:
        where.append(f"“{label(other.place)}”" if other.place else "the top level")
    return f"moved {way} {', '.join(where)}" if where else "moved within the file"
