import pytest

from memtui.agents.memories import all_agents, find_memory, require_memory
from memtui.errors import UsageError
from tests.machine import cloud_agent, local_agent, store, used_in
from tests.repos import AGENT_ID, V1, Repo


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_order_in_which_a_memory_is_looked_for(v1, v2, tmp_path, monkeypatch):
    named, last = local_agent("Named"), local_agent("Last")
    assert find_memory(None) is None
    used_in(tmp_path, "agent-local-last")
    assert find_memory(None).folder == last.path
    monkeypatch.chdir(v1.path / "reference")
    assert find_memory(None).folder == v1.path
    monkeypatch.setenv("MEMORY_DIR", str(v2.path))
    assert find_memory(None).folder == v2.path
    for target in ("Named", "named", "agent-local-named", str(named.path), str(named.path / "reference/db.md")):
        assert find_memory(target).folder == named.path


def test_an_ordinary_project_is_not_a_memory_and_hides_no_agent(tmp_path, monkeypatch):
    agent = local_agent("orchard")
    project = Repo.create(tmp_path / "orchard", {"README.md": "# Code\n"})
    project.git("config", "--remove-section", "letta")
    assert find_memory("orchard").folder == agent.path
    monkeypatch.chdir(project.path)
    assert find_memory(None) is None


def test_a_memory_can_be_a_folder_of_a_project(tmp_path):
    project = Repo.create(tmp_path, {f"agent/{path}": text for path, text in V1.items()})
    project.git("config", "--remove-section", "letta")
    assert set(find_memory("agent/system").head().files) == set(V1)
    (tmp_path / "untracked").mkdir()
    assert find_memory("untracked").repo.location.history == "none"


def test_local_cloud_and_shared_memories_are_found_but_not_subagents_or_backups():
    local_agent("Local")
    local_agent("Hidden", hidden=True)
    local_agent("Reflector", tags=["role:subagent"])
    cloud_agent("Cloudy", AGENT_ID)
    for folder in ("team-notes", "memory-backup-20260101-000000", "team-notes.checkout-1"):
        repo = cloud_agent("Cloudy", AGENT_ID, folder=folder)
        repo.write({".git/letta-memory-layout-policy": "shared-memory\n"})
    (store() / "memfs" / "agent-local-new" / "memory").mkdir(parents=True)
    found = sorted((agent.name, agent.home) for agent in all_agents())
    assert found == [("Cloudy", "cloud"), ("Local", "local"), ("team-notes", "shared")]
    assert find_memory(AGENT_ID).folder.name == "memory"
    assert find_memory("team-notes").prompt().text == ""


def test_the_store_can_be_moved(tmp_path, monkeypatch):
    local_agent("Moved")
    monkeypatch.setenv("LETTA_LOCAL_BACKEND_DIR", str(store().rename(tmp_path / "store")))
    assert [agent.name for agent in all_agents()] == ["Moved"]


def test_nothing_is_guessed(monkeypatch):
    with pytest.raises(UsageError, match="memtui demo"):
        require_memory(None)
    only = local_agent("Twin", agent_id="agent-local-1")
    assert require_memory(None).folder == only.path
    local_agent("Twin", agent_id="agent-local-2")
    with pytest.raises(UsageError, match="pick one with -C"):
        require_memory(None)
    with pytest.raises(UsageError, match=r"use an id: agent-local-\d, agent-local-\d"):
        find_memory("Twin")
    monkeypatch.setenv("MEMORY_DIR", "gone")
    with pytest.raises(UsageError, match=r"\$MEMORY_DIR: gone does not exist"):
        find_memory(None)
