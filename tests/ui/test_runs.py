import json

from tests.changes.helpers import USER
from tests.review.reflecting import adding, propose
from tests.ui.driver import running

ADD = "echo '- Keeps bees.' >> system/human.md"
ACCOUNT = "MEMTUI ACCOUNT\nKept: the bees, a lasting hobby\nConfidence: high"


def with_command(script):
    return f"{USER}[tasks]\ncommand = {json.dumps(['sh', '-c', script])}\ntimeout = 30"


async def test_a_task_is_started_watched_cancelled_and_discarded(v1, configure):
    configure(with_command(f"{ADD}; echo pondering; sleep 30"))
    async with running(v1.path, "review") as app:
        await app.press("!", "G", "enter")
        await app.sees("Running", "pondering", "Keeps bees")
        await app.press("x", "G", "enter")
        await app.sees("It was cancelled", "not saved")
        await app.press("J", "enter")
        assert app.app.screen.query_one("#frame").outer_size.height == 7
        await app.press("escape", "J", "G", "enter")
        await app.sees("Nothing to review")
    assert v1.json("runs") == []


async def test_the_account_shows_in_review_and_lineage(v1, configure):
    configure(with_command(f"{ADD}; echo '{ACCOUNT}'"))
    assert v1.json("task", "defrag")["outcome"] == "proposed"
    async with running(v1.path, "review") as app:
        await app.sees("A defrag wants", "Kept: the bees, a lasting hobby")
        await app.press("a", "2", "enter")
        await app.press("G", "i")
        await app.sees("kept: the bees, a lasting hobby", "confidence: high")


async def test_a_scrolled_inbox_still_names_its_group(v1):
    for number in range(6):
        propose(v1, f"hive{number}", adding(v1, f"Hive {number} is strong."))
    async with running(v1.path, "review", (80, 24)) as app:
        await app.press("G")
        assert app.view.entries.top
        assert "Waiting 6" in app.text


async def test_a_proposed_file_is_edited_from_its_first_change(v1):
    propose(v1, "hive", adding(v1, "Keeps bees."))
    async with running(v1.path, "review") as app:
        await app.press("E")
        area = app.app.screen.area
        assert area.document[area.cursor_location[0]] == "- Keeps bees."
