"""Operations on files, terminals and this process that differ between systems."""

import os
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

_TRIES = 100


def replace_file(file: Path, data: bytes, mode: int | None = 0o600, draft: Path | None = None) -> None:
    """Write `file` whole or not at all. With no `mode`, it gets that of any new file.

    A kill can leave the draft behind. A caller that clears such leftovers, or uses them up, names the draft itself.
    """
    draft = draft or file.with_name(f".memtui-{os.urandom(6).hex()}.part")
    try:
        draft.unlink(missing_ok=True)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o666 if mode is None else mode)) as out:
            out.write(data)
            out.flush()
            os.fsync(out.fileno())
        if mode is not None and mode & 0o077:
            draft.chmod(mode)  # the umask may have taken some of these bits
        put_in_place(draft, file)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def put_in_place(draft: Path, file: Path) -> None:
    """Windows refuses to replace a file that another program is reading, so there this waits up to two seconds."""
    for tries_left in reversed(range(_TRIES if sys.platform == "win32" else 1)):
        try:
            draft.replace(file)
            return
        except PermissionError:
            if not tries_left:
                raise
            time.sleep(0.02)


def remove_tree(folder: Path, ignore_errors: bool = False) -> None:
    """As `shutil.rmtree`, which on Windows stops at read-only files, such as git's objects."""
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
    if os.path.lexists(folder):
        _make_writable(folder)
        shutil.rmtree(folder, ignore_errors=ignore_errors)


def remove_with_empty_parent(folder: Path) -> None:
    """For a folder that memtui added, perhaps with the one above it."""
    remove_tree(folder)
    with suppress(OSError):
        folder.parent.rmdir()


def _make_writable(path: Path) -> None:
    """Links are not followed. Only Windows minds a file's own mode, which its hard links elsewhere share."""
    with suppress(OSError):
        info = path.lstat()
        if stat.S_ISDIR(info.st_mode) and not getattr(info, "st_reparse_tag", 0):
            path.chmod(info.st_mode | stat.S_IRWXU)
            for child in path.iterdir():
                _make_writable(child)
        elif stat.S_ISREG(info.st_mode) and sys.platform == "win32":
            path.chmod(info.st_mode | stat.S_IWRITE)


def is_terminal(stream: IO[Any] | int) -> bool:
    """Whether a person can be at this stream or descriptor. On Windows `isatty` says that of NUL too."""
    if not (os.isatty(stream) if isinstance(stream, int) else stream.isatty()):
        return False
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        handle = msvcrt.get_osfhandle(stream if isinstance(stream, int) else stream.fileno())
        return bool(ctypes.windll.kernel32.GetConsoleMode(ctypes.c_void_p(handle), ctypes.byref(ctypes.c_ulong())))
    return True


def read_if_there(file: Path) -> bytes | None:
    """None for a file that is missing or cannot be read."""
    try:
        return file.read_bytes()
    except OSError:
        return None


def read_pointer(file: Path) -> str:
    """A path or a ref that git keeps in a file, whatever the system's encoding for text."""
    return os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip()


def read_from(temporary: IO[bytes], start: int) -> bytes:
    """The rest of a temporary file, without moving the position at which a child process writes to it."""
    if sys.platform == "win32":
        with os.fdopen(os.open(temporary.name, os.O_RDONLY | os.O_BINARY | os.O_TEMPORARY), "rb") as again:
            again.seek(start)
            return again.read()
    else:
        return os.pread(temporary.fileno(), max(os.fstat(temporary.fileno()).st_size - start, 0), start)


def expand_home(path: str) -> Path:
    """A `~` that names no user stays as it is, where `Path.expanduser` would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def restart_in_utf8_mode() -> None:
    """Make file names, arguments and streams UTF-8, as git and the agents have them, whatever the locale.

    Python fixes these encodings when it starts, so under another locale this process starts again.
    """
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def memtui_command() -> list[str]:
    """Starts this memtui. `-P` keeps the current folder, which may be a memory, off the import path."""
    return [sys.executable, "-P", "-m", "memtui"]
