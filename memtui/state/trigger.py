"""Starts memtui for an agent's hook, but only if a watched file has changed: `python -I -S trigger.py [MODE] FOLDER`.

It runs at every turn, so it imports nothing of memtui's, nor anything slow. FOLDER holds files of fields that end in
NUL. `call` has variables to set (NAME=VALUE) or unset (NAME), an empty field, and the command. `stamp` has each watched
path and its mark, as they were when memtui last had nothing left to do.

With `--each-project` there is a stamp for each working folder, and memtui gets the hook's input. With `--say` there is
too, the input is left unread, and the line that memtui saved beside the stamp is printed. `--mid-turn` has one
stamp of its own, and tells memtui so.
"""

import os
import sys

SECONDS = 20
REHEARSAL = "MEMTUI_REHEARSAL"
"""Set in a rehearsal of a gate, where it names the memory that the hook would not otherwise know."""
STAMP, PROJECT = "MEMTUI_STAMP", "MEMTUI_PROJECT"
"""These tell memtui where to save the stamp, and where the hook ran."""
MID_TURN, MID_TURN_STAMP = "MEMTUI_MID_TURN", "stamp-mid-turn"


def mark(path: bytes) -> bytes:
    try:
        info = os.lstat(path)
    except OSError:
        return b"none"
    return b"%d %d %d %d" % (info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns)


def read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            return file.read()
    except OSError:
        return b""


def start(folder: str, has_input: bool) -> None:
    import subprocess

    call = os.fsdecode(read(f"{folder}/call")).split("\0")[:-1]
    gap = call.index("")
    for name, is_set, value in (each.partition("=") for each in call[:gap]):
        os.environ.pop(name, None)
        if is_set:
            os.environ[name] = value
    # An agent puts a hook's output into its prompt, and waits for whoever still has its pipes.
    nowhere = subprocess.DEVNULL
    given, errors = None if has_input else nowhere, None if REHEARSAL in os.environ else nowhere
    subprocess.run(
        call[gap + 1 :], stdin=given, stdout=nowhere, stderr=errors, cwd=folder, timeout=SECONDS, check=False
    )


def main(*arguments: str) -> None:
    *mode, folder = arguments
    stamp = f"{folder}/stamp"
    if mode == ["--mid-turn"]:
        stamp = os.environ[MID_TURN] = f"{folder}/{MID_TURN_STAMP}"
    elif mode:
        project = os.environ[PROJECT] = os.getcwd()  # noqa: PTH109
        stamp = os.environ[STAMP] = f"{folder}/stamps/{int.from_bytes(os.fsencode(project)) % (2**89 - 1):x}"
    fields = read(stamp).split(b"\0")[:-1]
    if REHEARSAL in os.environ or not fields or list(map(mark, fields[::2])) != fields[1::2]:
        start(folder, mode == ["--each-project"])
    if mode == ["--say"]:
        os.write(1, read(f"{stamp}.line"))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:
        if REHEARSAL in os.environ:
            sys.stderr.write(f"{error}\n")
