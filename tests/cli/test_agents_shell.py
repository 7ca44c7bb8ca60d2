"""From any agent's shell, on any memory, changes are the agent's and the person's decisions are refused."""

import pytest

from tests.repos import V1, Repo
from tests.review.gate.test_holding import MEANWHILE, propose

SHELLS = {
    "Letta Agent": {"LETTA_AGENT_ID": "agent-x"},
    "Claude Code": {"CLAUDECODE": "1"},
    "Codex": {"CODEX_THREAD_ID": "0199"},
    "Hermes": {"HERMES_SESSION_ID": "20260301_120000_33082c"},
    "OpenClaw": {"OPENCLAW_SHELL": "exec"},
}


@pytest.mark.parametrize("name", SHELLS)
@pytest.mark.parametrize("layout", ["letta-system", "plain"])
def test_an_agent_decides_nothing_and_its_changes_wait_for_review(v1, name, layout):
    def run(*words, **options):
        return v1.memtui("--layout", layout, *words, env=SHELLS[name], **options)

    assert v1.json("--layout", layout, "review", "list") is not None
    propose(v1, MEANWHILE, "idea")
    decisions = [("review", "approve", "idea"), ("review", "reject", "idea"), ("merge", "idea"), ("pin", "Porto")]
    for words in (*decisions, ("confirm", "Porto"), ("review", "revert", "--since", "2000-01-01"), ("gate", "off")):
        assert "only a person" in run(*words, status=1).stderr, words
    run("replace", "Porto", "Faro", "-m", "Moved")
    assert v1.git("log", "-1", "--format=%an") == name
    assert v1.json("--layout", layout, "log")[0]["kind"] == "agent"
    assert v1.head in v1.memtui("--layout", layout, "review", "list", "--json").stdout


@pytest.mark.parametrize("shell", [{"AGENT_ID": "7"}, {"OPENCLAW_SHELL": "tui-local"}, {"CODEX_HOME": "/none"}])
def test_other_variables_do_not_make_a_person_an_agent(tmp_path, shell):
    Repo.create(tmp_path / "notes", V1).memtui("--layout", "plain", "pin", "Porto", env=shell)
