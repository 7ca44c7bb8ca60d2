import pytest

from tests.letta.harness import Letta

pytestmark = pytest.mark.letta

WOOD, BEES = "Enjoys woodworking.", "Keeps bees on the roof."


@pytest.fixture
def agent(tmp_path_factory, layout):
    """A new one for each test, since decisions and discarded commits outlast a reset."""
    with Letta(tmp_path_factory.mktemp("review")) as letta:
        agent = letta.create_agent("Reviewed", layout)
        agent.git("config", "--global", "user.name", "Ana")
        yield agent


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
    fact, stray = "Grows tomatoes.", agent.repo / ".human.md.swp"
    with agent.reflecting(adding(agent, fact)) as reflection:
        stray.touch()
    stray.unlink()
    assert reflection.outcome == "parent_dirty"

    agent.memtui("review", "approve", find(agent, "discarded", fact)["id"])

    assert fact in agent.prompt()
    assert_clean(agent)
