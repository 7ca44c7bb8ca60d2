"""OpenClaw's record of each memory file, in a store of the real shape."""

import hashlib
import itertools
import json
import sqlite3
from contextlib import closing

import pytest

from tests.agents.folders import OPENCLAW, listed, repository
from tests.git.writing import killed_at

TABLE = """CREATE TABLE plugin_state_entries (plugin_id TEXT NOT NULL, namespace TEXT NOT NULL, entry_key TEXT NOT NULL,
    value_json TEXT NOT NULL, created_at INTEGER NOT NULL, expires_at INTEGER,
    PRIMARY KEY (plugin_id, namespace, entry_key))"""
EDIT = ("replace", "PostgreSQL 15", "PostgreSQL 16", "-y")


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


class Claw:
    def __init__(self, home):
        self.memory = repository(home / ".openclaw/workspace", OPENCLAW)
        self.store = home / ".openclaw/state/openclaw.sqlite"
        self.store.parent.mkdir()
        self.sql("PRAGMA journal_mode = WAL")
        self.sql(TABLE)
        self.write(OPENCLAW["MEMORY.md"])

    def sql(self, *statement):
        with closing(sqlite3.connect(self.store)) as connection, connection:
            return connection.execute(*statement).fetchall()

    def record(self):
        return next((json.loads(value) for (value,) in self.sql("SELECT value_json FROM plugin_state_entries")), None)

    def is_safe(self):
        """Whether the agent's next write would leave the file trusted."""
        record = self.record()
        return not record or (record["originClass"], record["fileHash"]) == (
            "agent",
            sha256(self.memory.read("MEMORY.md")),
        )

    def write(self, text, origin="agent"):
        workspace = sha256(self.memory.path.resolve().as_posix())
        value = {"version": 1, "workspaceKey": workspace, "relativePath": "MEMORY.md", "fileHash": sha256(text)}
        value |= {"originClass": origin, "observedAt": 1, "sessionId": "one", "reservationId": "r"}
        row = "core:memory-artifact-provenance", "workspace-files", f"{workspace}:{sha256('MEMORY.md')}"
        self.sql("INSERT OR REPLACE INTO plugin_state_entries VALUES (?, ?, ?, ?, 1, NULL)", (*row, json.dumps(value)))
        self.memory.write({"MEMORY.md": text})

    def findings(self, status):
        found = json.loads(self.memory.memtui("check", "--json", status=status).stdout)["findings"]
        return [each for each in found if each["rule"] in ("untrusted", "invalid")]


@pytest.fixture
def claw(home):
    return Claw(home)


def test_the_record_follows_a_commit_an_undo_and_a_rejection(claw):
    first = claw.record()
    claw.memory.memtui(*EDIT)
    assert claw.record() == first | {"fileHash": sha256("- The project uses PostgreSQL 16.\n")}
    claw.memory.memtui("undo")
    assert claw.record() == first
    claw.write(OPENCLAW["MEMORY.md"] + "- Ana likes rain.\n")
    (item,) = claw.memory.json("review", "list")
    claw.memory.memtui("review", "reject", item["id"], "-m", "No.", "-y")
    assert claw.record() == first
    assert claw.is_safe()


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_no_kill_leaves_a_record_that_would_mark_the_file(claw):
    gaps = 0
    for step in itertools.count(1, 7):
        old, new = ("15", "16") if "15" in claw.memory.read("MEMORY.md") else ("16", "15")
        if not killed_at(step, lambda old=old, new=new: claw.memory.memtui("replace", old, new, "-y")):
            break
        assert claw.is_safe()
        gaps += not claw.record()
        claw.memory.memtui("ls")
        assert claw.record()
        assert claw.is_safe()
    assert gaps


def test_a_mark_stays_until_the_person_lifts_it(claw):
    claw.write(OPENCLAW["MEMORY.md"], "untrusted")
    claw.memory.memtui(*EDIT)
    assert "PostgreSQL" not in claw.memory.memtui("prompt").stdout
    assert "untrusted" in listed(claw.memory)["MEMORY.md"]["left_out"]
    assert "would drop that mark" in claw.memory.memtui("move", "MEMORY.md", "--out", "-y", status=1).stderr
    (finding,) = claw.findings(status=1)
    assert finding["severity"] == "error"
    as_agent = claw.memory.memtui("fix", finding["id"], "1", "-y", env={"OPENCLAW_SHELL": "exec"}, status=1)
    assert "only a person" in as_agent.stderr
    assert claw.record()["originClass"] == "untrusted"
    claw.memory.memtui("fix", finding["id"], "1", "-y")
    assert claw.is_safe()
    assert "PostgreSQL 16" in claw.memory.memtui("prompt").stdout


def test_another_programs_change_is_not_vouched_for_unasked(claw):
    first = claw.record()
    claw.memory.commit({"MEMORY.md": OPENCLAW["MEMORY.md"] + "- By hand.\n"}, "By hand")
    assert "changed after OpenClaw last recorded it" in claw.memory.memtui(*EDIT, status=1).stderr
    assert claw.record() == first
    (finding,) = claw.findings(status=0)
    claw.memory.memtui("fix", finding["id"], "-y")
    claw.memory.memtui(*EDIT)
    assert claw.is_safe()


@pytest.mark.parametrize(
    "damage",
    [
        "ALTER TABLE plugin_state_entries ADD COLUMN signature",
        "UPDATE plugin_state_entries SET value_json = json_set(value_json, '$.version', 2)",
        "UPDATE plugin_state_entries SET value_json = '{'",
        None,
    ],
)
def test_a_store_that_is_not_recognised_is_left_alone(claw, damage):
    claw.sql(damage) if damage else claw.store.write_bytes(b"not a database" * 100)
    before = claw.store.read_bytes()
    assert "OpenClaw's store" in claw.memory.memtui(*EDIT, status=1).stderr
    assert "cannot tell whether OpenClaw trusts" in claw.memory.memtui("prompt").stderr
    claw.memory.memtui("replace", "calm", "bold", "-y")
    assert claw.store.read_bytes() == before
    assert list(claw.store.parent.iterdir()) == [claw.store]
