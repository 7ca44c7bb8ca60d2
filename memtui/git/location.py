"""Where a memory lives."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from memtui.errors import UsageError
from memtui.system import read_pointer

_CURES = {
    "reftable": "; `git refs migrate --ref-format=files` there converts it (git 2.46 or newer)",
    "SHA-256": "; git cannot convert it in place, but `git fast-export --all` there and `git fast-import` in a new "
    "SHA-1 repository copy its history",
}


class UnsupportedFormat(UsageError):
    """The repository is sound, but git keeps it in a format that memtui cannot read."""

    def __init__(self, root: Path, format: str) -> None:
        cure = _CURES.get(format, "")
        super().__init__(f"the git repository in {root} uses the {format} format, which memtui cannot read{cure}")
        self.format = format


@dataclass(frozen=True)
class Location:
    """A folder, the git directory that holds its history, and the folder's path within that repository."""

    folder: Path
    git_dir: Path | None = None
    prefix: str = ""
    """Empty at the repository's root; otherwise it ends in a slash."""
    names: tuple[str, ...] = ()
    """If given, only the files and folders directly in `folder` that match one of these globs belong to it."""
    history: Literal["own", "tracked", "none"] = "own"
    """Whether the git directory is the folder's own, one that memtui keeps for it, or only a copy of its present."""
    stands_for: Path | None = None
    """A memory that is gone. `folder` is then an empty one in the cache, since git needs one to run in."""

    def includes(self, path: str) -> bool:
        top = path.partition("/")[0]
        return not self.names or any(top == name or fnmatchcase(top, name) for name in self.names)

    @property
    def is_one_file(self) -> bool:
        return len(self.names) == 1

    @property
    def path(self) -> Path:
        """The folder, or the file if that is all there is to it."""
        return self.stands_for or (self.folder / self.names[0] if self.is_one_file else self.folder)

    @property
    def track_command(self) -> str:
        import shlex

        return f"memtui track {shlex.quote(str(self.path))}"

    @property
    def vanished(self) -> str:
        """What to tell somebody who finds it gone."""
        if self.history == "tracked":
            advice = f"`{self.track_command} --restore` brings it back, and `--moved-from` follows a move"
        else:
            advice = "open it again, and Review shows what can be brought back"
        return f"{self.path} is no longer there; {advice}"

    @property
    def root(self) -> Path:
        depth = self.prefix.count("/")
        return self.folder.parents[depth - 1] if depth else self.folder

    @property
    def is_bare(self) -> bool:
        return self.folder == self.git_dir

    @property
    def common_dir(self) -> Path | None:
        """The git directory that linked worktrees share."""
        if self.git_dir and (pointer := self.git_dir / "commondir").is_file():
            return (self.git_dir / read_pointer(pointer)).resolve()
        return self.git_dir

    def enclosing(self) -> list["Location"]:
        """This folder and each one above it, up to the repository's root."""
        parts = self.prefix.split("/")[:-1]
        return [
            Location(self.root.joinpath(*parts[:depth]), self.git_dir, "".join(f"{part}/" for part in parts[:depth]))
            for depth in range(len(parts), -1, -1)
        ]


def locate(path: Path) -> Location:
    """The location of `path`, or of its folder if it is a file."""
    try:
        folder = path.resolve(strict=True)
        if not folder.is_dir():
            folder = folder.parent
        if ".git" in folder.parts:
            folder = Path(*folder.parts[: folder.parts.index(".git")])
        for root in (folder, *folder.parents):
            if git_dir := _git_dir_of(root):
                inner = folder.relative_to(root).parts
                return Location(root, root) if git_dir == root else Location(folder, git_dir, "/".join((*inner, "")))
    except FileNotFoundError:
        raise UsageError(f"{path} does not exist") from None
    except (OSError, RuntimeError) as error:
        raise UsageError(f"cannot open {path}: {getattr(error, 'strerror', error)}") from error
    return Location(folder)


def _git_dir_of(folder: Path) -> Path | None:
    marker = folder / ".git"
    if marker.is_dir():
        return marker
    if marker.is_file():
        return (folder / read_pointer(marker)).resolve()
    if (folder / "HEAD").is_file() and (folder / "objects").is_dir() and (folder / "refs").is_dir():
        return folder
    return None
