import json
from pathlib import Path

from memtui.state.storage import data_folder
from tests.changes.helpers import USER
from tests.repos import Repo


def test_the_first_format_still_opens(home, configure):
    """memtui wrote the files that this one lists. Never regenerate it: users have ones like them."""
    configure(USER)
    stored = json.loads((Path(__file__).parent / "format1" / "history.json").read_bytes())
    notes, history = Repo(home / "notes"), Repo(data_folder() / "tracked" / "be08a7b567d045b1a3b5")
    history.write({path: text.replace("FOLDER", notes.path.as_posix()) for path, text in stored["text"].items()})
    history.write({path: bytes.fromhex(digits) for path, digits in stored["hex"].items()})
    notes.write({"tea.md": "- Likes white tea.\n"})
    assert [each["subject"] for each in notes.json("log")] == ["Milder", "Edit tea.md", "Start tracking 1 file"]
    notes.memtui("undo")
    assert notes.read("tea.md") == "- Likes black tea.\n"
