"""How a hook starts this memtui, and the files that `trigger.py` reads."""

import os
import site
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import memtui
from memtui.git.location import Location
from memtui.state import trigger
from memtui.state.storage import write_private

PACKAGE = Path(memtui.__file__).parent
_STAMPS = ("stamp", trigger.MID_TURN_STAMP)
FOLDER_VARIABLES = (
    *("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "TIKTOKEN_CACHE_DIR"),
    *(("USERPROFILE", "APPDATA", "LOCALAPPDATA") if sys.platform == "win32" else ()),
)


def python_command() -> list[str]:
    """Starts this memtui, given a time limit and its arguments. `-I` keeps the memory's files from being imported."""
    is_for_user = PACKAGE.is_relative_to(site.getusersitepackages())  # which `-I` leaves out
    program = (
        "import faulthandler, site, sys",
        "faulthandler.dump_traceback_later(int(sys.argv.pop(1)), exit=True)",
        *[f"site.addsitedir({str(PACKAGE.parent)!a})"] * is_for_user,
        "from memtui.cli import main",
        "main()",
    )
    return [sys.executable, "-I", "-c", "; ".join(program)]


def trigger_command(folder: Path, *mode: str, python: str = sys.executable, package: Path = PACKAGE) -> tuple[str, ...]:
    return python, "-I", "-S", str(package / Path(trigger.__file__).relative_to(PACKAGE)), *mode, str(folder)


def write_call(folder: Path, arguments: Sequence[str]) -> None:
    """Have the trigger of this folder run memtui with these arguments, and with today's data and config folders."""
    variables = [f"{name}={os.environ[name]}" if name in os.environ else name for name in FOLDER_VARIABLES]
    command = [*python_command(), str(trigger.SECONDS - 1), *arguments]
    write_private(folder / "call", _joined(map(os.fsencode, [*variables, "MEMTUI_OFFLINE=1", "", *command])))
    forget_stamp(folder)


def watched_paths(location: Location) -> Iterator[Path]:
    pending = [""]
    yield location.folder
    while pending:
        prefix = pending.pop()
        with suppress(OSError):
            for entry in list(os.scandir(location.folder / prefix)):
                if entry.name != ".git" and location.includes(prefix + entry.name):
                    yield Path(entry)
                    pending += [f"{prefix}{entry.name}/"] * entry.is_dir(follow_symlinks=False)


def take_stamp(paths: Iterable[Path]) -> bytes:
    """Take it before looking at the files, and save it afterwards. A folder's mark covers the names in it."""
    return _joined(field for path in map(os.fsencode, paths) for field in (path, trigger.mark(path)))


def save_stamp(folder: Path, stamp: bytes, mid_turn: bool) -> None:
    """What leaves nothing to do at the end of a turn leaves nothing in the middle of one."""
    for name in _STAMPS[mid_turn:]:
        write_private(folder / name, stamp)


def forget_stamp(folder: Path) -> None:
    for name in _STAMPS:
        with suppress(OSError):
            (folder / name).unlink()


def _joined(fields: Iterable[bytes]) -> bytes:
    return b"".join(field + b"\0" for field in fields)
