"""Writes trees. They are encoded here because libgit2's builder takes only UTF-8 names."""

import re
from collections.abc import Mapping

from memtui.git.objects import FOLDER, SUBMODULE, TREE_ENTRY, Entry
from memtui.git.repository import Repository
from memtui.git.runner import GitError
from memtui.patterns import lazy_pattern

# The last alternative is what Windows and macOS also take for `.git`.
_FORBIDDEN = lazy_pattern(r"(^|/)(|\.\.?|(\.git|git~1)[. ]*)(/|\Z)|\0", re.IGNORECASE)

_Items = dict[bytes, tuple[int, bytes]]


def write_tree(
    repo: Repository, base: str | None, changes: Mapping[str, Entry | None], contents: Mapping[str, bytes]
) -> str:
    """The root tree of the commit `base` with `changes` applied. `contents` has, by id, the blobs that git lacks."""
    for path in changes:
        if _FORBIDDEN.search(path):
            raise GitError(f"git cannot store a file named '{path}'")
    for blob in {entry.id for entry in changes.values() if entry and entry.mode != SUBMODULE}:
        if blob not in contents:
            repo.size(blob)  # raises if it is missing
        elif repo.write_object("blob", contents[blob]) != blob:
            raise ValueError(f"the bytes given for blob {blob} have another id")
    rooted = {(repo.location.prefix + path).encode(errors="surrogateescape"): entry for path, entry in changes.items()}
    return _store(repo, _changed(repo, repo.tree_id(base) if base else None, rooted, b""))


def _changed(repo: Repository, tree: str | None, changes: Mapping[bytes, Entry | None], folder: bytes) -> _Items:
    items = {name: (int(mode, 8), raw) for mode, name, raw in TREE_ENTRY.findall(repo.read(tree) if tree else b"")}
    files: dict[bytes, Entry] = {}
    below: dict[bytes, dict[bytes, Entry | None]] = {}
    # Removals, then folders, then new files: a file may take the name of a folder that goes, and the reverse.
    for path, entry in changes.items():
        name, _, rest = path.partition(b"/")
        if rest:
            below.setdefault(name, {})[rest] = entry
        elif entry:
            files[name] = entry
        elif name in items and items[name][0] != FOLDER:
            del items[name]
    for name, inner in below.items():
        mode, raw = items.get(name, (FOLDER, b""))
        if mode != FOLDER:
            if any(inner.values()):
                raise _clash(folder + name)
        elif children := _changed(repo, raw.hex(), inner, folder + name + b"/"):
            items[name] = FOLDER, bytes.fromhex(_store(repo, children))
        else:
            items.pop(name, None)
    for name, entry in files.items():
        if name in items and items[name][0] == FOLDER:
            raise _clash(folder + name)
        items[name] = entry.mode, bytes.fromhex(entry.id)
    return items


def _store(repo: Repository, items: _Items) -> str:
    names = sorted(items, key=lambda name: name + b"/" if items[name][0] == FOLDER else name)
    return repo.write_object("tree", b"".join(b"%o %s\0%s" % (items[name][0], name, items[name][1]) for name in names))


def _clash(path: bytes) -> GitError:
    return GitError(f"{path.decode(errors='surrogateescape')} cannot be both a file and a folder")
