"""The text of the gate's hooks. They decide nothing, so that a newer memtui brings newer judgement with it."""

import hashlib
import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from memtui.git.lockfiles import replace_in_git_dir
from memtui.git.repository import Repository
from memtui.state.hook_calls import FOLDER_VARIABLES, python_command
from memtui.state.trigger import REHEARSAL

HOOK, WATCHER = HOOKS = ("post-merge", "post-index-change")
COMMIT_HOOK = "post-commit"
EDITION = 2
"""Rises whenever the scripts change. A gate with a lower one is rewritten when its memory is next opened."""
HELD = 3
"""The exit status with which `memtui gate hook` tells the script that it took the merge back."""

_MARK = b"# memtui's review gate."
# Letta gives git 30 seconds, and then deletes the branch.
_FIRST_SECONDS, _SECOND_SECONDS = 17, 8

_FRAME = """\
#!/bin/sh
{mark} `memtui gate off` removes it and puts back any hook that was here.
gate() (
    {environment}
    limit=$1 here=$PWD
    shift
    cd / && exec {command} "$limit" gate hook {options}"$here" "$@"
)
merging="${{0%/*}}/memtui-merging-$PPID"
case $GIT_DIR in */worktrees/*) ;; *)
{body}
esac
earlier={earlier}
[ -z "${rehearsal}" ] && [ -x "$earlier" ] && "$earlier" "$@"
exit 0
"""
_BODIES = {
    HOOK: """\
    rm -f "$merging"
    if [ "$1" = 0 ] && before=$(git rev-parse -q --verify ORIG_HEAD); then
        said=$(gate {first} --before "$before" </dev/null 2>&1)
        case $? in
        0) ;;
        {held}) [ -t 2 ] && echo "memtui: the gate took this merge back; see: memtui review list" >&2 ;;
        *) said=$(gate {second} --before "$before" </dev/null 2>&1) ;; # this finishes a run that was killed
        esac
        [ -n "${rehearsal}" ] && printf '%s\\n' "$said" >&2
    fi""",
    WATCHER: """\
    # A merge has written its files. If it now loses the branch to another commit, git runs no post-merge hook.
    case "$1 $GIT_REFLOG_ACTION" in "1 merge "*)
        true 2>/dev/null >"$merging"
        (
            set -- $(git rev-parse ORIG_HEAD "${{GIT_REFLOG_ACTION#merge }}")
            while [ -e "$merging" ] && kill -0 $PPID; do sleep 0.05 || sleep 1; done
            [ -e "$merging" ] && rm -f "$merging" && gate {first} --before "$1" --failed "$2"
        ) </dev/null >/dev/null 2>&1 &
    esac""",
    COMMIT_HOOK: """\
    said=$(gate {first} --committed </dev/null 2>&1)
    [ $? = {held} ] && [ -t 2 ] && echo "memtui: the gate took this commit back; see: memtui review list" >&2
    [ -n "${rehearsal}" ] && printf '%s\\n' "$said" >&2""",
}


def hook_names(own_commits: bool) -> tuple[str, ...]:
    return (*HOOKS, COMMIT_HOOK) if own_commits else HOOKS


def hook_scripts(earlier: str, layout: str | None, own_commits: bool) -> dict[str, bytes]:
    """By name. `earlier` is a shell word for the earlier hooks' folder, and `layout` one that the user insisted on."""
    settings = [
        f"export {name}={shlex.quote(os.environ[name])}" if name in os.environ else f"unset {name}"
        for name in FOLDER_VARIABLES
    ]
    return {
        name: os.fsencode(
            _FRAME.format(
                mark=_MARK.decode(),
                environment="\n    ".join([*settings, "export MEMTUI_OFFLINE=1"]),
                command=shlex.join(python_command()),
                options=f"--layout {layout} " if layout else "",
                body=body.format(first=_FIRST_SECONDS, second=_SECOND_SECONDS, held=HELD, rehearsal=REHEARSAL),
                earlier=f"{earlier}/{name}",
                rehearsal=REHEARSAL,
            )
        )
        for name, body in _BODIES.items()
        if name in hook_names(own_commits)
    }


def read_script(hook: Path) -> bytes:
    try:
        return hook.read_bytes() if hook.is_file() else b""
    except OSError:
        return b""


def is_gate(hook: Path) -> bool:
    return read_script(hook).partition(b"\n")[2].startswith(_MARK)


def digest(scripts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(scripts)).hexdigest()


def write_script(repo: Repository, hook: Path, script: bytes) -> None:
    replace_in_git_dir(repo.git_dir, hook, script, 0o755)
