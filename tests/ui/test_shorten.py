import pytest
from rich.cells import cell_len

from memtui.ui.draw.line import both_ends, ending, short_path


@pytest.mark.parametrize(
    ("width", "shown"),
    [
        (27, "system/project/wholesale.md"),
        (24, "…/project/wholesale.md"),
        (15, "…/wholesale.md"),
        (10, "whole…e.md"),
    ],
)
def test_a_path_gives_up_its_folders_before_its_name(width, shown):
    assert short_path("system/project/wholesale.md", width) == shown


@pytest.mark.parametrize("shorten", [ending, both_ends, short_path])
@pytest.mark.parametrize("text", ["記録/果樹園の作業予定.md", "a/b/", "e\u0301" * 12, "x" * 30, "/", ""])
def test_nothing_is_wider_than_asked(shorten, text):
    for width in range(-2, 32):
        assert cell_len(shorten(text, width)) <= max(width, 0)
        assert (shorten(text, width) == text) == (cell_len(text) <= max(width, 0))
