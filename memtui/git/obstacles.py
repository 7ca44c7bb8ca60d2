"""What stands in the way of changing files in the checkout. Takes no lock and writes nothing."""

import os
import stat
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from memtui.git.checkout import current_branch, unfinished_operation
from memtui.git.objects import EXECUTABLE, FILE, SUBMODULE, SYMLINK, Entry, blob_id
from memtui.git.repository import Repository
from memtui.git.runner import GitError

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_NAMED = 5


class PathsInUse(GitError):
    def __init__(self, paths: Collection[str]) -> None:
        self.paths = sorted(paths)
        more = f" and {len(paths) - _NAMED} more" if len(paths) > _NAMED else ""
        super().__init__(
            f"this would overwrite uncommitted work in {', '.join(self.paths[:_NAMED])}{more}; "
            "wait for the agent to commit it, or commit or remove it yourself"
        )


def writable_branch(repo: Repository) -> str:
    """The branch that is checked out, if a commit can land on it."""
    root = repo.location.root
    if repo.location.history == "none" and not repo.location.stands_for:
        path, command = repo.location.path, repo.location.track_command
        raise GitError(f"{path} has no history, so a change could not be undone; track it first (`{command}`)")
    if repo.location.is_bare:
        raise GitError(f"{root} is a bare repository; clone it to change the memory")
    if operation := unfinished_operation(repo):
        raise GitError(f"a {operation} is unfinished in {root}; finish it, or run `git {operation} --abort` there")
    if (branch := current_branch(repo)) is None:
        raise GitError(f"HEAD is detached in {root}; check out a branch there first")
    if repo.setting("extensions.refStorage") not in (None, "files"):
        raise GitError(f"{root} keeps its branches in a format that memtui cannot write")
    for folder in (repo.git_dir, repo.common_dir / "objects", repo.common_dir / "refs" / "heads"):
        _check_writable(folder)
    return branch


def check_paths(repo: Repository, head: str | None, expected: Mapping[str, Entry | None], filters: bool = True) -> None:
    """Refuse unless the index and the disk hold exactly what `head` does at these paths, given from the root."""
    root = repo.location.root
    folders = {folder for path in expected for folder in parents(path)}
    present, in_use = _survey(root, folders, expected)
    for folder in present & {path.rpartition("/")[0] for path in (*expected, *(folders - present))}:
        _check_writable(root / folder)
    for path in staged_paths(repo, head):
        if path in expected or path in folders or any(folder in expected for folder in parents(path)):
            in_use.add(path)
    tracked = {path: entry for path, entry in expected.items() if entry}
    in_use |= tracked.keys() - matching_on_disk(repo, tracked, filters)
    for path in expected.keys() - tracked.keys():
        if path.rpartition("/")[0] in present:
            in_use.update(found for found in _files_at(root, path) if not _is_among(root, found, tracked))
    if in_use:
        raise PathsInUse({path.removeprefix(repo.location.prefix) for path in in_use})


def parents(path: str) -> Iterator[str]:
    """The folders above a path, innermost first, without the root."""
    while path := path.rpartition("/")[0]:
        yield path


def staged_paths(repo: Repository, commit: str | None) -> set[str]:
    """Where the index differs from `commit`."""
    options = ("--cached", "--name-only", "-z", "--no-renames", "--ignore-submodules=none")
    return set(repo.git.run("diff-index", *options, commit or EMPTY_TREE, "--").text.split("\0")) - {""}


def matching_on_disk(repo: Repository, entries: Mapping[str, Entry], filters: bool = True) -> set[str]:
    """The paths at which the disk holds just that entry. Contents are compared, since the index's dates can lie.

    Without `filters` none of the repository's is run, and a file that has one gets the benefit of the doubt.
    """
    alike = {FILE: FILE, EXECUTABLE: EXECUTABLE, SYMLINK: SYMLINK}
    for key, mode in (("core.fileMode", EXECUTABLE), ("core.symlinks", SYMLINK)):
        if repo.is_off(key):
            alike[mode] = FILE
    same, converted = set(), []
    root = repo.location.root
    for path, entry in entries.items():
        if entry.mode == SUBMODULE:  # git leaves a submodule's files alone
            same.add(path)
        elif (found := read_entry(root / path)) and alike[found[0]] == alike.get(entry.mode):
            if blob_id(found[1]) == entry.id:
                same.add(path)
            elif found[0] != SYMLINK:
                converted.append(path)
    if converted and not filters:
        same |= _filtered(repo, converted)
        converted = [path for path in converted if path not in same]
    if converted:  # line ends or a filter may explain the difference
        listing = "".join(f"{_quoted(path)}\n" for path in converted).encode()
        ids = repo.git.run("hash-object", "--stdin-paths", stdin=listing, check=False).text.split()
        same.update(path for path, found_id in zip(converted, ids, strict=False) if found_id == entries[path].id)
    return same


def _filtered(repo: Repository, paths: Collection[str]) -> set[str]:
    # Only `--all` tells a path without a filter from one whose filter is named "unspecified".
    listing = "".join(f"{path}\0" for path in paths).encode(errors="surrogateescape")
    fields = repo.git.run("check-attr", "--all", "-z", "--stdin", stdin=listing).text.split("\0")
    return {path for path, attribute in zip(fields[::3], fields[1::3], strict=False) if attribute == "filter"}


def read_entry(file: Path) -> tuple[int, bytes] | None:
    """The mode and bytes of a file or symlink."""
    try:
        mode = file.lstat().st_mode
        if stat.S_ISLNK(mode):
            return SYMLINK, os.fsencode(os.readlink(file))  # noqa: PTH115
        return (EXECUTABLE if mode & stat.S_IXUSR else FILE, file.read_bytes()) if stat.S_ISREG(mode) else None
    except OSError:
        return None


def _survey(root: Path, folders: set[str], expected: Mapping[str, Entry | None]) -> tuple[set[str], set[str]]:
    """The folders that exist, and the files that lie where a folder must go."""
    present, blocking = {""}, set()
    for folder in sorted(folders):
        if folder.rpartition("/")[0] not in present or expected.get(folder):
            continue
        if (root / folder).is_symlink():
            inside = min(path for path in expected if path.startswith(f"{folder}/"))
            raise GitError(f"{inside} is behind the symlink {folder}, and memtui writes through none")
        if (root / folder).is_dir():
            present.add(folder)
        elif (root / folder).exists():
            blocking.add(folder)
    return present, blocking


def _files_at(root: Path, path: str) -> Iterator[str]:
    if not os.path.lexists(file := root / path):
        return
    if file.is_dir() and not file.is_symlink():
        for child in file.iterdir():
            yield from _files_at(root, f"{path}/{child.name}")
    else:
        yield path


def _is_among(root: Path, path: str, tracked: Collection[str]) -> bool:
    """Where the file system ignores case, a file that is being renamed also answers to its new name."""
    return path in tracked or any(
        other.casefold() == path.casefold()
        and os.path.lexists(root / other)
        and os.path.samestat((root / other).lstat(), (root / path).lstat())
        for other in tracked
    )


def _check_writable(folder: Path) -> None:
    if folder.exists() and not os.access(folder, os.W_OK):
        raise GitError(f"{folder} is read-only")


def _quoted(path: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in path.encode(errors="surrogateescape")) + '"'
