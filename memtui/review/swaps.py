"""Finds the address, account, command or number that a rewording swaps for another."""

import re

from memtui import wording
from memtui.memory.cues import Cue, cues_in, words_of
from memtui.memory.facts import Fact, Kind
from memtui.review.clauses import gist
from memtui.review.reach import Reach, is_passing
from memtui.review.values import has_amount, is_remote, values_in

_NO_COMMAND = re.compile(r"[\da-f]{7,40}$|[A-Z][a-z]+[A-Z]|[A-Z]+-\d+$")
"""A commit, a type or a ticket."""


def swapped_value(old: Fact, new: Fact, reach: Reach, was_rule: bool, is_close: bool) -> str | None:
    """The warning, if the swap matters."""
    was, now = ([_unquoted(*value) for value in values_in(each.text)] for each in (old, new))
    is_read = reach is not Reach.REFERENCE
    if old.kind is Kind.CODE:
        is_run = is_close and (is_read or re.match(r"\W*(?:ba|z)?sh\b", old.text))
        return f"Changes the command {quoted(old.text)}" if is_run and old.text != new.text else None
    if was != now and sorted(was) == sorted(now) and _frame_of(old.text) == _frame_of(new.text):
        first, second = next(pair for pair in zip(was, now, strict=True) if pair[0] != pair[1])
        return f"Swaps {quoted(first[1])} with {quoted(second[1])}"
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


def _frame_of(text: str) -> list[str]:
    """Its words without its values, in order."""
    for _, value in values_in(text):
        text = text.replace(value, "")
    return words_of(text)


def _unquoted(kind: str, value: str) -> tuple[str, str]:
    """An address in backticks is no command."""
    return next((each for each in values_in(value) if each[1] == value and is_remote(*each)), (kind, value))


def _number_matters(fact: Fact, old: str, new: str, reach: Reach, is_rule: bool) -> bool:
    """Counts, ages and versions creep upwards."""
    if not re.search(rf"(?<![A-Za-z\d#]){re.escape(old)}", fact.text) or (is_passing(fact) and not is_rule):
        return False
    if is_rule or has_amount(fact.text) or Cue.STAKES in cues_in(fact.text):
        return True
    creeps = not (old + new).isdecimal() or (len(old + new) < 8 and 0 < int(new) - int(old) <= max(2, int(old) // 20))
    return reach is not Reach.REFERENCE and not creeps and Cue.CALENDAR not in cues_in(fact.text)


def quoted(text: str) -> str:
    return f"“{wording.clipped(text, 70)}”"
