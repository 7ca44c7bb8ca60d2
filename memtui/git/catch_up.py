"""Carries a prepared change over to a newer commit and index. It starts no program, to outrun a busy agent."""

from collections.abc import Mapping
from pathlib import Path

from memtui.git.objects import Entry
from memtui.git.obstacles import parents
from memtui.git.repository import EntryPair, Repository, pygit2
from memtui.git.trees import write_tree


def rebased(repo: Repository, old: str, new: str, onto: str, changes: Mapping[str, EntryPair]) -> str | None:
    """The commit `new` with the parent `onto`, unless it is signed or a merge, or both changed one path.

    The files are then the same as if the other commits had come just after it. `repo` is seen from its root.
    """
    header, gap, message = repo.read(new).partition(b"\n\n")
    _, parent, *rest = header.split(b"\n")
    if parent != f"parent {old}".encode() or any(line.startswith((b"parent ", b"gpgsig")) for line in rest):
        return None
    theirs = repo.differences(old, onto).keys()
    for paths, others in ((theirs, changes.keys()), (changes.keys(), theirs)):
        if any(each in others for path in paths for each in (path, *parents(path))):
            return None
    tree = write_tree(repo, onto, {path: entry for path, (_, entry) in changes.items()}, {})
    return repo.write_object("commit", b"\n".join([f"tree {tree}\nparent {onto}".encode(), *rest]) + gap + message)


def change_index(file: Path, changes: Mapping[str, EntryPair]) -> bool:
    """False, with the file as it was, unless it has the old entries and libgit2 can write its kind of index."""
    try:
        index = pygit2.Index(str(file))
        if index.conflicts or any(_entry(index, path) != old for path, (old, _) in changes.items()):
            return False
        for path, (old, _) in changes.items():
            if old:
                index.remove(path)
        for path, (_, new) in changes.items():
            if new:
                index.add(pygit2.IndexEntry(path, pygit2.Oid(hex=new.id), pygit2.enums.FileMode(new.mode)))
        index.write()
    except (pygit2.GitError, OSError, ValueError, KeyError):
        return False
    return True


def _entry(index: pygit2.Index, path: str) -> Entry | None:
    return Entry(str(index[path].id), int(index[path].mode)) if path in index else None
