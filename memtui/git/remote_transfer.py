"""Fetches and pushes through the git program, so that the user's credentials work. Nothing here can prompt."""

import os
import re
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing, suppress

from memtui.errors import UsageError
from memtui.git.remote import RemoteError, Upstream, fetch_marker
from memtui.git.remote_failures import METER, explain
from memtui.git.remote_secrets import Secrets
from memtui.git.repository import Repository

Progress = Callable[[str], None]

_QUIET_SECONDS = 60.0
_REACH_SECONDS = 10.0
_TOTAL_FACTOR = 15
_LONGEST_LINE = 1 << 16
# git has no terminal either, which is what stops ssh from asking for a passphrase or about a host key.
_ENVIRONMENT = {
    "GIT_ASKPASS": "",  # empty, it also overrides core.askPass
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_TRACE_REDACT": "1",
}
_SETTINGS = ("credential.interactive=false", "core.logAllRefUpdates=true", "gc.auto=0", "maintenance.auto=false")


def fetch(repo: Repository, remote: str, progress: Progress) -> None:
    """Bring all of the remote's branches, whatever refspecs are configured. Only tracking refs move."""
    options = ("--prune", "--no-tags", "--no-write-fetch-head", "--refmap=")
    progress(f"Fetching from {remote}")
    for attempts_left in (2, 1, 0):
        try:
            _transfer(repo, "fetch", options, remote, _all_branches(remote), progress)
            break
        except RemoteError as error:
            if not (attempts_left and "cannot lock ref" in str(error)):  # the agent is fetching too
                raise
            time.sleep(0.1)
    with suppress(OSError):
        fetch_marker(repo).write_bytes(b"memtui last fetched when this file was written.\n")


def push(repo: Repository, upstream: Upstream, commit: str, progress: Progress) -> None:
    """Move that one branch of the remote forward to `commit`. Never forced."""
    progress(f"Pushing to {upstream.name}")
    options = ("--porcelain", "--no-follow-tags")
    _transfer(repo, "push", options, upstream.remote, f"{commit}:refs/heads/{upstream.branch}", progress)


def reach(repo: Repository, remote: str, local_only: bool) -> bool:
    """Ask the remote for its HEAD, which changes nothing. False if that needs the network and is not allowed to."""
    args = ("ls-remote", "--", remote, "HEAD")
    env = {"GIT_ALLOW_PROTOCOL": "file"} if local_only else {}
    try:
        _talk(repo, "fetch", remote, args, _patience(_REACH_SECONDS), lambda _: None, env)
    except RemoteError as error:
        if local_only and re.search(r"transport '.*' not allowed", str(error)):
            return False
        raise
    return True


def _all_branches(remote: str) -> str:
    return f"+refs/heads/*:refs/remotes/{remote}/*"


def _transfer(
    repo: Repository, action: str, options: tuple[str, ...], remote: str, refspec: str, progress: Progress
) -> None:
    args = (action, "--progress", "--recurse-submodules=no", *options, "--", remote, refspec)
    _talk(repo, action, remote, args, _patience(_QUIET_SECONDS), progress, {})


def _talk(
    repo: Repository,
    action: str,
    remote: str,
    args: tuple[str, ...],
    patience: float,
    progress: Progress,
    env: Mapping[str, str],
) -> None:
    secrets = Secrets(repo)
    fixed = {"mirror": "false", "pruneTags": "false", "fetch": _all_branches(remote)}
    own = ((f"remote.{remote}.{key}", value) for key, value in fixed.items())
    lines: deque[str] = deque(maxlen=200)
    started = heard = time.monotonic()
    rest = b""
    with closing(repo.git.follow(*args, env={**_ENVIRONMENT, **env}, settings=[*_SETTINGS, *own])) as events:
        for event in events:
            if isinstance(event, int):
                if event:
                    raise explain(action, remote, [*lines, secrets.hide(rest.decode(errors="replace"))])
                return
            # Only whole lines are passed on: half a secret would not be recognised.
            *whole, rest = re.split(rb"[\r\n]", rest[:_LONGEST_LINE] + event)
            for line in filter(None, (secrets.hide(each.decode(errors="replace")).strip() for each in whole)):
                lines.append(line)
                if METER.match(line):
                    progress(line)
            now = time.monotonic()
            heard = now if event else heard
            if now - heard > patience or now - started > patience * _TOTAL_FACTOR:
                doubt = " The push may have arrived; the next sync will tell." * (action == "push")
                raise RemoteError(
                    f"the {action} timed out after {now - started:.0f} s: {remote} did not answer.{doubt} "
                    "Check the network, then sync again; MEMTUI_SYNC_TIMEOUT sets the seconds to wait"
                )


def _patience(usual: float) -> float:
    typed = os.environ.get("MEMTUI_SYNC_TIMEOUT")
    with suppress(ValueError):
        if (seconds := float(typed or usual)) > 0:
            return seconds
    raise UsageError(f"MEMTUI_SYNC_TIMEOUT must be a number of seconds above 0, not '{typed}'")
