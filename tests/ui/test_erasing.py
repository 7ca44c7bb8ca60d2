"""Erasing from the app."""

import pytest

from tests.repos import invoke
from tests.review.test_erase import LINE, SECRET, START, stored
from tests.ui.driver import running


@pytest.fixture
def folder(tmp_path, configure):
    configure('[user]\nname = "Ana"')
    (made := tmp_path / "notes").mkdir()
    (made / "MEMORY.md").write_text(START + LINE)
    invoke("track", made)
    return made


async def test_the_key_asks_for_the_text_and_never_shows_it(folder):
    async with running(folder, "history") as driver:
        await driver.press("ctrl+e")
        await driver.type(SECRET[:4])
        assert SECRET[:4] not in driver.text
        await driver.type(SECRET[4:])
        await driver.press("enter")
        await driver.sees("cannot be undone")
        assert SECRET not in driver.text
        await driver.press("enter")
        await driver.hears("finds it in nothing")
        await driver.sees("Erase a text")
        await driver.press("j", "3", "4", "1", "j")
        await driver.sees("REDACTED")
    assert stored() == []


async def test_the_finding_offers_it(folder):
    async with running(folder, "health") as driver:
        await driver.sees("looks like a secret")
        await driver.press("enter")
        await driver.sees("Erase it")
        await driver.press("G", "enter")
        await driver.sees("cannot be undone")
        await driver.press("enter")
        await driver.hears("finds it in nothing")
    assert stored() == [] and SECRET not in (folder / "MEMORY.md").read_text()
