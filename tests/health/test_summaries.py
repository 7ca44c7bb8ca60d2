"""A description or a line of an index that its page has left behind."""

import pytest

from tests.agents.folders import claude
from tests.health.checking import ago, check, memory_with
from tests.repos import note

PAGE, INDEX = "reference/press.md", "system/index.md"


def summaries(repo):
    return [(each.severity, [place.path for place in each.places]) for each in check(repo, "stale-summary")]


@pytest.mark.parametrize(
    ("description", "later", "is_behind"),
    [
        ("The press; build not started", "**BUILT** on Monday.", True),
        ("Frame done; next is the screw", "**Screw DONE**, and it turns.", True),
        ("The press leaks", "✅ 已解决: new seal.", True),
        *(("The press, in progress", each, True) for each in ("Status: DONE", "## DONE", "v1.2 was SHIPPED.")),
        *(("The press, in progress", each, False) for each in ("It isn't FIXED.", "A FIXED price.", "PARTLY DONE")),
        *(("The press, in progress", each, False) for each in ("- [ ] Get it MERGED", "MERGED: no")),
        ("The press, in progress", "DONE.\n\nREOPENED: it leaks.", False),
        ("Future: a press", "**Status:** Completed in May.", True),
        ("What is done and what is pending", "The frame is DONE.", False),
        ("Shell tips", "BUILT-IN commands are faster.", False),
        ("The press leaks", "The seal is FIXED.", False),
        ("The leak is fixed", "✅ RESOLVED with a new seal.", False),
        ("The press; build not started", "It is not DONE until it turns.", False),
        ("The press; build not started", "The shed is done.", False),
    ],
)
def test_a_description_is_behind_a_later_word_that_work_is_finished(tmp_path, description, later, is_behind):
    repo = memory_with(tmp_path, {}, 3)
    repo.commit({PAGE: note(description, "Oak frame.\n")}, date=ago(2))
    repo.commit({PAGE: note(description, f"{later}\n\nOak frame.\n")})
    assert summaries(repo) == [("info", [PAGE, PAGE])] * is_behind


def test_a_summary_that_was_written_after_the_finished_step_is_right(tmp_path):
    repo = memory_with(tmp_path, {PAGE: "**Frame DONE.**\n"}, 3)
    repo.commit({PAGE: note("Frame done; next is the screw", "**Frame DONE.**\n")})
    assert summaries(repo) == []


def test_a_line_of_the_index_is_told_with_the_description(tmp_path):
    repo = memory_with(tmp_path, {INDEX: f"- [[{PAGE}]]: planned, NOT built\n"}, 3)
    repo.commit({PAGE: note("The press, in progress", "**ALL PARTS DONE.**\n")})
    assert summaries(repo) == [("info", [INDEX, PAGE, PAGE])]


@pytest.mark.parametrize(
    ("entry", "messages"),
    [
        ("**seven** presses", ["An index says 7 presses, and the page's description 9"]),
        ("nine presses", []),
        ("7 barrels", []),
        ("7 presses leaking", []),
        ("f\u0131ve presses", []),
        ("7 presses here and 2 presses there", []),
    ],
)
def test_an_index_counts_as_the_description_does(tmp_path, entry, messages):
    repo = memory_with(tmp_path, {INDEX: f"- [[{PAGE}]]: {entry}\n"})
    repo.commit({PAGE: note("Our 9 presses", "Oak frames.\n")})
    assert [each.message for each in check(repo, "stale-summary")] == messages


@pytest.mark.parametrize(("kind", "count"), [("project", 1), ("reference", 0)])
def test_a_claude_code_page_about_a_project_is_meant_to_be_kept_up(tmp_path, kind, count):
    text = (
        f"---\nname: press\ndescription: The press\ntype: {kind}\n---\nUpdated: 2021-03-01\n\nRemaining: the screw.\n"
    )
    memory = claude(tmp_path / "app", {"MEMORY.md": "- [Press](press.md)\n", "press.md": text}, tracked=True)
    assert [each["rule"] for each in memory.json("check")["findings"]] == ["stale"] * count
