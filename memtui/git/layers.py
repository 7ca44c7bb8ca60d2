"""Changes a checkout's files, index and branch one after the other, with git's own commands and only git's own locks.

Each step compares before it swaps, and does nothing if somebody else came first. Whatever the agent does between two
steps, and wherever they stop, no work is lost: at worst part of the change is left uncommitted.
"""

import os
import stat
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memtui.git.landing_files import preserve
from memtui.git.objects import Entry, Person, identity
from memtui.git.obstacles import read_entry
from memtui.git.permissions import Permissions
from memtui.git.repository import Repository
from memtui.git.runner import NO_HOOKS
from memtui.system import put_in_place, replace_file


def staged_entries(repo: Repository, paths: Collection[str]) -> dict[str, Entry | None]:
    """What the index has at these paths."""
    found: dict[str, Entry | None] = dict.fromkeys(paths)
    for row in repo.git.run("ls-files", "--stage", "-z").text.split("\0"):
        fields, _, path = row.partition("\t")
        if path in found:
            mode, blob, _ = fields.split()
            found[path] = Entry(blob, int(mode, 8))
    return found


def swap_file(repo: Repository, path: str, old: bytes | None, new: bytes | None) -> bool:
    """Replace a file that holds `old`. None is no file."""
    file = repo.location.root / path
    draft, backup = (repo.git_dir / f"memtui-{name}-{os.getpid()}" for name in ("draft", "backup"))
    try:
        if old is None:
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("xb") as output:
                output.write(new or b"")
            return True
        preserve(file, backup)
        if _content(backup) != old:
            return False
        if new is None:
            file.unlink()
        else:
            replace_file(file, new, stat.S_IMODE(backup.stat().st_mode), draft)
        # No lock stops the agent from writing to a file. If it did so just now, the backup has its words.
        if _content(backup) != old:
            put_in_place(backup, file)
            return False
        return True
    except (FileExistsError, FileNotFoundError):
        return False
    finally:
        with suppress(OSError):
            backup.unlink()


def swap_staged(repo: Repository, old_tree: str, new_tree: str, with_files: bool) -> bool:
    """Where the two trees differ, go from one to the other in the index, and if asked on disk too."""
    folder, index = repo.location.folder, repo.git_dir / "index"

    def read_tree() -> bool:
        permissions = Permissions(folder, repo.differences(old_tree, new_tree) if with_files else {})
        # git makes the files anew. They start no more open than any of the old ones, and then get their own bits.
        git = replace(repo.git, umask=permissions.closed) if permissions.closed & 0o044 else repo.git
        index_bits = index.stat().st_mode if git is not repo.git else None
        options = ("-m", "-u" if with_files else "-i", "--no-recurse-submodules")
        if git.run("read-tree", *options, old_tree, new_tree, settings=NO_HOOKS, check=False).status:
            return False
        with suppress(FileNotFoundError):  # the agent may have removed one already
            if index_bits:
                index.chmod(index_bits)
            permissions.give_to(folder)
        return True

    if old_tree == new_tree or read_tree():
        return True
    # git takes a file with another date for a changed one until it has looked again.
    repo.git.run("update-index", "-q", "--ignore-submodules", "--refresh", settings=NO_HOOKS, check=False)
    return read_tree()


def swap_head(repo: Repository, old: str, new: str, reflog: str) -> bool:
    return not repo.git.run("update-ref", "-m", reflog, "HEAD", new, old, settings=NO_HOOKS, check=False).status


def write_commit(repo: Repository, tree: str, parent: str, message: str, author: Person, time: int) -> str:
    """Unsigned and past every hook, since either could stall. The same arguments give the same commit."""
    names = identity(Person(author.name or "unknown", author.email), time=time)
    text, encoding = message.encode(errors="replace"), ["i18n.commitEncoding=UTF-8"]
    return repo.git.run("commit-tree", "-p", parent, tree, stdin=text, env=names, settings=encoding).text


def _content(file: Path) -> bytes | None:
    return found[1] if (found := read_entry(file)) else None
