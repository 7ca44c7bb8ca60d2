"""One module for each rule. List a new one here, in HEALTH_RULES in state/config.py, and in docs/health.md."""

from typing import Any

from memtui.health.rule import Rule
from memtui.health.rules.audit import Audited
from memtui.health.rules.changed_figure import ChangedFigure
from memtui.health.rules.conflict_markers import ConflictMarkers
from memtui.health.rules.contradiction import Contradiction
from memtui.health.rules.duplicate import Duplicate
from memtui.health.rules.encoding import WrongEncoding
from memtui.health.rules.hidden_text import HiddenText
from memtui.health.rules.limits import OverBudget, Truncated
from memtui.health.rules.links import BrokenLink
from memtui.health.rules.miscount import Miscount
from memtui.health.rules.named_files import ChangedFile, GoneFile, MissingPath
from memtui.health.rules.orphaned import Orphaned
from memtui.health.rules.overtaken import Overtaken
from memtui.health.rules.repository import RepositoryTrouble
from memtui.health.rules.retired import Retired
from memtui.health.rules.saved_twice import SavedTwice
from memtui.health.rules.secret import ExposedSecret
from memtui.health.rules.short_list import ShortList
from memtui.health.rules.stale import Stale
from memtui.health.rules.stale_summary import StaleSummary
from memtui.health.rules.structure import Invalid, Unlisted, Unreadable
from memtui.health.rules.untrusted import Untrusted

RULES: tuple[type[Rule[Any]], ...] = (
    ExposedSecret,
    HiddenText,
    RepositoryTrouble,
    Orphaned,
    ConflictMarkers,
    WrongEncoding,
    Unreadable,
    Untrusted,
    Invalid,
    Truncated,
    OverBudget,
    Audited,
    Contradiction,
    Overtaken,
    StaleSummary,
    Retired,
    ChangedFigure,
    BrokenLink,
    GoneFile,
    MissingPath,
    ChangedFile,
    Stale,
    Miscount,
    ShortList,
    Duplicate,
    SavedTwice,
    Unlisted,
)
"""Within one severity, findings come in this order."""
