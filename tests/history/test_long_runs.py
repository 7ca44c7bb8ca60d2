from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from memtui import words
from memtui.words import common_runs

items = st.lists(st.sampled_from("aaaabbcdefg"), max_size=40)


@given(items, items)
def test_the_runs_are_shared_and_in_order(old, new):
    with patch.object(words, "_WINDOW", 6):
        *runs, last = words.long_runs(old, new)
    assert last == (len(old), len(new), 0)
    old_done = new_done = 0
    for a, b, length in runs:
        assert length and a >= old_done and b >= new_done and old[a : a + length] == new[b : b + length]
        old_done, new_done = a + length, b + length


def test_a_large_insertion_leaves_the_rest_lined_up():
    old = [f"fact {number}" for number in range(15_000)]
    new = [*old[:100], *["new"] * 9000, *old[100:]]
    assert list(common_runs(old, new)) == [(0, 0, 100), (100, 9100, 14_900), (15_000, 24_000, 0)]


def test_so_does_one_change_among_items_that_all_repeat():
    old = ["a", "b", "c"] * 6000
    assert sum(length for *_, length in common_runs(old, [*old[:7000], "d", *old[7000:]])) == len(old)
