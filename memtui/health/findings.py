"""What a check reports. No message or label holds a secret."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from memtui import wording
from memtui.changes.plan import Recipe
from memtui.memory.facts import Fact
from memtui.memory.secrets import masked

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")

_KEY_BODY = re.compile(r"(?<=PRIVATE KEY-----).+?(?=-----END|$)|(?<!\S)[A-Za-z0-9+/]{64,}={0,2}(?!\S)", re.DOTALL)


def safe(text: str) -> str:
    """With secrets masked, and the body of a private key, of which the rules know only the first line."""
    return masked(_KEY_BODY.sub(" •••••••• ", text))


def quoted(text: str, length: int = 80) -> str:
    """Masked before it is cut, since half a secret is not recognised."""
    return f"“{wording.clipped(safe(text[: length + 2000]), length)}”"


@dataclass(frozen=True, slots=True)
class Place:
    path: str
    """Empty for the memory as a whole."""
    line: int | None = None
    text: str = field(default="", repr=False)
    """The fact's text, if the place is a fact. Display `shown` instead."""
    under: tuple[str, ...] = field(default=(), repr=False)
    """The fact's place. Display `shown_under` instead."""

    @classmethod
    def of(cls, path: str, fact: Fact) -> "Place":
        return cls(path, fact.line, fact.text, fact.place)

    @property
    def shown(self) -> str:
        return safe(self.text)

    @property
    def shown_under(self) -> tuple[str, ...]:
        return tuple(map(safe, self.under))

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
    recipe: Recipe | None = field(default=None, compare=False)
    confirms: Place | None = None
    """A fact to mark as still true."""
    edits: Place | None = None
    dismisses: bool = False
    fits_budget: bool = False
    forgets: tuple[Place, ...] = ()
    """The facts that its recipe forgets, with all that stands under them."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", masked(self.label))


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    severity: Severity
    message: str
    places: tuple[Place, ...]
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

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", masked(self.message))
        object.__setattr__(self, "advice", masked(self.advice))

    @property
    def id(self) -> str:
        return self.key[:7]


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...]
    """Worst first."""
    dismissed: tuple[Finding, ...] = ()


def key_of(rule: str, parts: Iterable[str]) -> str:
    """A digest, so that a dismissal stores no secret. Facts are named by their text, which follows a move."""
    return hashlib.sha256("\0".join((rule, *sorted(parts))).encode(errors="replace")).hexdigest()[:24]


GATE_KEY = key_of("gate", ())
"""Of the finding that the gate is not holding."""
