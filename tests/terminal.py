"""A program in a real pty: type keys, read its screen, and learn when each part of it arrived."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import time
from collections import deque
from pathlib import Path

import pyte

COLUMNS, ROWS = 160, 45
TIMEOUT = 60
ENTER, ESCAPE, END, PAGE_DOWN = "\r", "\x1b", "\x1b[F", "\x1b[6~"

# Told that the terminal has synchronised output, Textual marks the end of every frame.
FRAME_END = b"\x1b[?2026l"
REPLIES = {b"\x1b[?2026$p": b"\x1b[?2026;2$y", b"\x1b[c": b"\x1b[?62;22c", b"\x1b[6n": b"\x1b[1;1R"}


class TerminalError(Exception):
    """The program did not do what was awaited. The message ends with its screen."""


def scratch_environment(home):
    """Nothing from the caller's shell: no agents, no settings, no network, and bytecode is written."""
    return {
        "HOME": str(home),
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "COLORTERM": "truecolor",
        "MEMTUI_OFFLINE": "1",
    }


class Terminal:
    """Runs a command for the length of a `with` block.

    Output is timed as it is read and emulated later, so the emulator's cost stays out of the measurements.
    """

    def __init__(self, command, *, cwd, env):
        self._screen = _PlainScreen(COLUMNS, ROWS)
        self._emulator = pyte.ByteStream(self._screen)
        self._pending = deque()
        self._tail = b""
        self._frames = []
        self._pty, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        self._started = time.perf_counter()
        self._process = subprocess.Popen(command, cwd=cwd, env=env, preexec_fn=lambda: os.login_tty(child))
        os.close(child)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        os.close(self._pty)

    @property
    def text(self):
        while self._pending:
            self._emulator.feed(self._pending.popleft()[1])
        return self._screen.text()

    @property
    def is_restored(self):
        """Whether typing echoes, and the main screen, the cursor and the mouse are as a shell needs them."""
        self.settle(0)
        modes = {mode >> 5 for mode in self._screen.mode}  # pyte shifts the private ones
        echoes = termios.tcgetattr(self._pty)[3] & termios.ECHO
        return bool(echoes) and not self._screen.cursor.hidden and not modes & {1049, 1000, 1003}

    def wait_for(self, *texts):
        """Return the seconds from the program's start until all the texts were on its screen."""
        deadline = time.perf_counter() + TIMEOUT
        while time.perf_counter() < deadline and (self._pending or self._process.poll() is None or self._read(0)):
            self._read_until_quiet(0.03, limit=0.5)
            while self._pending:
                arrived, chunk = self._pending.popleft()
                self._emulator.feed(chunk)
                shown = self._screen.text()
                if all(text in shown for text in texts):
                    return arrived - self._started
                self._read(0)
        raise self.error(f"never showed {' and '.join(map(repr, texts))}")

    def settle(self, quiet=0.5):
        """Wait until nothing has been drawn for a while, and return the screen."""
        self._read_until_quiet(quiet, limit=TIMEOUT)
        return self.text

    def read_for(self, seconds):
        self._read_until_quiet(seconds, limit=seconds)

    def type(self, keys):
        os.write(self._pty, keys.encode())

    def seconds_until(self, keys, *texts):
        """Type the keys at once; return the seconds until all the texts were on the screen."""
        typed = time.perf_counter() - self._started
        self.type(keys)
        return self.wait_for(*texts) - typed

    def press(self, key, *, quiet=0.15):
        """Press a key on a screen at rest; return the seconds until the end of the first and last frames it caused."""
        self._frames.clear()
        pressed = time.perf_counter()
        self.type(key)
        while not self._frames:
            if not self._read(5):
                raise self.error(f"drew nothing for the key {key!r}")
        self._read_until_quiet(quiet, limit=2)
        return self._frames[0] - pressed, self._frames[-1] - pressed

    def press_unmarked(self, key):
        """The same for a program that does not mark its frames: until the end of its first burst of output."""
        self.settle(0.15)
        pressed = time.perf_counter()
        self.type(key)
        if not self._read(5):
            raise self.error(f"drew nothing for the key {key!r}")
        self._read_until_quiet(0.002, limit=1)
        return self._pending[-1][0] - pressed

    def wait_until_idle(self):
        """Wait until the program has drawn nothing and used next to no processor time for half a second."""
        deadline = time.perf_counter() + TIMEOUT
        while time.perf_counter() < deadline:
            before = self.processor_seconds()
            self.settle()
            if self.processor_seconds() - before < 0.1:
                return
        raise self.error("never came to rest")

    def wait_for_exit(self):
        deadline = time.perf_counter() + TIMEOUT
        while self._process.poll() is None:
            if time.perf_counter() > deadline:
                raise self.error("did not exit")
            self._read(0.05)
        return self._process.returncode

    def peak_megabytes(self):
        if self._process.poll() is not None:
            raise self.error("has exited")
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return next(int(row.split()[1]) for row in status.splitlines() if row.startswith("VmHWM")) / 1024

    def error(self, problem):
        return TerminalError(f"{' '.join(map(str, self._process.args))} {problem}:\n{self.text.rstrip()}")

    def processor_seconds(self):
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(") ")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def _read_until_quiet(self, quiet, *, limit):
        deadline = time.perf_counter() + limit
        while self._read(quiet) and time.perf_counter() < deadline:
            pass

    def _read(self, timeout):
        if not select.select([self._pty], [], [], timeout)[0]:
            return False
        try:
            chunk = os.read(self._pty, 1 << 20)
        except OSError:  # How Linux says that the program has closed the terminal.
            return False
        arrived = time.perf_counter()
        self._pending.append((arrived, chunk))
        # A sequence can straddle two reads.
        joined = self._tail + chunk
        self._tail = joined[1 - len(FRAME_END) :]
        if FRAME_END in joined:
            self._frames.append(arrived)
        for query, reply in REPLIES.items():
            if query in chunk:
                os.write(self._pty, reply)
        return bool(chunk)


class _PlainScreen(pyte.Screen):
    def text(self):
        """Like `display`, at a fraction of the cost."""
        rows = (self.buffer[y] for y in range(self.lines))
        return "\n".join("".join([row[x].data for x in range(self.columns)]).rstrip() for row in rows)

    def select_graphic_rendition(self, *args, **kwargs):
        """Colours are irrelevant here."""

    report_device_status = select_graphic_rendition
