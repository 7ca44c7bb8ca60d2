"""How the local branch stands to the remote's, as of the last fetch."""

from contextlib import suppress
from dataclasses import dataclass

from memtui import wording
from memtui.git import log
from memtui.git.objects import Commit
from memtui.git.remote import RemoteError, Upstream
from memtui.git.repository import Repository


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
