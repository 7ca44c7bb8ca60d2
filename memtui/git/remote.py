"""Which remote a branch belongs to, when it was last heard from, and how the branch stands to it, all offline."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from memtui import wording
from memtui.git import log
from memtui.git.checkout import current_branch
from memtui.git.objects import Commit
from memtui.git.repository import Repository
from memtui.git.runner import GitError


class RemoteError(GitError):
    """The remote could not be used. The message has the next step, and no secret."""


class Upstream(NamedTuple):
    """Where the checked-out branch goes."""

    remote: str
    branch: str
    """Its name on the remote."""
    is_configured: bool

    @property
    def name(self) -> str:
        return f"{self.remote}/{self.branch}"

    @property
    def ref(self) -> str:
        return f"refs/remotes/{self.name}"


def remote_name(repo: Repository) -> str | None:
    """The current branch's remote, else origin, else the only one."""
    names = remote_names(repo)
    for name in (repo.setting(f"branch.{current_branch(repo)}.remote"), "origin"):
        if name in names:
            return name
    return names.pop() if len(names) == 1 else None


def find_upstream(repo: Repository) -> Upstream:
    root = repo.location.root
    if (branch := current_branch(repo)) is None:
        raise RemoteError(f"HEAD is detached in {root}, so there is no branch to sync; check one out there first")
    if (remote := remote_name(repo)) is None:
        if repo.location.history != "own":
            raise RemoteError("this memory has no git history of its own, so there is nothing to sync with")
        if remote_names(repo):
            raise RemoteError(
                f"this memory has several remotes; choose one with `git push -u REMOTE {branch}` in {root}"
            )
        raise RemoteError(
            f"this memory has no remote, so there is nothing to sync with; to add one, run `git remote add origin URL` "
            f"in {root}"
        )
    followed = repo.setting(f"branch.{branch}.merge") or ""
    if repo.setting(f"branch.{branch}.remote") == remote and followed.startswith("refs/heads/"):
        return Upstream(remote, followed.removeprefix("refs/heads/"), is_configured=True)
    return Upstream(remote, branch, is_configured=False)


def last_fetch(repo: Repository) -> float | None:
    """When memtui, git or the agent last fetched with success, or else cloned."""
    times = []
    for file in (fetch_marker(repo), repo.git_dir / "FETCH_HEAD"):
        with suppress(OSError):
            if (info := file.stat()).st_size:  # a failed `git fetch` leaves FETCH_HEAD empty
                times.append(info.st_mtime)
    return max(times) if times else _clone_time(repo)


def fetch_marker(repo: Repository) -> Path:
    """Written after each fetch. FETCH_HEAD is left alone, because the agent's `git pull` may be about to read it."""
    return repo.common_dir / "memtui-fetched"


def remote_names(repo: Repository) -> set[str]:
    keys = (key for key in repo.setting_names() if key.startswith("remote.") and key.endswith(".url"))
    return {key.removeprefix("remote.").removesuffix(".url") for key in keys}


def _clone_time(repo: Repository) -> float | None:
    with suppress(OSError, ValueError, IndexError), (repo.common_dir / "logs" / "HEAD").open("rb") as reflog:
        entry, _, action = reflog.readline().partition(b"\t")
        if action.startswith(b"clone:"):
            return float(entry.split()[-2])
    return None


@dataclass(frozen=True)
class Standing:
    theirs: str | None
    """None if the remote does not have the branch yet."""
    base: str | None
    incoming: tuple[Commit, ...]
    outgoing: tuple[Commit, ...]


def standing(repo: Repository, upstream: Upstream, ours: str | None) -> Standing:
    """Raises where combining the two would be wrong: the remote is another memory, or has dropped commits."""
    root = repo.location.root
    theirs = repo.resolve(upstream.ref) if repo.has(upstream.ref) else None
    incoming, outgoing = _only_in(repo, theirs, ours), _only_in(repo, ours, theirs)
    if theirs is None:
        if upstream.is_configured and repo.git.run("for-each-ref", f"refs/remotes/{upstream.remote}/").text:
            raise RemoteError(
                f"{upstream.remote} no longer has the branch {upstream.branch}. In {root}, follow another with "
                f"`git branch -u {upstream.remote}/BRANCH`, or bring it back with `git push`"
            )
        return Standing(None, None, incoming, outgoing)
    if not (ours and outgoing):
        return Standing(theirs, ours, incoming, outgoing)
    take_theirs = (
        f"To take the remote's version and keep yours on a branch, run `git branch before-sync-{ours[:7]} && "
        f"git reset --keep {upstream.name}` in {root}"
    )
    if not (base := repo.git.run("merge-base", ours, theirs, check=False).text):
        check = "Run `git fetch --unshallow`" if repo.is_shallow else "Check the remote's address"
        raise RemoteError(
            f"{upstream.name} shares no history with this memory: it was replaced, or is another memory. "
            f"Nothing was changed. {check} first. {take_theirs}"
        )
    if dropped := len(outgoing) - _never_pushed(repo, upstream, ours, theirs):
        raise RemoteError(
            f"the history of {upstream.name} was rewritten: it dropped {wording.count(dropped, 'commit')} that this "
            f"memory has, which a sync would bring back. Nothing was changed. {take_theirs}"
        )
    return Standing(theirs, base, incoming, outgoing)


def _only_in(repo: Repository, tip: str | None, other: str | None) -> tuple[Commit, ...]:
    return tuple(log.walk(repo, tip, *([f"^{other}"] if other else ()))) if tip else ()


def _never_pushed(repo: Repository, upstream: Upstream, ours: str, theirs: str) -> int:
    """The tracking ref's reflog remembers where the remote has been, whoever fetched."""
    tips = {theirs.encode()}
    with suppress(OSError), (repo.common_dir / "logs" / upstream.ref).open("rb") as reflog:
        tips.update(tip for line in reflog for tip in line.split()[:2] if tip.strip(b"0"))
    excluded = b"".join(b"^%s\n" % tip for tip in tips)
    return int(repo.git.run("rev-list", "--count", "--ignore-missing", ours, "--stdin", "--", stdin=excluded).text)
