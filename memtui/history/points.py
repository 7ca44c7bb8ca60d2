"""Points in a memory's history, found by revision or date."""

from contextlib import closing, suppress

from memtui import wording
from memtui.errors import UsageError
from memtui.git import log
from memtui.git.objects import Commit
from memtui.git.repository import Repository
from memtui.history.timeline import parse_period
from memtui.patterns import lazy_pattern

_DAYS = lazy_pattern(r"\d{1,4}d")  # "7d" could also be the start of a commit's id.
_LIKE_A_DATE = lazy_pattern(r"\d{1,4}[-/.]\d")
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
    begins = f"it begins on {wording.moment(earliest.time)}" if earliest else "it has no files"
    if repo.is_shallow:
        raise UsageError(f"this shallow clone does not reach back to {text}: {begins}; {UNSHALLOW}")
    raise UsageError(f"the memory does not reach back to {text}: {begins}")
