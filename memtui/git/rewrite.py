"""Takes a text out of commits that are memtui's own, and finds it in those that are not."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from memtui import cancel
from memtui.git import log
from memtui.git.objects import TREE_ENTRY
from memtui.git.repository import Repository, pygit2
from memtui.git.runner import NO_HOOKS, Git, GitError
from memtui.patterns import lazy_pattern
from memtui.system import remove_tree

OWN_REFS = "refs/memtui/"
_OTHERS = (f"--exclude={OWN_REFS}*", "--all")
_ID = lazy_pattern(r"(?<![0-9a-f])[0-9a-f]{40}(?![0-9a-f])")
_NAMES_ANCESTOR = lazy_pattern(rb"(?m)^((?:Reverts|Restores): )([0-9a-f]{40})$")
_Kind = pygit2.enums.ObjectType


def with_new_ids(text: str, new_ids: Mapping[str, str]) -> str:
    return _ID.sub(lambda found: new_ids.get(found[0], found[0]), text) if new_ids else text


def is_git_dir(folder: Path) -> bool:
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir() and (folder / "refs").is_dir()


class OwnObjects:
    """The part of a git directory that is memtui's: all of it, or if it is `shared`, what only memtui's refs reach."""

    def __init__(self, git_dir: Path, shared: bool = False) -> None:
        self.git_dir, self.shared = git_dir, shared
        self.git = Git(git_dir, git_dir)
        try:
            self._repo = pygit2.Repository(git_dir, pygit2.enums.RepositoryOpenFlag.NO_SEARCH)
        except (pygit2.GitError, OSError, ValueError, KeyError) as error:
            raise GitError(f"cannot open {git_dir}: {error}") from error

    def refs(self) -> dict[str, str]:
        only = (OWN_REFS,) if self.shared else ()
        rows = self.git.run("for-each-ref", "--format=%(objectname) %(refname) %(symref)", *only).text.split("\n")
        return {name: tip for tip, name, alias in (row.split(" ") for row in rows if row) if not alias}

    def listed(self, *options: str) -> list[str]:
        """The ids that `git rev-list` gives for memtui's part."""
        reach = (f"--glob={OWN_REFS}*", "--not", *_OTHERS) if self.shared else ("--all",)
        return [row[:40] for row in self.git.run("rev-list", *options, *reach, "--").text.split("\n") if row]

    def read(self, object_id: str) -> tuple[int, bytes]:
        cancel.check()
        try:
            kind, data = self._repo.odb.read(object_id)
        except (pygit2.GitError, OSError, ValueError, KeyError) as error:
            raise GitError(f"cannot read object {object_id[:12]} in {self.git_dir}") from error
        return int(kind), data

    def write(self, kind: int, data: bytes) -> str:
        try:
            return str(self._repo.odb.write(kind, data))
        except (pygit2.GitError, OSError, ValueError, KeyError) as error:
            raise GitError(f"cannot write in {self.git_dir}: {error}") from error

    def texts(self) -> Iterator[bytes]:
        """Every file, name and message in it, inflated. In a directory of memtui's, also those that nothing reaches."""
        every = ("cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
        for object_id in self.listed("--objects") if self.shared else self.git.run(*every).text.split():
            kind, data = self.read(object_id)
            if kind == _Kind.TREE:
                yield b"/".join(name for _, name, _ in TREE_ENTRY.findall(data))
            else:
                yield data if kind == _Kind.BLOB else data.partition(b"\n\n")[2]

    def move_refs(self, new_ids: Mapping[str, str], dropped: Collection[str] = ()) -> None:
        """In one transaction. A ref that is named after its commit gets the new name."""
        lines = []
        for name, old in self.refs().items():
            new, new_name = new_ids.get(old, old), with_new_ids(name, new_ids)
            if new_name != name:
                lines += [f"update {new_name} {new}\n", f"delete {name} {old}\n"]
            elif new != old:
                lines.append(f"update {name} {new} {old}\n")
            elif name in dropped:
                lines.append(f"delete {name} {old}\n")
        if lines:
            self.git.run("update-ref", "--stdin", stdin=os.fsencode("".join(lines)), settings=NO_HOOKS)

    def drop_unreachable(self) -> None:
        """Only for a directory that is all memtui's. Reflogs and indexes would keep the old objects alive."""
        assert not self.shared
        for folder in (self.git_dir, *self.git_dir.glob("worktrees/*")):
            remove_tree(folder / "logs", ignore_errors=True)
            for leftover in ("ORIG_HEAD", "FETCH_HEAD", "COMMIT_EDITMSG", "restoring"):
                (folder / leftover).unlink(missing_ok=True)
            if (folder / "index").exists():
                Git(folder, folder).run("read-tree", "HEAD", settings=NO_HOOKS)
        (self.git_dir / "objects" / "info" / "commit-graph").unlink(missing_ok=True)
        remove_tree(self.git_dir / "objects" / "info" / "commit-graphs", ignore_errors=True)
        self.git.run("repack", "-a", "-d", "-q", "-n", settings=("repack.writeBitmaps=false",))
        self.git.run("prune", "--expire=now")


class Rewrite:
    """Writes a copy of each commit without the text, and moves no ref. Doing it again gives the same ids."""

    def __init__(self, store: OwnObjects, clean: Callable[[bytes], bytes]) -> None:
        self._store, self._clean = store, clean
        self._own = set(store.listed("--objects"))
        self._done: dict[str, str] = {}
        self.new_ids: dict[str, str] = {}
        """For each commit that changed."""
        for commit in store.listed("--topo-order", "--reverse"):
            if (new := self._object(commit)) != commit:
                self.new_ids[commit] = new

    def _object(self, old: str) -> str:
        if old in self._own and old not in self._done:
            kind, data = self._store.read(old)
            change = self._commit if kind == _Kind.COMMIT else self._tree if kind == _Kind.TREE else self._clean
            self._done[old] = old if (new := change(data)) == data else self._store.write(kind, new)
        return self._done.get(old, old)

    def _tree(self, data: bytes) -> bytes:
        old = TREE_ENTRY.findall(data)
        names = b"/".join(name for _, name, _ in old)
        taken = set(names.split(b"/")) if self._clean(names) != names else None
        new = []
        for mode, name, target in old:
            if taken and (renamed := self._clean(name)) != name:
                while renamed in taken:
                    renamed = b"_" + renamed
                taken.add(name := renamed)
            new.append((mode, name, bytes.fromhex(self._object(target.hex()))))
        if new == old:
            return data
        new.sort(key=lambda entry: entry[1] + b"/" * (entry[0] == b"40000"))
        return b"".join(b"%s %s\0%s" % entry for entry in new)

    def _commit(self, data: bytes) -> bytes:
        head, _, message = data.partition(b"\n\n")
        fields = re.split(rb"\n(?! )", head)
        new = []
        for field in fields:
            name, _, value = field.partition(b" ")
            is_link = name in (b"tree", b"parent")
            new.append(b"%s %s" % (name, self._object(value.decode()).encode()) if is_link else field)
        words = _NAMES_ANCESTOR.sub(
            lambda found: found[1] + self.new_ids.get(found[2].decode(), found[2].decode()).encode(),
            self._clean(message),
        )
        if (new, words) == (fields, message):
            return data
        unsigned = (field for field in new if not field.startswith((b"gpgsig", b"mergetag")))
        return b"\n".join(unsigned) + b"\n\n" + words


class Holders(NamedTuple):
    commits: list[str]
    """Those that wrote a message or a version of a file with the text, oldest first."""
    branches: list[str]
    remotes: list[str]
    """As far as their tracking refs tell."""


def find_holders(repo: Repository, holds: Callable[[bytes], object]) -> Holders:
    """Where the repository's own history, its reflogs included, has the text in this memory."""
    options = ("--reflog", "--full-history", "--topo-order", "--reverse", "-m", "--root", "--raw", "--no-abbrev")
    plain = ("--no-renames", "--no-ext-diff", "--no-textconv", "--no-notes", "--format=%H", "-z")
    rows = repo.git.records("log", *_OTHERS, *options, *plain, "--", *log.scope(repo))
    commits: dict[str, None] = {}
    known: dict[str, bool] = {}
    commit = ""
    for row in (each.strip().decode() for each in rows):
        if row.startswith(":"):
            path, (_, mode, _, blob, _) = next(rows), row.split(" ")
            if mode in ("000000", "160000"):
                continue
            if blob not in known:
                known[blob] = bool(holds(repo.read(blob)))
            found = known[blob] or holds(path)
        else:
            commit = row[:40] or commit
            found = holds(repo.read(commit).partition(b"\n\n")[2])
        if found:
            commits[commit] = None
    names: set[str] = set()
    listed = list(commits)
    for start in range(0, len(listed), 200):
        filters = (f"--contains={each}" for each in listed[start : start + 200])
        names.update(repo.git.run("for-each-ref", "--format=%(refname)", *filters).text.split("\n"))
    branches = [name.removeprefix("refs/heads/") for name in names if name.startswith("refs/heads/")]
    remotes = {name.split("/")[2] for name in names if name.startswith("refs/remotes/")}
    return Holders(listed, sorted(branches), sorted(remotes))
