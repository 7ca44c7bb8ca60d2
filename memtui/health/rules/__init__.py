"""One module for each rule. List a new one here, in HEALTH_RULES in state/config.py, and in docs/health.md."""

from typing import Any

from memtui.health.rule import Rule
from memtui.health.rules.broken_link import BrokenLink
from memtui.health.rules.changed_figure import ChangedFigure
from memtui.health.rules.contradiction import Contradiction
from memtui.health.rules.duplicate import Duplicate
from memtui.health.rules.encoding import WrongEncoding
from memtui.health.rules.hidden_text import HiddenText
from memtui.health.rules.invalid import Invalid
from memtui.health.rules.missing_path import MissingPath
from memtui.health.rules.over_budget import OverBudget
from memtui.health.rules.repository import RepositoryTrouble
from memtui.health.rules.secret import Secret
from memtui.health.rules.stale import Stale
from memtui.health.rules.truncated import Truncated
from memtui.health.rules.unlisted import Unlisted
from memtui.health.rules.unreadable import Unreadable

RULES: tuple[type[Rule[Any]], ...] = (
    Secret,
    HiddenText,
    RepositoryTrouble,
    WrongEncoding,
    Unreadable,
    Invalid,
    Truncated,
    OverBudget,
    Contradiction,
    ChangedFigure,
    BrokenLink,
    MissingPath,
    Stale,
    Duplicate,
    Unlisted,
)
"""Within one severity, findings come in this order."""
