"""Fetches and pushes through the git program, so that the user's credentials work. Nothing here can prompt."""

import base64
import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from urllib.parse import unquote

from memtui.errors import UsageError
from memtui.git.remote import RemoteError, Upstream, fetch_marker
from memtui.git.repository import Repository
from memtui.git.runner import without_logins
from memtui.patterns import lazy_pattern

_HIDDEN = "[hidden]"
_SHORTEST = 6  # hiding a shorter one wherever it occurs would garble ordinary words
_LOGIN = lazy_pattern(r"://([^/\s]*)@")
_LABELLED = lazy_pattern(r"""((?:password|token|secret|api[_-]?key)=)["']?([^\s"';&\\]+)""", re.IGNORECASE)
_USER = lazy_pattern(r"""username=["']?([^\s"';&\\]+)""")
_HEADER = lazy_pattern(r"(authorization\s*[:=]\s*).+|\b((?:Basic|Bearer) )[\w+/=.~-]{12,}", re.IGNORECASE)


class Secrets:
    """Those in git's config, and whatever looks like one."""

    def __init__(self, repo: Repository) -> None:
        settings = repo.git.run("config", "-z", "--list", check=False).text.split("\0")
        found = {secret for setting in settings for secret in _secrets_in(setting) if len(secret) >= _SHORTEST}
        self._known = sorted(found, key=len, reverse=True)

    def hide(self, text: str) -> str:
        text = without_logins(text)
        for secret in self._known:
            text = text.replace(secret, _HIDDEN)
        text = _HEADER.sub(lambda match: (match[1] or match[2]) + _HIDDEN, text)
        return _LABELLED.sub(rf"\1{_HIDDEN}", text)


def _secrets_in(setting: str) -> Iterator[str]:
    key, _, value = setting.partition("\n")
    for login in _LOGIN.findall(setting):
        secret = login.partition(":")[2] or login
        yield from (secret, unquote(secret), _as_sent(unquote(login)))
    for _, secret in _LABELLED.findall(value):
        yield from (secret, *(_as_sent(f"{user}:{secret}") for user in _USER.findall(value)))
    if key.endswith(".extraheader") and (words := value.partition(":")[2].split()):
        yield words[-1]
        try:
            yield base64.b64decode(words[-1], validate=True).decode().partition(":")[2]
        except ValueError:
            return


def _as_sent(login: str) -> str:
    """A login as Basic authentication encodes it."""
    return base64.b64encode(login.encode(errors="replace")).decode()


_MOST_QUOTED = 12
METER = lazy_pattern(r"(remote: )?(\w+ing (objects|deltas)|Checking connectivity): +\d")
_CHATTER = lazy_pattern(r"(remote: )?Total \d+ \(delta|Delta compression|To |Done$|hint:")
_MOVED = lazy_pattern(r"\[rejected\]|cannot lock ref .* but expected|incorrect old value|reference already exists")
_NO_LOGIN = lazy_pattern(r"could not read (Username|Password)|unable to get password")
_BAD_LOGIN = lazy_pattern(r"Authentication failed|returned error: 40[13]|HTTP 40[13]")
_OFFLINE = lazy_pattern(
    r"Could(n't| not) (resolve|connect)|Failed to connect|unable to (connect|look up)|Network is unreachable"
    r"|No route to host|Connection (refused|reset|closed|timed out)|Operation timed out|Empty reply",
    re.IGNORECASE,
)
_NOT_FOUND = lazy_pattern(r"does not appear to be a git repository|repository .*not found", re.IGNORECASE)


class LoginRefused(RemoteError):
    def __init__(self, problem: str, next_step: str, had_login: bool) -> None:
        super().__init__(f"{problem}. {next_step}")
        self.problem, self.had_login = problem, had_login


class RemoteMoved(RemoteError):
    """The remote got a commit since the last fetch, so it turned the push down."""


def explain(action: str, remote: str, lines: Sequence[str]) -> RemoteError:
    """`lines` are what `git fetch` or `git push` printed, with the secrets hidden."""
    lines = [line for line in lines if not (METER.match(line) or _CHATTER.match(line))]
    from_server = [line.removeprefix("remote:").strip() for line in lines if line.startswith("remote:")]
    own = "\n".join(line for line in lines if not line.startswith("remote:"))
    by_hand = f"`git fetch {remote}` in the memory's folder"
    if action == "push" and _MOVED.search("\n".join(lines)):
        return RemoteMoved(f"{remote} got a new commit meanwhile; sync again")
    if verdict := re.search(r"\[remote rejected\] \((.*)\)", own):
        words = _quoted([*from_server, verdict[1]])
        return RemoteError(f"{remote} rejected the push. Put right what it names, then sync again. It said:{words}")
    if _NO_LOGIN.search(own):
        return LoginRefused(
            f"{remote} wants a login, and git has none stored for it",
            f"Set up a credential helper (`git help credentials`), log in once with {by_hand}, then sync again",
            had_login=False,
        )
    if _BAD_LOGIN.search(own):
        said = f" ({' '.join(filter(None, from_server))[:300]})" if any(from_server) else ""
        return LoginRefused(
            f"{remote} refused the login{said}",
            f"Renew the stored password or token, check that it may {action}, then sync again",
            had_login=True,
        )
    if "Host key verification failed" in own:
        return RemoteError(
            f"ssh does not trust the host key of {remote}. Run {by_hand} to see and check the key, then sync again"
        )
    if "Permission denied (" in own:
        return RemoteError(
            f"{remote} refused the ssh login. memtui cannot ask for a passphrase: load your key with `ssh-add`, "
            "then sync again"
        )
    if cause := _OFFLINE.search(own):
        return RemoteError(f"cannot reach {remote} ({cause[0].lower()}). Check the network, then sync again")
    if _NOT_FOUND.search(own):
        return RemoteError(
            f"there is no repository at the address of {remote}, or your login cannot see it. "
            f"Correct it with `git remote set-url {remote} URL`, then sync again"
        )
    return RemoteError(f"the {action} failed. Put right what git names, then sync again. It said:{_quoted(lines)}")


def _quoted(lines: Sequence[str]) -> str:
    return "".join(f"\n  {line[:500]}" for line in [line for line in lines if line][-_MOST_QUOTED:] or ["nothing"])


Progress = Callable[[str], None]

_TEAM = "refs/memtui/team/"
TEAM_REF = f"{_TEAM}decisions"
"""It is no branch, so no agent fetches or loads it."""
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


def fetch(repo: Repository, remote: str, progress: Progress, with_team: bool = False) -> None:
    """Bring all of the remote's branches, whatever refspecs are configured. Only tracking refs move."""
    options = ("--prune", "--no-tags", "--no-write-fetch-head", "--refmap=")
    # With a pattern, it is no error that nobody has shared anything yet.
    refspecs = [_all_branches(remote), *[f"+{_TEAM}*:{_TEAM}*"] * with_team]
    progress(f"Fetching from {remote}")
    for attempts_left in (2, 1, 0):
        try:
            _transfer(repo, "fetch", options, remote, refspecs, progress)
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
    _transfer(repo, "push", options, upstream.remote, [f"{commit}:refs/heads/{upstream.branch}"], progress)


def push_team(repo: Repository, remote: str, commit: str, progress: Progress) -> None:
    """Never forced."""
    progress(f"Sharing decisions with {remote}")
    _transfer(repo, "push", ("--porcelain", "--no-follow-tags"), remote, [f"{commit}:{TEAM_REF}"], progress)


def reach(repo: Repository, remote: str, local_only: bool) -> bool:
    """Ask the remote for its HEAD, which changes nothing. False if that needs the network and is not allowed to."""
    args = ("ls-remote", "--", remote, "HEAD")
    env = {"GIT_ALLOW_PROTOCOL": "file"} if local_only else {}
    try:
        _talk(repo, "fetch", remote, args, _timeout(_REACH_SECONDS), lambda _: None, env)
    except RemoteError as error:
        if local_only and re.search(r"transport '.*' not allowed", str(error)):
            return False
        raise
    return True


def _all_branches(remote: str) -> str:
    return f"+refs/heads/*:refs/remotes/{remote}/*"


def _transfer(
    repo: Repository, action: str, options: tuple[str, ...], remote: str, refspecs: Sequence[str], progress: Progress
) -> None:
    args = (action, "--progress", "--recurse-submodules=no", *options, "--", remote, *refspecs)
    _talk(repo, action, remote, args, _timeout(_QUIET_SECONDS), progress, {})


def _talk(
    repo: Repository,
    action: str,
    remote: str,
    args: tuple[str, ...],
    timeout: float,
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
            if now - heard > timeout or now - started > timeout * _TOTAL_FACTOR:
                doubt = " The push may have arrived; the next sync will tell." * (action == "push")
                raise RemoteError(
                    f"the {action} timed out after {now - started:.0f} s: {remote} did not answer.{doubt} "
                    "Check the network, then sync again; MEMTUI_SYNC_TIMEOUT sets the seconds to wait"
                )


def _timeout(usual: float) -> float:
    typed = os.environ.get("MEMTUI_SYNC_TIMEOUT")
    with suppress(ValueError):
        if (seconds := float(typed or usual)) > 0:
            return seconds
    raise UsageError(f"MEMTUI_SYNC_TIMEOUT must be a number of seconds above 0, not '{typed}'")
