"""Finds the address, account, command or number that a rewording swaps for another."""

import re

from memtui import wording
from memtui.memory.cues import Cue, cues_in
from memtui.memory.facts import Fact, Kind
from memtui.review.clauses import gist
from memtui.review.reach import Reach, is_passing
from memtui.review.values import has_amount, has_date, is_remote, values_in

_UNITS = r"[kmµ]?g|mcg|[mc]?l|[kmgt]b|[km]|ms|%|°?[cf]|(?:second|minute|hour|day|week|month|year)s?"
_TERM = re.compile(
    rf"(?:[<>≤≥]=? ?)?(?:(?<!\w)[-−])?[$€£¥]?\d+(?:[.,:-]\d+)*(?: ?(?:{_UNITS})(?!\w)| ?[$€£¥])?|\w+(?:[.@'-]\w+)*",
    re.I,
)
"""A word, or a number with its sign and unit."""
_SWITCHES = ({"on", "off"}, {"yes", "no"}, {"true", "false"})
_UNIT = re.compile(r"[^\d\s.,]")
_NO_COMMAND = re.compile(r"[\da-f]{7,40}$|[A-Z][a-z]+[A-Z]|[A-Z]+-\d+$")
"""A commit, a type or a ticket."""


def swapped_value(old: Fact, new: Fact, reach: Reach, was_rule: bool, is_close: bool) -> str | None:
    """The warning, if the swap matters."""
    was, now = ([_unquoted(*value) for value in values_in(each.text)] for each in (old, new))
    is_read = reach is not Reach.REFERENCE
    if old.kind is Kind.CODE:
        runs = is_read or re.match(r"\W*(?:ba|z)?sh\b", old.text) or _hosts(new) - _hosts(old)
        return f"Changes the command {quoted(old.text)}" if runs and is_close and old.text != new.text else None
    if is_close and (change := _changed_terms(old, new, was_rule, is_read)):
        return change
    for kind, value in (each for each in was if each not in now):
        other = next((each[1] for each in now if each[0] == kind and each not in was), None)
        if not other:
            continue
        # In a sentence that is written anew, one number or name need not stand for the other.
        is_swap = is_close and len(gist(old.text.replace(value, "")) ^ gist(new.text.replace(other, ""))) <= 4
        if kind == "command":
            is_run = " " in value or value.startswith("-")
            matters = is_swap and (is_run or is_read or was_rule) and not _NO_COMMAND.match(value)
        elif kind == "number":
            matters = (is_swap or was_rule) and _number_matters(old, value, other, reach, was_rule)
        else:
            matters = True
        if matters:
            kind = "name" if kind == "command" and " " not in value and not value.startswith("-") else kind
            return f"Changes the {kind} {quoted(value)} to {quoted(other)}"
    return None


def _changed_terms(old: Fact, new: Fact, was_rule: bool, is_read: bool) -> str | None:
    """What sets of words and numbers don't show: words that trade places, a switch, a sign, a unit or a time."""
    was, now = (_TERM.findall(each.text[:2000]) for each in (old, new))
    unequal = [(a, b) for a, b in zip(was, now, strict=False) if a.lower() != b.lower()]
    if len(was) != len(now) or not unequal:
        return None
    (first, second), is_weighty = unequal[0], was_rule or Cue.STAKES in cues_in(old.text)
    if len(unequal) == 2 and first.lower() == unequal[1][1].lower() and second.lower() == unequal[1][0].lower():
        is_listed = re.search(rf"{re.escape(first)}(?:,| and| or) {re.escape(second)}", old.text)
        return f"Swaps {quoted(first)} with {quoted(second)}" if (is_weighty or is_read) and not is_listed else None
    digits = [re.sub(r"\D", "", each) for each in (first, second)]
    is_rescaled = digits[0] and digits[0] == digits[1] and _UNIT.findall(first) != _UNIT.findall(second)
    is_retimed = is_weighty and has_date(first) and has_date(second)
    is_switched = {first.lower(), second.lower()} in _SWITCHES and (is_weighty or is_read)
    is_changed = len(unequal) == 1 and (is_rescaled or is_retimed or is_switched)
    return f"Changes {quoted(first)} to {quoted(second)}" if is_changed else None


def _hosts(fact: Fact) -> set[str]:
    return {value for kind, value in values_in(fact.text.replace("`", " ")) if is_remote(kind, value)}


def _unquoted(kind: str, value: str) -> tuple[str, str]:
    """An address in backticks is no command."""
    return next((each for each in values_in(value) if each[1] == value and is_remote(*each)), (kind, value))


def _number_matters(fact: Fact, old: str, new: str, reach: Reach, is_rule: bool) -> bool:
    """Counts, ages and versions creep upwards."""
    if not re.search(rf"(?<![A-Za-z\d#]){re.escape(old)}", fact.text) or (is_passing(fact) and not is_rule):
        return False
    if is_rule or has_amount(fact.text) or Cue.STAKES in cues_in(fact.text):
        return True
    was, now = (len(re.sub(r",(?=\d{3})", "", each).partition(".")[0]) for each in (old, new))
    if (old.isdecimal() and was > 4) or abs(was - now) > 1:
        return True  # An identifier, or another order of magnitude.
    creeps = not (old + new).isdecimal() or (len(old + new) < 8 and 0 < int(new) - int(old) <= max(2, int(old) // 20))
    return reach is not Reach.REFERENCE and not creeps and Cue.CALENDAR not in cues_in(fact.text)


def quoted(text: str) -> str:
    return f"“{wording.clipped(text, 70)}”"
