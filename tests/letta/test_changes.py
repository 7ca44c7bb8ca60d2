import pytest

from tests.letta.harness import V1, V2

pytestmark = pytest.mark.letta

SECRET = "Keeps bees on the roof."


def add_note(agent):
    path, name = agent.in_context("bees.md"), "name: Bees\n" * (agent.layout == V2)
    agent.commit({path: f"---\n{name}description: A hobby\n---\n{SECRET}\n"})
    return path


def change(agent, *arguments):
    commit = agent.memtui_json(*arguments)["id"]
    verdict = agent.pre_commit(commit)
    assert verdict.returncode == 0, verdict.stdout + verdict.stderr
    return commit


def test_a_move_out_and_its_undo_reach_the_prompt_and_spare_a_reflection(agent):
    path = add_note(agent)
    with agent.reflecting(f"echo '- Enjoys woodworking.' >> {agent.in_context('human.md')}") as reflection:
        change(agent, "move", path, "--out")
    assert reflection.outcome == "merged"
    prompt = agent.prompt()
    assert SECRET not in prompt and "Enjoys woodworking." in prompt

    change(agent, "undo")

    prompt = agent.prompt()
    assert SECRET in prompt and "Enjoys woodworking." in prompt
    assert agent.git("status", "--porcelain") == ""


def test_the_hook_accepts_every_action_and_its_undo(agent):
    path = add_note(agent)
    start = agent.git("rev-parse", "HEAD^{tree}")
    actions = [
        ("replace", "bees", "wasps"),
        ("forget", "on the roof"),
        ("mv", path, "reference/garden/bees.md"),
        ("mv", "reference/garden", "reference/yard"),
        ("unpack", "reference/yard"),
        ("new", "reference/tea/green.md", "--from", "-", "--description", "Tea: green"),
        ("move", "reference/bees.md", "--in"),
        ("rm", "reference/tea"),
        ("revert", "HEAD"),
        ("restore", "HEAD~3"),
    ]
    for action in [*actions, *[("undo",)] * len(actions)]:
        change(agent, *action)
    assert agent.git("rev-parse", "HEAD^{tree}") == start


def test_a_lock_binds_the_agent(agent):
    path = add_note(agent)
    if agent.layout == V1:
        assert b"cannot lock" in agent.memtui("lock", path, check=False).stderr
        return
    agent.memtui("lock", path)
    locked = agent.git("rev-parse", "HEAD")
    with pytest.raises(AssertionError, match=r"read-only"):
        agent.run(f"echo More. >> {path}")
    assert agent.git("rev-parse", "HEAD") == locked
    agent.git("reset", "--hard")

    agent.memtui("unlock", path)

    assert "More." in agent.git("show", f"{agent.run(f'echo More. >> {path}')}:{path}")
