from memtui.state.config import config_path
from tests.ui.driver import running


async def test_messages_name_the_remapped_back_key(v1):
    config_path().parent.mkdir(parents=True)
    config_path().write_text('[keys]\nback = "f9"\n')
    async with running(v1.path) as driver:
        await driver.press("f", "z", "z", "enter")
        await driver.sees("No file matches.", "f9  clear the filter")
        assert "forget" not in driver.text
        await driver.press("f9", "2", "t")
        await driver.sees("No commit matches.", "f9  clear the filter")
        await driver.until(lambda: "revert" not in driver.text and "What changed" not in driver.text)
        await driver.press("f9")
        await driver.sees("revert", "What changed")


async def test_a_repeated_message_shows_once(v1):
    async with running(v1.path) as driver:
        await driver.press("b", "b", "b")
        assert driver.notices == ["Select a file first: only a file has links."]


async def test_a_memory_that_goes_away_is_called_gone(v1, tmp_path):
    async with running(v1.path, size=(200, 36)) as driver:
        v1.path.rename(tmp_path / "elsewhere")
        await driver.press("R")
        await driver.sees("is no longer there")
