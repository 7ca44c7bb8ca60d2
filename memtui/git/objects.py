"""git's objects as plain values."""

import hashlib
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from memtui.patterns import lazy_pattern

FILE, EXECUTABLE, SYMLINK, SUBMODULE, FOLDER = 0o100644, 0o100755, 0o120000, 0o160000, 0o040000
_SHOWN_APART = lazy_pattern(
    r"^(?:Agent-ID|Parent-Agent-ID|Generated-By|Memtui-Op|Memtui-Run|Reviewed[ -]transcript):.*\n*", re.I | re.M
)

TREE_ENTRY = lazy_pattern(rb"([0-7]+) ([^\0]+)\0(.{20})", re.DOTALL)
"""In a tree's bytes: a mode, a name and a raw id."""
_TRAILER = lazy_pattern(r"^([A-Za-z][A-Za-z0-9-]{0,60}):[ \t]*(\S.*)$", re.MULTILINE)


class Entry(NamedTuple):
    """One file in a tree: the id of its content, and its mode."""

    id: str
    mode: int

    @property
    def is_file(self) -> bool:
        return self.mode not in (SYMLINK, SUBMODULE)


class Person(NamedTuple):
    name: str
    email: str


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    parents: tuple[str, ...]
    author: Person
    committer: Person
    time: int
    """When it was authored, which a rebase keeps."""
    message: str

    @property
    def parent(self) -> str | None:
        return self.parents[0] if self.parents else None

    @property
    def short_id(self) -> str:
        return self.id[:7]

    @property
    def subject(self) -> str:
        return self.message.lstrip().partition("\n")[0].rstrip()

    @property
    def body(self) -> str:
        return self.message.lstrip().partition("\n")[2].strip("\n")

    @property
    def explanation(self) -> str:
        """The body, without the trailers that are shown in other ways."""
        return _SHOWN_APART.sub("", self.body).strip()

    @property
    def date(self) -> datetime:
        return datetime.fromtimestamp(self.time, UTC)

    @property
    def trailers(self) -> dict[str, str]:
        """`Key: value` lines by lower-case key. Models put them anywhere in the body, so all of it is read."""
        return {key.lower(): value.rstrip() for key, value in _TRAILER.findall(self.body)}


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


def identity(author: Person, committer: Person | None = None, time: int | None = None) -> dict[str, str]:
    """The variables that tell git whose commit it makes. Without a `committer`, that is the author."""
    variables: dict[str, str] = {}
    for role, person in (("AUTHOR", author), ("COMMITTER", committer or author)):
        variables |= {f"GIT_{role}_NAME": person.name, f"GIT_{role}_EMAIL": person.email}
        if time is not None:
            variables[f"GIT_{role}_DATE"] = f"@{time} +0000"
    return variables
