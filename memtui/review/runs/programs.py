"""Finds the program that a run's command names. Windows leaves that to the caller, unless it is an .exe."""

import errno
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath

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
