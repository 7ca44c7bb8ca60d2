"""Turns the gate on and off, and keeps its hooks up to date."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from memtui import wording
from memtui.errors import MemtuiError
from memtui.git.repository import Repository
from memtui.memory.memory import Memory
from memtui.review.gate.escapes import SYNCED, find_escapes
from memtui.review.gate.hooks_path import own_folder
from memtui.review.gate.install import active_folder, choose_place, install, is_private, remove
from memtui.review.gate.rehearsal import rehearse
from memtui.review.gate.script import EDITION, HOOK, HOOKS, PACKAGE, digest, hook_scripts, is_gate, read_script
from memtui.review.gate.setting import Setting, gate_folder, read_setting, remove_setting, write_setting
from memtui.state.storage import locked

if TYPE_CHECKING:
    from memtui.changes.open_memory import OpenMemory

PROMISES = {
    "all": "The gate is on: reflections wait for your approval, even with memtui closed.",
    "risky": "The gate is on: reflections with a warning wait for your approval, and the others go through.",
    "off": "The gate is off: reflections reach the agent at once.",
}
REHEARSED = "It held a reflection in a rehearsal just now."


def turn_on(opened: "OpenMemory", risky: bool) -> str:
    """Also repairs a gate that is not holding. It succeeds only if the gate then holds in a rehearsal."""
    memory, repo = opened.memory, opened.repo
    mode: Literal["all", "risky"] = "risky" if risky else "all"
    if not memory.layout().review_rules().gated_prefixes:
        raise MemtuiError("this agent merges no branches of its own, so a gate would have nothing to hold")
    _check_place(repo)
    with _switching(memory):
        earlier = read_setting(memory)
        if earlier and earlier.mode == "all" and risky:
            opened.require_person("loosen the gate")
        escaped = [each for each in find_escapes(memory, earlier) if each.is_new] if earlier else []
        escaped = [each for each in escaped if each.cause != SYNCED]
        if escaped:
            opened.require_person("clear the news that a reflection got past the gate")
        _start_reviews(memory)
        setting = _install(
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
        with _switching(memory):
            write_setting(memory, replace(setting, repaired_at=repo.head()))
    past = f" This does not undo what got past it ({escaped[0].commit.short_id}); Review can." if escaped else ""
    return f"{PROMISES[mode]} {REHEARSED}{past}"


def turn_off(opened: "OpenMemory") -> str:
    opened.require_person("turn the gate off")
    return _remove(opened.memory)


def bring_up_to_date(memory: Memory) -> None:
    """Rewrite the hooks of an earlier memtui. Hooks that somebody changed are left for `gate status` to report."""

    def outdated() -> Setting | None:
        if not (setting := read_setting(memory)) or setting.edition >= EDITION:
            return None
        if not is_private(memory.repo, setting.folder):
            return None  # this is a copy of the gated repository, and must not take its gate away
        hooks = (setting.folder / name for name in HOOKS)
        return setting if digest(read_script(hook) for hook in hooks if is_gate(hook)) == setting.digest else None

    with suppress(MemtuiError):
        if outdated():
            with _switching(memory):
                if setting := outdated():
                    _install(memory, setting)


def _install(memory: Memory, setting: Setting) -> Setting:
    repo = memory.repo
    folder, folder_before = choose_place(repo)
    scripts = hook_scripts(folder_before, memory.forced)
    install(repo, folder, scripts)
    if setting.hook and setting.folder != folder:
        remove(repo, setting.folder)
    if (active := active_folder(repo)).resolve() != folder.resolve():
        remove(repo, folder)
        raise MemtuiError(f"the gate cannot be put in: a setting outside this repository forces {active}")
    setting = replace(setting, hook=str(folder / HOOK), digest=digest(scripts.values()), edition=EDITION)
    setting = replace(setting, python=sys.executable, package=str(PACKAGE))
    write_setting(memory, setting)
    return setting


def _remove(memory: Memory) -> str:
    repo = memory.repo
    with _switching(memory):
        setting = read_setting(memory)
        places = {choose_place(repo)[0], own_folder(repo), *([setting.folder] if setting else ())}
        was_on = setting is not None or any(is_gate(folder / HOOK) for folder in places)
        left = [aside for folder in sorted(places) for aside in remove(repo, folder)]
        remove_setting(memory)
    if not was_on:
        return "The gate was already off."
    notes = [f"Another hook had replaced the gate's, so the one from before is left at {aside}." for aside in left]
    return " ".join([PROMISES["off"], "What it held is still waiting.", *notes])


@contextmanager
def _switching(memory: Memory) -> Iterator[None]:
    from memtui.changes.apply import cleared_up_if_killed

    with locked(gate_folder(memory), lambda _: None), cleared_up_if_killed(memory):
        try:
            yield
        except OSError as error:
            raise MemtuiError(f"cannot change {error.filename or memory.repo.git_dir}: {error.strerror}") from error


def _start_reviews(memory: Memory) -> None:
    """What gets past must appear under Applied, however long it is until the inbox is first opened."""
    from memtui.review.applied import first_start
    from memtui.review.ledger import Ledger

    if head := memory.repo.head():
        with Ledger(memory).changing() as record:
            record.start = record.start or first_start(memory, head)


def _check_place(repo: Repository) -> None:
    if repo.location.is_bare:
        raise MemtuiError("this is a bare repository; turn the gate on in the agent's own checkout")
    if repo.location.prefix or repo.git_dir != repo.common_dir:
        raise MemtuiError("the gate needs a memory that is a repository's main checkout, and all of it")
