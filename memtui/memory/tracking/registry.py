"""Which folders are tracked, and where each one's history is."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from memtui.errors import MemtuiError, UsageError, on_os_error
from memtui.git.location import Location
from memtui.git.repository import Repository
from memtui.git.runner import Git
from memtui.memory.tracking.snapshots import LayoutOf, SnapshotReport, catch_up, refuse_home
from memtui.state.memories import MemoryIdentity, hand_over_state, save_identity, saved_identity
from memtui.state.storage import (
    cache_folder,
    data_folder,
    hashed_name,
    locked,
    make_private,
    or_damaged,
    read_record,
    write_private,
    write_record,
)
from memtui.system import put_in_place, remove_tree

_RECORD = "tracking.json"
_STARTING = ".starting"
# Bytes go in and out exactly, whatever the user's git settings or the folder's .gitattributes say.
_SETTINGS = "[core]\nbare = false\nautocrlf = false\nhooksPath = {hooks}\n[commit]\ngpgsign = false\n[gc]\nauto = 0\n"
_ATTRIBUTES = b"* -text -filter -ident -working-tree-encoding\n"


@dataclass(frozen=True)
class Tracked:
    folder: Path
    names: tuple[str, ...]
    home: Path
    """Holds the record and the git directory."""

    @property
    def location(self) -> Location:
        return Location(self.folder, self.home / "git", names=self.names, history="tracked")

    @property
    def path(self) -> Path:
        return self.location.path

    def save(self) -> None:
        write_record(self.home / _RECORD, {"folder": str(self.folder), "names": self.names})


def tracked_folders() -> list[Tracked]:
    found = []
    for file in sorted((data_folder() / "tracked").glob(f"*/{_RECORD}")):
        record = read_record(file)
        with or_damaged(file):
            found.append(Tracked(Path(record["folder"]), tuple(record["names"]), file.parent))
    return found


def tracked_at(path: Path) -> Tracked | None:
    """The history of exactly this folder or single file, which need not exist any more."""
    real = Path(os.path.realpath(path))
    return next((each for each in tracked_folders() if each.path == real), None)


def find_tracked(folder: Path, names: tuple[str, ...]) -> Tracked | None:
    """A folder may hold several single files that are tracked apart; `names` tells them apart."""
    here = [each for each in tracked_folders() if each.folder == folder]
    whole = (each for each in here if not _is_one_file(each.names))
    return next((each for each in here if each.names == names), None) or next(whole, None)


def untracked_location(folder: Path, names: tuple[str, ...] = ()) -> Location:
    """The folder as it is now, with no history, in a repository in the cache."""
    if not _is_one_file(names):
        refuse_home(folder)
    key = hashed_name("\0".join([str(folder), *names]))
    location = Location(folder, cache_folder() / "glances" / key / "git", names=names, history="none")
    _create(location)
    return location


def stand_in(path: Path, tracked: Tracked | None) -> Location:
    """For a memory that is gone: an empty folder, with the history that memtui kept, or else with an empty one."""
    make_private(empty := cache_folder() / "gone")
    if tracked:
        return replace(tracked.location, folder=empty.resolve(), stands_for=path)
    catch_up(Repository(location := untracked_location(empty.resolve())))
    return replace(location, stands_for=path)


def track(
    folder: Path, names: tuple[str, ...] = (), layout_of: LayoutOf | None = None
) -> tuple[Tracked, SnapshotReport]:
    """Begin keeping the folder's history, or go on with it. Earlier decisions on it go on too."""
    root = data_folder() / "tracked"
    if not _is_one_file(names):
        _refuse_too_wide(folder)
    with locked(root):
        if tracked := find_tracked(folder, names):
            return tracked, catch_up(Repository(tracked.location), layout_of)
        import uuid

        # It is built aside and moved in whole, so that a folder is never tracked by halves.
        draft = Tracked(folder, names, root / _STARTING / uuid.uuid4().hex[:20])
        tracked = replace(draft, home=root / draft.home.name)
        try:
            _create(draft.location)
            taken = catch_up(Repository(draft.location), layout_of)
            draft.save()
            put_in_place(draft.home, tracked.home)
            hand_over_state(tracked.path, tracked.home / "state")
            save_identity(tracked.home / "state", MemoryIdentity.of(tracked.path, None), lambda _: False)
        except OSError as error:
            raise MemtuiError(f"cannot write in {root}: {error.strerror}") from error
        finally:
            for unfinished in list(draft.home.parent.glob("*")):  # also what a killed start left
                remove_tree(unfinished, ignore_errors=True)
    return tracked, taken


def repoint(old: Path, new: Path) -> Tracked:
    """Let the history of a folder or single file that moved go on at its new place."""
    if not (tracked_at(old) or old.exists()) and (followed := tracked_at(new)):
        return followed
    tracked = require_tracked(old)
    if (begun := tracked_at(new)) and (begun == tracked or not _has_only_begun(begun)):
        raise MemtuiError(f"{new} already has a history of its own")
    if tracked.location.is_one_file:
        if new.name != old.name or not new.is_file():
            raise UsageError(f"{new} is not a file named {old.name}; a single file's history needs it to keep its name")
        moved = replace(tracked, folder=new.parent)
    elif new.is_dir():
        _refuse_too_wide(new)
        moved = replace(tracked, folder=new)
    else:
        raise UsageError(f"{new} is not a folder")
    if begun:
        (begun.home / _RECORD).unlink()
        remove_tree(begun.home, ignore_errors=True)
    moved.save()
    return moved


def _has_only_begun(tracked: Tracked) -> bool:
    """An agent's folder is tracked as soon as it is seen at its new place, and that history holds nothing yet."""
    state = tracked.home / "state"
    has_decisions = any((state / name).exists() for name in ("operations.json", "marks", "drafts"))
    return tracked.path.exists() and not (has_decisions or Repository(tracked.location).has("HEAD~"))


def restore_folder(target: Path) -> int:
    """Write the last snapshot's files where they are missing, and return their number. None is overwritten."""
    tracked = require_tracked(target)
    folder = tracked.folder
    with on_os_error(f"cannot make {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
    repo = Repository(tracked.location)
    # If the emptied folder was recorded meanwhile, go back to the last snapshot that has files.
    commits = repo.git.run("rev-list", "--first-parent", "HEAD", "--").text.split()
    commit = next((each for each in commits if repo.files(each)), None)
    missing = [path for path in repo.files(commit) if not os.path.lexists(folder / path)]
    with locked(tracked.home):
        index = {"GIT_INDEX_FILE": str(repo.git_dir / "restoring")}
        repo.git.run("read-tree", commit or "--empty", env=index)
        repo.git.run(
            "checkout-index", "-z", "--stdin", stdin=os.fsencode("".join(f"{path}\0" for path in missing)), env=index
        )
    catch_up(repo)
    return len(missing)


def require_tracked(path: Path) -> Tracked:
    if tracked := tracked_at(path):
        return tracked
    raise UsageError(f"{path} is not tracked; `memtui track` lists the folders that are")


def _refuse_too_wide(folder: Path) -> None:
    refuse_home(folder)
    if data_folder().resolve().is_relative_to(folder):
        raise UsageError(f"{folder} holds memtui's own data, not one memory; name the folder that has the notes")


def _is_one_file(names: tuple[str, ...]) -> bool:
    return len(names) == 1


def _create(location: Location) -> None:
    git_dir = location.git_dir
    assert git_dir
    last_made = git_dir / "info" / "attributes"
    if last_made.exists():
        return
    with locked(git_dir.parent):
        if last_made.exists():
            return
        with on_os_error(f"cannot write in {git_dir}"):
            remove_tree(git_dir, ignore_errors=True)  # git cannot finish one that was cut short
            make_private(git_dir)
            Git(git_dir).run(
                "init",
                "--quiet",
                "--bare",
                "--template=",
                ".",
                env={"GIT_DEFAULT_HASH": "sha1", "GIT_DEFAULT_REF_FORMAT": "files"},
            )
            (git_dir / "HEAD").write_bytes(b"ref: refs/heads/main\n")
            with (git_dir / "config").open("ab") as config:
                config.write(_SETTINGS.format(hooks=os.devnull).encode())
            write_private(last_made, _ATTRIBUTES)


_FILES_COMPARED = 50


def follow_move(paths: Sequence[Path]) -> None:
    """If one of these is a tracked folder or file under a new name, let its history go on there."""
    for tracked in tracked_folders():
        last = None if tracked.path.exists() else saved_identity(tracked.home / "state")
        for path in paths if last else ():
            with suppress(OSError, MemtuiError):
                folder = path.parent if tracked.location.is_one_file else path
                if last and MemoryIdentity.of(path, None)[1:3] == last[1:3] and _has_its_text(tracked, folder):
                    repoint(tracked.path, path)


def _has_its_text(tracked: Tracked, folder: Path) -> bool:
    """A new folder can get the inode of a deleted one, so half of the recorded lines must be there too."""
    repo = Repository(replace(tracked, folder=folder).location)
    kept = lost = 0
    for path, entry in list(repo.files(repo.head()).items())[:_FILES_COMPARED]:
        lines = set(repo.read(entry.id).splitlines())
        now = set((folder / path).read_bytes().splitlines()) if (folder / path).is_file() else set()
        kept, lost = kept + len(lines & now), lost + len(lines - now)
    return kept >= max(lost, 1)
