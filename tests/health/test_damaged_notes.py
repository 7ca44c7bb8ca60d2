"""Conflict markers, and notes that were saved twice."""

import pytest

from tests.health.checking import body, check, fix, memory_with

PATH, LOG = "reference/office.md", "reference/2026-05-06.md"
CONFLICT = "- Top.\n<<<<<<< HEAD\n- Ours.\n||||||| base\n- Old.\n=======\n- Theirs.\n>>>>>>> origin/main\n- End.\n"
FACTS = "- Ordered wire.\n- Mended the gate.\n- Moved the ewes.\n"
DAY, NEWS = f"# Wednesday\n\n## Morning\n{FACTS}\n", "## Evening\n- Paid the bill.\n"


@pytest.mark.parametrize(
    ("label", "kept"),
    [("Keep both", "- Ours.\n- Theirs.\n"), ("Keep the first", "- Ours.\n"), ("Keep the second", "- Theirs.\n")],
)
def test_a_conflict_is_resolved(tmp_path, label, kept):
    example = f"Merging\n=======\n\n````\n```\n{CONFLICT}````\n\n>>>>>>>\n"
    repo = memory_with(tmp_path, {PATH: CONFLICT, "reference/git.md": example})
    [finding] = check(repo, "conflict-markers")
    fix(repo, finding, label)
    assert body(repo, PATH) == f"- Top.\n{kept}- End.\n"


@pytest.mark.parametrize("once", [DAY, FACTS, f"## Summary\n{FACTS}\n"])
def test_a_note_that_was_saved_twice_keeps_one_copy(tmp_path, once):
    routine = f"## Monday\n### Rounds\n{FACTS}\n## Tuesday\n### Rounds\n{FACTS}"
    repo = memory_with(tmp_path, {LOG: once * 3 + NEWS, "reference/journal.md": routine})
    [finding] = check(repo, "saved-twice")
    fix(repo, finding, "Keep one")
    assert body(repo, LOG) == once + NEWS
