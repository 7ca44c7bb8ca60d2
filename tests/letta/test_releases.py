"""Telling which release runs an agent, and where that release keeps it."""

import pytest

from memtui.agents.memories import open_memory
from tests.letta.chat import Chat
from tests.letta.harness import INSTALLS, NEW, OLD, V2, VERSION, Letta

pytestmark = pytest.mark.letta


def program(agent):
    found = open_memory(agent.repo).layout().program()
    return found.version, found.followed


@pytest.mark.parametrize("layout", [V2])
def test_the_release_is_the_one_that_last_started_the_agent(agent):
    other = INSTALLS / (NEW if VERSION == OLD else OLD) / "bin"
    assert program(agent) == (VERSION, OLD if VERSION == OLD else NEW)

    agent.letta.environment["PATH"] = f"{other}:{agent.letta.environment['PATH']}"
    agent.command[0] = other / "letta"
    agent.converse()
    assert program(agent) == (other.parent.name, other.parent.name)


@pytest.mark.parametrize("layout", [V2])
def test_an_agent_with_a_custom_prompt_is_told_by_its_hook(agent):
    agent.edit_record(system="Be brief.")
    agent.converse()
    assert program(agent) == (None, OLD if VERSION == OLD else NEW)


def test_letta_config_dir(tmp_path):
    home, config = tmp_path / "home", tmp_path / "elsewhere"
    home.mkdir()
    with Letta(home, LETTA_CONFIG_DIR=str(config), MEMTUI_OFFLINE="1") as letta:
        if VERSION != OLD:
            letta.store = config / "lc-local-backend"
        agent = letta.create_agent("Moved", V2)

        assert [(each["name"], each["path"]) for each in letta.memtui_json("agents")] == [("Moved", str(agent.repo))]
        assert program(agent)[0] == VERSION
        assert letta.memtui("-C", "Moved", "prompt").stdout.decode() == agent.prompt() + "\n"

        if VERSION == OLD:
            return  # it looks for mods in ~/.letta all the same
        letta.memtui("integrate", "letta")
        with Chat(agent) as chat:
            chat.submit("/memory")
            chat.wait(lambda: "2 History" in chat.screen, "a window with memtui")
            windows = ("list-panes", "-a", "-F", "#{pane_start_command}")
            assert f"LETTA_CONFIG_DIR={config}" in chat._tmux(*windows)
