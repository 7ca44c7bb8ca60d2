"""From a search to a replacement."""

import pytest

from memtui.state.person import remember_person
from tests.ui.driver import running

NOTES = "reference/zoe.md"
TEXT = "---\ndescription: Labels\n---\n"
TEXT += "- Zoë draws.\n- Ask Zoë first.\n- ZOË signs.\n- Zoëtrope Ltd prints.\n- Zoe is away.\n"


@pytest.fixture(autouse=True)
def _named():
    remember_person("Ana <ana@example.com>")


@pytest.mark.parametrize("typed", ["zoe", "Zoë", '"zoë"'])
async def test_a_name_is_corrected_as_the_facts_spell_it_and_what_stays_is_named(v1, typed):
    v1.commit({NOTES: TEXT})
    async with running(v1.path, size=(80, 24)) as driver:
        await driver.burst("/", *typed, "ctrl+y", *"Chloë")
        await driver.sees("2 of 2 picked", "another case: “ZOË” ×1", "longer word: “Zoëtrope” ×1", "found it: “Zoe” ×1")
        await driver.press("enter")
        assert v1.read(NOTES) == TEXT
        await driver.press("enter")
    assert v1.read(NOTES) == TEXT.replace("Zoë ", "Chloë ")


async def test_a_wrapped_name_is_corrected_and_a_link_to_its_file_is_not_broken(v1):
    head = "---\ndescription: Labels\n---\n"
    text = "- Signed by Rui\r\n  Costa.\r\n- Ask [[reference/Rui Costa.md|Rui Costa]].\r\n\r\n## Rui\r\nCosta pays.\r\n"
    v1.commit({NOTES: (head + text).encode(), "reference/Rui Costa.md": head})
    v1.memtui("pin", "Signed by")
    async with running(v1.path, size=(80, 24)) as driver:
        await driver.burst("/", *"Rui Costa", "ctrl+y", *"Rui Lima")
        await driver.sees("2 of 2 picked", "name and in links: reference/Rui Costa.md")
        await driver.press("enter", "enter")
    assert [pin["text"] for pin in v1.json("pin")] == ["Signed by Rui Lima."]
    corrected = text.replace("Rui\r\n  Costa", "Rui Lima").replace("|Rui Costa", "|Rui Lima")
    assert (v1.path / NOTES).read_bytes() == (head + corrected).encode()


async def test_a_script_without_spaces_is_not_held_to_whole_words(v1):
    v1.commit({NOTES: "---\ndescription: Labels\n---\n- 田中さんが描く。\n"})
    async with running(v1.path) as driver:
        await driver.burst("/", *"田中", "ctrl+y", *"佐藤")
        await driver.press("enter", "enter")
    assert "佐藤さんが描く。" in v1.read(NOTES)
