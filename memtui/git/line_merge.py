"""git's own three-way merge of one file, line by line."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from memtui.errors import on_os_error
from memtui.git.runner import Git, GitError

_MARK_SIZE = 57
_OPEN, _BASE, _MIDDLE, _CLOSE = (sign * _MARK_SIZE for sign in "<|=>")
_MOST_CONFLICTS = 127


class Clash(NamedTuple):
    """Lines that both sides changed, each in its own way."""

    current: str
    earlier: str
    proposed: str


def merge_lines(current: str, earlier: str, proposed: str) -> list[str | Clash]:
    """The merged text in pieces. Without a Clash among them, git's merge is clean."""
    if current in (earlier, proposed) or earlier == proposed:
        return [proposed if current == earlier else current]
    texts = Clash(current, earlier, proposed)
    if any("\0" in text or _OPEN in text or _MIDDLE in text for text in texts):
        return [texts]
    with (
        on_os_error("cannot write a temporary file", GitError),
        tempfile.TemporaryDirectory(prefix="memtui-merge-") as folder,
    ):
        for name, text in zip(texts._fields, texts, strict=True):
            Path(folder, name).write_bytes(text.encode(errors="surrogateescape"))
        options = ("--stdout", "--diff3", f"--marker-size={_MARK_SIZE}")
        result = Git(Path(folder)).run("merge-file", *options, *texts._fields, check=False)
    if not 0 <= result.status <= _MOST_CONFLICTS:
        raise GitError(f"git could not merge a file: {result.complaint.strip()}")
    return _pieces(result.output.decode(errors="surrogateescape"), texts)


def _pieces(merged: str, texts: Clash) -> list[str | Clash]:
    first, *marked = merged.split(_OPEN)
    pieces: list[str | Clash] = [first]
    for index, rest in enumerate(marked, 1):
        sides = []
        for mark in (_BASE, _MIDDLE, _CLOSE):
            side, _, rest = rest.partition("\n")[2].partition(mark)
            sides.append(side)
        after = rest.partition("\n")[2]
        if index == len(marked) and not after:  # git ends a last line that had no end, to put its mark below
            sides = [
                side if text.endswith("\n") else side.removesuffix("\n").removesuffix("\r")
                for side, text in zip(sides, texts, strict=True)
            ]
        pieces += [Clash(*sides), after]
    return pieces
