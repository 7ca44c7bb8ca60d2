"""A pane draws its own scroll bar, and answers the wheel and a drag."""

from textual import events

from tests.repos import note
from tests.ui.driver import running


def thumb(driver, pane):
    region = pane.content_region
    return [y for y in range(region.height) if driver.strips[region.y + y].text[region.right - 1] == "▐"]


async def test_the_wheel_and_the_bar_scroll_and_leave_the_cursor(v1):
    v1.commit({f"system/{number:03}.md": note("A note", "- Text.\n") for number in range(100)})
    async with running(v1.path) as driver:
        files, pilot = driver.view.files, driver.pilot
        selected, edge, height = files.current, files.size.width, files.size.height
        assert thumb(driver, files)[0] == 0

        x, y = files.content_region.offset
        driver.app.post_message(events.MouseScrollDown(None, x, y, 0, 0, 0, False, False, False))  # as a terminal does
        await driver.settle()
        assert files.top == 2

        await pilot.mouse_down(files, offset=(edge, 2))
        await pilot.hover(files, offset=(5, height))
        await pilot.mouse_up(files, offset=(5, height))
        await driver.sees("099.md")
        assert thumb(driver, files)[-1] == height - 1 and files.current == selected

        await pilot.click(files, offset=(5, height - 3))
        assert files.cursor == files.top + height - 4


async def test_a_pane_that_fits_has_no_bar(v1):
    async with running(v1.path) as driver:
        assert thumb(driver, driver.view.files) == []
