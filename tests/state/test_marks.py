import shutil
from pathlib import Path

import pytest

from memtui.health.marks import read_marks
from tests.changes.helpers import open_for_changes

FORMAT_1 = Path(__file__).parent / "format1"


def test_the_first_format_still_opens(v1):
    """This file was written by memtui. Never regenerate it: users have ones like it."""
    time = 1790000000.5
    shutil.copytree(FORMAT_1 / "marks", v1.memory.state_folder / "marks")
    v1.memtui("confirm", "green tea")
    marks = read_marks(open_for_changes(v1))
    assert list(marks.confirmed) == [(("Ana",), "Lives in Porto."), (("Ana",), "Likes green tea.")]
    assert (marks.confirmed[("Ana",), "Lives in Porto."], marks.dismissed) == (
        time,
        {"0123456789abcdef01234567": (time, None)},
    )


@pytest.mark.parametrize("content", ['{"version": 1, "confirmed": {"a": "b"}}', '{"version": 1, "dismissed": []}'])
def test_damaged_marks_are_not_overwritten(v1, content):
    file = v1.memory.state_folder / "marks" / "marks.json"
    file.parent.mkdir(parents=True)
    file.write_text(content)
    assert "damaged" in v1.memtui("confirm", "green tea", status=1).stderr
    assert file.read_text() == content
