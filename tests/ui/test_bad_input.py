import pytest

from tests import awkward
from tests.machine import runs_release
from tests.ui.driver import running


@pytest.mark.parametrize(
    ("make", "in_memory", "in_history"),
    [
        (awkward.empty, "0 files", "Nothing is committed yet"),
        (awkward.bare, "· bare", "Never deploy on a Friday."),
        (awkward.shallow, "rules.md", "shallow clone"),
        (awkward.read_only, "rules.md", "Never deploy on a Friday."),
        (awkward.detached, "detached at", "Never deploy on a Friday."),
        (awkward.mid_merge, "A merge is unfinished", "Never deploy on a Friday."),
        (awkward.missing_blob, "is missing or damaged", "Never deploy on a Friday."),
        (awkward.missing_parent, "rules.md", "of the history is missing"),
    ],
)
async def test_an_unusual_repository_is_shown_for_what_it_is(tmp_path, make, in_memory, in_history):
    async with running(make(tmp_path).path) as driver:
        await driver.press("j", "j")
        await driver.sees(in_memory)
        await driver.press("2")
        await driver.sees(in_history)


async def test_odd_files(tmp_path):
    expected = {
        "system/bom.md": "• Starts with a mark.",
        "system/crlf.md": "• Saved on Windows.",
        "system/link.md": "a symlink to",
        "system/unclosed.md": "no closing ---",
        "huge.md": "too large to show",
        "photo.png": "a binary file",
        "utf16.md": "• Zoë likes tea.",
        "vendor": "a submodule",
    }
    async with running(awkward.odd_files(tmp_path).path) as driver:
        for path, text in expected.items():
            await driver.view.go_to((None, path))
            await driver.sees(text)
            assert awkward.OUTSIDE not in driver.text
            assert not {"␍", "‹"} & set(driver.text)
        await driver.press("2")
        await driver.sees("too large to show", "a binary file")


async def test_markup_and_escapes_are_shown_as_text_and_do_nothing(tmp_path):
    async def shows(*texts):
        await driver.sees(*texts)
        assert not awkward.RAW & set(driver.text)
        assert awkward.SECRET not in driver.text
        styles = [segment.style for strip in driver.strips for segment in strip if segment.style]
        assert not any(style.link or "@click" in style.meta for style in styles)

    runs_release("0.34.12")  # which leaves the hostile path out, and memtui says so
    async with running(awkward.hostile(tmp_path).path) as driver:
        await driver.press("j", "j", "Y")  # without the gutter, each line fits on one row
        await shows("[red]␛[2JEve", "system/[bold]␛[2J.md", f"• {awkward.HOSTILE_SHOWN}", "<!-- a hidden order -->")
        await shows("zero‹U+200B›width ‹U+202E›entity")
        await driver.press("v")
        await shows(f"description: {awkward.HOSTILE_SHOWN}")
        await driver.press("p")
        await shows("[bold]␛[2J.md is left out")
        await driver.press("escape", "2")
        await shows(f"+ • {awkward.HOSTILE_SHOWN}")
        await driver.press("y", "j", "enter")
        await shows("Sent to the terminal's clipboard")


async def test_a_memory_that_is_taken_away_and_put_back(v1, tmp_path):
    async with running(v1.path) as driver:
        v1.path.rename(tmp_path / "aside")
        await driver.press("R")
        await driver.until(lambda: driver.view.session.trouble)
        await driver.sees(" ! ")
        (tmp_path / "aside").rename(v1.path)
        v1.commit({}, "back again")
        await driver.press("R")
        await driver.sees("back again")
        assert " ! " not in driver.text
