"""Turns the story into a git repository, through one `git fast-import`."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from memtui.demo.story import AGENT_EMAIL, AGENT_ID, AGENT_NAME, StoryCommit
from memtui.git.runner import Git

STORE = "demo-store"

_WORKTREES = "demo-worktrees"
_HARNESS = "Letta Code <noreply@letta.com>"
LETTA_CONFIG = f"""\
[user]
\tname = {AGENT_NAME}
\temail = {AGENT_EMAIL}
[letta]
\tagentId = {AGENT_ID}
[memtui]
\tstore = {STORE}
"""
# The user's hooks, filters, line endings and default formats must not shape the demo.
_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_DEFAULT_HASH": "sha1",
    "GIT_DEFAULT_REF_FORMAT": "files",
}
_SETTINGS = (f"core.attributesFile={os.devnull}", "core.logAllRefUpdates=false")


@dataclass(frozen=True)
class _Revision:
    mark: int
    files: Mapping[str, str]


class _Stream:
    """Input for fast-import. Every commit is written on main; `point` then puts each branch where it belongs."""

    def __init__(self, executable: set[str]) -> None:
        self.commands: list[str] = []
        self._executable = executable
        self._marks = 0

    def commit(self, commit: StoryCommit, parents: Sequence[_Revision]) -> _Revision:
        """Apply the commit's changes to its first parent."""
        before = parents[0].files if parents else {}
        after = commit.changes.applied_to(before)
        stamp = f"{int(commit.when.timestamp())} +0000"
        self._marks += 1
        self.commands += [
            "commit refs/heads/main",
            f"mark :{self._marks}",
            f"author {commit.author} {stamp}",
            f"committer {commit.committer} {stamp}",
            _data(commit.message),
            *(f"{'merge' if n else 'from'} :{parent.mark}" for n, parent in enumerate(parents)),
            *(f"D {path}" for path in before if path not in after),
        ]
        for path, text in after.items():
            if text != before.get(path):
                self.commands += [f"M {755 if path in self._executable else 644} inline {path}", _data(text)]
        return _Revision(self._marks, after)

    def point(self, branch: str, revision: _Revision) -> None:
        self.commands += [f"reset refs/heads/{branch}", f"from :{revision.mark}"]


def write_repository(folder: Path, story: Sequence[StoryCommit], config: str = "") -> str:
    """Create the repository, check main out and return its commit id."""

    def git(*args: str, stdin: bytes = b"") -> str:
        return Git(folder).run(*args, stdin=stdin, env=_ENVIRONMENT, settings=_SETTINGS).text

    git("init", "--quiet", "--template=", "--initial-branch=main")
    with (folder / ".git" / "config").open("a", encoding="utf-8") as file:
        file.write(config)
    head = git("fast-import", "--quiet", stdin=_import_stream(story))
    git("read-tree", "--reset", "-u", "HEAD")
    for commit in story:
        if commit.fate == "running":
            name = f"reflection-{commit.branch.rpartition('/')[2]}"
            # The lock keeps `git gc` from pruning it: older gits misread a relative path.
            git("worktree", "add", "--quiet", "--lock", "-b", commit.branch, f".git/{_WORKTREES}/{name}")
            _set_to_work(folder / ".git", name, commit)
    return head


def _set_to_work(git_dir: Path, name: str, commit: StoryCommit) -> None:
    """Leave the commit's edits in the worktree, whose paths become relative so that the demo can be copied."""
    worktree = git_dir / _WORKTREES / name
    (worktree / ".git").write_bytes(f"gitdir: ../../worktrees/{name}\n".encode())
    (git_dir / "worktrees" / name / "gitdir").write_bytes(f"../../{_WORKTREES}/{name}/.git\n".encode())
    before = {path: (worktree / path).read_text(encoding="utf-8") for path in commit.changes.edit}
    for path, text in commit.changes.applied_to(before).items():
        (worktree / path).write_bytes(text.encode())
    # With no process behind it, a run counts as alive only while its worktree is new.
    next_year = time.time() + timedelta(days=365).total_seconds()
    os.utime(worktree, (next_year, next_year))


def _import_stream(story: Sequence[StoryCommit]) -> bytes:
    stream = _Stream({path for commit in story for path in commit.executable})
    main = [stream.commit(story[0], [])]
    for commit in story[1:]:
        if commit.fate == "running":
            continue
        tip = stream.commit(commit, [main[-1 - commit.behind]])
        if commit.fate == "waiting":
            stream.point(commit.branch, tip)
        elif commit.fate == "landed":
            main.append(stream.commit(_merge_of(commit), [main[-1], tip]) if commit.behind else tip)
    stream.point("main", main[-1])
    return "\n".join([*stream.commands, f"get-mark :{main[-1].mark}", ""]).encode()


def _merge_of(reflection: StoryCommit) -> StoryCommit:
    summary = reflection.message.partition("\n")[0].partition(": ")[2]
    return replace(
        reflection,
        when=reflection.when + timedelta(seconds=4),
        author=_HARNESS,
        committer=_HARNESS,
        message=f"merge(reflection): {summary}\n",
    )


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}"
