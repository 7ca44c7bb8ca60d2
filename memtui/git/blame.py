"""Which commit last changed a file, and which commits are the main line of history."""

from collections.abc import Generator
from contextlib import closing

from memtui.git.log import literal_path
from memtui.git.repository import Repository

# A walk reads each tree once, so git's large default caches cost memory and save no time.
_SMALL_CACHES = ("core.packedGitLimit=32m", "core.packedGitWindowSize=8m", "core.deltaBaseCacheLimit=16m")


def last_change(repo: Repository, tip: str, path: str) -> str | None:
    return repo.git.run("rev-list", "-1", tip, "--", literal_path(repo, path), settings=_SMALL_CACHES).text or None


def main_line(repo: Repository, tip: str) -> Generator[tuple[int, str], None, None]:
    """Each first parent with the time when it was authored, newest first."""
    scope = [literal_path(repo, "")] if repo.location.prefix else []
    args = ("rev-list", "--first-parent", "--format=%at %H", tip, "--", *scope)
    with closing(repo.git.records(*args, separator=b"\n")) as records:
        for record in records:
            time, _, commit = record.decode().partition(" ")
            if time.isdigit():
                yield int(time), commit
