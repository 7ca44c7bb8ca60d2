"""The text of the post-merge hook."""

import hashlib
import os
import shlex
import site
import sys
from collections.abc import Sequence
from pathlib import Path

import memtui
from memtui.git.own_files import replace_file
from memtui.git.repository import Repository

HOOK = "post-merge"
PACKAGE = Path(memtui.__file__).parent
HELD = 3
"""The exit status with which `memtui gate hook` tells the script that it took the merge back."""

_MARK = b"# memtui's review gate."
_FOLDERS = ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "TIKTOKEN_CACHE_DIR")
# Letta gives git 30 seconds, and then deletes the branch.
_HOLD_SECONDS, _RECOVER_SECONDS = 20, 5

_SCRIPT = """\
#!/bin/sh
{mark} `memtui gate off` removes it and puts back any hook that was here.
gate() (
    {environment}
    cd / && exec {command} "$@"
) </dev/null >/dev/null 2>&1

case "$1 $GIT_REFLOG_ACTION" in
{patterns})
    here=$PWD
    gate {hold_seconds} gate hook "$here" "${{GIT_REFLOG_ACTION#merge }}"
    case $? in
    0) ;;
    {held}) [ -t 2 ] && echo "memtui: the gate took this merge back; see: memtui review list" >&2 ;;
    *) gate {recover_seconds} gate hook "$here" ;; # if it was killed, free git's locks
    esac
    ;;
esac
earlier={earlier}
[ -x "$earlier" ] && "$earlier" "$@"
exit 0
"""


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


def hook_script(branch_prefixes: Sequence[str], earlier: Path) -> bytes:
    settings = [
        f"export {name}={shlex.quote(os.environ[name])}" if name in os.environ else f"unset {name}" for name in _FOLDERS
    ]
    spellings = [f"0 merge {start}{prefix}" for prefix in branch_prefixes for start in ("", "refs/heads/")]
    return os.fsencode(
        _SCRIPT.format(
            mark=_MARK.decode(),
            environment="\n    ".join([*settings, "export MEMTUI_OFFLINE=1"]),
            command=shlex.join(python_command()),
            patterns=" | ".join(f"{shlex.quote(spelling)}*" for spelling in spellings),
            hold_seconds=_HOLD_SECONDS,
            recover_seconds=_RECOVER_SECONDS,
            held=HELD,
            earlier=shlex.quote(earlier.as_posix()),
        )
    )


def read_script(hook: Path) -> bytes:
    try:
        return hook.read_bytes() if hook.is_file() else b""
    except OSError:
        return b""


def is_gate(hook: Path) -> bool:
    return read_script(hook).partition(b"\n")[2].startswith(_MARK)


def digest(script: bytes) -> str:
    return hashlib.sha256(script).hexdigest()


def write_script(repo: Repository, hook: Path, script: bytes) -> None:
    replace_file(repo.git_dir, hook, script, 0o755)
