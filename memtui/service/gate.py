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
from memtui.review.gate.escapes import SYNCED, find_escapes
from memtui.review.gate.hooks_path import own_folder
from memtui.review.gate.install import choose_place, install_gate, remove, switching
from memtui.review.gate.rehearsal import rehearse
from memtui.review.gate.script import HOOK, is_gate
from memtui.review.gate.setting import Setting, read_setting, remove_setting, write_setting
from memtui.review.gate.status import LIMITS, GateStatus, gate_status

_PROMISES = {
    "all": "The gate is on: reflections wait for your approval, even with memtui closed.",
    "risky": "The gate is on: reflections with a warning wait for your approval, and the others go through.",
    "off": "The gate is off: reflections reach the agent at once.",
}
_REHEARSED = "It held a reflection in a rehearsal just now."


def read_gate(memory: Memory, rehearse: bool = False) -> tuple[GateStatus, list[str]]:
    """Its status, and the same in sentences. A new rehearsal takes about a second."""
    status = gate_status(memory, rehearse)
    lines = [status.trouble or _PROMISES[status.mode] + f" {_REHEARSED}" * (status.holds and rehearse)]
    if status.since:
        lines += [f"It was turned on {wording.ago(status.since)}.", LIMITS]
    if synced := sum(each.cause == SYNCED for each in status.escapes):
        lines.append(f"Since then, {wording.count(synced, 'reflection')} arrived by a sync.")
    return status, lines


def turn_on(opened: OpenMemory, risky: bool) -> str:
    """Also repairs a gate that is not holding. It succeeds only if the gate then holds in a rehearsal."""
    memory, repo = opened.memory, opened.repo
    mode: Literal["all", "risky"] = "risky" if risky else "all"
    if not memory.layout().review_rules().gated_prefixes:
        raise MemtuiError("this agent merges no branches of its own, so a gate would have nothing to hold")
    _check_place(repo)
    with switching(memory):
        earlier = read_setting(memory)
        if earlier and earlier.mode == "all" and risky:
            opened.require_person("loosen the gate")
        escaped = [each for each in find_escapes(memory, earlier) if each.is_new] if earlier else []
        escaped = [each for each in escaped if each.cause != SYNCED]
        if escaped:
            opened.require_person("clear the news that a reflection got past the gate")
        Accepted.up_to_date(opened)  # what gets past must be an item, however long it is until the first look
        setting = install_gate(
            memory, replace(earlier, mode=mode) if earlier else Setting(mode, wording.now(), repo.head())
        )
    if failure := rehearse(memory):
        if not earlier:
            _remove(memory)
        raise MemtuiError(
            f"the gate {'is still not holding' if earlier else 'was not turned on'}. {failure} "
            f"Its hook must be able to start memtui with `{sys.executable} -I`; install it with pipx, uv or pip"
        )
    if escaped:
        with switching(memory):
            write_setting(memory, replace(setting, repaired_at=repo.head()))
    past = f" This does not undo what got past it ({escaped[0].commit.short_id}); Review can." if escaped else ""
    return f"{_PROMISES[mode]} {_REHEARSED}{past}"


def turn_off(opened: OpenMemory) -> str:
    opened.require_person("turn the gate off")
    return _remove(opened.memory)


def _remove(memory: Memory) -> str:
    repo = memory.repo
    with switching(memory):
        setting = read_setting(memory)
        places = {choose_place(repo)[0], own_folder(repo), *([setting.folder] if setting else ())}
        was_on = setting is not None or any(is_gate(folder / HOOK) for folder in places)
        left = [aside for folder in sorted(places) for aside in remove(repo, folder)]
        remove_setting(memory)
    if not was_on:
        return "The gate was already off."
    notes = [f"Another hook had replaced the gate's, so the one from before is left at {aside}." for aside in left]
    return " ".join([_PROMISES["off"], "What it held is still waiting.", *notes])


def _check_place(repo: Repository) -> None:
    if repo.location.is_bare:
        raise MemtuiError("this is a bare repository; turn the gate on in the agent's own checkout")
    if repo.location.prefix or repo.git_dir != repo.common_dir:
        raise MemtuiError("the gate needs a memory that is a repository's main checkout, and all of it")
