"""Decisions that a team shares: the records that travel, and how they are made from and turned into operations."""

import hashlib
import json
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from memtui import cancel, wording
from memtui.changes.open_memory import OpenMemory
from memtui.changes.refusals import LIFTS, REFUSES, TEAMMATE, to_store
from memtui.errors import MemtuiError
from memtui.git.objects import Entry
from memtui.masking import for_the_record
from memtui.memory.facts import Fact
from memtui.memory.memory import Memory
from memtui.memory.places import stored_name
from memtui.memory.snapshot import Snapshot
from memtui.review.accepted import ACCEPTS, START, Accepted
from memtui.review.assessment import Risk
from memtui.review.items import Item, State
from memtui.review.ledger import Ledger, Pin
from memtui.review.versions import Versions
from memtui.state.operations import Operation, is_the_persons
from memtui.state.storage import or_damaged, read_record, write_record

if TYPE_CHECKING:
    from memtui.history.comparison import FactChange

_VERSION = 1
_SUBJECT = "Share review decisions"
_LAST_DATE = 1 << 35


@dataclass(frozen=True)
class FileApproval:
    """What one operation did to one accepted file."""

    old: list[Any] | None
    new: list[Any] | None
    """Each is a blob id and a mode."""
    come: list[str]
    gone: list[str]
    """Digests of facts, for a teammate whose accepted file is not `old`."""


@dataclass(frozen=True)
class SharedRecord:
    id: str
    action: str
    title: str
    reason: str
    time: float
    undoes: str | None = None
    redoes: str | None = None
    commits: list[str] = field(default_factory=list)
    """Those that it made or decided on. They say where to show a claim, and prove nothing."""
    files: dict[str, FileApproval] = field(default_factory=dict)
    reviewed: list[dict[str, Any]] = field(default_factory=list)
    refuses: list[Any] = field(default_factory=list)
    lifts: list[str] = field(default_factory=list)
    pin: list[Any] | None = None
    """The path, place and text, if the action is `pin` or `unpin`."""


def message_for(records: list[SharedRecord]) -> str:
    return f"{_SUBJECT}\n\n{json.dumps({'version': _VERSION, 'records': list(map(asdict, records))})}\n"


def records_in(message: str) -> list[SharedRecord] | None:
    """None unless all of it is sound. Anyone who can push may have written it."""
    try:
        body = json.loads(message.partition("\n\n")[2])
        return [record_from(each) for each in body["records"]] if body["version"] == _VERSION else None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


def record_from(stored: dict[str, Any]) -> SharedRecord:
    files = {path: FileApproval(**each) for path, each in stored["files"].items()}
    record = SharedRecord(**{**stored, "files": files})
    names = [*record.refuses, *(name for entry in record.reviewed for name in entry["refused"])]
    for name in (*names, *([record.pin[1:]] if record.pin else ())):
        stored_name(*name)
    entries = [entry for each in files.values() for entry in (each.old, each.new) if entry is not None]
    commits = [commit for entry in record.reviewed for commit in entry["commits"]]
    texts = [
        *(record.id, record.action, record.title, record.reason, record.undoes or "", record.redoes or ""),
        *(*record.commits, *record.lifts, *(record.pin or ())[:1]),
        *(digest for each in files.values() for digest in (*each.come, *each.gone)),
        *(entry[key] for entry in record.reviewed for key in ("id", "verdict", "state", "reason")),
        *(part for commit in commits for part in commit),
    ]
    if not (
        all(isinstance(text, str) for text in texts)
        and all(list(map(type, entry)) == [str, int] for entry in entries)
        and all(len(commit) == 3 for commit in commits)
        and all(isinstance(entry["lost"], bool) for entry in record.reviewed)
        and 0 <= record.time < _LAST_DATE
    ):
        raise TypeError("not a record")
    return record


_VERBS = {"approve": "approved", "reject": "rejected"}


class UnsignedClaim(NamedTuple):
    """A record that no trusted key signed."""

    author: str
    action: str
    time: float
    commits: list[str]


@dataclass
class Shared:
    sent: dict[str, list[str]] = field(default_factory=dict)
    """The ids of this person's records, by the commit that carried them. If that vanishes, they go again."""
    unsigned: list[str] = field(default_factory=list)
    """Those of the commits that were made without a key."""
    pin_records: list[dict[str, Any]] = field(default_factory=list)
    """This person's own."""
    pins_taken: list[str] = field(default_factory=list)
    """The ids of the teammates' records of pins."""
    pins: list[list[Any]] = field(default_factory=list)
    """The pins as of the last sync: the path, place and text, and the teammate whose it is."""
    claims: list[UnsignedClaim] = field(default_factory=list)


class TeamStore:
    def __init__(self, memory: Memory) -> None:
        self.folder = memory.state_folder / "team"
        self._file = self.folder / "team.json"

    def read(self) -> Shared:
        stored, blank = read_record(self._file), vars(Shared())
        with or_damaged(self._file):
            shared = Shared(**{key: type(blank[key])(stored[key]) for key in blank if key in stored})
            shared.claims = [UnsignedClaim(*each) for each in shared.claims]
        return shared

    def write(self, shared: Shared) -> None:
        write_record(self._file, vars(shared))


def claims_on(item: Item, claims: Sequence[UnsignedClaim]) -> Iterator[Risk]:
    """Only the latest is shown."""
    ids = {item.id, *(commit.id for commit in item.commits)}
    if claim := next((each for each in reversed(claims) if ids.intersection(each.commits)), None):
        who, verb = wording.clipped(claim.author, 40), _VERBS.get(claim.action, "made")
        text = (
            f"Only a claim: “{who}” {verb} this on {wording.moment(claim.time)}, but no key that you trust signed that"
        )
        yield Risk("claim", 10, text)


def _digest(fact: Fact) -> str:
    """Of the source, since a link's address or a comment is not in a fact's text."""
    return hashlib.sha256(ascii((fact.place, fact.source.split())).encode()).hexdigest()[:32]


def _facts(versions: Versions, path: str, entry: Entry | None) -> Counter[str] | None:
    document = versions.prose(path, entry)
    return Counter(_digest(fact) for fact in document.facts if fact.source.strip()) if document else None


def approval_of(versions: Versions, path: str, old: Entry | None, new: Entry | None) -> FileApproval:
    before, after = _facts(versions, path, old), _facts(versions, path, new)
    if before is None or after is None:
        before = after = Counter()
    come, gone = (sorted(each.elements()) for each in (after - before, before - after))
    return FileApproval(list(old) if old else None, list(new) if new else None, come, gone)


def approved_version(
    state: Snapshot, live: Snapshot, path: str, approval: FileApproval, later: Sequence[FileApproval]
) -> tuple[Entry | None, Versions]:
    """The accepted file after this approval. `later` are the approvals of it that came in the same sync.

    It gains only what is live, or what one of those replaces, so that it shows no loss of text that never was here.
    """
    versions, mine, now = Versions(state, live), state.files.get(path), live.files.get(path)
    old, new = (Entry(*each) if each else None for each in (approval.old, approval.new))
    is_at_hand = new is None or new == now or _is_stored(live, new)
    if mine == old and is_at_hand and (new == now or any(each.old == approval.new for each in later)):
        return new, versions
    expected = {*(_facts(versions, path, now) or ()), *(digest for each in later for digest in each.gone)}
    come, gone = Counter(each for each in approval.come if each in expected), Counter(approval.gone)

    def is_named(change: "FactChange") -> bool:
        sides = (change.old, gone), (change.new, come)
        return all(named[_digest(fact)] > 0 for fact, named in sides if fact)

    # The last goal is no file at all, which lets a removal through whatever the others hold.
    for goal in dict.fromkeys([*[new] * is_at_hand, now, None]):
        result = versions.between(path, mine, goal, is_named)
        before, after = _facts(versions, path, mine), _facts(versions, path, result)
        if before is None or after is None or (mine and result and mine.mode != result.mode):
            continue
        # A merge brings parents and markup along, and none of that may ride on the approval.
        if after - before <= come and before - after <= gone:
            mine, come, gone = result, come - (after - before), gone - (before - after)
    return mine, versions


def _is_stored(live: Snapshot, entry: Entry) -> bool:
    try:
        live.repo.size(entry.id)
    except (MemtuiError, ValueError):
        return False
    return True


Signed = tuple[str, SharedRecord]
"""A record, and the trusted signer's name."""


def own_records(opened: OpenMemory, sent: set[str]) -> Iterator[SharedRecord]:
    """Those of the person's operations that are not `sent`. Where they began to review is their own affair."""
    operations = opened.log.read()
    accepted = Accepted.up_to_date(opened, operations)
    private = {each.id for each in operations if START in each.details}
    for each in operations:
        cancel.check()
        is_private = each.landing or private & {each.id, each.undoes, each.redoes}
        if is_the_persons(each) and not is_private and each.id not in sent:
            yield _record_of(each, accepted)


def _record_of(operation: Operation, accepted: Accepted) -> SharedRecord:
    before, after = accepted.around(operation.id)
    versions, reviewed = Versions(before, after), operation.details.get("reviewed", ())
    paths = (path for path in sorted({*before.files, *after.files}) if for_the_record(path) == path)
    files = {path: approval_of(versions, path, before.files.get(path), after.files.get(path)) for path in paths}
    decided = (commit for entry in reviewed for commit in (entry["id"], *(each[0] for each in entry["commits"])))
    return SharedRecord(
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
                own = SharedRecord(uuid.uuid4().hex[:16], action, "", "", wording.now(), pin=list(pin))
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
