import pytest

from tests.real_agents.harness import ClaudeCode, Codex


@pytest.fixture
def claude(home):
    with ClaudeCode(home) as agent:
        yield agent


@pytest.fixture
def codex(home):
    with Codex(home) as agent:
        yield agent
