"""The gate's whole round trip, with the real Claude Code and the real Codex."""

import json
import sys

import pytest

from tests.real_agents.model import Call, text_of

pytestmark = pytest.mark.agents


def waiting(agent):
    return [each["id"] for each in agent.memtui_json("review", "list") if each["state"] == "pending"]


def test_claude_code_loads_a_write_only_once_it_is_approved(claude):
    settings = claude.home / ".claude/settings.json"
    own = '{\n  "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch ~/heard"}]}]}\n}\n'
    claude.put({settings: own, claude.memory / "MEMORY.md": "- Likes tea.\n"})
    claude.memtui("gate", "on")
    claude.write("MEMORY.md", "- Likes tea.\n- Lives in Porto.\n")
    assert (claude.memory / "MEMORY.md").read_text() == "- Likes tea.\n" and (claude.home / "heard").exists()
    [held] = waiting(claude)
    claude.memtui("review", "approve", held)
    claude.put({"MEMORY.md": "- Likes tea.\n- Lives in Porto.\n- Written between sessions.\n"}, claude.memory)
    prompt = claude.prompt()
    assert "Lives in Porto" in prompt and "between sessions" not in prompt

    claude.put({"MEMORY.md": "- Likes tea.\n- Lives in Porto.\n- Slipped past the hooks.\n"}, claude.memory)
    claude.options = ["--settings", '{"disableAllHooks": true}']
    assert "Slipped past" in claude.prompt()
    assert "reached a prompt" in claude.memtui_json("gate", "status")["trouble"]
    claude.memtui("gate", "off")
    assert settings.read_text() == own


def test_integrate_makes_the_first_write_an_item_and_adds_a_command(claude):
    claude.memory.rmdir()
    claude.run(sys.executable, "-m", "memtui", "integrate", "claude-code")
    claude.write("MEMORY.md", "- Likes tea.\n")
    assert [each["state"] for each in claude.memtui_json("review", "list")] == ["applied"]
    status_line = json.loads((claude.home / ".claude/settings.json").read_text())["statusLine"]["command"]
    assert claude.run("sh", "-c", status_line).stdout == "memtui: 1 item to review\n"
    assert "memtui: 1 item to review" in json.dumps(claude.turn(say="/memtui"))


def test_codex_loads_a_write_only_once_it_is_approved(codex):
    config, summary = codex.home / ".codex/config.toml", codex.memory / "memory_summary.md"
    codex.put({summary: "v1\n- Likes tea.\n"})
    codex.configure(tables='[memories]\nconsolidation_model = "scripted"')
    before, seen = config.read_text(), []
    codex.memtui("gate", "on")
    writes = [
        *codex.write_calls(codex.memory / "MEMORY.md", "- Keeps bees.\n"),
        *codex.write_calls(summary, "v1\n- Likes tea.\n- Lives in Porto.\n"),
    ]
    answer, done = codex.model.answer, codex.project / "consolidated"

    def consolidating(request):
        if "Memory Writing Agent" not in text_of(request):
            return answer(request)
        return writes.pop(0) if writes else done.touch()

    codex.model.answer = consolidating
    wait = {"cmd": f"until [ -e {done} ]; do sleep 0.1; done", "yield_time_ms": 30_000}
    codex.turn(Call("exec_command", wait), lambda _: seen.extend(codex.memory.glob("[Mr]*.md")))
    assert {file.name for file in seen} == {"MEMORY.md", "raw_memories.md"}
    assert "Lives in Porto" not in codex.prompt() and not (codex.memory / "MEMORY.md").exists()
    codex.memtui("review", "approve", *waiting(codex))
    assert "Lives in Porto" in codex.prompt() and (codex.memory / "MEMORY.md").read_text() == "- Keeps bees.\n"

    trusted = config.read_text()
    codex.put({config: before, summary: "v1\n- Likes tea.\n- Lives in Porto.\n- Slipped past the hooks.\n"})
    assert "Slipped past" in codex.prompt()
    trouble = codex.memtui_json("gate", "status")["trouble"]
    assert "does not trust" in trouble and "reached a prompt" in trouble
    codex.put({config: trusted})
    codex.memtui("gate", "off")
    assert config.read_text() == before and not config.with_name("hooks.json").exists()
