"""Tests each thing outside memtui that it relies on, and says what it found."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Literal, NamedTuple

from memtui import wording
from memtui.agents.memories import NoMemoryChosen
from memtui.errors import MemtuiError
from memtui.git.checkout import read_checkout
from memtui.git.objects import SUBMODULE
from memtui.git.remote import remote_name, remote_names
from memtui.git.runner import Git
from memtui.git.transfer import LoginRefused, reach
from memtui.masking import masked
from memtui.memory.memory import Memory
from memtui.memory.vocabulary import load_vocabulary, may_download
from memtui.patterns import lazy_pattern
from memtui.review.gate.gates import gate_of, gate_status
from memtui.review.gate.install import users_hook
from memtui.review.gate.script import HOOK, is_gate
from memtui.state.config import Config, config_path, load_config
from memtui.state.storage import cache_folder, data_folder, make_private, read_record

Status = Literal["ok", "warning", "unknown", "failed"]
_Found = tuple[Status, str]

_OLDEST_GIT = (2, 31)  # for --config-env
_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-merge", "reference-transaction")
_SHEBANG = lazy_pattern(rb"#![ \t]*(?:/usr/bin/env[ \t]+(?:-S[ \t]*)?)?([^ \t\n]+)")


class Check(NamedTuple):
    id: str
    status: Status
    message: str

    @property
    def ok(self) -> bool:
        return self.status != "failed"


def examine(open_memory: Callable[[], Memory], check_config: Callable[[Config], None]) -> Iterator[Check]:
    """Every check, each as soon as it is done. Either argument may fail, and that is a finding."""
    yield _check("git", _git)
    memory = None
    try:
        memory = opened = open_memory()
    except MemtuiError as error:
        status: Status = "unknown" if isinstance(error, NoMemoryChosen) else "failed"
        yield Check("repository", status, wording.sentence(str(error)))
    else:
        yield _check("repository", partial(_repository, opened))
    for name, test in {"agent": _agent, "prompt": _prompt, "hooks": _hooks, "gate": _gate, "remote": _remote}.items():
        yield _check(name, partial(test, memory)) if memory else Check(name, "unknown", "No memory is open.")
    try:
        config = load_config()
        check_config(config)
    except MemtuiError as error:
        yield Check("config", "failed", wording.sentence(str(error)))
        yield Check("tokenizer", "unknown", "The config, which chooses it, cannot be read.")
    else:
        found = "is valid" if config_path().exists() else "does not exist, so the defaults apply"
        yield Check("config", "ok", f"{config_path()} {found}.")
        yield _check("tokenizer", partial(_tokenizer, config))
    yield _check("folders", partial(_folders, memory))


def _check(name: str, test: Callable[[], _Found]) -> Check:
    try:
        status, message = test()
    except (MemtuiError, OSError) as error:
        status, message = "failed", wording.sentence(str(error))
    return Check(name, status, " ".join(line.strip() for line in message.split("\n")))


def _git() -> _Found:
    said = Git(Path(tempfile.gettempdir())).run("version").text
    if not (version := re.search(r"(\d+)\.(\d+)\S*", said)):
        return "unknown", f"git runs, but names no version: '{wording.clipped(said, 60)}'."
    if (int(version[1]), int(version[2])) < _OLDEST_GIT:
        return "failed", f"git {version[0]} is too old. Install {'.'.join(map(str, _OLDEST_GIT))} or newer."
    return "ok", f"git {version[0]} runs."


def _repository(memory: Memory) -> _Found:
    repo, location = memory.repo, memory.repo.location
    read_checkout(repo)  # git itself may refuse what libgit2 opens
    files = memory.head().files
    for _, entry in files.items():
        if entry.mode != SUBMODULE:
            repo.size(entry.id)
    if location.history == "none":
        return (
            "warning",
            f"{memory.path} has no history, so it can only be read. `{location.track_command}` starts one.",
        )
    kind = "is tracked by memtui" if location.history == "tracked" else "is in git (SHA-1, refs in files)"
    shallow = " It is a shallow clone." * repo.is_shallow
    return "ok", f"{memory.path} {kind}, with {wording.count(len(files), 'readable file')}.{shallow}"


def _agent(memory: Memory) -> _Found:
    layout = memory.layout()
    who = f"{memory.agent.name} ({layout.title})"
    if troubles := [*layout.notices()]:
        return "warning", f"{who}: {' '.join(troubles)}"
    if (program := layout.program()) is None:
        return "unknown", f"{who}: memtui knows no version of its program, and was not tested against one."
    if program.version in program.tested:
        return "ok", f"{who} runs on {program.name} {program.version}, which memtui was tested against."
    rules = f"memtui follows {program.followed}, and was tested against {wording.some(program.tested)}."
    if program.version is None:
        return "unknown", f"{who}: its version of {program.name} is not recorded here. {rules}"
    return "warning", f"{who} runs on {program.name} {program.version}, which is untested. {rules}"


def _prompt(memory: Memory) -> _Found:
    outcome, message = check_prompt(memory)
    return "ok" if outcome == "same" else "failed" if outcome == "different" else "unknown", message


def _hooks(memory: Memory) -> _Found:
    """None is run: it may be a stranger's, and may push or write."""
    if memory.repo.location.history != "own":
        return "ok", "This memory has no repository of its own, and so no hooks."
    hooks = [users_hook(memory.repo, name) for name in _HOOKS]  # the gate's own have their own check
    folder, present = hooks[0].parent, [hook for hook in hooks if os.path.lexists(hook)]
    active = [hook for hook in present if os.access(hook, os.X_OK) and hook.is_file()]
    if faults := [*filter(None, map(_interpreter_fault, active)), *memory.layout().hook_faults()]:
        return "failed", " ".join(faults)
    if ignored := [hook.name for hook in present if hook not in active]:
        return "warning", f"git ignores what is not executable in {folder}: {', '.join(ignored)}."
    if not active:
        gates = " but the gate's" * is_gate(folder / HOOK)
        return "ok", f"{folder} has no commit or merge hook{gates}."
    return "ok", f"Executable, with their interpreters installed: {', '.join(hook.name for hook in active)}."


def _interpreter_fault(hook: Path) -> str | None:
    with hook.open("rb") as script:
        named = _SHEBANG.match(script.readline(500))
    # On Windows git brings its own shell, and finds the interpreter there.
    if not named or sys.platform == "win32" or named[1].startswith(b"-") or b"=" in named[1]:
        return None
    if named[1].endswith(b"\r"):
        return f"{hook} has Windows line ends, so it cannot start."
    program = os.fsdecode(named[1])
    return None if shutil.which(program) else f"{hook} needs {program}, which is not installed."


def _gate(memory: Memory) -> _Found:
    status, subject = gate_status(memory, rehearse=True), gate_of(memory).subject
    if status.trouble:
        return "failed", status.trouble
    if status.mode == "off":
        return "ok", f"The gate is off, so no new {subject} is held."
    return "ok", f"The gate is on{' for risky changes' * (status.mode == 'risky')}, and held a rehearsed {subject}."


def _remote(memory: Memory) -> _Found:
    if (remote := remote_name(memory.repo)) is None:
        if remote_names(memory.repo):
            return "warning", "Of several remotes, none is chosen. `git push -u REMOTE` in the memory chooses one."
        return "ok", "This memory has no remote."
    try:
        if reach(memory.repo, remote, local_only=not may_download()):
            return "ok", f"{remote} answers and can be read. Pushing was not tried."
    except LoginRefused as error:
        advice = memory.layout().write_rules().login_advice(error.had_login)
        return "failed", f"{error.problem}. {advice}." if advice else f"{error}."
    except MemtuiError as error:
        return "failed", f"{error}."
    return "unknown", f"{remote} was not asked, because MEMTUI_OFFLINE is set."


def _tokenizer(config: Config) -> _Found:
    from importlib.metadata import version

    if (vocabulary := load_vocabulary(config, strict=True)) is None:
        cure = "The app downloads it" if may_download() else "Without MEMTUI_OFFLINE the app downloads it"
        return "warning", f"The {config.encoding} vocabulary is not on this machine, so counts are estimates. {cure}."
    tiktoken = f"tiktoken {version('tiktoken')}"
    if (count := vocabulary.count_afresh("hello world")) != 2:  # so in every encoding
        return "failed", f"{tiktoken} counts 'hello world' as {wording.count(count, 'token')}, and not 2."
    return "ok", f"{tiktoken} loads {config.encoding} and counts with it."


def _folders(memory: Memory | None) -> _Found:
    state = [memory.state_folder] if memory and memory.state_folder.exists() else []
    for folder in (data_folder(), cache_folder(), *state, Path(tempfile.gettempdir())):
        try:
            make_private(folder)
            with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
                file.write(b"memtui")
                os.fsync(file.fileno())
        except OSError as error:
            return "failed", f"Cannot write in {folder}: {error.strerror}."
    records = [file for folder in state for pattern in ("*.json", "*/*.json") for file in folder.glob(pattern)]
    for record in (*data_folder().glob("*.json"), *records):
        read_record(record)
    return (
        "ok",
        f"{data_folder()} and {cache_folder()} can be written{', and the stored decisions read' * bool(records)}.",
    )


_LEAD, _QUOTED = 20, 70


class PromptCheck(NamedTuple):
    outcome: Literal["same", "different", "unknown"]
    message: str


def check_prompt(memory: Memory) -> PromptCheck:
    layout = memory.layout()
    if (compiled := layout.compiled()) is None:
        return PromptCheck("unknown", "No prompt that this agent compiled is kept on this machine.")
    commit = compiled.commit[:7] if compiled.commit else "today's files"
    if compiled.commit and not memory.repo.has(compiled.commit):
        return PromptCheck("unknown", f"The agent's last prompt is of the commit {commit}, which is no longer here.")
    snapshot = memory.at(compiled.commit) if compiled.commit else memory.head().with_disk(layout.prompt_paths())
    lengths = layout.recorded_lengths(snapshot)
    if lengths == compiled.text:
        return PromptCheck("same", "Each file has the length that the agent recorded for its last prompt.")
    ours = memory.prompt(snapshot).text if lengths is None else lengths
    if ours == compiled.text:
        return PromptCheck("same", f"memtui's prompt for {commit} equals the one that the agent last compiled.")
    if doubt := layout.why_outdated(compiled):
        return PromptCheck("unknown", f"{doubt} A new conversation gives a prompt to compare with.")
    return PromptCheck(
        "different",
        f"memtui's prompt for {commit} is not the one that the agent compiled, so its budget may be wrong. "
        f"{_first_difference(compiled.text, ours)} A newer memtui may know this version of the agent.",
    )


def _first_difference(theirs: str, ours: str) -> str:
    pairs = enumerate(zip_longest(theirs.split("\n"), ours.split("\n")))
    index, pair = next((index, pair) for index, pair in pairs if pair[0] != pair[1])
    column = next((at for at, (a, b) in enumerate(zip_longest(*(line or "" for line in pair))) if a != b), 0)
    start = column - _LEAD if column > _QUOTED - _LEAD else 0

    def quoted(text: str, line: str | None) -> str:
        if line is None:
            return "no more lines"
        offset = sum(len(each) + 1 for each in text.split("\n")[:index])
        shown = masked(text)[offset + start : offset + len(line)]  # a secret may span lines
        return f"'{'…' * bool(start)}{wording.clipped(shown, _QUOTED)}'"

    return f"In line {index + 1:,} the agent has {quoted(theirs, pair[0])} and memtui has {quoted(ours, pair[1])}."
