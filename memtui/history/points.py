"""Points in a memory's history: found by revision or date, and the ones before and after."""

import re
from contextlib import closing, suppress
from datetime import datetime

from memtui.errors import Nothing, UsageError
from memtui.git import log
from memtui.git.objects import Commit
from memtui.git.repository import Repository
from memtui.history.timeline import parse_period

_DAYS = re.compile(r"\d{1,4}d")  # which could also be the start of a commit's id
_LIKE_A_DATE = re.compile(r"\d{1,4}[-/.]\d")
UNSHALLOW = "`git fetch --unshallow` gets the rest"


def find_point(repo: Repository, text: str) -> Commit:
    """The commit that a revision names, or the one that the memory was at when a day, month or moment ended."""
    if repo.head() is None:
        raise UsageError("this memory has no commits yet")
    if not _DAYS.fullmatch(text) or repo.target(f"refs/heads/{text}"):
        with suppress(UsageError):
            return log.commit(repo, repo.resolve(text))
    try:
        start, end = parse_period(text.lower() if text.isalpha() else text)
    except UsageError:
        if _LIKE_A_DATE.match(text):
            raise
        shallow = f" (it is a shallow clone; {UNSHALLOW})" * repo.is_shallow
        raise UsageError(
            f"'{text}' names no commit in this memory{shallow}, and is no date such as 2026-03-01, yesterday or 7d"
        ) from None
    return _last_before(repo, end + (start == end), text)


def _last_before(repo: Repository, end: float, text: str) -> Commit:
    earliest = None
    with closing(log.mainline(repo, repo.resolve("HEAD"))) as commits:
        for earliest in commits:
            if earliest.time < end:
                return earliest
    begins = f"it begins on {moment(earliest)}" if earliest else "it has no files"
    if repo.is_shallow:
        raise UsageError(f"this shallow clone does not reach back to {text}: {begins}; {UNSHALLOW}")
    raise UsageError(f"the memory does not reach back to {text}: {begins}")


def moment(commit: Commit) -> str:
    return f"{datetime.fromtimestamp(commit.time):%d %b %Y, %H:%M}".lstrip("0")


def earlier(repo: Repository, commit_id: str) -> Commit:
    """The state before this one. A merge is one step, as it was for the agent."""
    with closing(log.mainline(repo, commit_id)) as commits:
        if found := next((each for each in commits if each.id != commit_id), None):
            return found
    raise Nothing(f"this shallow clone ends here; {UNSHALLOW}" if repo.is_shallow else "this is the first commit")


def later(repo: Repository, commit_id: str, tip: str) -> Commit:
    """The next state on the way to `tip`, or `tip` itself if there is no way."""
    states = log.states(repo, tip, commit_id) if repo.contains(tip, commit_id) else []
    return log.commit(repo, next((each for each in states if repo.contains(each, commit_id)), tip))
