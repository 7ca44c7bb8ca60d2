"""Everything in which the tested releases of Letta Code differ, and which of them an agent runs."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from memtui.agents.letta.store import as_text, letta_home, owner_id, read_json
from memtui.agents.settings import as_list, as_object
from memtui.git.repository import Repository
from memtui.memory.layout import Program
from memtui.patterns import lazy_pattern


class Release(NamedTuple):
    version: str
    lands_by_hash: bool
    """It merges in the reflection's worktree and lands with `git merge --ff-only SHA`, not `git merge BRANCH`."""
    needs_clean_checkout: bool
    """Any uncommitted file stops a reflection, and not only one that the reflection changes."""
    audits_reflections: bool
    """Its hook lets old faults of size, depth and indexes pass, but no reflection lands while there is one."""
    reads_any_path: bool
    """It loads files whose names git quotes."""
    stops_at_unreadable: bool
    """A file that it cannot read stops the agent, instead of being left out of the prompt."""
    reads_config_dir: bool
    """$LETTA_CONFIG_DIR replaces ~/.letta."""
    hook_mark: bytes
    """Only its pre-commit hook has this."""


RELEASES = (
    Release(
        "0.34.12",
        lands_by_hash=False,
        needs_clean_checkout=True,
        audits_reflections=False,
        reads_any_path=False,
        stops_at_unreadable=False,
        reads_config_dir=False,
        hook_mark=b"for file in $(git diff --cached --name-only ",
    ),
    Release(
        "0.34.98",
        lands_by_hash=True,
        needs_clean_checkout=False,
        audits_reflections=True,
        reads_any_path=True,
        stops_at_unreadable=True,
        reads_config_dir=True,
        hook_mark=b"done < <(git diff --cached --name-only -z ",
    ),
)
"""Oldest first."""
_VERSION = lazy_pattern(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})[\w.+-]{0,40}", re.ASCII)


def release_of(repo: Repository) -> Release:
    """The oldest tested release that is at least the agent's, or else the newest."""
    if version := _recorded_version(repo):
        matching = (each for each in RELEASES if _numbers(each.version) >= _numbers(version))
    else:
        # Letta records no version for an agent with a custom prompt, but it writes the hook at every start.
        hook = _hook(repo)
        matching = (each for each in RELEASES if each.hook_mark in hook)
    return next(matching, RELEASES[-1])


def program_of(repo: Repository) -> Program:
    tested = tuple(each.version for each in RELEASES)
    return Program("Letta Code", _recorded_version(repo), tested, release_of(repo).version)


def _recorded_version(repo: Repository) -> str | None:
    """Letta notes its version whenever it starts the agent, so this follows an upgrade."""
    settings = letta_home(repo) / "settings.json"
    try:
        status = settings.stat()
    except OSError:
        return None
    return _versions(settings, (status.st_mtime_ns, status.st_size)).get(owner_id(repo) or "")


@lru_cache(4)
def _versions(settings: Path, _stamp: tuple[int, int]) -> dict[str, str]:
    agents = read_json(settings).get("agents")
    return {
        agent_id: version
        for agent in map(as_object, as_list(agents))
        if (agent_id := as_text(agent.get("agentId")))
        and _VERSION.fullmatch(version := as_text(agent.get("systemPromptVersion")) or "")
    }


def _hook(repo: Repository) -> bytes:
    hook = repo.common_dir / "hooks" / "pre-commit"
    try:
        return hook.read_bytes() if hook.is_file() and hook.stat().st_size < 1 << 18 else b""
    except OSError:
        return b""


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))
