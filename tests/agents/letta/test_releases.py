"""What differs between Letta's releases, in the cases that the real programs cannot be brought to offline."""

import json
import os
import subprocess

import pytest

from memtui.agents.letta.releases import release_of
from tests.changes.helpers import USER
from tests.machine import cloud_agent, local_agent, runs_release, write_json
from tests.repos import AGENT_ID, Repo, invoke, note
from tests.review.reflecting import DB, adding, inbox, propose, reflect

OLD, NEW = "0.34.12", "0.34.98"


@pytest.fixture(autouse=True)
def person(configure):
    configure(USER)


@pytest.mark.parametrize(
    ("recorded", "version", "followed"),
    [
        ("0.30.29", "0.30.29", OLD),
        ("0.34.9", "0.34.9", OLD),
        ("0.34.50", "0.34.50", NEW),
        ("0.34.100-next.1", "0.34.100-next.1", NEW),
        *((junk, None, NEW) for junk in (None, 7, [], "soon", "0.34.12\x1b[2J", "9" * 5000 + ".1.1")),
    ],
    ids=lambda value: str(value)[:20],
)
def test_which_release_is_followed(v2, recorded, version, followed):
    runs_release(recorded)
    assert v2.memory.layout().program() == ("Letta Code", version, (OLD, NEW), followed)


def test_an_upgrade_is_noticed_while_the_memory_is_open(v2):
    repo = v2.memory.repo
    runs_release("0.34.9")
    assert not release_of(repo).lands_by_hash
    runs_release(NEW)
    assert release_of(repo).lands_by_hash


def test_letta_config_dir_hides_only_the_agents_whose_release_reads_it(home, tmp_path, monkeypatch):
    local_agent("Newer")
    cloud_agent("Older", "agent-older")
    runs_release(OLD, "agent-older")
    Repo.create(tmp_path / "agents/agent-moved/memory", {"a.md": "A"}, "agent-moved", "Moved")

    def listed(folder):
        monkeypatch.setenv("LETTA_CONFIG_DIR", folder)
        return sorted(each["name"] for each in json.loads(invoke("agents", "--json").stdout))

    assert listed(str(tmp_path)) == ["Moved", "Older"]
    assert listed("relative") == listed(f"{home}/.letta") == ["Newer", "Older"]


def test_an_unsupported_format_is_not_called_damaged():
    repo = cloud_agent("Ada", AGENT_ID)
    repo.git("config", "core.repositoryformatversion", "1")
    repo.git("config", "extensions.refStorage", "reftable")
    listing = invoke("agents").stdout
    assert "reftable" in listing and "damaged" not in listing


def test_a_change_that_would_stop_the_agent_is_refused(v1, tmp_path):
    (tmp_path / "vast.md").write_text(note("Vast", ("word " * 2000 + "\n\n") * 110))
    creating = ("new", "reference/vast.md", "--from", tmp_path / "vast.md")
    assert "could start no conversation" in v1.memtui(*creating, status=1).stderr
    runs_release(OLD)
    v1.memtui(*creating)
    runs_release(NEW)
    assert "The agent is stopped" in v1.memtui("ls").stderr
    v1.memtui("rm", "reference/vast.md")
    assert "stopped" not in v1.memtui("ls").stderr


@pytest.mark.parametrize("label", ["sync", "repair"])
def test_lettas_own_branches_are_no_proposals(v1, tmp_path, label):
    worktree = Repo(tmp_path / "worktree")
    v1.git("worktree", "add", "-b", f"letta/{label}/20260101-0a", worktree.path)
    assert inbox(v1) == {}
    worktree.commit(adding(v1, "Has a cat."))
    assert inbox(v1) == {}
    v1.git("worktree", "remove", worktree.path)
    assert inbox(v1) == {}


def test_what_a_sync_brings_in_is_reviewed_piece_by_piece(v1):
    inbox(v1)
    v1.git("checkout", "-q", "-b", "theirs")
    reflect(v1, "cat", adding(v1, "Has a cat."))
    v1.commit(adding(v1, "Has a dog."), "feat: dog")
    v1.git("checkout", "-q", "main")
    v1.commit(adding(v1, "Uses Redis.", path=DB), "feat: redis")
    v1.git("merge", "theirs", "-m", "merge(memory): integrate remote updates")
    assert inbox(v1) == {"cat": "applied", "dog": "applied", "redis": "applied"}
    assert v1.json("log")[0]["kind"] == "merge"


@pytest.mark.parametrize("decision", ["approve", "reject"])
def test_a_reflection_merged_ready_to_land_is_one_proposal(v1, decision):
    tip = propose(v1, "cat", adding(v1, "Has a cat."))
    assert inbox(v1) == {"cat": "pending"}
    v1.commit(adding(v1, "Uses Redis.", path=DB), "feat: redis")
    v1.git("checkout", "-q", "-B", "letta/reflection/cat")
    v1.git("merge", tip, "-m", "merge(reflection): cat")
    v1.git("checkout", "-q", "main")

    (item,) = (each for each in v1.json("review", "list") if each["state"] != "applied")
    assert (item["state"], item["reason"]) == ("pending", "feat(reflection): cat")
    v1.memtui("review", decision, item["id"])
    assert inbox(v1) == {"redis": "applied"}
    assert ("Has a cat." in v1.read("system/human.md")) == (decision == "approve")


def test_a_run_is_alive_exactly_while_its_owner_is(v1, tmp_path):
    worktree = Repo(tmp_path / "worktree")
    v1.git("worktree", "add", "-b", "letta/reflection/cat", worktree.path)
    reflect(worktree, "cat", adding(v1, "Has a cat."))
    record = v1.path / ".git/worktrees/worktree/letta-worktree-owner.json"
    with subprocess.Popen(["true"]) as ended:
        pass
    for owner, state in [
        ({"pid": os.getpid()}, "running"),
        ({"pid": os.getpid(), "started": "Thu Jan  1 00:00:00 1970"}, "pending"),
        ({"pid": ended.pid}, "pending"),
        ("junk", "pending"),
    ]:
        write_json(record, owner)
        assert inbox(v1) == {"cat": state}


def reflect_on(repo, *paths):
    listed = "".join(f"\n- {path}" for path in paths)
    message = f"feat(reflection): cat\n\nReviewed transcripts:{listed}\n\nGenerated-By: Reflection\nAgent-ID: agent-2"
    return repo.commit(adding(repo, "Has a cat."), message)


def test_a_deleted_extract_is_read_from_the_conversation(v1, home):
    folder = home / ".letta/transcripts" / AGENT_ID / "default"
    call = {"kind": "tool_call", "name": "Fetch", "argsText": "{}", "resultText": "She has a cat."}
    write_json(folder / "transcript.jsonl", {"kind": "user", "text": "Look me up"}, call, "junk")
    found = v1.json("transcript", reflect_on(v1, folder / "payload-auto-ab12cd.json"))
    assert found["turns"][found["match"]] == {"speaker": "tool", "text": "She has a cat.", "detail": "Fetch {}"}
    assert (v1.json("log")[0]["kind"], v1.json("log")[0]["parent_agent_id"]) == ("reflection", AGENT_ID)


def test_every_conversation_of_a_list_is_searched(v1, home):
    folder = home / ".letta/transcripts" / AGENT_ID / "multi-reflection-payloads"
    parts = {folder / "payload-slice-a.json": "Hello", folder / "payload-slice-b.json": "She has a cat."}
    for path, text in parts.items():
        write_json(path, [{"role": "user", "content": text}])
    write_json(folder / "payload-multi-c.json", {"transcripts": [{"payload_path": str(path)} for path in parts]})
    assert v1.json("transcript", reflect_on(v1, *parts))["match"] == 1
