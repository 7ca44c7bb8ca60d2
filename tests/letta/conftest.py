from types import SimpleNamespace

import pytest

from tests.letta.harness import LAYOUTS, V1, V2, Letta

NAMES = {V1: "Old Hand", V2: "newcomer"}


@pytest.fixture(params=LAYOUTS)
def layout(request):
    return request.param


@pytest.fixture(scope="session")
def fresh_agents(tmp_path_factory):
    with Letta(tmp_path_factory.mktemp("fresh")) as letta:
        agents = {layout: letta.create_agent(name, layout) for layout, name in NAMES.items()}
        letta.call("git", "config", "--global", "user.name", "Ana")
        yield agents


@pytest.fixture
def agent(fresh_agents, layout):
    """An agent of each layout, with its memory as Letta made it. A test may change anything in its home."""
    with fresh_agents[layout].restored() as agent:
        yield agent


@pytest.fixture(scope="session")
def lives(tmp_path_factory):
    with Letta(tmp_path_factory.mktemp("lived")) as letta:
        yield {layout: live(letta.create_agent(name, layout)) for layout, name in NAMES.items()}


@pytest.fixture
def life(lives, layout):
    """An agent of each layout that committed while it was reflecting, so that Letta had to merge. Only for reading."""
    return lives[layout]


def live(agent):
    with agent.reflecting(f"echo '- Enjoys woodworking.' >> {agent.in_context('human.md')}") as reflection:
        own_commit = agent.run(f"echo '- I keep answers short.' >> {agent.in_context('persona.md')}")
    assert reflection.outcome == "merged"
    return SimpleNamespace(agent=agent, reflection=reflection, own_commit=own_commit)
