"""Changes files that the agent reads from disk and has not committed. They stay uncommitted, and undo gets a copy."""

import base64
import stat
from contextlib import suppress
from pathlib import Path

from memtui.changes.open_memory import OpenMemory
from memtui.changes.plan import Plan
from memtui.errors import MemtuiError, on_os_error
from memtui.git.checkout import DiskFile
from memtui.git.layers import swap_file
from memtui.git.objects import EXECUTABLE, FILE, Entry
from memtui.memory.snapshot import Snapshot
from memtui.state.storage import or_damaged, read_record, write_private, write_record

_Versions = dict[str, list[bytes | None]]


def save_versions(opened: OpenMemory, plan: Plan, operation_id: str) -> None:
    if files := _versions(plan):
        encoded = {path: [side if side is None else _text(side) for side in sides] for path, sides in files.items()}
        modes = {path: [entry.mode if entry else FILE for entry in plan.differences[path]] for path in files}
        write_record(_file(opened, operation_id), {"files": encoded, "modes": modes})
        write_private(_marker(opened), operation_id.encode())


def write_uncommitted(opened: OpenMemory, plan: Plan) -> None:
    for path, (old, new) in _versions(plan).items():
        with on_os_error(f"cannot write {path}, so the change is not complete"):
            is_written = swap_file(opened.repo, opened.repo.location.prefix + path, old, new)
            if is_written:
                _give_mode(opened, path, plan.after.files.get(path))
        if not is_written:
            raise MemtuiError(f"the agent wrote {path} just now, so it was left as it is; look at it again")
    _marker(opened).unlink(missing_ok=True)


def finish_uncommitted(opened: OpenMemory) -> None:
    """Writes the files of a logged operation that was cut short. One that the agent has written since stays."""
    if not (marker := _marker(opened)).exists():
        return
    operation_id, repo = marker.read_bytes().decode(errors="replace"), opened.repo
    if any(each.id == operation_id for each in opened.log.read()):
        sides = saved_versions(opened, operation_id)
        for path in sorted(sides[0].files.keys() | sides[1].files.keys()):
            old, new = (side.read(path) if path in side.files else None for side in sides)
            with suppress(OSError):  # Review goes on showing a file that cannot be written
                if not swap_file(repo, repo.location.prefix + path, old, new) and old is None:
                    swap_file(repo, repo.location.prefix + path, b"", new)  # it was made, and not yet filled
                _give_mode(opened, path, sides[1].files.get(path))
    for leftover in (*repo.git_dir.glob("memtui-draft-*"), *repo.git_dir.glob("memtui-backup-*")):
        leftover.unlink(missing_ok=True)
    marker.unlink()


def saved_versions(opened: OpenMemory, operation_id: str) -> tuple[Snapshot, Snapshot]:
    """The uncommitted files that an operation changed, before it and after."""
    file, empty = _file(opened, operation_id), opened.memory.snapshot(None)
    with or_damaged(file):
        record = read_record(file)
        files = record.get("files", {})
        modes = dict.fromkeys(files, (FILE, FILE)) | record.get("modes", {})
        before, after = (
            {path: _disk_file(sides[side], modes[path][side]) for path, sides in files.items()} for side in (0, 1)
        )
    return empty.with_files(before), empty.with_files(after)


def _versions(plan: Plan) -> _Versions:
    paths, sides = sorted(plan.differences.keys() & plan.on_disk), (plan.before, plan.after)
    return {path: [side.read(path) if path in side.files else None for side in sides] for path in paths}


def _give_mode(opened: OpenMemory, path: str, entry: Entry | None) -> None:
    """Only whether it may be run. Who may read it stays as it is."""
    file = opened.repo.location.root / opened.repo.location.prefix / path
    if entry and stat.S_ISREG(mode := file.lstat().st_mode) and (entry.mode == EXECUTABLE) != bool(mode & stat.S_IXUSR):
        file.chmod(mode & 0o777 | (mode & 0o444) >> 2 if entry.mode == EXECUTABLE else mode & 0o666)


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _disk_file(text: str | None, mode: int) -> DiskFile | None:
    return None if text is None else DiskFile(mode, len(data := base64.b64decode(text)), data)


def _marker(opened: OpenMemory) -> Path:
    """Names the operation whose files are still to be written."""
    return opened.folder / "uncommitted" / "writing"


def _file(opened: OpenMemory, operation_id: str) -> Path:
    return opened.folder / "uncommitted" / f"{operation_id}.json"
