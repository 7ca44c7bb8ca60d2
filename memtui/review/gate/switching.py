"""Turns the gate on and off."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from memtui import wording
from memtui.changes.applying import cleared_up_if_killed
from memtui.errors import MemtuiError
from memtui.git.repository import Repository
from memtui.review.gate import placing, redirecting
from memtui.review.gate.script import HOOK, PACKAGE, digest, hook_script, is_gate, python_command
from memtui.review.gate.setting import Setting, gate_folder, read_setting, remove_setting, write_setting
from memtui.state.records import locked

if TYPE_CHECKING:
    from memtui.changes.desk import Desk

PROMISES = {
    "all": "The gate is on: reflections wait for your approval, even with memtui closed.",
    "risky": "The gate is on: reflections with a warning wait for your approval, and the others go through.",
    "off": "The gate is off: reflections reach the agent at once.",
}


def turn_on(desk: "Desk", risky: bool) -> str:
    """Also repairs a gate that is in trouble."""
    memory, repo = desk.memory, desk.repo
    mode: Literal["all", "risky"] = "risky" if risky else "all"
    if not (prefixes := memory.layout().review_rules().gated_prefixes):
        raise MemtuiError("this agent merges no branches of its own, so a gate would have nothing to hold")
    _check_place(repo)
    with _switching(desk):
        earlier = read_setting(memory)
        if earlier and earlier.mode == "all" and risky:
            _require_person(desk, "loosen the gate")
        _check_python()
        _start_reviews(desk)
        hook, hook_before = placing.choose_place(repo)
        script = hook_script(prefixes, hook_before)
        placing.install(repo, hook, script)
        if earlier and earlier.hook != str(hook):
            placing.remove(repo, Path(earlier.hook))
        if (active := placing.active_hook(repo)).resolve() != hook.resolve():
            placing.remove(repo, hook)
            raise MemtuiError(f"the gate cannot be put in: a setting outside this repository forces {active.parent}")
        since, head = (earlier.since, earlier.head) if earlier else (wording.now(), repo.head())
        write_setting(memory, Setting(mode, since, head, str(hook), digest(script), sys.executable, str(PACKAGE)))
    return PROMISES[mode]


def turn_off(desk: "Desk") -> str:
    _require_person(desk, "turn the gate off")
    repo = desk.repo
    with _switching(desk):
        setting = read_setting(desk.memory)
        places = {placing.choose_place(repo)[0], redirecting.own_folder(repo) / HOOK}
        places |= {Path(setting.hook)} if setting else set()
        was_on = setting is not None or any(map(is_gate, places))
        left = [aside for hook in sorted(places) if (aside := placing.remove(repo, hook))]
        remove_setting(desk.memory)
    if not was_on:
        return "The gate was already off."
    notes = [f"Another hook had replaced the gate's, so the one from before is left at {aside}." for aside in left]
    return " ".join([PROMISES["off"], "What it held is still waiting.", *notes])


@contextmanager
def _switching(desk: "Desk") -> Iterator[None]:
    with locked(gate_folder(desk.memory), lambda _: None), cleared_up_if_killed(desk.memory):
        try:
            yield
        except OSError as error:
            raise MemtuiError(f"cannot change {error.filename or desk.repo.git_dir}: {error.strerror}") from error


def _start_reviews(desk: "Desk") -> None:
    """What gets past must appear under Applied, however long it is until the inbox is first opened."""
    from memtui.review.applied import first_start
    from memtui.review.ledger import Ledger

    if head := desk.repo.head():
        with Ledger(desk.memory).changing() as record:
            record.start = record.start or first_start(desk.memory, head)


def _require_person(desk: "Desk", action: str) -> None:
    if desk.calling_agent():
        raise MemtuiError(f"only a person may {action}, and this is an agent's shell")


def _check_place(repo: Repository) -> None:
    if repo.location.is_bare:
        raise MemtuiError("this is a bare repository; turn the gate on in the agent's own checkout")
    if repo.location.prefix or repo.git_dir != repo.common_dir:
        raise MemtuiError("the gate needs a memory that is a repository's main checkout, and all of it")


def _check_python() -> None:
    try:
        subprocess.run([*python_command(), "20", "--version"], input=b"", capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise MemtuiError(
            f"a hook could not start memtui with `{sys.executable} -I`; install it with pipx, uv or pip"
        ) from error
