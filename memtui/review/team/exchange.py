"""Turns the person's operations and pins into records, and trusted records into operations and pins."""

import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from memtui import cancel, wording
from memtui.changes.open_memory import OpenMemory
from memtui.changes.refusals import LIFTS, REFUSES, TEAMMATE, to_store
from memtui.masking import for_the_record
from memtui.memory.places import stored_name
from memtui.review.accepted import ACCEPTS, START, Accepted
from memtui.review.items import State
from memtui.review.ledger import Ledger, Pin
from memtui.review.team.approvals import approval_of, approved_version
from memtui.review.team.records import FileApproval, Record
from memtui.review.team.store import Shared
from memtui.review.versions import Versions
from memtui.state.operations import Operation, is_the_persons

Signed = tuple[str, Record]
"""A record, and the trusted signer's name."""


def own_records(opened: OpenMemory, sent: set[str]) -> Iterator[Record]:
    """Those of the person's operations that are not `sent`. Where they began to review is their own affair."""
    operations = opened.log.read()
    accepted = Accepted.up_to_date(opened, operations)
    private = {each.id for each in operations if START in each.details}
    for each in operations:
        cancel.check()
        is_private = each.landing or private & {each.id, each.undoes, each.redoes}
        if is_the_persons(each) and not is_private and each.id not in sent:
            yield _record_of(each, accepted)


def _record_of(operation: Operation, accepted: Accepted) -> Record:
    before, after = accepted.around(operation.id)
    versions, reviewed = Versions(before, after), operation.details.get("reviewed", ())
    paths = (path for path in sorted({*before.files, *after.files}) if for_the_record(path) == path)
    files = {path: approval_of(versions, path, before.files.get(path), after.files.get(path)) for path in paths}
    decided = (commit for entry in reviewed for commit in (entry["id"], *(each[0] for each in entry["commits"])))
    return Record(
        *(operation.id, operation.action, for_the_record(operation.title), for_the_record(operation.reason)),
        *(operation.time, operation.undoes, operation.redoes),
        commits=list(dict.fromkeys(filter(None, [operation.commit, *decided]))),
        files=files,
        reviewed=list(map(_shared_entry, reviewed)),
        refuses=to_store(stored_name(*name) for name in operation.details.get(REFUSES, ())),
        lifts=list(operation.details.get(LIFTS, ())),
    )


def _shared_entry(entry: dict[str, Any]) -> dict[str, Any]:
    """What is applied is settled by its content alone, so its commits stay open to explain whatever is left."""
    return {
        **{key: entry[key] for key in ("id", "base", "state", "lost", "verdict")},
        "reason": for_the_record(entry["reason"]),
        "branch": None,
        "commits": [] if entry["state"] == State.APPLIED else entry["commits"],
        "refused": to_store(stored_name(*name) for name in entry["refused"]),
    }


def take_operations(opened: OpenMemory, records: Sequence[Signed]) -> None:
    """They join the log, where undo passes over them. The caller holds the memory's lock."""
    operations, live = opened.log.read(), opened.memory.live()
    waiting = defaultdict[str, list[FileApproval]](list)
    for _, record in records:
        for path, approval in record.files.items():
            waiting[path].append(approval)
    for signer, record in records:
        accepted, accepts = Accepted.up_to_date(opened, operations), dict[str, Any]()
        state = accepted.beside(live)
        for path, approval in record.files.items():
            del waiting[path][0]
            if not (record.undoes or record.redoes):
                entry, versions = approved_version(state, live, path, approval, waiting[path])
                if entry != state.files.get(path):
                    accepts |= accepted.keep({path: entry}, versions)
        details = {ACCEPTS: accepts, "reviewed": record.reviewed, REFUSES: record.refuses, LIFTS: record.lifts}
        operations.append(
            Operation(
                *(record.id, record.action, record.title, record.reason, record.time),
                undoes=record.undoes,
                redoes=record.redoes,
                undoable=False,
                details={**details, TEAMMATE: signer},
            )
        )
        opened.log.write(operations)
    Accepted.up_to_date(opened, operations)


def exchange_pins(opened: OpenMemory, shared: Shared, records: Sequence[Signed]) -> None:
    """Records what the person did to the pins since the last sync. That comes last, so it wins over `records`."""
    with Ledger(opened.memory).changing() as ledger:
        pins = {pin.name: pin for pin in ledger.pins}
        earlier = {stored_name(place, text): (path, by) for path, place, text, by in shared.pins}
        owners = {name: by for name, (_, by) in earlier.items()}
        changed = {name: ("pin", pin) for name, pin in pins.items() if name not in earlier}
        changed |= {name: ("unpin", Pin(path, *name)) for name, (path, _) in earlier.items() if name not in pins}
        for action, pin in changed.values():
            # Masked, it would match no fact.
            if all(for_the_record(each) == each for each in (pin.path, *(pin.place or ()), pin.text)):
                own = Record(uuid.uuid4().hex[:16], action, "", "", wording.now(), pin=list(pin))
                shared.pin_records.append(asdict(own))
        for signer, record in records:
            assert record.pin
            shared.pins_taken.append(record.id)
            if (pin := Pin(record.pin[0], *stored_name(*record.pin[1:]))).name not in changed:
                pins.pop(pin.name, None)
                if record.action == "pin":
                    pins[pin.name], owners[pin.name] = pin, signer
        ledger.pins = list(pins.values())
        shared.pins = [[*pin, owners.get(name)] for name, pin in pins.items()]
