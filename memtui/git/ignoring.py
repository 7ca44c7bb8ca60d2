"""What a repository's own ignore files name, committed or not."""

import os
from collections.abc import Collection

from memtui.git.repository import Repository


def ignored(repo: Repository, paths: Collection[str]) -> set[str]:
    """A path that git cannot judge, such as one beyond a symlink, counts as ignored."""
    inside = {f"./{repo.location.prefix}{path}": path for path in paths if not os.path.isabs(path)}  # noqa: PTH117
    listing = b"".join(name.encode(errors="surrogateescape") + b"\0" for name in inside)
    command, settings = ("check-ignore", "--no-index", "--stdin", "-z"), [f"core.excludesFile={os.devnull}"]
    result = repo.git.run(*command, stdin=listing, settings=settings, check=False)
    if result.status <= 1:
        return {inside[name.decode(errors="surrogateescape")] for name in result.output.split(b"\0") if name}
    if len(paths) == 1:
        return set(paths)
    return {each for path in paths for each in ignored(repo, [path])}
