"""What the user asked of the gate, and where its hooks were put. Without this record the gate is off."""

from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Literal

from memtui.errors import on_os_error
from memtui.memory.memory import Memory
from memtui.state.storage import StateError, or_damaged, read_record, write_record


@dataclass(frozen=True)
class Setting:
    mode: Literal["all", "risky"]
    since: float
    head: str | None
    """The commit that was checked out then."""
    hook: str = ""
    digest: str = ""
    """Of the hooks' text."""
    python: str = ""
    package: str = ""
    edition: int = 1
    repaired_at: str | None = None
    """The commit that was checked out when it was last turned on again. What got past before that is known."""
    gated: str = ""
    """For a gate in the agent's own hooks, the path that they were given."""
    cleared: float = 0
    """When it was turned on again after a write had reached a prompt."""
    own_commits: bool = False
    own_from: str | None = None
    """The commit that was checked out when it began to hold the agent's own commits."""

    @property
    def folder(self) -> Path:
        return Path(self.hook).parent


def gate_folder(memory: Memory) -> Path:
    return memory.state_folder / "gate"


def is_set(memory: Memory) -> bool:
    return _setting_file(memory).exists()


def read_setting(memory: Memory) -> Setting | None:
    if not (record := read_record(_setting_file(memory))):
        return None
    with or_damaged(_setting_file(memory)):
        setting = Setting(**{field.name: record[field.name] for field in fields(Setting) if field.name in record})
        commits = (setting.head or "", setting.repaired_at or "", setting.own_from or "")
        texts = (setting.hook, setting.digest, setting.python, setting.package, *commits)
        if setting.mode not in ("all", "risky") or not all(isinstance(text, str) for text in texts):
            raise ValueError
        hook = setting.hook and str(memory.repo.git_dir.resolve() / setting.hook)
        return replace(
            setting, hook=hook, since=float(setting.since), cleared=float(setting.cleared), edition=int(setting.edition)
        )


def write_setting(memory: Memory, setting: Setting) -> None:
    hook, git_dir = Path(setting.hook), memory.repo.git_dir.resolve()
    movable = str(hook.relative_to(git_dir)) if hook.is_relative_to(git_dir) else setting.hook
    write_record(_setting_file(memory), asdict(replace(setting, hook=movable)))


def remove_setting(memory: Memory) -> None:
    with on_os_error(f"cannot remove {_setting_file(memory)}", StateError):
        _setting_file(memory).unlink(missing_ok=True)


def _setting_file(memory: Memory) -> Path:
    return gate_folder(memory) / "setting.json"
