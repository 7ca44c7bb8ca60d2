"""The facts that the person does not want. They are details of the operation log, so undo lifts them."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from memtui import cancel, wording
from memtui.errors import MemtuiError
from memtui.masking import for_the_record
from memtui.memory.document import is_prose
from memtui.memory.facts import Fact, Name, Place
from memtui.memory.places import Section, stored_name, title_of
from memtui.state.operations import Operation, undone_ids

if TYPE_CHECKING:
    from memtui.changes.plan import Plan

REFUSES, LIFTS, TEAMMATE = "refuses", "lifts", "teammate"
"""Details of an operation: the facts that it refuses, the ids of the refusals that it ends, and whose it is."""
_MOST_KEPT, _MOST_SOUGHT = 2000, 50
_NO_OPINION = ("move", "rename", "unpack", "fit", "erase", "propose")
_VERBS = {"forget": "forgot", "revert": "reverted", "restore": "reverted"}


class Refusal(NamedTuple):
    id: str
    place: Place | None
    text: str
    verb: str
    time: float
    reason: str
    by: str | None
    """The teammate, if it is not this person's own."""

    @property
    def account(self) -> str:
        """As in: you forgot on 2026-03-01 (“Untrue”)."""
        reason = wording.clipped(self.reason.partition("\n")[0], 100)
        return f"{self.by or 'you'} {self.verb} on {datetime.fromtimestamp(self.time):%Y-%m-%d} (“{reason}”)"


def to_store(names: Iterable[Name]) -> list[list[Any]]:
    """With their secrets masked."""
    kept = list(dict.fromkeys(names))[:_MOST_KEPT]
    return [[place and list(map(for_the_record, place)), for_the_record(text)] for place, text in kept]


def standing_refusals(operations: Sequence[Operation]) -> list[Refusal]:
    """Oldest first. A later decision on an item replaces the earlier one."""
    undone = undone_ids(operations)
    in_effect = [each for each in operations if each.id not in undone]
    lifted = {name for each in in_effect for name in each.details.get(LIFTS, ())}
    sources: dict[str, tuple[Operation, str, Any]] = {}
    for each in in_effect:
        sources[each.id] = each, _VERBS.get(each.action, "corrected"), each.details.get(REFUSES, ())
        for entry in each.details.get("reviewed", ()):
            sources.pop(entry["id"], None)
            sources[entry["id"]] = each, "corrected" if entry["verdict"] == "approved" else "rejected", entry["refused"]
    found = []
    for source, (each, verb, names) in sources.items():
        for number, name in enumerate(names):
            # The id says nothing of the text, which may be erased later.
            key = hashlib.sha256(f"{each.id} {each.id != source and source} {number}".encode()).hexdigest()[:10]
            if key not in lifted:
                by = each.details.get(TEAMMATE)
                found.append(Refusal(key, *stored_name(*name), verb, each.time, each.reason, by))
    return found


def lifted_by(written: Iterable[Name], operations: Sequence[Operation]) -> list[str]:
    """To write or approve a fact is to want it after all."""
    if not (refusals := standing_refusals(operations)):
        return []
    wanted = {each for place, text in written for each in ((place, text), (None, text))}
    return [each.id for each in refusals if (each.place, each.text) in wanted]


def refusal_details(plan: "Plan", operations: Sequence[Operation]) -> dict[str, Any]:
    """What a person's Plan refuses and lifts. A decision names its own, since a proposal's facts are in no file."""
    intent = plan.intent
    is_exempt = intent.undoes or intent.redoes or intent.only_tidies or intent.action in _NO_OPINION
    if is_exempt or "reviewed" in intent.details or not plan.differences:
        return {}
    changes = [each for each in plan.comparison.facts if not (each.old and each.new and each.old.text == each.new.text)]
    titles = {file.old_path: title_of(step.old for step in file.steps if step.old) for file in plan.comparison.files}
    gone = {each.old: titles.get(each.old_path or each.path) for each in changes if each.old and each.old.is_claim}
    copies = set(_still_there(plan, gone))
    details = {
        REFUSES: to_store(fact.name for fact in gone if fact not in copies),
        LIFTS: lifted_by((each.new.name for each in changes if each.new), operations),
    }
    return {key: value for key, value in details.items() if value}


def _still_there(plan: "Plan", gone: dict[Fact, str | None]) -> Iterator[Fact]:
    """To drop a copy is not to refuse the fact. For a few facts, every file is searched."""
    by_text: dict[str, list[Fact]] = {}
    for fact in gone:
        by_text.setdefault(fact.text, []).append(fact)
    words = [max(text.split(), key=len, default="").encode(errors="replace") for text in by_text]
    for path in filter(is_prose, plan.after.files if 0 < len(gone) <= _MOST_SOUGHT else plan.differences):
        cancel.check()
        with suppress(MemtuiError):
            is_candidate = path in plan.differences or any(map(plan.after.read(path).__contains__, words))
            if gone and is_candidate and (document := plan.after.find_document(path)):
                title = title_of(document.facts)
                for fact, old in ((new, old) for new in document.facts for old in by_text.get(new.text, ())):
                    if Section.of(old.place, gone[old]).is_same(Section.of(fact.place, title)):
                        yield old
