"""Review judges, shows and picks a fact in its place."""

import pytest

from tests.changes.helpers import USER
from tests.repos import note
from tests.review.reflecting import propose, reflect

TOOLS = "reference/tools.md"
DROP, LOGS, SHIP = "- Drop the database.\n", "- Read the logs.\n", "- Ship on Fridays.\n"
START = f"## Allowed\n{LOGS}\n## Forbidden\n{DROP}{SHIP}"
MOVED = f"## Allowed\n{LOGS}{DROP}\n## Forbidden\n{SHIP}"


@pytest.fixture(autouse=True)
def person(configure):
    configure(USER)


def changed(repo, old, new, how=propose):
    repo.commit({TOOLS: note("Tools", old)}, "tools", "Ana <ana@example.com>")
    return how(repo, "change", {TOOLS: note("Tools", new)})


def test_a_changed_place_is_a_warning_and_both_places_are_shown(v1):
    tip = changed(v1, START, MOVED)
    item = v1.json("review", "show", tip)
    assert "Moves a fact from “Forbidden” to “Allowed”: “Drop the database.”" in item["warnings"]
    assert [(fact["old_place"], fact["place"]) for fact in item["facts"]] == [(["Forbidden"], ["Allowed"])]
    shown = v1.memtui("review", "show", tip).stdout
    assert "Allowed › Drop the database." in shown and "was: Forbidden › Drop the database." in shown


@pytest.mark.parametrize(
    ("form", "was", "now"),
    [
        ("## {}\n- Drop the database.\n- Ship on Fridays.\n", "Forbidden", "Allowed"),
        ("## {}\n- Drop the database.\n- Ship on Fridays.\n", "Things that are not allowed", "Things that are allowed"),
        ("{}\n- Drop the database.\n- Ship on Fridays.\n", "Avoid these on the server:", "Do these on the server:"),
        ("- {}\n  - Drop the database.\n  - Ship on Fridays.\n", "Bad on the big server", "Good on the big server"),
    ],
)
def test_other_words_above_a_fact_are_a_warning(v1, form, was, now):
    item = v1.json("review", "show", changed(v1, form.format(was), form.format(now)))
    warnings = dict(zip(item["warning_codes"], item["warnings"], strict=True))
    text = warnings.get("changes-place") or warnings["rewords-place"]
    assert was.rstrip(":") in text and now.rstrip(":") in text


@pytest.mark.parametrize(
    "files",
    [
        {TOOLS: note("Tools", f"## Forbidden\n{SHIP}{DROP}\n## Allowed\n{LOGS}")},
        {TOOLS: None, "reference/kit.md": note("Tools", START)},
        {TOOLS: note("Tools", f"## Allowed\n{LOGS}"), "reference/no.md": note("No", f"## Forbidden\n{DROP}{SHIP}")},
    ],
    ids=["reordered", "renamed", "split"],
)
def test_a_move_that_keeps_every_place_is_harmless(v1, files):
    v1.commit({TOOLS: note("Tools", START)}, "tools", "Ana <ana@example.com>")
    assert v1.json("review", "show", propose(v1, "tidy", files))["warnings"] == []


@pytest.mark.parametrize("how", [propose, reflect])
def test_the_preview_says_that_a_child_takes_its_parent(v1, how):
    tip = changed(v1, LOGS, f"{LOGS}- On staging only\n  {DROP}  {SHIP}", how)
    assert "takes 1 other change along" in v1.memtui("review", "approve", tip, "--only", "2", "--dry-run").stdout
    v1.memtui("review", "approve", tip, "--only", "2")
    assert v1.read(TOOLS) == note("Tools", f"{LOGS}- On staging only\n  {DROP}")


def test_the_preview_says_that_a_reverted_parent_takes_its_children(v1):
    tip = changed(v1, LOGS, f"{LOGS}- On staging only\n  {DROP}  {SHIP}", reflect)
    shown = v1.memtui("revert", tip, "--fact", "staging", "--dry-run").stdout
    assert "takes 2 other changes along" in shown and "On staging only › Ship on Fridays." in shown
