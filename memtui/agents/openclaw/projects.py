"""Entries tagged `<!-- project: KEY -->`, which OpenClaw loads only while it works in that repository."""

import os
import re
from functools import cache
from pathlib import Path

from memtui.agents.openclaw.workspaces import Workspace
from memtui.git.repository import Repository
from memtui.patterns import lazy_pattern

TAGGED_FILES = ("MEMORY.md", "USER.md")
TAG = lazy_pattern(r"<!--\s*project\s*:", re.IGNORECASE)
_WHOLE_TAG = lazy_pattern(rf"{TAG.pattern}(.*?)(?:(-->)|\Z)", re.IGNORECASE | re.DOTALL)
_ENTRY_START = lazy_pattern(r"\n(?=- |#{1,6}(?:\s|\Z))")
_REMOTE = lazy_pattern(r"(?:\w+://(?:[^/@]*@)?([^/:]+)(?::\d+)?/|[^/@]+@([^/:]+):)/*([^#?]+/[^#?]+?)(?:\.git)?/*")


def split_entries(text: str, key: str | None) -> tuple[str, list[tuple[int, int]]]:
    """The text without the entries of other projects, and the spans of those."""
    kept, dropped, start = [], [], 0
    for entry in _ENTRY_START.split(text):
        tags = _WHOLE_TAG.findall(entry)
        if all(closed and _normalised(each) == key for keys, closed in tags for each in keys.split(";")):
            kept.append(entry)
        else:
            dropped.append((start, start + len(entry)))
        start += len(entry) + 1
    return "\n".join(kept), dropped


def project_key(workspace: Workspace, repo: Repository) -> str | None:
    """Of the repository in which a new conversation starts."""
    root = workspace.repo_root if workspace.repo_root and workspace.repo_root.is_dir() else None
    above = (workspace.folder, *workspace.folder.parents)
    root = root or next((each for each in above if os.path.lexists(each / ".git")), None)
    return _key_of(root, repo) if root else None


@cache
def _key_of(root: Path, repo: Repository) -> str:
    origin = repo.git.run("config", "--file", str(root / ".git/config"), "remote.origin.url", check=False).text
    remote = _REMOTE.fullmatch(origin)
    key = f"{(remote[1] or remote[2]).lower()}/{remote[3]}" if remote else f"path:{root}"
    return re.sub("[%;<>\r\n]", lambda match: f"%{ord(match[0]):02x}", key)


def _normalised(key: str) -> str:
    host, slash, path = (key := key.strip()).partition("/")
    return key if key.startswith("path:") or not slash else f"{host.lower()}/{path}"
