import json

import pytest

from tests.letta.awkward import HUGE, awkward_memory
from tests.letta.harness import OLD, VERSION

pytestmark = pytest.mark.letta


def matching_prompt(agent):
    """Assert that memtui prints what Letta compiles, and return that."""
    compiled = agent.prompt()
    printed = agent.memtui("prompt").stdout
    assert printed.split(b"\n") == f"{compiled}\n".encode().split(b"\n")
    return compiled


def test_a_fresh_agent(agent):
    assert "<description>" in matching_prompt(agent)


@pytest.mark.parametrize("quotepath", [None, "false"])
def test_an_awkward_memory(agent, quotepath):
    files = awkward_memory(agent.layout)
    if VERSION != OLD:
        files = {
            path: content for path, content in files.items() if content is not HUGE or path.startswith("unindexed/")
        }
    agent.commit(files, verify=False)
    if quotepath:
        agent.git("config", "core.quotepath", quotepath)

    prompt = matching_prompt(agent)

    assert "Named a-b." in prompt
    assert ("Named Zoë." in prompt) == (quotepath == "false" or VERSION != OLD)
    assert ('Named say "hi".' in prompt) == (VERSION != OLD)


def test_a_file_over_1_mib(agent):
    path = "vast/MEMORY.md"
    agent.commit({path: HUGE}, verify=False)
    said = agent.memtui("prompt").stderr.decode()
    findings = json.loads(agent.memtui("check", "--json", check=False).stdout)["findings"]
    stopping = [each for each in findings if "can start no conversation" in (each["advice"] or "")]
    if VERSION == OLD:
        assert "vast" not in matching_prompt(agent) and not stopping and "stopped" not in said
        return
    with pytest.raises(AssertionError, match="exceeded maxBuffer"):
        agent.converse()
    assert f"The agent is stopped: Letta can start no conversation until {path} is mended" in said
    assert [(each["severity"], each["path"]) for each in stopping] == [("error", path)]


def test_uncommitted_work_does_not_show(agent):
    for name in ("human.md", "staged.md", "untracked.md"):
        (agent.repo / agent.in_context(name)).write_text("Not committed yet.\n")
    agent.git("add", agent.in_context("staged.md"))

    assert "Not committed yet." not in matching_prompt(agent)
