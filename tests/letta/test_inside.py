"""memtui from inside the real Letta Code, and the real Letta Code inside memtui."""

import json
import shlex

import pytest

from memtui.service.tasks import EXAMPLES
from tests.letta import model
from tests.letta.chat import Chat
from tests.letta.harness import SWITCHES

pytestmark = pytest.mark.letta

NAME = "Ana's $(pwd) helper"


def adding(agent, fact="Keeps bees."):
    return f"echo '- {fact}' >> {agent.in_context('human.md')}"


@pytest.fixture
def own_agent(agent):
    agent.letta.environment["MEMTUI_OFFLINE"] = "1"
    agent.edit_record(name=NAME)
    for item in agent.memtui_json("review", "list"):  # the conversion to v1
        agent.memtui("review", "approve", item["id"])
    agent.letta.memtui("integrate", "letta")
    return agent


def chat_under(agent, *wrapper):
    chat, usual = Chat(agent), agent.command
    chat.agent = type(agent)(agent.letta, agent.id, agent.name, agent.layout)
    chat.agent.command = [*wrapper, *usual]
    return chat


def test_slash_memory_opens_a_popup_and_quitting_returns(own_agent):
    # A popup is drawn only on an attached terminal, so the chat's tmux is watched through another.
    inner = own_agent.project.with_suffix(".inner")
    try:
        with chat_under(own_agent, "env", "-u", "TMUX", "tmux", "-u", "-S", inner, "new-session") as chat:
            chat.submit("/memory")
            chat.wait(lambda: "2 History" in chat.screen and "persona.md" in chat.screen, "memtui")
            assert NAME in next(row for row in chat.screen.splitlines() if "2 History" in row)
            chat._tmux("send-keys", "q")
            chat.wait(lambda: "2 History" not in chat.screen and "Opened memtui" in chat.screen, "the chat")
            own_agent.memtui("propose", "-m", "note a hobby", "--", "sh", "-c", adding(own_agent))
            chat.wait(lambda: "1 proposal waiting for review. Type /memory." in chat.screen, "the notice")
    finally:
        own_agent.letta.call("tmux", "-S", inner, "kill-server", check=False)


def test_over_plain_ssh_it_prints_the_command_and_leaves_memory_alone(own_agent):
    own_agent.memtui("propose", "-m", "note a hobby", "--", "sh", "-c", adding(own_agent))
    with chat_under(own_agent, "env", "-u", "TMUX", "SSH_TTY=/dev/pts/0") as chat:
        chat.wait(lambda: "waiting for review. Type /memtui." in chat.screen, "the notice")
        chat.submit("/memtui")
        chat.wait(lambda: "tokens in context" in chat.screen, "the summary")
        assert f"-C{shlex.quote(str(own_agent.repo))}" in "".join(chat.screen.split())
        chat._tmux("send-keys", "-l", "/memory")
        chat.wait(lambda: "View your agent's memory" in chat.screen, "Letta's own /memory")


def test_a_task_runs_through_letta(own_agent, monkeypatch):
    letta, head = own_agent.letta, own_agent.git("rev-parse", "HEAD")
    command = [*json.loads(EXAMPLES["Letta Code"]), "--model", f"openai-compatible/{model.NAME}"]
    config = letta.home / ".config/memtui/config.toml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(f'[user]\nname = "Ana"\n[tasks]\ncommand = {json.dumps(command)}\n')
    monkeypatch.setattr(model, "REPLY", "Done.\n\nMEMTUI ACCOUNT\nKept: sailing, said twice (high)\nConfidence: high")
    script = letta.model.script("agent", adding(own_agent, "Sails."))
    transcript = letta.home / "chat.txt"
    transcript.write_text("I sail.\n")
    ending = own_agent.memtui_json("task", "reflect", transcript, env=SWITCHES)
    script.check()
    assert (ending["outcome"], own_agent.git("rev-parse", "HEAD")) == ("proposed", head)
    assert own_agent.git("diff", "--name-only", head, ending["id"]) == own_agent.in_context("human.md")
    own_agent.memtui("review", "approve", ending["id"])
    assert "Kept: sailing, said twice (high)" in own_agent.git("log", "-1")
    assert "- Sails." in own_agent.prompt()
    assert own_agent.memtui_json("status")["reflection"]["step_count"] == 25
