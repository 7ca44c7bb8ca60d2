"""The questions that a merge cannot answer, and the answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from memtui import wording
from memtui.errors import MemtuiError


@dataclass(frozen=True)
class Conflict:
    """Each text is the fact as it is written, or None where that side has no such fact."""

    path: str
    current: str | None
    proposed: str | None
    earlier: str | None
    whole_file: str = ""
    """Set if this is about a file, to tell one version from another. The texts then describe it."""
    about_place: str = ""
    """If one side removed or changed the place that the other adds to: that, in a sentence."""

    @property
    def can_keep_both(self) -> bool:
        """Where the conflict is about a place, to keep both is to put the new fact under the other wording."""
        return bool(self.current and self.proposed and not self.whole_file and not self.is_field)

    @property
    def is_field(self) -> bool:
        return (self.current or self.proposed or "").startswith(("description:", "name:"))


class Resolution(StrEnum):
    KEEP = "keep"
    TAKE = "take"
    BOTH = "both"


class Rewritten(NamedTuple):
    text: str


Answer = Resolution | Rewritten
Answers = Mapping[Conflict | None, Answer]
"""The key None answers every conflict that has no answer of its own."""


class Conflicts(MemtuiError):
    def __init__(self, conflicts: Sequence[Conflict]) -> None:
        paths = [conflict.path for conflict in conflicts]
        super().__init__(f"{wording.count(len(conflicts), 'conflict')} in {wording.some(paths)}; nothing was changed")
        self.conflicts = conflicts
