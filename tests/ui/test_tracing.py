"""Search, lineage, transcripts and what was forgotten, by their keys."""

import pytest

from tests.changes.helpers import USER
from tests.cli.test_beliefs import write_transcript
from tests.repos import V1
from tests.review.reflecting import DB, HUMAN, changing, propose, reflect
from tests.ui.driver import running


@pytest.fixture
def repo(v1, configure):
    configure(USER)
    reflect(v1, "move", changing(v1, "Porto", "Faro"))
    return v1


async def test_a_fact_is_found_traced_confirmed_and_restored(repo, home):
    write_transcript(home, "move", ("assistant", "Hello"), ("user", "I live in Faro now"))
    async with running(repo.path) as ui:
        await ui.burst("/", *"faro", "enter")
        assert "refl." in ui.row("Lives in Faro")
        await ui.press("Y")
        assert "refl." not in ui.row("Lives in Faro")
        await ui.press("i")
        await ui.sees("medium", "− Lives in Porto.", "by agent-move")
        await ui.press("w")
        await ui.sees("I live in Faro now", "A guess: the closest passage is from you")
        await ui.press("escape", "j", "a")
        await ui.sees("high", "you confirmed it")
        await ui.press("B", "enter")
        assert repo.read(HUMAN) == V1[HUMAN]


async def test_a_long_transcript_opens_with_what_leads_up_to_the_passage(repo, home):
    chat = [("assistant", f"Remark {number}") for number in range(20)]
    write_transcript(home, "move", *chat, ("user", "I live in Faro now"), *chat[:10])
    async with running(repo.path, size=(80, 24)) as ui:
        await ui.burst("/", *"faro", "enter")
        await ui.press("w")
        await ui.sees("A guess: the closest passage is from you", "Remark 18", "I live in Faro now", "esc close")


async def test_what_was_forgotten_is_explained_and_brought_back(repo):
    repo.commit({DB: None}, "slim down")
    async with running(repo.path, "history", size=(80, 24)) as ui:
        await ui.press("K")
        await ui.sees("Discarded  3", "− Backups run at night.")
        assert ui.text.count(f"│ {DB} ") == 1
        await ui.press("escape")
        await ui.burst("/", *"backups")
        await ui.sees("Nothing matches")
        await ui.press("tab")
        assert "gone" in ui.row("Backups run at night.")
        assert ui.text.count("Backups run at night.") == 2  # in its row, and whole below the list
        await ui.press("enter")
        await ui.sees("gone; last in", "why: slim down")
        await ui.press("escape", "Z")
        await ui.sees("3 facts, 1 file")
        await ui.press("B", "enter")
        assert repo.read(DB) == V1[DB]


async def test_a_proposed_wording_leads_to_the_fact_it_would_replace(repo):
    propose(repo, "again", changing(repo, "Faro", "Braga"))
    async with running(repo.path, "review") as ui:
        await ui.press("w")
        await ui.hears("transcript is gone")
        await ui.press("enter", "i")
        await ui.sees("The life of a fact", "− Lives in Porto.")


async def test_an_undo_that_the_rules_refuse_can_be_skipped(repo):
    repo.commit({"system/broken.md": "No frontmatter.\n"})
    repo.memtui("forget", "Backups")
    repo.memtui("rm", "system/broken.md")
    async with running(repo.path) as ui:
        await ui.press("u")
        await ui.sees("This cannot be undone")
        await ui.press("down", "enter")
        await ui.sees("Keep for good")
        await ui.press("enter")
        await ui.hears("now reaches the change before")
        await ui.press("u", "enter")
        assert repo.read(DB) == V1[DB]
