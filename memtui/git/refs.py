"""Branches, worktrees, and commits that nothing leads to."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from memtui.git.location import Location
from memtui.git.repository import Repository
from memtui.git.runner import NO_HOOKS, Git, MissingObject
from memtui.system import read_if_there, read_pointer, remove_tree

KEEP = "refs/memtui/keep/"


def unmerged_branches(repo: Repository, head: str) -> dict[str, str]:
    """The tip of each local or fetched branch that `head` does not contain, by its full name."""
    listing = repo.git.run(
        "for-each-ref",
        f"--no-merged={head}",
        "--format=%(objectname) %(refname) %(symref)",
        "refs/heads",
        "refs/remotes",
    )
    rows = (line.split(" ") for line in listing.text.split("\n") if line)
    return {name: tip for tip, name, alias in rows if not alias}


def fetched_tips(repo: Repository) -> list[str]:
    """What the last fetch brought, even from a place that has no tracking branch."""
    rows = (read_if_there(repo.git_dir / "FETCH_HEAD") or b"").splitlines()
    return [row[:40].decode(errors="replace") for row in rows]


def first_fetched(repo: Repository, commit_ids: Collection[str]) -> set[str]:
    """Those of the commits that came from a remote, and did not get there by a push from here."""
    if not commit_ids:
        return set()
    moves = repo.git.run("log", "--walk-reflogs", "--format=%H %gs", "-1000", "--remotes", "--", check=False)
    rows = [row.partition(" ") for row in moves.text.splitlines()]
    found = set()
    for commit_id in commit_ids:
        oldest = next((how for tip, _, how in reversed(rows) if repo.contains(tip, commit_id)), None)
        if oldest != "update by push" and (oldest or any(repo.contains(t, commit_id) for t in fetched_tips(repo))):
            found.add(commit_id)
    return found


def short_name(ref: str) -> str:
    return ref.removeprefix("refs/heads/").removeprefix("refs/remotes/")


def worktrees(repo: Repository) -> dict[str, Path]:
    """The folder of each linked worktree that is on a branch, by that branch's full name."""
    found = {}
    for record in (repo.common_dir / "worktrees").glob("*"):
        with suppress(OSError):
            head, pointer = (read_pointer(record / name) for name in ("HEAD", "gitdir"))
            folder = (record / pointer).parent.resolve()
            if head.startswith("ref: ") and folder.is_dir() and record != repo.git_dir:
                found[head.removeprefix("ref: ")] = folder
    return found


def open_worktree(repo: Repository, folder: Path) -> Repository:
    """The same memory in a linked worktree, wherever that lies."""
    git_dir = folder / read_pointer(folder / ".git")
    prefix = repo.location.prefix
    return Repository(Location(folder / prefix, git_dir.resolve(), prefix))


def keep(repo: Repository, commit_ids: Iterable[str]) -> None:
    """Protect commits from garbage collection."""
    if wanted := [each for each in commit_ids if not repo.has(KEEP + each)]:
        repo.git.run(
            "update-ref",
            "--stdin",
            stdin="".join(f"update {KEEP}{each} {each}\n" for each in wanted).encode(),
            settings=NO_HOOKS,
        )


def loose_commits(repo: Repository) -> list[str]:
    """Where a commit stays until git's housekeeping packs or prunes it."""
    found = []
    for file in (repo.common_dir / "objects").glob("[0-9a-f][0-9a-f]/*"):
        with suppress(MissingObject):
            if len(file.name) == 38 and repo.is_commit(file.parent.name + file.name):
                found.append(file.parent.name + file.name)
    return found


def pack_names(repo: Repository) -> list[str]:
    return sorted(file.stem for file in (repo.common_dir / "objects" / "pack").glob("*.pack"))


def all_commits(repo: Repository) -> list[str]:
    """Every commit that git has, reachable or not. It reads the header of every object."""
    rows = repo.git.records(
        "cat-file",
        "--batch-all-objects",
        "--unordered",
        "--buffer",
        "--batch-check=%(objecttype) %(objectname)",
        separator=b"\n",
    )
    return [row[7:].decode() for row in rows if row.startswith(b"commit ")]


def beyond(repo: Repository, commit_ids: Collection[str], *reach: str) -> list[str]:
    """Those of the commits that the revisions in `reach` do not lead to."""
    if not commit_ids:
        return []
    listing = "\n".join([*commit_ids, ""]).encode()
    found = repo.git.run("rev-list", "--ignore-missing", "--stdin", "--not", *reach, "--", stdin=listing).text.split()
    wanted = set(found).intersection(commit_ids)
    return [each for each in found if each in wanted]


_REPOSITORY_MODE = "160000"


def add_worktree(repo: Repository, folder: Path, branch: str, start: str) -> None:
    repo.git.run("worktree", "add", "--quiet", "--no-track", "-b", branch, str(folder), start, settings=NO_HOOKS)


def remove_worktree(repo: Repository, folder: Path) -> None:
    """Whatever state it is in. Unlike `git worktree prune`, this leaves the records of other worktrees alone."""
    remove_tree(folder, ignore_errors=True)
    repo.git.run("worktree", "remove", "--force", "--force", str(folder), check=False)


def set_branch(repo: Repository, branch: str, commit_id: str | None) -> None:
    """None deletes it."""
    ref = f"refs/heads/{branch}"
    repo.git.run("update-ref", *((ref, commit_id) if commit_id else ("-d", ref)), settings=NO_HOOKS)


def tree_on_disk(inner: Repository, base: str, left_out: Sequence[str]) -> str:
    """Stage everything in a worktree and return its tree. The paths in `left_out` stay as `base` has them."""
    git = Git(inner.location.root, inner.git_dir)
    git.run("add", "--all")
    if left_out:
        git.run("reset", "--quiet", base, "--", *(inner.location.prefix + path for path in left_out))
    return git.run("write-tree").text


def unstage_new_repositories(inner: Repository, base: str) -> list[str]:
    """Their paths. Of a repository within a worktree, git stages only a commit id, and none of its files."""
    git = Git(inner.location.root, inner.git_dir)
    fields = git.run("diff-index", "--cached", "--ignore-submodules=none", "-z", base, "--").text.split("\0")
    modes = (entry.lstrip(":").split()[:2] for entry in fields[:-1:2])
    paths = [path for (old, new), path in zip(modes, fields[1::2], strict=True) if old != new == _REPOSITORY_MODE]
    if paths:
        git.run("update-index", "--force-remove", "--", *paths)
    return paths
