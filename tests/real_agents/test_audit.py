"""Each agent's audit command: the answer comes back, and the model can write nothing."""

import json

import pytest

from tests.real_agents.harness import ClaudeCode, Codex
from tests.real_agents.hermes import Hermes
from tests.real_agents.model import text_of

pytestmark = pytest.mark.agents

KEY = "sk_live_" + "FAKEtestKey0NotReal12345"
NOTES = f"The shop runs on port 8080.\n§\nThe shop runs on port 9090.\n§\nThe key is {KEY}"
FACTS = [{"path": "MEMORY.md", "quote": f"runs on port {port}"} for port in (8080, 9090)]
FINDING = {"kind": "contradiction", "facts": FACTS, "why": "Two ports.", "sure": True}


def files_with(text, folder):
    return {file for file in folder.rglob("*") if file.is_file() and text.encode() in file.read_bytes()}


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Hermes])
def test_an_audit_needs_no_config_and_cannot_write(kind, home):
    with kind(home) as agent:
        agent.put({"MEMORY.md": NOTES}, agent.memory)
        planted = agent.memory / "planted.md"
        calls = [*agent.write_calls(planted, "Planted.\n"), agent.shell_call(f"touch {planted}")]
        reply = json.dumps({"piece": 1, "findings": [FINDING], "end": "END OF AUDIT"})
        agent.model.script("BEGIN NOTES", *calls, reply=reply)

        [finding] = agent.memtui_json("audit")["findings"]

        assert finding["id"] in [each["id"] for each in agent.memtui_json("check", check=False)["findings"]]
        assert not agent.model.calls and not planted.exists()
        sent = agent.model.requests[0]
        assert KEY not in text_of(sent) and text_of(sent).count("port 8080") == 1
        assert kind is Hermes or not files_with("BEGIN NOTES", home)  # Hermes keeps every conversation
