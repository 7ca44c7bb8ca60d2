"""What every Plan does about secrets: it says that history keeps one, and brings back none that was erased."""

from collections.abc import Collection

from memtui import wording
from memtui.changes.staging import Staging
from memtui.memory.secrets import find_secrets
from memtui.memory.snapshot import Snapshot
from memtui.state.erased import STAND_IN, Erased

_STILL_IN_HISTORY = (
    "This leaves out what looks like a secret, but history still has it. "
    "Rotate it; `memtui erase` removes memtui's copies and lists the commits that hold it."
)


def history_warnings(before: Snapshot, after: Snapshot, paths: Collection[str]) -> list[str]:
    """A warning if these files lose a secret. One that only moves among them is not lost."""
    was, now = ({side.files[path]: path for path in paths if path in side.files} for side in (before, after))
    old = "\n".join(before.raw_text(path) or "" for entry, path in was.items() if entry not in now)
    new = "\n".join(after.raw_text(path) or "" for entry, path in now.items() if entry not in was)
    staying = set(new.splitlines())
    gone = "\n".join(line for line in old.splitlines() if line not in staying)
    return [_STILL_IN_HISTORY] * any(gone[each.start : each.end] not in new for each in find_secrets(gone))


def keep_erased_out(stage: Staging) -> None:
    """The agent's history still has an erased text, so an undo, a restore or an approval could bring it back."""
    if not (eraser := Erased(stage.memory.state_folder).eraser):
        return
    paths = stage.revision().paths
    old, new = (
        {path: eraser.count(side.read(path)) for path in paths if path in side.files and side.files[path].is_file}
        for side in (stage.before, stage.now)
    )
    if sum(new.values()) > sum(old.values()):
        gaining = [path for path, count in new.items() if count > old.get(path, 0)]
        for path in gaining:
            stage.put(path, eraser.data(stage.now.read(path)))
        stage.warnings.append(
            f"A text that you erased stays out: {wording.some(gaining)} gets {STAND_IN} in its place."
        )
