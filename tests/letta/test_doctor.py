import json

import pytest

from tests.letta.harness import NEW, OLD, VERSION

pytestmark = pytest.mark.letta


def doctor(agent):
    done = agent.memtui("doctor", "--json", check=False)
    checks = {check["id"]: check for check in json.loads(done.stdout)["checks"]}
    assert done.returncode == any(not check["ok"] for check in checks.values())
    return checks


def failed(agent):
    return {name: check["message"] for name, check in doctor(agent).items() if not check["ok"]}


def test_it_finds_the_version_the_hooks_and_an_equal_prompt_also_after_an_outside_commit(agent):
    agent.converse()
    path = agent.in_context("human.md")
    agent.commit({path: (agent.repo / path).read_text() + "\n- Has a cat.\n"})
    checks = doctor(agent)
    assert all(check["ok"] for check in checks.values())
    assert VERSION in checks["agent"]["message"]
    assert checks["agent"]["status"] == ("ok" if VERSION in (OLD, NEW) else "warning")
    assert checks["prompt"]["status"] == "ok" and "pre-commit" in checks["hooks"]["message"]


def test_the_prompt_is_equal_after_a_reflection(life):
    assert doctor(life.agent)["prompt"]["status"] == "ok"


def test_a_stale_conversation_is_no_fault_but_a_changed_prompt_is(agent):
    conversation, path = agent.converse(), agent.in_context("human.md")
    commit = agent.commit({path: (agent.repo / path).read_text() + "\n- Has a cat.\n"})
    program = agent.command[0]
    agent.letta.call(program, "--backend", "local", "--conversation", conversation, "-p", "hi", cwd=agent.project)
    [file] = [each for each in agent.letta.store.glob("*/*/system-prompt.json") if commit in each.read_text()]
    real = file.read_text()
    assert "Has a cat." not in json.loads(real)["content"]
    assert doctor(agent)["prompt"]["status"] == "ok"
    file.write_text(real.replace("Has a cat.", "Has a dog."))
    assert "the agent has '- Has a dog.' and memtui has '- Has a cat.'" in failed(agent)["prompt"]


def test_a_hook_whose_node_is_gone_fails_until_the_agent_starts(agent):
    hook = agent.repo / ".git" / "hooks" / "pre-commit"
    hook.write_text(hook.read_text().replace("/bin/node'", "/gone/node'"))
    assert "/gone/node" in failed(agent)["hooks"]
    agent.converse()
    assert not failed(agent)


def test_an_overwritten_gate_fails(agent):
    hook = agent.repo / ".git" / "hooks" / "post-merge"
    agent.converse()
    agent.memtui("gate", "on")
    own = hook.read_bytes()
    try:
        assert not failed(agent)
        hook.write_text("#!/bin/sh\n")
        assert "memtui gate on" in failed(agent)["gate"]
    finally:
        hook.write_bytes(own)
        agent.memtui("gate", "off")
