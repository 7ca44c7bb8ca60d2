"""Reads refs, trees and blobs in this process, through libgit2."""

import os
import re
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import Literal, NamedTuple

from memtui.errors import UsageError
from memtui.git.location import Location, UnsupportedFormat
from memtui.git.objects import EXECUTABLE, FILE, FOLDER, SUBMODULE, SYMLINK, Entry
from memtui.git.runner import Git, GitError, MissingObject
from memtui.patterns import lazy_pattern

__all__ = ["pygit2"]


@contextmanager
def _without_certificates() -> Iterator[None]:
    """pygit2 parses the system's certificates as it is imported. Only the git program goes online here."""
    none = {"SSL_CERT_FILE": os.devnull, "SSL_CERT_DIR": str(Path(__file__).parent)}
    before = {name: os.environ[name] for name in none if name in os.environ}
    os.environ.update(none)
    try:
        yield
    finally:
        for name in none:
            del os.environ[name]
        os.environ.update(before)


with _without_certificates():
    import pygit2

# The defaults would keep most of a large repository in memory.
pygit2.settings.cache_max_size(8 << 20)
pygit2.settings.mwindow_size = 4 << 20
pygit2.settings.mwindow_mapped_limit = 16 << 20


DEEPEST_FOLDER, MOST_ENTRIES = 100, 200_000
_FEW_OBJECTS = 1000


class Tally:
    """Counts the files and folders of one walk, and ends it past a limit."""

    def __init__(self) -> None:
        self._entries = 0

    def enter(self, folder: str, entries: int) -> None:
        """`folder` is empty or ends with a slash."""
        self._entries += entries
        if self._entries > MOST_ENTRIES:
            raise UsageError(f"this memory has over {MOST_ENTRIES:,} files and folders, more than memtui reads")
        if folder.count("/") > DEEPEST_FOLDER:
            top = folder.partition("/")[0]
            raise UsageError(f"the folders in {top}/ are over {DEEPEST_FOLDER} deep, more than memtui reads")


EntryPair = tuple[Entry | None, Entry | None]
_UNREADABLE = (KeyError, ValueError, OSError, pygit2.GitError)
_TREE_ROW = lazy_pattern(rb"([0-7]{1,8}) ([^\0]*+)\0(.{20})", re.DOTALL)
_CLASSIC = {"extensions.objectFormat": "sha1", "extensions.refStorage": "files"}
_FROM_HEAD = lazy_pattern(r"(?:HEAD|@)(?=$|[~^])")


@contextmanager
def _reading(object_id: str) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        raise MissingObject(object_id) from error


def foreign_format(location: Location) -> str | None:
    """The name of the repository's format, unless it is git's classic one: SHA-1 ids, and refs in files."""
    if location.common_dir is None:
        return None
    try:
        config = pygit2.Config(str(location.common_dir / "config"))
        hashes, refs = (str(config[key]) if key in config else usual for key, usual in _CLASSIC.items())
    except _UNREADABLE:
        return None  # opening it tells what is wrong
    if hashes != "sha1":
        return hashes.upper().replace("SHA", "SHA-")
    return None if refs == "files" else refs.partition(":")[0]


class Repository:
    """A repository seen from one location: every path is relative to that location's folder."""

    def __init__(self, location: Location, side_branch: str | None = None) -> None:
        """With `side_branch`, a branch that is not checked out stands in for HEAD."""
        if location.git_dir is None:
            raise UsageError(f"{location.folder} is not a git repository")
        if name := foreign_format(location):  # some builds of libgit2 would open it, and we would misread it
            raise UnsupportedFormat(location.root, name)
        self.location, self.side_branch = location, side_branch
        self.git_dir: Path = location.git_dir
        self.common_dir: Path = location.common_dir or location.git_dir
        self._sizes: dict[str, int] = {}
        self._sizing = Lock()
        self._folders = _Folders(self)
        self._last_files: _Files | None = None
        self.git = Git(location.root, location.git_dir)
        try:
            self._repo = pygit2.Repository(location.git_dir, pygit2.enums.RepositoryOpenFlag.NO_SEARCH)
            self._odb = self._repo.odb
        except (pygit2.GitError, OSError, ValueError, KeyError) as error:
            raise UsageError(f"cannot open the git repository in {location.root}: {error}") from error

    def head(self) -> str | None:
        """The commit that is checked out, or None before the first one."""
        if self.side_branch:
            if tip := self.target(f"refs/heads/{self.side_branch}"):
                return tip
            raise GitError(f"the branch {self.side_branch} is no longer there")
        try:
            return None if self._repo.head_is_unborn else str(self._repo.head.target)
        except (pygit2.GitError, KeyError, OSError) as error:
            if not self.location.root.is_dir():
                raise GitError(self.location.vanished) from error
            raise GitError(f"cannot read HEAD in {self.location.root}: {error}") from error

    def target(self, ref: str) -> str | None:
        """What the ref of exactly this name points to."""
        try:
            return str(self._repo.references[ref].resolve().target)
        except (KeyError, ValueError, OSError, pygit2.GitError):
            return None

    @property
    def is_shallow(self) -> bool:
        return (self.common_dir / "shallow").exists()

    def has_lost_parents(self, commit_id: str) -> bool:
        """Whether a shallow clone ends at this commit, although the history does not."""
        return self.is_shallow and b"\nparent " in self.read(commit_id).partition(b"\n\n")[0]

    def setting(self, key: str) -> str | None:
        try:
            return str(self._repo.config[key])
        except (KeyError, ValueError, pygit2.GitError):
            return None

    def is_off(self, key: str) -> bool:
        """Whether the setting is there, and git would read it as false."""
        try:
            return not self._repo.config.get_bool(key)
        except (KeyError, ValueError, pygit2.GitError):
            return False

    def setting_names(self) -> list[str]:
        try:
            return [entry.name for entry in self._repo.config]
        except UnicodeDecodeError:  # pygit2 takes only UTF-8 names
            return self.git.run("config", "-z", "--name-only", "--list").text.split("\0")[:-1]

    def resolve(self, revision: str) -> str:
        """The full id of the commit that `revision` names."""
        if self.side_branch and (start := _FROM_HEAD.match(revision)):
            revision = f"{self.head()}{revision[start.end() :]}"
        try:
            return str(self._repo.revparse_single(revision).peel(pygit2.Commit).id)
        except (KeyError, ValueError, TypeError, pygit2.GitError) as error:
            if self.head() is None:
                raise UsageError("this memory has no commits yet") from error
            hint = " (it is a shallow clone)" if self.is_shallow else ""
            raise UsageError(f"'{revision}' names no commit in this memory{hint}") from error

    def has(self, revision: str) -> bool:
        try:
            return bool(self.resolve(revision))
        except UsageError:
            return False

    def contains(self, tip: str, commit_id: str) -> bool:
        """Whether the commit is `tip` or one of its ancestors."""
        try:
            return tip == commit_id or self._repo.descendant_of(tip, commit_id)
        except (KeyError, ValueError, pygit2.GitError):
            return False

    def merge_base(self, first: str, second: str) -> str | None:
        with _reading(second):
            return str(found) if (found := self._repo.merge_base(first, second)) else None

    def is_commit(self, object_id: str) -> bool:
        with _reading(object_id):
            return self._repo.odb.read_header(object_id)[0] == pygit2.enums.ObjectType.COMMIT

    def message(self, commit_id: str) -> str:
        with _reading(commit_id):
            return self._repo[commit_id].peel(pygit2.Commit).raw_message.decode(errors="surrogateescape")

    def files(self, commit_id: str | None) -> Mapping[str, Entry]:
        if (tree := self._tree(commit_id)) is None:
            return {}
        files = self._last_files  # several readers in a row ask for the same tree, and a large one is slow to list
        if files is None or files.id != tree.id:
            files = self._last_files = _Files(tree, self._folders)
        return files

    def walk(self, commit_id: str | None, enter: Callable[[str], bool] = bool) -> Iterator[tuple[str, Entry]]:
        """The files one by one, looking only into the folders that `enter` accepts. Those end in a slash."""
        if (tree := self._tree(commit_id)) is not None:
            for run in self._folders.runs(str(tree.id), enter):
                yield from run.items()

    def entry(self, commit_id: str, path: str) -> Entry | None:
        """One file, without listing the others."""
        if not (path.isprintable() and (tree := self._tree(commit_id)) is not None):
            return self.files(commit_id).get(path)
        with _reading(commit_id):
            return _as_entry(tree[path]) if path and path in tree else None

    def read(self, blob_id: str) -> bytes:
        try:  # not `_reading`, which costs as much as the read
            return self._odb.read(blob_id)[1]
        except _UNREADABLE as error:
            raise MissingObject(blob_id) from error

    def size(self, blob_id: str) -> int:
        if (size := self._sizes.get(blob_id)) is None:
            try:
                size = self._sizes[blob_id] = self._odb.read_header(blob_id)[1]
            except _UNREADABLE as error:
                raise MissingObject(blob_id) from error
        return size

    def sizes(self, blob_ids: Sequence[str]) -> list[int | None]:
        """None for one that cannot be read. For many, git is several times faster, and leaves other threads be."""
        with self._sizing:
            if len(unknown := [each for each in blob_ids if each not in self._sizes]) > _FEW_OBJECTS:
                command, listing = ("cat-file", "--buffer", "--batch-check"), "\n".join([*unknown, ""]).encode()
                answer = self.git.run(*command, stdin=listing, env={"GIT_NO_REPLACE_OBJECTS": "1"}, check=False)
                rows = map(str.split, answer.output.decode().split("\n")[:-1])
                self.learn_sizes((row[0], int(row[2])) for row in rows if len(row) == 3)
        for blob_id in unknown:
            if blob_id not in self._sizes:
                with suppress(MissingObject):
                    self.size(blob_id)
        return list(map(self._sizes.get, blob_ids))

    def learn_sizes(self, sizes: Iterable[tuple[str, int]]) -> None:
        self._sizes.update(sizes)

    def tree_id(self, commit_id: str) -> str:
        """The id of a commit's root tree, whatever the location's prefix."""
        with _reading(commit_id):
            return str(self._repo[commit_id].peel(pygit2.Tree).id)

    def write_object(self, kind: Literal["blob", "tree", "commit"], data: bytes) -> str:
        try:
            return str(self._repo.odb.write(pygit2.enums.ObjectType[kind.upper()], data))
        except (pygit2.GitError, OSError, KeyError, ValueError) as error:
            raise GitError(f"cannot write to the repository in {self.location.root}: {error}") from error

    def differences(self, old: str | None, new: str | None) -> dict[str, EntryPair]:
        """Each path that differs between two commits, with its entry on either side."""
        trees = self._tree(old), self._tree(new)
        with _reading(new or ""):
            return dict(sorted(pair for pair in _differences(*trees, "", Tally()) if self.location.includes(pair[0])))

    def _tree(self, commit_id: str | None) -> pygit2.Tree | None:
        if commit_id is None:
            return None
        with _reading(commit_id):
            tree = self._repo[commit_id].peel(pygit2.Tree)
            if not (prefix := self.location.prefix.rstrip("/")):
                return tree
            return _as_tree(tree[prefix]) if prefix in tree else None


class _Folder(NamedTuple):
    tree_id: str
    entries: int
    parts: list[dict[str, Entry] | tuple[str, str]]
    """In git's order: runs of files by path, and between them each folder's path and tree id."""


class _Folders:
    """Parses trees itself, which is several times faster than an object of pygit2's for each file.

    It keeps each folder as it was last read, since two commits have nearly all of theirs in common.
    """

    def __init__(self, repo: Repository) -> None:
        self._read, self.includes = repo.read, repo.location.includes
        self._last: dict[str, _Folder] = {}

    def runs(self, root: str, enter: Callable[[str], bool]) -> Iterator[dict[str, Entry]]:
        tally, waiting = Tally(), list[dict[str, Entry] | tuple[str, str]]([("", root)])
        while waiting:
            if isinstance(part := waiting.pop(), dict):
                yield part
            elif not part[0] or enter(part[0]):
                waiting += reversed(self._folder(*part, tally).parts)

    def _folder(self, prefix: str, tree_id: str, tally: Tally) -> _Folder:
        if (folder := self._last.get(prefix)) and folder.tree_id == tree_id:
            tally.enter(prefix, folder.entries)
            return folder
        rows, files = _TREE_ROW.findall(self._read(tree_id)), dict[str, Entry]()
        tally.enter(prefix, len(rows))
        folder = _Folder(tree_id, len(rows), [files])
        for written, name, raw_id in rows:
            path = prefix + name.decode("utf-8", "surrogateescape")
            if not (prefix or self.includes(path)):
                continue
            if (mode := _mode(written)) == FOLDER:
                folder.parts.extend([(f"{path}/", raw_id.hex()), files := {}])
            else:
                files[path] = tuple.__new__(Entry, (raw_id.hex(), mode))  # twice as fast as calling the class
        self._last[prefix] = folder
        return folder


class _Files(Mapping[str, Entry]):
    """A tree's files by path. Looking one up does not list them all."""

    def __init__(self, tree: pygit2.Tree, folders: _Folders) -> None:
        self.id = tree.id
        self._tree, self._folders, self._includes = tree, folders, folders.includes

    @cached_property
    def _listing(self) -> dict[str, Entry]:
        listing: dict[str, Entry] = {}
        for run in self._folders.runs(str(self.id), bool):
            listing |= run
        return listing

    def __getitem__(self, path: str) -> Entry:
        if "_listing" in self.__dict__ or "/" in path or not path.isascii():
            return self._listing[path]
        entry = _as_entry(self._tree[path]) if path.isprintable() and path and path in self._tree else None
        if entry is None or not self._includes(path):
            raise KeyError(path)
        return entry

    def __iter__(self) -> Iterator[str]:
        return iter(self._listing)

    def items(self) -> ItemsView[str, Entry]:
        return self._listing.items()

    def __len__(self) -> int:
        return len(self._listing)

    def __contains__(self, path: object) -> bool:
        return path in self._listing if "_listing" in self.__dict__ else super().__contains__(path)


@lru_cache(64)
def _mode(written: bytes) -> int:
    """As git reads it: old trees have modes such as 100664."""
    mode = int(written, 8)
    kind = mode & 0o170000
    return kind if kind in (FOLDER, SYMLINK, SUBMODULE) else EXECUTABLE if mode & 0o100 else FILE


def _name(item: pygit2.Object) -> str:
    return (item.raw_name or b"").decode(errors="surrogateescape")


def _as_tree(item: pygit2.Object | None) -> pygit2.Tree | None:
    return item if isinstance(item, pygit2.Tree) else None


def _as_entry(item: pygit2.Object | None) -> Entry | None:
    if item is None or (mode := int(item.filemode)) == FOLDER:
        return None
    return Entry(str(item.id), mode)


def _differences(
    old: pygit2.Tree | None, new: pygit2.Tree | None, prefix: str, tally: Tally
) -> Iterator[tuple[str, EntryPair]]:
    # libgit2's own diff visits every file; this skips the folders that are the same.
    before, after = ({_name(item): item for item in tree} if tree is not None else {} for tree in (old, new))
    tally.enter(prefix, max(len(before), len(after)))
    for name in before.keys() | after.keys():
        left, right = before.get(name), after.get(name)
        if left is not None and right is not None and left.id == right.id and left.filemode == right.filemode:
            continue
        if (pair := (_as_entry(left), _as_entry(right))) != (None, None):
            yield prefix + name, pair
        if isinstance(left, pygit2.Tree) or isinstance(right, pygit2.Tree):
            yield from _differences(_as_tree(left), _as_tree(right), f"{prefix}{name}/", tally)
