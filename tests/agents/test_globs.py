import re

from hypothesis import given
from hypothesis import strategies as st

from memtui.agents.letta.constraints import matches

MEANINGS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@given(st.text("ab/**?", max_size=7), st.lists(st.text("ab/", max_size=6), min_size=10))
def test_a_pattern_means_what_its_regular_expression_does(pattern, paths):
    expression = re.sub(r"\*\*/|\*\*|[*?]", lambda match: MEANINGS[match[0]], pattern)
    assert [matches(pattern, path) for path in paths] == [bool(re.fullmatch(expression, path)) for path in paths]


def test_many_stars_are_answered():
    assert [matches("*a" * 40 + "b", "a" * 100 + end) for end in "bc"] == [True, False]
