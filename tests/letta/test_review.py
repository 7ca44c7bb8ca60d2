import json

import pytest

from tests.letta.harness import OLD, V2, VERSION

pytestmark = pytest.mark.letta

WOOD, BEES = "Enjoys woodworking.", "Keeps bees on the roof."


def adding(agent, *facts, name="human.md"):
    """Letta's first files lack a last line end."""
    lines = " ".join(f"'- {fact}'" for fact in facts)
    return f"printf '%s\\n' '' '' {lines} >> {agent.in_context(name)}"


def find(agent, state, fact):
    """The inbox's one item in this state that adds the fact."""
    listed = (item for item in agent.memtui_json("review", "list") if item["state"] == state)
    shown = [agent.memtui_json("review", "show", item["id"]) for item in listed]
    (item,) = [item for item in shown if number(item, fact)]
    return item


def number(item, fact):
    return next((str(each["n"]) for each in item["facts"] if fact in each["text"] and each["change"] == "added"), None)


def assert_clean(agent):
    assert agent.git("status", "--porcelain") == "" and not list(agent.repo.glob(".git/*.lock"))


def test_with_the_gate_off_rejecting_an_applied_reflection_takes_it_out(agent):
    fact = "Lives in Lisbon."
    agent.memtui("review", "list")
    assert agent.reflect(adding(agent, fact)).outcome == "merged"
    assert fact in agent.prompt()

    agent.memtui("review", "reject", find(agent, "applied", fact)["id"])

    assert fact not in agent.prompt()
    assert_clean(agent)


def test_a_reflection_that_letta_discarded_is_recovered(agent):
    fact, path = "Grows tomatoes.", agent.in_context("human.md")
    with agent.reflecting(adding(agent, fact)) as reflection:
        assert find(agent, "running", fact)
        (agent.repo / path).write_text((agent.repo / path).read_text() + "Half a thought")
        assert b"Reflections cannot land" in agent.memtui("review", "list").stderr
    agent.git("checkout", path)
    assert reflection.outcome == "parent_dirty"

    agent.memtui("review", "approve", find(agent, "discarded", fact)["id"])

    assert fact in agent.prompt()
    assert_clean(agent)


def test_memtui_warns_of_an_untracked_file_only_if_it_stops_a_reflection(agent):
    with agent.reflecting(adding(agent, WOOD)) as reflection:
        (agent.repo / ".human.md.swp").touch()
        warned = b"Reflections cannot land" in agent.memtui("review", "list").stderr
    assert (reflection.outcome, warned) == (("parent_dirty", True) if VERSION == OLD else ("merged", False))


def test_a_run_that_letta_left_behind_waits_and_memtuis_own_worktree_is_spared(agent):
    failed = agent.memtui(
        "propose", "-m", "try", "--json", "--", "sh", "-c", "echo Half > draft.txt; false", check=False
    )
    assert json.loads(failed.stdout)["outcome"] == "failed"
    (draft,) = agent.letta.home.glob("**/memtui-run-*/draft.txt")
    with agent.reflecting(adding(agent, WOOD)) as orphan:
        orphan.abandon()

    def states():
        return [item["state"] for item in agent.memtui_json("review", "list") if item["id"] == orphan.commit]

    orphan.chat.wait(lambda: states() == ["pending"], "the run to count as over")

    assert agent.reflect(adding(agent, BEES, name="persona.md")).outcome == "merged"

    assert draft.read_text() == "Half\n" and agent.git("branch", "--list", "memtui/run/*")
    assert orphan.worktree.exists() == (VERSION == OLD)
    agent.memtui("review", "approve", find(agent, "pending" if VERSION == OLD else "discarded", WOOD)["id"])
    assert WOOD in agent.git("show", f"HEAD:{agent.in_context('human.md')}")


@pytest.mark.parametrize("layout", [V2])
def test_what_health_says_of_an_old_fault_is_what_happens(agent):
    def advice():
        findings = json.loads(agent.memtui("check", "--json", check=False).stdout)["findings"]
        (finding,) = (each for each in findings if each["rule"] == "invalid")
        return finding["advice"]

    def hook_passes_another_change():
        return not agent.pre_commit(agent.commit({"MEMORY.md": f"# {advice()}\n"}, verify=False)).returncode

    with agent.restored():
        agent.commit({"bare.md": "No frontmatter.\n"}, verify=False)
        assert "can commit nothing" in advice() and not hook_passes_another_change()

    agent.commit({"unindexed/a.md": "---\nname: A\ndescription: A note\n---\nText.\n"}, verify=False)
    if VERSION == OLD:
        assert "can commit nothing" in advice() and not hook_passes_another_change()
    else:
        assert "before a reflection lands" in advice() and hook_passes_another_change()
        assert agent.reflect(adding(agent, WOOD)).outcome == "invalid"
        assert find(agent, "discarded", WOOD)
