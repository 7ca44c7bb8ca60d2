"""Starts memtui for an agent's hook, but only if a watched file has changed: `python -I -S trigger.py FOLDER`.

It runs at every turn, so it imports nothing of memtui's, nor anything slow. FOLDER holds two files of fields that end
in NUL. `call` has variables to set (NAME=VALUE) or unset (NAME), an empty field, and the command. `stamp` has each
watched path and its mark, as they were when memtui last had nothing left to do.
"""

import os
import sys

SECONDS = 20
REHEARSAL = "MEMTUI_REHEARSAL"
"""Set in a rehearsal of a gate, where it names the memory that the hook would not otherwise know."""


def mark(path: bytes) -> bytes:
    try:
        info = os.lstat(path)
    except OSError:
        return b"none"
    return b"%d %d %d %d" % (info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns)


def fields(folder: str, name: str) -> list[bytes]:
    try:
        with open(os.path.join(folder, name), "rb") as file:  # noqa: PTH118, PTH123
            return file.read().split(b"\0")[:-1]
    except OSError:
        return []


def is_unchanged(folder: str) -> bool:
    stamp = fields(folder, "stamp")
    return bool(stamp) and list(map(mark, stamp[::2])) == stamp[1::2]


def start(folder: str) -> None:
    import subprocess

    call = list(map(os.fsdecode, fields(folder, "call")))
    gap = call.index("")
    for name, is_set, value in (each.partition("=") for each in call[:gap]):
        os.environ.pop(name, None)
        if is_set:
            os.environ[name] = value
    # An agent puts a hook's output into its prompt, and waits for whoever still has its pipes.
    nowhere = subprocess.DEVNULL
    errors = None if REHEARSAL in os.environ else nowhere
    subprocess.run(
        call[gap + 1 :], stdin=nowhere, stdout=nowhere, stderr=errors, cwd=folder, timeout=SECONDS, check=False
    )


if __name__ == "__main__" and (REHEARSAL in os.environ or not is_unchanged(sys.argv[1])):
    try:
        start(sys.argv[1])
    except Exception as error:
        if REHEARSAL in os.environ:
            sys.stderr.write(f"{error}\n")
