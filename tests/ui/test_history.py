import pytest

from tests.repos import AGENT_ID, V1
from tests.ui.driver import running

HUMAN, DB = "system/human.md", "reference/db.md"
INIT, MOVE, REFLECTION = "chore: initialize local memory", "file the persona away", "fix(reflection): upgrade 🔮"


@pytest.fixture
def repo(v1):
    moved = {"system/persona.md": None, "reference/persona.md": V1["system/persona.md"]}
    v1.commit(moved, MOVE, "Ana <ana@example.org>")
    body = f"She said so.\n\nReviewed transcript: /t/1.json\nAgent-ID: agent-2\nParent-Agent-ID: {AGENT_ID}"
    edits = {DB: V1[DB].replace("15", "16"), HUMAN: V1[HUMAN] + "- Rows a boat.\n"}
    v1.commit(edits, f"{REFLECTION}\n\n{body}", "Reflection Subagent <agent-2@letta.com>")
    return v1


def subjects(driver):
    return [moment.commit.subject for moment in driver.view.commits.items]


async def test_a_commits_row_detail_and_diff(repo):
    async with running(repo.path, "history", size=(120, 48)) as driver:
        for part in ("now", "reflection", "Reflection Subagent", "≈+4"):
            assert part in driver.row("upgrade")
        await driver.sees("She said so.", "agent-2", AGENT_ID, "/t/1.json", "learned 1, reworded 1", "unchanged lines")
        assert "PostgreSQL 16" in driver.row("PostgreSQL 15")
        await driver.press("v")
        assert "− • The project uses PostgreSQL 15." in driver.text
        assert "+ • The project uses PostgreSQL 16." in driver.text
        assert "Likes green tea" not in driver.text
        await driver.press("full_stop")
        await driver.sees("Likes green tea")
        for key, text in (("]", "The project uses PostgreSQL 16."), ("]", "Rows a boat."), ("[", "The project uses")):
            await driver.press(key)
            assert driver.view.diff.current.new.text.startswith(text)
        await driver.press("[")
        await driver.hears("no earlier change")
        await driver.press("y", "j", "j", "enter")
        assert driver.app.clipboard == AGENT_ID
        await driver.press("y", "G", "k", "enter")
        assert driver.app.clipboard == f"https://chat.letta.com/chat/{AGENT_ID}"
        await driver.press("j")
        await driver.sees("system/persona.md → reference/persona.md", "moved out of context", "moved 2")


async def test_long_lines_wrap_with_both_sides_level_and_a_narrow_pane_is_unified(v1):
    v1.commit({"a.md": "- Start of it.\n- Last line is old.\n"}, "Write two lines")
    v1.commit({"a.md": f"- Start of it{', and more' * 20} up to the finish.\n- Last line is new.\n"}, "Say more")
    async with running(v1.path, "history") as driver:
        assert "finish." in driver.text
        assert "Last line is new." in driver.row("Last line is old.")
        await driver.pilot.resize_terminal(80, 36)
        await driver.settle()
        assert "Last line is new." not in driver.row("Last line is old.")


async def test_filtering_the_timeline(repo):
    async with running(repo.path) as driver:
        await driver.press("j", "j", "H")
        assert subjects(driver) == [REFLECTION, INIT]
        await driver.press("escape")
        assert subjects(driver) == [REFLECTION, MOVE, INIT]
        await driver.press("t")
        assert subjects(driver) == [REFLECTION]
        await driver.press("escape")
        await driver.type("fauthor:ana")
        assert subjects(driver) == [MOVE]
        await driver.type(" tag:x")
        await driver.sees("'x' is not a tag")
        await driver.press("escape")
        assert subjects(driver) == [REFLECTION, MOVE, INIT]


async def test_it_follows_the_repository_and_keeps_the_cursor(repo):
    async with running(repo.path, "history") as driver:
        await driver.press("j")
        repo.commit({DB: "x"}, "made meanwhile")
        await driver.sees("made meanwhile")
        assert driver.view.commits.current.commit.subject == MOVE


async def test_a_long_timeline_is_read_only_as_far_as_it_is_wanted(v1):
    v1.pad_history(1000)
    async with running(v1.path, "history") as driver:
        assert len(subjects(driver)) < 1000
        await driver.press("G")
        await driver.sees("1,001 commits")
        assert driver.view.commits.current.commit.subject == INIT
