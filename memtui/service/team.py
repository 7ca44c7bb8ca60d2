"""The part of a sync that takes the team's decisions and shares the person's own."""

from collections.abc import Callable

from memtui import wording
from memtui.changes.apply import exclusive
from memtui.changes.open_memory import OpenMemory
from memtui.git import transfer
from memtui.git.runner import NO_HOOKS
from memtui.git.signed_log import SignedLog, signed_log
from memtui.git.transfer import TEAM_REF, RemoteMoved
from memtui.masking import for_the_record
from memtui.review.team import (
    Shared,
    SharedRecord,
    TeamStore,
    UnsignedClaim,
    exchange_pins,
    message_for,
    own_records,
    record_from,
    records_in,
    take_operations,
)
from memtui.state.storage import locked

_ATTEMPTS = 5


def exchange(opened: OpenMemory, remote: str, progress: Callable[[str], None]) -> str:
    """To follow a fetch and the merge of what it brought. Returns what came of it."""
    if opened.calling_agent():
        return "Decisions are not shared from an agent's shell."
    store, team = TeamStore(opened.memory), opened.config.team
    with locked(store.folder, progress), signed_log(opened.repo, team.signing_key, team.allowed_signers) as log:
        shared = store.read()
        said = _take(opened, log, shared, progress)
        store.write(shared)
        if sent := _send(opened, log, shared, remote, progress):
            store.write(shared)
            unsigned = ", unsigned, so others see only claims; set `signing_key` under [team]" * (not log.can_sign)
            said.append(f"Shared {wording.count(sent, 'decision')}{unsigned}.")
    return " ".join(said)


def _tip(opened: OpenMemory) -> str | None:
    return opened.repo.resolve(TEAM_REF) if opened.repo.has(TEAM_REF) else None


def _take(opened: OpenMemory, log: SignedLog, shared: Shared, progress: Callable[[str], None]) -> list[str]:
    """What is not trusted is verified again at each sync, since the person may have added its key."""
    known = {*(each.id for each in opened.log.read()), *shared.pins_taken, *(each["id"] for each in shared.pin_records)}
    read = [(each, records_in(each.text)) for each in log.messages(_tip(opened)) if each.commit not in shared.sent]
    news = [(message, record) for message, records in read for record in records or () if record.id not in known]
    signers = log.signers(list(dict.fromkeys(message.commit for message, _ in news)))
    trusted: dict[str, tuple[str, SharedRecord]] = {}
    for message, record in news:
        if message.commit in signers:
            trusted.setdefault(record.id, (signers[message.commit], record))
    claims = [(message.author, record) for message, record in news if record.id not in trusted]
    undone = {record.undoes for _, record in claims} - {record.redoes for _, record in claims}
    shared.claims = [
        UnsignedClaim(for_the_record(author), each.action, each.time, each.commits)
        for author, each in claims
        if each.id not in undone
    ]
    if any(not record.pin for _, record in trusted.values()):
        with exclusive(opened, progress):
            take_operations(opened, [each for each in trusted.values() if not each[1].pin])
    exchange_pins(opened, shared, [each for each in trusted.values() if each[1].pin])
    said = []
    if trusted:
        names = dict.fromkeys(signer for signer, _ in trusted.values())
        said.append(f"Took {wording.count(len(trusted), 'decision')} from {wording.some(names)}.")
    if claims:
        authors = wording.some(dict.fromkeys(wording.clipped(author, 40) for author, _ in claims))
        said.append(f"Left out {wording.count(len(claims), 'decision')} that no key you trust signed ({authors}).")
    if unread := sum(records is None for _, records in read):
        said.append(f"Left out {wording.count(unread, 'shared commit')} that this memtui cannot read.")
    return said


def _send(opened: OpenMemory, log: SignedLog, shared: Shared, remote: str, progress: Callable[[str], None]) -> int:
    """One commit on top of the remote's. If another gets there first, it is made again on top of that."""
    for _ in range(_ATTEMPTS):
        tip = _tip(opened)
        there = {each.commit for each in log.messages(tip)}
        # What went unsigned goes again once there is a key.
        counted = {commit: ids for commit, ids in shared.sent.items() if commit in there}
        sent = {
            name for commit, ids in counted.items() if not (log.can_sign and commit in shared.unsigned) for name in ids
        }
        pins = (record_from(each) for each in shared.pin_records if each["id"] not in sent)
        if not (records := [*own_records(opened, sent), *pins]):
            return 0
        commit = log.append(tip, message_for(records), opened.person())
        try:
            transfer.push_team(opened.repo, remote, commit, progress)
        except RemoteMoved:
            transfer.fetch(opened.repo, remote, progress, with_team=True)
            continue
        opened.repo.git.run("update-ref", TEAM_REF, commit, settings=NO_HOOKS)
        shared.sent[commit] = [each.id for each in records]
        shared.unsigned += [commit] * (not log.can_sign)
        return len(records)
    raise RemoteMoved("others kept sharing theirs at the same moment; none was lost, so sync again")
