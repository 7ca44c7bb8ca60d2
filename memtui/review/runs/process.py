"""Runs the command, and sees to it that nothing of it outlives the run."""

import codecs
import errno
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

from memtui.git import processes

_NPM_SHIM = re.compile(r'"%_prog%" +"%dp0%\\([^"%]+)" %\*')
_SPECIAL_TO_CMD = re.compile(r'[\r\n"%!^&|<>]')


def windows_command(command: Sequence[str], environment: Mapping[str, str]) -> list[str]:
    """npm installs `letta` as letta.cmd. cmd.exe would cut a prompt at its first line, and run what follows an &."""
    program, words = _find(command[0], environment), list(command[1:])
    if program.suffix.lower() not in (".cmd", ".bat"):
        return [str(program), *words]
    text = program.read_text("utf-8", errors="replace")
    if (shim := _NPM_SHIM.search(text)) and "node.exe" in text:
        node = shutil.which(str(program.with_name("node.exe"))) or _find("node.exe", environment)
        return [str(node), str(program.parent.joinpath(*PureWindowsPath(shim[1]).parts)), *words]
    if any(map(_SPECIAL_TO_CMD.search, words)):
        raise ValueError("a batch file cannot safely take these arguments; name the program that it starts")
    return [str(program), *words]


def _find(name: str, environment: Mapping[str, str]) -> Path:
    """Folder by folder, since a plain search tries the current folder first, which can be a stranger's."""
    endings = [each for each in environment.get("PATHEXT", ".EXE;.BAT;.CMD").lower().split(";") if each]
    names = [name] if name.lower().endswith(tuple(endings)) else [name + ending for ending in endings]
    searched = filter(Path.is_absolute, map(Path, os.get_exec_path(environment)))
    for folder in searched if PureWindowsPath(name).name == name else [Path(environment["PWD"])]:
        if found := next(filter(None, (shutil.which(str(folder / each)) for each in names)), None):
            return Path(found)
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)


CANCELLED = "it was cancelled"
_GRACE_SECONDS = 2
_MOST_OUTPUT = 50_000_000
_COLOUR = re.compile(r"\x1b\[[0-9;:]*m")
# The pipe closes when memtui dies, however it dies.
_WATCHDOG = 'read -r _; kill -s KILL -- "-$1"'


class Launch(NamedTuple):
    command: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    stdin: IO[bytes] | int | None
    log: Path
    seconds: float
    cancel_marker: Path
    error_log: Path | None = None
    """Keeps standard error out of the log."""


def as_plain_text(output: str) -> str:
    """Some programs colour their output even when it goes to a file."""
    return _COLOUR.sub("", output).replace("\r\n", "\n")


def execute(launch: Launch, heard: Callable[[str], object]) -> str | None:
    """Why the command failed, or None if it succeeded. `heard` is given its output as it comes."""
    decode = codecs.getincrementaldecoder("utf-8")("replace").decode
    errors = launch.error_log or launch.log
    with launch.log.open("ab") as said, errors.open("ab") as complaints, launch.log.open("rb", buffering=0) as news:
        try:
            process = subprocess.Popen(
                windows_command(launch.command, launch.environment) if sys.platform == "win32" else launch.command,
                cwd=launch.folder,
                env=launch.environment,
                stdin=launch.stdin,
                stdout=said,
                stderr=complaints if launch.error_log else said,
                start_new_session=True,
                creationflags=processes.APART,
            )
        except (OSError, ValueError) as error:
            return f"{launch.command[0]} could not be started: {getattr(error, 'strerror', error)}"
        deadline = time.monotonic() + launch.seconds
        with _bound_to_us(process):
            while True:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.05)
                heard(as_plain_text(decode(news.read(_MOST_OUTPUT))))
                if launch.cancel_marker.exists():
                    return CANCELLED
                if (status := process.returncode) is not None:
                    how = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
                    return f"the command {how}" if status else None
                if time.monotonic() > deadline:
                    return f"it passed its time limit of {launch.seconds:g} s"
                if news.tell() > _MOST_OUTPUT:
                    return f"it printed more than {_MOST_OUTPUT // 1_000_000} MB"


@contextmanager
def _bound_to_us(process: subprocess.Popen[bytes]) -> Iterator[None]:
    if sys.platform == "win32":
        try:
            yield
        finally:
            if process.poll() is None:  # once it has ended, Windows no longer knows what it started
                processes.end_group(process.pid)
            process.kill()
        return
    command, quiet = ["/bin/sh", "-c", _WATCHDOG, "watchdog", str(process.pid)], subprocess.DEVNULL
    with process, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True):
        try:
            yield
        finally:
            processes.end_group(process.pid, gently=True)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
