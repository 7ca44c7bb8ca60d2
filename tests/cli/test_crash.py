import os
import sys

from memtui.state.drafts import Drafts
from memtui.state.storage import cache_folder
from tests.terminal import ENTER, Terminal

FAILING = """
from memtui.cli import main
from memtui.ui.dialogs.editor import FileEditor

def fail(self):
    private = "Lives in Porto"
    raise RuntimeError(private)

FileEditor.action_save = fail
main()
"""


def test_an_unexpected_error_restores_the_terminal_keeps_the_draft_and_logs_no_memory_text(v1):
    env = {**os.environ, "MEMTUI_DEBUG": ""}
    with Terminal([sys.executable, "-c", FAILING], cwd=v1.path, env=env) as terminal:
        terminal.wait_for("In context")
        terminal.type("fhuman")
        terminal.wait_for("system/human.md")
        terminal.type(f"{ENTER}e")
        terminal.wait_for("Edit system/human.md")
        terminal.type("Keeps bees.")
        terminal.wait_for("Keeps bees.")
        terminal.type("\x13")
        assert terminal.wait_for_exit() == 70
        assert "an unexpected error (RuntimeError)" in terminal.text and "Traceback" not in terminal.text
        assert terminal.is_restored
    [draft] = Drafts(v1.memory.state_folder).all()
    assert b"Keeps bees." in draft.read()
    log = (cache_folder() / "crash.log").read_text()
    assert "in fail" in log and "Porto" not in log
