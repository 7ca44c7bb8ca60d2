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


def test_lettas_merge_commit(life, log):
    entry = log[life.agent.git("rev-list", "--merges", "HEAD")]
    assert entry["subject"].startswith("merge(reflection): ")
    assert entry["kind"] == "merge"
