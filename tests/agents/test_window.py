import pytest

from memtui.memory.inventory import take_inventory
from memtui.memory.measure import Measurer
from memtui.memory.tokens import Tokenizer
from memtui.service.window import context_window
from memtui.state.config import Config
from tests.machine import conversation, local_agent
from tests.repos import V1

ID = "agent-local-ada"
INDEX_ONLY = {"MEMORY.md": "x" * 21}  # 40 bytes with its wrapper


def window_of(repo):
    memory = repo.memory
    return context_window(take_inventory(memory, memory.head(), Measurer(Tokenizer()), Config()))


def shares(repo):
    return {share.name: share.tokens for share in window_of(repo).shares}


@pytest.fixture
def ada():
    return local_agent("Ada", INDEX_ONLY, model_settings={"context_window_limit": 8000})


def test_what_is_not_known_is_unknown(ada):
    assert shares(ada) == {"System prompt": None, "Memory": 10, "Skills": 0, "Tools": None, "Messages": None}
    conversation(ID, ada.memory.prompt().text)
    assert shares(ada) == {"System prompt": 100, "Memory": 10, "Skills": 0, "Tools": None, "Messages": 20}


def test_tools_are_what_remains_of_the_providers_total(ada):
    conversation(ID, ada.memory.prompt().text, total_tokens=1000)
    window = window_of(ada)
    assert (window.used, window.conversation.window, shares(ada)["Tools"]) == (1000, 8000, 870)


def test_files_that_letta_is_still_writing_do_no_harm(ada):
    folder = conversation(ID, ada.memory.prompt().text)
    with (folder / "messages.jsonl").open("a") as file:
        file.write('{"type": "mess')
    (folder / "system-prompt.json").write_text('{"cont')
    assert (shares(ada)["Messages"], shares(ada)["System prompt"]) == (20, None)


def test_a_conversation_on_an_older_memory_needs_recompiling(ada):
    old = ada.memory.prompt().text
    conversation(ID, old)
    assert window_of(ada).conversation.stale_advice is None
    ada.commit({"MEMORY.md": "y" * 100})
    new = ada.memory.prompt().text
    assert "/recompile" in window_of(ada).conversation.stale_advice
    assert shares(ada)["Memory"] == 10
    conversation(ID, old, core_memory=new)  # Letta's next request refreshes only coreMemory
    assert "/recompile" in window_of(ada).conversation.stale_advice
    conversation(ID, new)
    assert window_of(ada).conversation.stale_advice is None


def test_v1s_reminder_and_metadata_do_not_make_it_stale():
    repo = local_agent("Ada", V1)
    conversation(ID, f"Reminder: files.\n\n{repo.memory.prompt().text}\n\n<memory_metadata>\n- id\n</memory_metadata>")
    assert window_of(repo).conversation.stale_advice is None
