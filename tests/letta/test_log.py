import json

import pytest

from tests.letta.harness import AGENT_SUBJECT
from tests.letta.model import REFLECTION_SUBJECT

pytestmark = pytest.mark.letta


@pytest.fixture
def log(life):
    return {entry["id"]: entry for entry in life.agent.memtui_json("log")}


def test_every_commit_is_listed_once(life):
    listed = [entry["id"] for entry in life.agent.memtui_json("log")]
    assert sorted(listed) == sorted(life.agent.git("rev-list", "HEAD").split())


def test_the_first_commit_is_init(life, log):
    assert log[life.agent.git("rev-list", "--max-parents=0", "HEAD")]["kind"] == "init"


def test_the_agents_own_commit(life, log):
    entry = log[life.own_commit]
    assert (entry["kind"], entry["subject"], entry["agent_id"]) == ("agent", AGENT_SUBJECT, life.agent.id)


def test_a_reflection_names_its_subagent_and_its_parent(life, log):
    entry = log[life.reflection.commit]
    assert (entry["kind"], entry["subject"]) == ("reflection", REFLECTION_SUBJECT)
    assert (entry["agent_id"], entry["parent_agent_id"]) == (life.reflection.agent_id, life.agent.id)
    assert entry["agent_id"] != entry["parent_agent_id"]


def test_a_reflections_transcript_can_be_read_afterwards(life, log):
    assert log[life.reflection.commit]["transcript"].startswith(str(life.agent.letta.home))
    found = life.agent.memtui_json("transcript", life.reflection.commit, "hello")
    assert found["turns"][found["match"]] == {"speaker": "person", "text": "hello", "detail": ""}


def test_a_merged_reflection_is_one_item_to_review(life):
    items = life.agent.memtui_json("review", "list")
    assert {item["state"] for item in items} == {"applied"}
    assert [item["id"] for item in items if item["reason"] == REFLECTION_SUBJECT] == [
        life.agent.git("rev-parse", "HEAD")
    ]


@pytest.mark.parametrize("depth", [1, 2])
def test_a_shallow_clone(life, tmp_path, depth):
    agent = life.agent
    agent.git("clone", f"--depth={depth}", agent.repo.as_uri(), tmp_path)

    def memtui(*arguments):
        done = agent.letta.memtui("-C", tmp_path, *arguments, "--json", check=False)
        assert done.returncode in ((0, 1) if arguments == ("check",) else (0,)), done.stderr
        return json.loads(done.stdout), done.stderr

    assert {each["id"] for each in memtui("log")[0]} == set(agent.git("rev-list", "HEAD", cwd=tmp_path).split())
    lives, warning = memtui("lineage", "woodworking")
    assert len(lives) == 1 and b"shallow clone" in warning
    assert all(item["state"] == "applied" for item in memtui("review", "list")[0])
    assert not [each for each in memtui("check")[0]["findings"] if each["severity"] == "error"]


def test_lettas_merge_commit(life, log):
    entry = log[life.agent.git("rev-list", "--merges", "HEAD")]
    assert entry["subject"].startswith("merge(reflection): ")
    assert entry["kind"] == "merge"


def test_the_agents_own_commit_is_traced_to_its_call(agent):
    commit = agent.run(f"printf '\\n%s\\n' 'Keeps bees on the roof.' >> {agent.in_context('human.md')}")
    found = agent.memtui_json("transcript", commit)
    assert (found["recorded"], found["source"]) == (True, "unknown")
    assert found["turns"][found["match"]]["text"] == "Keeps bees on the roof."
