import pytest

from tests.browser.browsers import PHONE
from tests.repos import Repo, note

pytestmark = pytest.mark.browser


def sees(page, selector, text=""):
    page.locator(selector, has_text=text).first.wait_for()


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_each_tab_shows_its_section_and_back_returns(visit, demo):
    page = visit(demo)
    sees(page, "#window", "System prompt")
    sees(page, "#growth svg")
    for tab, text in [("Memory", "In context"), ("History", "learned"), ("Review", "Friday"), ("Health", "disagree")]:
        page.click(f"nav >> text={tab}")
        sees(page, f"#{tab.lower()}", text)
        assert page.locator("main > section:visible").count() == 1
    page.go_back()
    sees(page, "#review")


@pytest.mark.parametrize(("layout", "path"), [("v1", "system/human.md"), ("v2", "human.md")])
def test_files_render_link_and_show_their_source(visit, request, layout, path):
    page = visit(request.getfixturevalue(layout), address=f"memory/{path}")
    sees(page, ".prose li", "Likes green tea.")
    sees(page, ".pill", "In context")
    page.click(".prose a")
    sees(page, ".prose", "PostgreSQL 15")
    page.click("text=Source")
    sees(page, ".source", "description: The database")
    page.click(f".backlinks >> text='{path}'")
    sees(page, ".source", "# Ana")


def test_a_diff_marks_words_side_by_side_or_unified(visit, v1):
    v1.commit({"reference/db.md": v1.read("reference/db.md").replace("15", "16")})
    page = visit(v1, address="history")
    assert (texts(page, "del"), texts(page, "ins")) == (["15"], ["16"])
    old, new = (page.locator(tag).bounding_box() for tag in ("del", "ins"))
    assert old["y"] == new["y"] and old["x"] < new["x"]
    page.click("text=Unified")
    assert page.locator("del").bounding_box()["y"] < page.locator("ins").bounding_box()["y"]


def test_filters_agree_with_the_command_line(visit, demo):
    page = visit(demo, address="history")

    def listed():
        return page.eval_on_selector_all("#history .row", "rows => rows.map(row => row.dataset.key)")

    def logged(*options):
        return [commit["id"] for commit in demo.json("log", *options)]

    assert listed() == logged()
    page.check("input[value=human]")
    assert listed() == logged("--tag", "human")
    page.uncheck("input[value=human]")
    since = demo.json("log")[7]["date"][:10]
    page.fill("[name=since]", since)
    assert listed() == logged("--since", since)
    page.click("#history dd a")
    sees(page, "#shown", "1 of")
    page.fill("[name=text]", "no such words")
    sees(page, "#history .reader", "No commit matches")


def test_a_files_history_follows_its_renames(visit, v1):
    v1.commit({"system/persona.md": note("Who I am", "Other.\n")}, "unrelated")
    v1.commit({"reference/db.md": None, "reference/pg.md": v1.read("reference/db.md")}, "rename")
    page = visit(v1, address="memory/reference/pg.md")
    page.click("text=its history")
    sees(page, "#shown", "2 of 3")
    assert texts(page, "#history .row .grow") == ["rename", "initialize local memory"]


def test_search_finds_the_present_and_the_forgotten(visit, v1):
    v1.commit({"system/human.md": v1.read("system/human.md").replace("- Lives in Porto.\n", "")})
    page = visit(v1)
    page.keyboard.type("/GREEN tea")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    sees(page, ".marked", "Likes green tea.")
    page.fill("#query", "porto")
    sees(page, "#results h2", "Forgotten")
    page.click(".result")
    sees(page, ".cell.removed", "Lives in Porto.")
    page.fill("#query", "(.*[ 100%")
    sees(page, "#results", "Nothing holds")


def test_the_keyboard_reaches_everything(visit, demo):
    page = visit(demo, color_scheme="dark")
    page.keyboard.type("2jjk")
    sees(page, "#history .reader h2", demo.json("log")[1]["subject"])
    page.keyboard.type("G")
    sees(page, "#history .reader h2", demo.json("log")[-1]["subject"])
    page.keyboard.press("Enter")
    sees(page, ".reader:focus")
    page.keyboard.type("1v")
    sees(page, ".source")
    page.keyboard.type("4j")
    page.keyboard.press("Enter")
    sees(page, ".marked")
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(22, 24, 31)"
    page.keyboard.type("T")
    assert page.evaluate(background) == "rgb(246, 244, 238)"


def test_a_phone_shows_one_pane_and_nothing_spills(visit, demo):
    page = visit(demo, **PHONE)
    spills = "[...document.querySelectorAll('html, .sheet, .reader, .side')].some(e => e.scrollWidth > e.clientWidth)"
    for tab in ("Memory", "History", "Review", "Health", "Overview"):
        page.tap(f"nav >> text={tab}")
        sees(page, section := f"#{tab.lower()}")
        if page.locator(f"{section} .list").count():
            assert not page.is_visible(f"{section} .reader")
            page.tap(f"{section} .row")
            sees(page, f"{section} .reader")
            assert not page.evaluate(spills)
            page.tap(f"{section} .back")
            sees(page, f"{section} .list")
        assert not page.evaluate(spills)


def test_without_history_the_rest_works(visit, demo):
    page = visit(demo, "--no-history", address="history")
    sees(page, "#scope", "no history")
    assert page.locator("nav a").count() == 3
    page.keyboard.type("23f/delivery")
    assert texts(page, "#results h2") == ["In memory now2"]


def test_a_long_history_can_be_read_to_its_end(visit, v1):
    v1.pad_history(600)
    page = visit(v1, address="history")
    page.keyboard.type("G")
    sees(page, "#history .reader h2", "initialize")
    page.wait_for_timeout(100)
    row, pane = (page.locator(each).bounding_box() for each in (".row:focus", "#history .list"))
    assert pane["y"] <= row["y"] <= pane["y"] + pane["height"] - row["height"]


def test_an_empty_memory_and_odd_addresses(visit, tmp_path):
    page = visit(Repo.create(tmp_path / "new"), address="memory/%E0%A4%A")
    sees(page, ".empty", "no files")
    page.keyboard.type("j2jGv3k4j")
    page.evaluate("location.hash = 'history/nothing'")
    sees(page, "#history .empty", "not in this page")
