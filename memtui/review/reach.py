"""How much a fact counts for by where it stands: in the prompt, in a log, or among to-dos."""

import re
from enum import Enum, auto

from memtui.memory.cues import Cue, cues_in
from memtui.memory.facts import Fact
from memtui.memory.instructions import is_rule_in
from memtui.memory.layout import Layout, Tier
from memtui.review.clauses import BRIEF
from memtui.review.values import has_date, work_items

_DAY = re.compile(r"(?:19|20)\d\d-?[01]\d-?[0-3]\d")
_LOG = re.compile(
    rf"{_DAY.pattern}|(?:^|[\W_])(?:logs?|journal|diary|daily|changelog|history|sessions?|state|status|"
    r"progress|queue|todos?|tasks|inbox|board|brief(?:ing)?s?|digests?|schedules?|scratch(?:pad)?)(?:[\W_]|$)",
    re.IGNORECASE,
)
_DATED = re.compile(r"\W*(?:19|20)\d\d-\d\d-\d\d")
TO_DO = re.compile(r"\[[ xX]\] ")
TICKED = re.compile(r"\[[xX]\] ")
STEP = re.compile(r"\s*\d{1,9}[.)]\s")


class Reach(Enum):
    """How surely the agent will read a fact, and take it for true now."""

    CONTEXT = auto()
    SKILL = auto()
    REFERENCE = auto()
    LOG = auto()
    """A dated entry, or a working note such as a status page."""


def reach_of(path: str, fact: Fact, layout: Layout) -> Reach:
    tier = layout.tier(path)
    if tier is Tier.CONTEXT and not has_date(path):
        return Reach.REFERENCE if is_dated(fact) else Reach.CONTEXT
    if tier is Tier.SKILL:
        return Reach.SKILL
    return Reach.LOG if is_dated(fact) or _LOG.search(path) or layout.is_log(path) else Reach.REFERENCE


def is_of_a_day(path: str) -> bool:
    """Whether the file has one day's notes, which only grow."""
    return bool(_DAY.search(path))


def is_dated(fact: Fact) -> bool:
    return bool(_DATED.match(fact.text) or _DATED.match(fact.source)) or any(map(has_date, fact.place))


def is_report(fact: Fact) -> bool:
    """Whether it tells how some work stands. A short fact that cites one ticket may well be a rule."""
    named = sum(map(work_items, (fact.text, *fact.place[-1:])))
    return named > (len(fact.source) < BRIEF)


def is_passing(fact: Fact) -> bool:
    """Whether it is a to-do or a status, which is meant to go."""
    is_marked = any(Cue.PASSING in cues_in(each) for each in (fact.text, *fact.place[-1:]))
    return bool(is_marked or TO_DO.match(fact.text) or is_report(fact)) and not is_rule_in(*fact.name)
