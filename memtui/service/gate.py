"""Turns the gate on and off, and says whether it holds."""

import sys
from dataclasses import replace
from typing import Literal

from memtui import wording
from memtui.changes.open_memory import OpenMemory
from memtui.errors import MemtuiError
from memtui.git.repository import Repository
from memtui.memory.memory import Memory
from memtui.review.accepted import Accepted
from memtui.review.gate.allowed import Allowed
from memtui.review.gate.escapes import SYNCED, note_failure
from memtui.review.gate.gates import GateStatus, WriteGate, gate_of, gate_status
from memtui.review.gate.hold import hold_writes
from memtui.review.gate.install import switching
from memtui.review.gate.setting import Setting, read_setting, remove_setting, write_setting
from memtui.service.tracking import reopen_tracked

_PROMISES = {
    "all": "The gate is on: {0}s wait for your approval, even with memtui closed.",
    "risky": "The gate is on: {0}s that are provably mild go through, and the others wait for your approval.",
    "off": "The gate is off: {0}s reach the agent at once.",
}
_OWN = " The same goes for the agent's own commits."
_REHEARSED = "It held a {0} in a rehearsal just now."


def gate_terms(memory: Memory) -> tuple[str, str]:
    """What this agent's gate holds, as a noun; and what it cannot hold, in sentences."""
    gate = gate_of(memory.agents_own)
    return gate.subject, gate.limits


def read_gate(memory: Memory, rehearse: bool = False) -> tuple[GateStatus, list[str]]:
    """Its status, and the same in sentences. A new rehearsal takes about a second."""
    status, (subject, limits) = gate_status(memory, rehearse), gate_terms(memory)
    promise = _PROMISES[status.mode] + _OWN * status.own_commits + f" {_REHEARSED}" * (status.holds and rehearse)
    lines = [status.trouble or promise.format(subject)]
    if status.since:
        lines += [f"It was turned on {wording.ago(status.since)}.", limits]
    if synced := sum(each.cause == SYNCED for each in status.escapes):
        lines.append(f"Since then, {wording.count(synced, 'reflection')} arrived by a sync.")
    return status, lines


def turn_on(opened: OpenMemory, risky: bool, own_commits: bool | None = None) -> str:
    """Also repairs a gate that is not holding. It succeeds only if the gate then holds in a rehearsal.

    Without `own_commits`, that stays as it is. It means nothing to a gate that holds every write.
    """
    mode: Literal["all", "risky"] = "risky" if risky else "all"
    if not opened.memory.layout().gate_hooks():
        if not opened.memory.layout().review_rules().gated_prefixes:
            raise MemtuiError("memtui knows no hook of this memory's agent, so a gate would have nothing to hold")
        _check_place(opened.repo)
    elif opened.repo.location.history == "none" or not opened.repo.head():
        opened = opened.on(reopen_tracked(opened.memory))  # a held write needs a history to wait beside
    memory, repo, gate = opened.memory, opened.repo, gate_of(opened.memory)
    with switching(memory):
        earlier = read_setting(memory)
        setting = replace(earlier, mode=mode) if earlier else Setting(mode, wording.now(), repo.head())
        if own_commits not in (None, setting.own_commits) and not isinstance(gate, WriteGate):
            setting = replace(setting, own_commits=bool(own_commits), own_from=repo.head())
        if earlier and ((earlier.mode == "all" and risky) or earlier.own_commits > setting.own_commits):
            opened.require_person("loosen the gate")
        if leak := earlier and gate.leak(earlier):
            opened.require_person("clear the news that a write got past the gate")
            setting = replace(setting, cleared=wording.now())
        escaped = [each for each in gate.escapes(earlier) if each.is_new] if earlier else []
        escaped = [each for each in escaped if each.cause != SYNCED]
        if escaped:
            opened.require_person("clear the news that a reflection got past the gate")
        Accepted.up_to_date(opened)  # what gets past must be an item, however long it is until the first look
        if isinstance(gate, WriteGate) and not earlier:
            memory.catch_up()
            (allowed := Allowed(opened)).save(allowed.live)
        setting = gate.install(setting)
        if isinstance(gate, WriteGate):
            hold_writes(opened, setting)
            note_failure(memory, None)
    if failure := gate.fault(setting) or gate.rehearse(setting):
        if not earlier:
            _remove(memory)
        advice = f" Its hook must be able to start memtui with `{sys.executable} -I`; install it with pipx, uv or pip"
        raise MemtuiError(
            f"the gate {'is still not holding' if earlier else 'was not turned on'}. {failure}"
            + advice * ("rehearsal" in failure)
        )
    if escaped:
        with switching(memory):
            write_setting(memory, replace(setting, repaired_at=repo.head()))
    past = f" This does not undo what got past it ({escaped[0].commit.short_id}); Review can." if escaped else ""
    past += " A conversation that already has an unapproved write keeps it." * bool(leak)
    promise = f"{_PROMISES[mode]}{_OWN * setting.own_commits} {_REHEARSED}".format(gate.subject)
    return f"{promise}{past} {gate.setup}".rstrip()


def turn_off(opened: OpenMemory) -> str:
    opened.require_person("turn the gate off")
    return _remove(opened.memory)


def _remove(memory: Memory) -> str:
    gate = gate_of(memory)
    with switching(memory):
        setting = read_setting(memory)
        was_on = setting is not None or gate.has_stray_hook()
        notes = gate.remove(setting)
        remove_setting(memory)
    if not was_on:
        return "The gate was already off."
    return " ".join([_PROMISES["off"].format(gate.subject), "What it held is still waiting.", *notes])


def _check_place(repo: Repository) -> None:
    if repo.location.is_bare:
        raise MemtuiError("this is a bare repository; turn the gate on in the agent's own checkout")
    if repo.location.prefix or repo.git_dir != repo.common_dir:
        raise MemtuiError("the gate needs a memory that is a repository's main checkout, and all of it")
