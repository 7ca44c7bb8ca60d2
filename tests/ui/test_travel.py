"""The past, branches and bisecting, by their keys."""

import pytest

from tests.repos import V1
from tests.ui.driver import running

HUMAN = "system/human.md"


@pytest.fixture
def repo(v1, configure):
    configure('[user]\nname = "Ana"')
    for pet in ("bees", "cats", "hens"):
        v1.commit({HUMAN: f"{v1.read(HUMAN)}- Keeps {pet}.\n"}, f"note {pet}")
    return v1


async def test_the_past_is_shown_compared_and_resumed(repo):
    tip = repo.head
    async with running(repo.path) as ui:
        session = ui.view.session
        await ui.select("human")
        await ui.burst("[", "[", "[", "]")
        await ui.sees("PAST", "Keeps bees")
        assert "Keeps cats" not in ui.text
        assert (session.is_past, session.tip, session.head.commit) == (True, tip, repo.git("rev-parse", "HEAD~2"))
        await ui.press("x")
        await ui.hears("This is the past")
        await ui.press("=", "enter")
        await ui.sees("learned 2", "Keeps hens")
        await ui.press("escape", "escape")
        assert "PAST" not in ui.text
        await ui.burst("@", *"1999-01", "enter")
        await ui.hears("does not reach back")
        await ui.press("2", "G", "V")
        await ui.sees("PAST", "Likes green tea")
        assert (repo.head, repo.git("status", "--porcelain")) == (tip, "")
        await ui.press("B", "enter")
        assert (repo.read(HUMAN), repo.git("rev-parse", "HEAD~"), session.is_past) == (V1[HUMAN], tip, False)


async def test_branches_and_the_past_give_their_reason(repo):
    repo.commit({HUMAN: V1[HUMAN]}, "chore(pets): sell all")
    repo.git("branch", "letta/reflection/20261014150000-1be0b474")
    repo.commit({HUMAN: f"{V1[HUMAN]}- Keeps ducks.\n"}, "note ducks")
    async with running(repo.path, size=(80, 24)) as ui:
        await ui.press("M")
        assert "  sell all" in ui.row("1be0b474")
        await ui.press("escape", "[")
        await ui.pilot.resize_terminal(120, 24)
        await ui.until(lambda: "  sell all" in ui.row("PAST"))


async def test_a_branch_is_changed_merged_and_deleted(repo):
    tip = repo.head
    async with running(repo.path) as ui:
        await ui.burst("[", "N", *"try", "enter")
        await ui.sees("BRANCH")
        await ui.select("db")
        await ui.press("m", "enter", "s")
        await ui.hears("Only the agent's own branch")
        assert (repo.head, "system/db.md" in repo.git("ls-tree", "-r", "try")) == (tip, True)
        await ui.press("M")
        assert "1 ahead, 1 behind" in ui.row("└─ try")
        await ui.press("a", "enter")
        assert "BRANCH" not in ui.text
        assert (repo.git("log", "-1", "--format=%P"), "hens" in repo.read(HUMAN)) == (tip, True)
        assert (repo.path / "system/db.md").exists()
        await ui.press("M", "j", "x")
        assert repo.git("branch") == "* main"
        await ui.press("G", "enter", "enter")
        await ui.sees("BRANCH")
        repo.git("branch", "-D", "try")
        await ui.press("R")
        await ui.hears("was deleted")


async def test_bisecting_by_reading_ends_in_a_revert(repo):
    async with running(repo.path) as ui:
        await ui.select("human")
        await ui.burst("I", *"HEAD~3", "enter")
        while "The first bad commit" not in ui.text:
            await ui.sees("BISECT")
            answer = "x" if "Keeps cats" in ui.text else "a"
            await ui.press("I")
            assert "esc keep reading" in ui.text
            await ui.press(answer)
        await ui.sees("note cats", "Keeps cats")
        frame = ui.app.screen.query_one("#frame")
        assert frame.size.height == len(ui.app.screen.diff.lines) + 2  # and the hints, after a blank row
        await ui.press("x", "enter")
        assert repo.read(HUMAN) == f"{V1[HUMAN]}- Keeps bees.\n- Keeps hens.\n"
