"""What changes with the terminal's size, and with what there is to show."""

from memtui.ui.dialogs.questions import Ask
from tests.changes.helpers import USER
from tests.machine import runs_release
from tests.review.reflecting import HUMAN, adding, propose, reflect
from tests.ui.driver import running


async def test_a_wide_inbox_is_a_column_with_headings_that_keys_and_clicks_pass_over(v1):
    propose(v1, "cat", adding(v1, "Has a cat."))
    reflect(v1, "dog", adding(v1, "Has a dog."))
    async with running(v1.path, "review", size=(200, 50)) as driver:
        inbox = driver.view.entries
        await driver.sees("Waiting for you 1 ─", "Applied, not reviewed 1 ─")
        assert driver.view.diff.region.x == inbox.region.right
        for row, cursor in ((4, 0), (5, 1), (1, 1), (2, 0)):  # a heading, its item, a heading, its item
            await driver.pilot.click(inbox, offset=(20, row))
            assert inbox.cursor == cursor
        await driver.press("j")
        assert " dog " in driver.row("▌").partition("││")[0]
        await driver.pilot.resize_terminal(120, 36)
        await driver.settle()
        assert " dog " in driver.row("▌Applied, not reviewed 1")
        assert driver.view.diff.region.y == inbox.region.bottom
        await driver.press("plus")
        assert inbox.region == driver.view.region


async def test_a_preview_grows_to_its_change_and_keeps_its_keys_in_view(v1, configure):
    configure(USER)
    v1.commit({"system/long.md": "".join(f"- Fact number {number}.\n" for number in range(99))})
    async with running(v1.path) as driver:
        for path, key, heights in ((HUMAN, "m", range(14, 18)), ("system/long", "x", range(34, 37))):
            await driver.select(path)
            await driver.press(key)
            await driver.until(lambda heights=heights: driver.app.screen.query_one("#frame").region.height in heights)
            await driver.sees("Reason", "esc cancel")
            await driver.press("escape")


async def test_a_preview_shrinks_again_when_what_was_typed_changes_little(v1):
    v1.commit({"long.md": "".join(f"- Fact number {number}.\n" for number in range(99))})
    async with running(v1.path) as driver:
        await driver.select("long.md")
        await driver.press("r", "backspace")  # long.m is not prose, so every fact goes
        frame = driver.app.screen.query_one("#frame")
        await driver.until(lambda: frame.region.height > 30)
        await driver.type("arkdown")
        await driver.until(lambda: frame.region.height < 18)
        await driver.burst("ctrl+u", *HUMAN)
        await driver.sees("already exists")
        assert "long.markdown" not in driver.text  # in the title or the reason


async def test_a_smaller_terminal_keeps_the_cursor_and_both_ends_of_a_title(v1):
    v1.commit({"system/long.md": "".join(f"- Fact number {number}.\n" for number in range(30))})
    async with running(v1.path, "history", size=(200, 50)) as driver:
        await driver.burst("enter", *"j" * 25)
        await driver.pilot.resize_terminal(100, 24)
        await driver.settle()
        assert "▌" in driver.row("Fact number 24.")
        await driver.app.push_screen(Ask(f"Move {'far/' * 20}away.md out of context", ""))
        await driver.sees("Move far/", "away.md out of context")


async def test_restore_tells_before_from_after_however_long_the_name(v1):
    path = f"system/{'orchard-' * 12}notes.md"
    v1.commit({path: "- Pears.\n"})
    v1.commit({path: "- Plums.\n"})
    async with running(v1.path, "history", size=(80, 24)) as driver:
        await driver.press("B")
        await driver.sees("notes.md  as this commit left it", "notes.md  as it was before this commit")


async def test_a_file_that_letta_skips_is_not_said_to_be_in_context(v1):
    runs_release("0.34.12")
    v1.commit({"system/zoë.md": "- Draws the labels.\n"})
    async with running(v1.path) as driver:
        await driver.sees("  left out  ")
        await driver.select("zoë")
        await driver.sees("tokens · left out")
