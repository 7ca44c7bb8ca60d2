"""Lines, as they are drawn without an app."""

import pytest

from memtui.memory.document import Document
from memtui.ui.draw.gauge import meter
from memtui.ui.draw.line import Line
from memtui.ui.draw.markdown import rendered_lines
from memtui.ui.memory.gutter import beside


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("- 林檎の収穫は十月に始まる", ["- 林檎の収穫", "は十月に始ま", "る"]),
        ("林檎の収穫は、十月", ["林檎の収穫", "は、十月"]),
        ("林檎の収穫「十月」", ["林檎の収穫", "「十月」"]),
        ("林檎の収穫Pomaceで", ["林檎の収穫", "Pomaceで"]),
        ("in system/north-orchard.md", ["in system/", "north-", "orchard.md"]),
        ("a very well-kept one", ["a very", "well-kept", "one"]),
    ],
)
def test_a_row_ends_where_a_reader_expects(text, rows):
    assert [row.text for row in Line(text).wrap(12)] == rows


@pytest.mark.parametrize("text", ["「" * 9 + "林" + "。" * 20, "/-" * 20, "a//b--" * 9, "  林 🔮。x/“林”" * 9])
def test_wrapping_loses_nothing_and_fits(text):
    for width in range(4, 20):
        rows = Line(text).wrap(width)
        assert max(row.width for row in rows) <= width
        assert "".join(row.text for row in rows).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(("share", "shown"), [(0, "    "), (0.001, "▏   "), (0.375, "█▌  "), (3, "████")])
def test_a_meter_shows_anything_above_nothing(share, shown):
    assert meter(share, 4).text == shown


def test_the_margin_repeats_a_note_only_after_a_gap_or_another_note():
    document = Document("- One.\n- Two.\n- Three.\n- Four.\n\n- Five.\n")
    claims = [fact for fact in document.facts if fact.is_claim]
    notes = dict(zip(claims, map(Line, ("  2d", "  2d", "  1h", "  2d", "  2d")), strict=True))
    rows = beside(rendered_lines(document, 40, bool), notes, 5)
    assert [row.text[:5].strip() for row in rows] == ["2d", "·", "1h", "2d", "", "2d"]
