"""Other processes: finding their program, setting them apart, ending them, and what their id tells."""

import errno
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePath

APART = 0
"""The `creationflags` that do on Windows what `start_new_session` does elsewhere."""
if sys.platform == "win32":
    APART = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW


def program(name: str) -> str:
    """Its path. The system's own search may try the current folder, which can be a stranger's repository."""
    return _find(name + ".exe" * (sys.platform == "win32"), tuple(os.get_exec_path()))


@lru_cache(8)
def _find(name: str, folders: tuple[str, ...]) -> str:
    for file in (Path(folder, name) for folder in folders):
        if file.is_absolute() and os.access(file, os.X_OK) and file.is_file():
            return str(file)
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)


def end_group(pid: int, gently: bool = False) -> None:
    """End a process that was started apart, and all that it started. Windows has no gentle way."""
    with suppress(OSError):
        if sys.platform == "win32":
            command = [program("taskkill"), "/F", "/T", "/PID", str(pid)]
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        else:
            os.killpg(pid, signal.SIGTERM if gently else signal.SIGKILL)


def stop_group(process: subprocess.Popen[bytes], seconds: float) -> None:
    """End a process that was started apart. Each git in its group first gets that long to remove its lock files."""
    end_group(process.pid, gently=True)
    if sys.platform != "win32":
        deadline = time.monotonic() + seconds
        with suppress(OSError):
            while time.monotonic() < deadline:
                process.poll()
                os.killpg(process.pid, 0)
                time.sleep(0.005)
            end_group(process.pid)


def is_alive(pid: int) -> bool:
    if pid <= 0:
        return False
    if sys.platform == "win32":  # os.kill has no harmless signal there
        return _ask(pid, "", "Id") != ""
    try:
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return True


def start_time(pid: int) -> str | None:
    """Tells a process from a later one with the same id."""
    return _ask(pid, "lstart", "StartTime.ToFileTimeUtc()") or None


def program_name(pid: int) -> str | None:
    """The executable's name. Not the command line, which may hold secrets."""
    return PurePath(_ask(pid, "ucomm", "ProcessName") or "").name or None


def _ask(pid: int, column: str, windows_property: str) -> str | None:
    """Empty if there is no such process, None if the system cannot be asked."""
    if sys.platform == "win32":
        command = ["powershell", "-NoProfile", "-Command", f"(Get-Process -Id {pid}).{windows_property}"]
    else:
        command = ["ps", "-o", f"{column}=", "-p", str(pid)]
    env = {**os.environ, "TZ": "UTC", "LC_ALL": "C"}
    try:
        command[0] = program(command[0])
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode(errors="replace").strip()


def values_of(variable: str) -> set[str] | None:
    """What other processes have in an environment variable, or None if this system does not tell."""
    if not Path("/proc/self/environ").exists():
        return None
    prefix, values = os.fsencode(f"{variable}="), set()
    for file in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            entries = file.read_bytes().split(b"\0") if file.parent.name != str(os.getpid()) else []
            values |= {os.fsdecode(entry[len(prefix) :]) for entry in entries if entry.startswith(prefix)}
    return values
