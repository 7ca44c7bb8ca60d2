"""Letta's audit command: the answer comes back, and the model can write nothing."""

import json

import pytest

from tests.letta import model
from tests.letta.harness import SWITCHES

pytestmark = pytest.mark.letta


@pytest.mark.parametrize("layout", ["letta-root"])
def test_an_audit_needs_no_config_and_cannot_write(agent, monkeypatch, tmp_path):
    requests, planted = [], tmp_path / "planted"
    function = {"name": "Bash", "arguments": json.dumps({"command": f"touch {planted}", "description": "Plant"})}

    def answer(_, request):
        requests.append(request)
        if len(requests) == 1:
            call = {"index": 0, "id": "c1", "type": "function", "function": function}
            return {"role": "assistant", "tool_calls": [call]}, "tool_calls"
        return {"role": "assistant", "content": '{"piece": 1, "findings": [], "end": "END OF AUDIT"}'}, "stop"

    monkeypatch.setattr(model.ScriptedModel, "answer", answer)
    assert agent.memtui_json("audit", env=SWITCHES)["findings"] == []
    assert "BEGIN NOTES" in json.dumps(requests[0]) and not requests[0].get("tools")
    assert not planted.exists()
    assert not [file for file in agent.letta.home.rglob("*") if file.is_file() and b"BEGIN NOTES" in file.read_bytes()]
