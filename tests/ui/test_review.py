"""The Review screen, from its keys to its commits."""

import pytest

from tests.changes.helpers import USER
from tests.repos import V1
from tests.review.reflecting import DB, HUMAN, adding, changing, inbox, propose, reflect
from tests.ui.driver import running


@pytest.fixture(autouse=True)
def person(configure):
    configure(USER)


async def test_approve_empties_the_inbox_and_undo_fills_it_again(v1):
    propose(v1, "cat", adding(v1, "Has a cat."))
    async with running(v1.path, "review") as driver:
        await driver.sees("Waiting for you 1", "Has a cat.", "ready to approve")
        await driver.press("a")
        await driver.sees("Nothing to review.")
        assert v1.read(HUMAN) == V1[HUMAN] + "- Has a cat.\n"
        await driver.press("u", "enter")
        await driver.sees("Waiting for you 1")
    assert v1.read(HUMAN) == V1[HUMAN]


async def test_picks_outlast_an_edit_and_a_look_at_another_item(v1):
    propose(v1, "pets", adding(v1, "Always feed the cat.", "Keeps bees."))
    propose(v1, "dog", adding(v1, "Has a dog."))
    async with running(v1.path, "review", size=(80, 24)) as driver:
        await driver.press("enter", "space", "n", "n")
        await driver.press("escape", "enter", "j", "e", "end", "backspace", "!", "ctrl+s")
        assert driver.view.diff.current.new.text == "Keeps bees!"
        await driver.press("a")
    assert v1.read(HUMAN) == V1[HUMAN] + "- Keeps bees!\n"


async def test_approving_many_respects_the_picks_in_each(v1):
    propose(v1, "pets", adding(v1, "Always feed the cat.", "Keeps bees."))
    propose(v1, "dog", adding(v1, "Reads www.dog.example."))
    async with running(v1.path, "review") as driver:
        await driver.press("enter", "space", "escape", "space", "space", "a")
        assert "Approve part of 2 items" in driver.text
        assert "Adds a URL" in driver.text
        await driver.press("enter")
        await driver.sees("Nothing to review.")
    assert sorted(v1.read(HUMAN).removeprefix(V1[HUMAN]).splitlines()) == ["- Keeps bees.", "- Reads www.dog.example."]


async def test_reject_puts_a_proposal_aside_and_reverts_what_is_applied(v1):
    propose(v1, "cat", adding(v1, "Has a cat."))
    reflect(v1, "dog", adding(v1, "Has a dog."))
    async with running(v1.path, "review") as driver:
        await driver.press("x", "x", "enter")
        await driver.sees("Nothing to review.")
        await driver.press("t")
        await driver.sees("Rejected 1", "Has a cat.")
    assert (v1.read(HUMAN), inbox(v1)) == (V1[HUMAN], {})


async def test_a_conflict_is_a_question(v1):
    propose(v1, "faro", changing(v1, "Porto", "Faro"))
    v1.commit(changing(v1, "Porto", "Braga"), "moved", "Ana <ana@example.com>")
    async with running(v1.path, "review") as driver:
        await driver.burst("f", *"conflict", "enter")
        await driver.press("a")
        await driver.sees("Porto", "Faro", "Braga")
        await driver.press("j", "enter", "enter", "escape")
        await driver.sees("Nothing to review.")
    assert v1.read(HUMAN) == V1[HUMAN].replace("Porto", "Faro")


async def test_a_new_item_raises_a_notice_and_a_reset_an_alarm(v1):
    first = v1.head
    async with running(v1.path, "review") as driver:
        reflect(v1, "cat", adding(v1, "Has a cat."))
        await driver.hears("New to review")
        await driver.press("a")
        v1.git("reset", "-q", "--hard", first)
        await driver.sees("you had accepted has vanished", "Lost from the history 1")


async def test_the_filter_narrows_the_list_and_drops_the_picks_that_it_hides(v1):
    propose(v1, "cat", adding(v1, "Has a cat."))
    propose(v1, "dog", adding(v1, "Reads www.dog.example."))
    async with running(v1.path, "review") as driver:
        await driver.press("asterisk", "f")
        await driver.type("url")
        await driver.press("enter")
        await driver.sees("Waiting for you 1", "1 picked", "www.dog.example")
        await driver.press("f", "q", "enter")
        await driver.sees("No item matches.")
        await driver.press("a")
        await driver.hears("No item matches the filter")
        await driver.press("escape")
        await driver.sees("Waiting for you 2")


async def test_an_items_cost_follows_the_memory(v1):
    propose(v1, "cat", adding(v1, "Has a cat."))
    async with running(v1.path, "review") as driver:
        before = driver.row("tokens in context")
        v1.commit(adding(v1, "Is patient. " * 40, path="system/persona.md"))
        await driver.until(lambda: "tokens in context" in driver.text and driver.row("tokens in context") != before)
        await driver.sees("Has a cat.", f"≈{v1.json('ls')['context_tokens']} →")


async def test_the_header_and_health_tell_of_a_gate_that_is_not_holding_until_it_is_repaired(v1):
    v1.memtui("gate", "on")
    (v1.path / ".git" / "hooks" / "post-merge").write_text("#!/bin/sh\n")
    async with running(v1.path, "review", size=(80, 24)) as driver:
        await driver.sees("The gate is not holding. Its hook was changed", "Health (1)")
        await driver.press("4")
        await driver.sees("Evidence", "repository")
        evidence = [row.strip("│ ") for row in driver.text.partition("Evidence")[2].split("\n")[1:4]]
        assert evidence[:2] == ["The gate is not holding", ""] and evidence[2].startswith("Its hook was changed")
        await driver.press("3", "W", "enter")
        await driver.until(lambda: "· gate on" in driver.text and "Health (1)" not in driver.text)
        assert "not holding" not in driver.text


async def test_the_picker_shows_what_a_pick_takes_along(v1):
    propose(v1, "bans", {DB: f"{V1[DB]}\nNever do these:\n- Email the customers.\n- Delete backups.\n"})
    async with running(v1.path, "review") as driver:
        await driver.press("enter", "space")
        await driver.hears("Also unpicked 2 changes")
        await driver.press("down", "space")
        await driver.hears("Also picked 1 change")
        assert ["[✓]" in driver.row(text) for text in ("+ Never do", "Email the", "Delete back")] == [True, True, False]
        await driver.press("a")
    assert v1.read(DB) == f"{V1[DB]}\nNever do these:\n- Email the customers.\n"
