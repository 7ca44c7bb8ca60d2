import pytest

from memtui.memory.snapshot import MOST_PIECES, has_too_many_pieces


@pytest.mark.parametrize("piece", ["- Tea.\r\n", "a\r", "Tea. ", "猫。"])
def test_lines_and_sentences_count_alike(piece):
    assert [has_too_many_pieces(piece * (MOST_PIECES + more)) for more in (0, 1)] == [False, True]
