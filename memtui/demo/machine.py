"""An invented machine for the app to run on: a temporary home folder that holds the demo's agents and no others."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from memtui.agents.claude_code.places import key_of
from memtui.agents.memories import all_agents, open_memory
from memtui.changes.open_memory import OpenMemory
from memtui.demo import build_demo
from memtui.demo.repository import write_repository
from memtui.demo.story import AGENT_ID, HUMAN, read_data, story_commit
from memtui.errors import UsageError, on_os_error
from memtui.memory.measure import Measurer
from memtui.memory.tokens import Tokenizer
from memtui.review.accepted import Accepted
from memtui.state.config import Config, load_config
from memtui.state.person import remember_person
from memtui.state.storage import cache_folder, config_folder, make_private

_AGENT_VARIABLES = ("LETTA_", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_", "CODEX_HOME", "OPENCLAW_", "HERMES_", "MEMORY_DIR")
"""How those begin that can lead to a real agent's files."""
_DOWNLOADS = ("vocabularies", "models")


class Demo(NamedTuple):
    path: Path
    """The main agent's memory."""
    config: Config
    """The person's, read while `~` still meant their own home."""


@contextmanager
def demo_machine(folder: Path | None = None, now: datetime | None = None) -> Iterator[Demo]:
    """Moves this process there. The main agent's memory is kept only if `folder` names a place for it.

    The process never moves back, so a job that outlasts the app cannot write among the person's own memories.
    """
    now, config = (now or datetime.now(UTC)).astimezone(UTC), load_config()
    with TemporaryDirectory(prefix="memtui-demo-", ignore_cleanup_errors=True) as made:
        _move_to(home := Path(made).resolve())
        usual = home / ".letta/lc-local-backend/memfs" / AGENT_ID / "memory"
        build_demo(folder or usual, now)
        with on_os_error(f"cannot build the demo in {home}", UsageError):
            if folder:
                usual.parent.mkdir(parents=True)
                usual.symlink_to(folder.resolve(), target_is_directory=True)
            for entry in read_data("other_agents.toml")["agent"]:
                _write_agent(home, entry, now)
        remember_person(HUMAN)
        # The story begins on an ordinary morning, so each memory has its baseline already.
        for agent in all_agents():
            Accepted.up_to_date(OpenMemory(open_memory(agent.path), config, Measurer(Tokenizer())), ())
        yield Demo(usual.resolve(), config)


def _move_to(home: Path) -> None:
    """What memtui stores, and the hooks that it installs, go with `home`. The config and the downloads stay."""
    own_cache, kept = cache_folder(), {"XDG_CONFIG_HOME": config_folder().parent}
    moved = dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), home)
    places = {**kept, **moved, "XDG_DATA_HOME": home / ".local/share", "XDG_CACHE_HOME": home / ".cache"}
    os.environ.update({name: str(place) for name, place in places.items()})
    for name in [name for name in os.environ if name.startswith(_AGENT_VARIABLES)]:
        del os.environ[name]
    for name in _DOWNLOADS:
        with suppress(OSError):  # the demo works without them
            for folder in (own_cache / name, cache_folder()):
                make_private(folder)
            (cache_folder() / name).symlink_to(own_cache / name, target_is_directory=True)


def _write_agent(home: Path, entry: Mapping[str, Any], now: datetime) -> None:
    project = home / entry.get("project", "")
    folder = home / entry["folder"].format(project=key_of(project))
    for each in (project, folder):
        each.mkdir(parents=True, exist_ok=True)
    story = [story_commit(each, now, entry.get("author", "")) for each in entry["commit"]]
    if "author" in entry:
        write_repository(folder, story)
        return
    for commit in story:
        for path, text in commit.changes.write.items():
            (folder / path).write_text(text, encoding="utf-8")
            os.utime(folder / path, (commit.when.timestamp(),) * 2)
