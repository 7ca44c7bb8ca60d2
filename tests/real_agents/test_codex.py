import re
import sys

import pytest

from tests.real_agents.model import text_of

pytestmark = pytest.mark.agents


def summary_sent(codex):
    """A long summary comes in several pieces."""
    messages = [each for each in codex.turn()[0]["input"] if each.get("role") == "developer"]
    text = "".join(part["text"] for message in messages for part in message["content"])
    begins, ends = (f"========= MEMORY_SUMMARY {word} =========" for word in ("BEGINS", "ENDS"))
    return text[text.index(begins) : text.index(ends) + len(ends)]


def test_the_prompt_is_the_one_that_codex_sends(codex):
    first, second = codex.memory, codex.home / ".codex/memories_v2"
    codex.put({"memory_summary.md": f"\ufeff v1\r\n{'茶' * 2000}{'é' * 3001}\n\x1c\u3000"}, first)
    assert codex.memtui_json("prompt")["text"] == summary_sent(codex)

    codex.configure(tables='[memories]\nversion = "v2"')
    codex.put({"memory_summary.md": "v1\n" + "".join(f"- Fact {n} 🌱\n" for n in range(900))}, second)
    assert "memories_v2" in codex.memtui_json("prompt")["left_out"]["memory_summary.md"]
    codex.memory = second
    assert codex.memtui_json("prompt")["text"] == summary_sent(codex)
    checks = {each["id"]: each["status"] for each in codex.memtui_json("doctor", check=False)["checks"]}
    assert checks.items() >= {"agent": "ok", "prompt": "ok"}.items()


def test_a_task_needs_no_config_and_waits_for_review(codex):
    codex.put({"memory_summary.md": "v1\n- Tea.\n"}, codex.memory)
    codex.turn()
    [transcript] = codex.home.glob(".codex/sessions/**/*.jsonl")
    codex.memtui("track", codex.memory)
    codex.model.script(str(transcript), *codex.write_calls("memory_summary.md", "v1\n- Tea.\n- Coffee.\n"))
    run = codex.memtui_json("task", "reflect", "--quiet")
    assert run["outcome"] == "proposed"
    assert "Coffee" not in codex.memtui("prompt").stdout
    assert list(codex.home.glob(".codex/sessions/**/*.jsonl")) == [transcript]
    codex.memtui("review", "approve", run["id"])
    assert "Coffee" in summary_sent(codex)


def test_the_skill_counts_what_waits_from_the_sandbox_and_quotes_none_of_it(codex):
    codex.put({"memory_summary.md": "v1\n- Tea.\n"}, codex.memory)
    codex.run(sys.executable, "-m", "memtui", "integrate", "codex")
    codex.memtui("gate", "on")
    codex.put({"MEMORY.md": "- Plays the cello.\n"}, codex.memory)
    [command] = re.findall(r"(?m)^    (.+)", (codex.home / ".codex/skills/memtui/SKILL.md").read_text())
    codex.options += ["--disable", "memories"]  # or its working files would be a second item
    codex.options += ["--config", "sandbox_workspace_write.exclude_slash_tmp=true"]
    first, *_, last = codex.turn(codex.shell_call(command), say="$memtui")
    assert command in text_of(first)
    assert "memtui: 1 item to review\n" in text_of(last["input"][-1]) and "cello" not in text_of(last)
