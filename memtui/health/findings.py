"""What a check reports. No message or label holds a secret."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from memtui import wording
from memtui.memory.facts import Fact

if TYPE_CHECKING:
    from memtui.changes.plan import Recipe

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


def quoted(text: str, length: int = 80) -> str:
    return f"“{wording.clipped(text, length)}”"


@dataclass(frozen=True, slots=True)
class Citation:
    """A file, line or fact that a finding points to."""

    path: str
    """Empty for the memory as a whole."""
    line: int | None = None
    text: str = field(default="", repr=False)
    """The fact's text, if the place is a fact."""
    under: tuple[str, ...] = field(default=(), repr=False)
    """The fact's place."""

    @classmethod
    def of(cls, path: str, fact: Fact) -> "Citation":
        return cls(path, fact.line, fact.text, fact.place)

    def in_file(self, path: str) -> "Citation":
        """A rule's notes are of a text, which several files may hold."""
        return Citation(path, self.line, self.text, self.under)

    @property
    def name(self) -> tuple[tuple[str, ...], str]:
        return self.under, self.text

    @property
    def label(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


@dataclass(frozen=True, slots=True)
class Fix:
    """One way to settle a finding. Exactly one of the fields from `recipe` to `fits_budget` is set."""

    label: str
    recipe: "Recipe | None" = field(default=None, compare=False)
    confirms: Citation | None = None
    """A fact to mark as still true."""
    edits: Citation | None = None
    dismisses: bool = False
    converts: str | None = None
    """A file to convert to UTF-8, from an encoding that the person names."""
    moves_memory: tuple[Path, Path] | None = None
    """A memory's folder, and that of the memory to move it into."""
    fits_budget: bool = False
    guess: str | None = None
    """The encoding that its recipe assumes. Only a person who sees the text may apply it."""
    forgets: tuple[Citation, ...] = ()
    """The facts that its recipe forgets, with all that stands under them."""


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    severity: Severity
    message: str
    places: tuple[Citation, ...]
    """Never empty."""
    key: str
    """Stays the same until its facts change."""
    fixes: tuple[Fix, ...]
    advice: str = ""
    wasted: int = 0
    """The tokens that fixing it would save."""
    about: tuple[str, ...] = field(default=(), repr=False)
    """The words that its key is made from."""
    where: str = ""
    """A digest of its facts' places, if it depends on them. A dismissal does not follow them to others."""

    @property
    def id(self) -> str:
        return self.key[:7]

    @property
    def obvious_fix(self) -> Fix | None:
        """The first, if every other needs an editor or an encoding's name."""
        ready = [fix for fix in self.fixes if not (fix.edits or fix.converts)]
        return self.fixes[0] if len(ready) == 1 and not self.fixes[0].edits else None


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...]
    """Worst first."""
    dismissed: tuple[Finding, ...] = ()
    files: int = 0
    rules: tuple[str, ...] = ()
    """The ids of those that ran."""

    @property
    def scope(self) -> str:
        """For an empty list, which proves less than it seems to."""
        checked = f"Checked {wording.count(self.files, 'file')} by {wording.count(len(self.rules), 'rule')}"
        kinds = ", ".join(dict.fromkeys(_KINDS[rule] for rule in self.rules if rule in _KINDS))
        return f"{checked}{f' ({kinds})' * bool(kinds)}. Rules cannot tell whether a fact is true."


_KINDS = {
    "secret": "secrets",
    "invalid": "format",
    "over-budget": "size",
    "contradiction": "clashing figures",
    "overtaken": "to-dos",
    "broken-link": "links",
    "missing-path": "the project's paths",
    "stale": "dates",
    "duplicate": "repeats",
}


def key_of(rule: str, parts: Iterable[str]) -> str:
    """A digest, so that a dismissal stores no secret. Facts are named by their text, which follows a move."""
    return hashlib.sha256("\0".join((rule, *sorted(parts))).encode(errors="replace")).hexdigest()[:24]


UNREVIEWED = "unreviewed"
"""The rule of a serious loss that waits in Review."""
GATE_KEY = key_of("gate", ())
"""Of the finding that the gate is not holding."""
