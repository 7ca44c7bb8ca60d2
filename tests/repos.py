"""Real git repositories for tests, and the command line run on them."""

import gc
import json
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from memtui.agents.memories import open_memory
from memtui.cli import main

AGENT_ID = "agent-11111111-2222-4333-8444-555555555555"
AGENT = f"Testbed <{AGENT_ID}@letta.com>"


def note(description, body, name=None):
    """A memory file. With a name, it has v2's frontmatter."""
    return f"---\n{f'name: {name}{chr(10)}' if name else ''}description: {description}\n---\n{body}"


V1 = {
    "system/persona.md": note("Who I am", "I am a careful assistant.\n"),
    "system/human.md": note(
        "The person", "# Ana\n\n- Likes green tea.\n- Lives in Porto.\n- See [[reference/db.md]].\n"
    ),
    "reference/db.md": note("The database", "- The project uses PostgreSQL 15.\n- Backups run at night.\n"),
}
V2 = {
    "MEMORY.md": "# Memory\n\n- [Human](human.md) - the person\n- [Reference](reference/MEMORY.md) - details\n",
    "persona.md": note("Who I am", "I am a careful assistant.\n", "Persona"),
    "human.md": note(
        "The person", "# Ana\n\n- Likes green tea.\n- Lives in Porto.\n- See [db](reference/db.md).\n", "Human"
    ),
    "reference/MEMORY.md": "# Reference\n\n- [Database](db.md) - the database\n",
    "reference/db.md": note("The database", "- The project uses PostgreSQL 15.\n- Backups run at night.\n", "Database"),
}


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, files=None, agent_id=AGENT_ID, name="Testbed"):
        """A repository configured as Letta configures one."""
        repo = cls(path)
        repo.path.mkdir(parents=True, exist_ok=True)
        repo.git("init", "-q", "-b", "main")
        with (repo.path / ".git" / "config").open("a") as config:
            config.write(f"[user]\nname = {name}\nemail = {agent_id}@letta.com\n[letta]\nagentId = {agent_id}\n")
        if files:
            repo.commit(files, "chore: initialize local memory")
        return repo

    def git(self, *args, check=True, env=None, input=None):
        env = {**os.environ, **(env or {})}
        done = subprocess.run(["git", *args], cwd=self.path, capture_output=True, env=env, input=input)
        assert not (check and done.returncode), done.stderr.decode()
        return done.stdout.decode(errors="surrogateescape").rstrip("\n")

    def write(self, files):
        """Write text or bytes by path; None deletes."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def commit(self, files, message="feat: update memory", author=None, date=None):
        self.write(files)
        self.git("add", "-A")
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} if date else {}
        options = ["--author", author] if author else []
        self.git("commit", "-q", "--allow-empty", "--allow-empty-message", "-m", message, *options, env=dates)
        return self.head

    def pad_history(self, count):
        """Add many empty commits at once."""
        commit = f"commit refs/heads/main\ncommitter {AGENT} now\ndata 3\npad\n"
        stream = f"{commit}from {self.head}\n{commit * (count - 1)}"
        self.git("fast-import", "--quiet", "--date-format=now", input=stream.encode())

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    @property
    def memory(self):
        return open_memory(self.path)

    def fingerprint(self):
        """Every file, those in .git included, with its content and the time it was last written."""
        files = (path for path in self.path.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    def memtui(self, *args, **options):
        return invoke("-C", self.path, *args, **options)

    def json(self, *args, **options):
        return json.loads(self.memtui(*args, "--json", **options).stdout)


def invoke(*args, status=0, cwd=None, env=None, input=""):
    """As `memtui`, but in this process, which is many times faster."""
    argv = ["memtui", *map(str, args)]
    with (
        chdir(cwd or os.environ["HOME"]),
        patch.object(sys, "argv", argv),
        CliRunner().isolation(input, env) as streams,
    ):
        with pytest.raises(SystemExit) as exit:
            main()
        gc.enable()  # opening the app turns it off until the first frame
        sys.stdout.flush()
        sys.stderr.flush()
        done = subprocess.CompletedProcess(argv, exit.value.code, *(each.getvalue().decode() for each in streams[:2]))
    assert done.returncode == status, done.stdout + done.stderr
    return done


def memtui(*args, status=0, cwd=None, env=None, input=""):
    """Run the real command, and check its exit status."""
    done = subprocess.run(
        [sys.executable, "-m", "memtui", *map(str, args)],
        cwd=cwd or os.environ["HOME"],
        env={**os.environ, **(env or {})},
        input=input,
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done
