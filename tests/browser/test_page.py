import re

import pytest

from tests.browser.browsers import PHONE
from tests.browser.reading import is_in_view, sees, step, texts
from tests.repos import AGENT_ID, Repo, note

pytestmark = pytest.mark.browser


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
    page.click("#history dd a.commits")
    sees(page, "#shown", "1 of")
    page.fill("[name=text]", "no such words")
    sees(page, "#history .reader", "No commit matches")


def test_a_files_history_follows_its_renames(visit, v1):
    v1.commit({"system/persona.md": note("Who I am", "Other.\n")}, "unrelated")
    v1.commit(
        {"reference/db.md": None, "reference/pg.md": v1.read("reference/db.md")}, "name the file after its database"
    )
    page = visit(v1, address="memory/reference/pg.md")
    page.click("text=its history")
    sees(page, "#shown", "2 of 3")
    assert texts(page, "#history .row .grow") == ["name the file after its database", "initialize local memory"]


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


def test_search_dates_its_results_and_finds_earlier_wordings_and_ids(visit, v1):
    def van(words, month):
        files = {"reference/van.md": note("The van", f"- It is blue.\n- The delivery van is parked at the {words}.\n")}
        return v1.commit(files, "move the van", date=f"2024-{month}-05T12:00:00Z")

    van("mill", "01")
    reworded = van("barn", "02")
    van("depot", "03")
    page = visit(v1, address="search/depot")
    assert texts(page, "#results h2") == ["In memory now1", "Earlier wordings2", "In review1"]
    assert texts(page, ".result small")[:3] == [
        "reference/van.md:5 · written 5 Mar 2024",
        f"reference/van.md · reworded 5 Mar 2024 · {v1.head[:7]}",
        f"reference/van.md · reworded 5 Feb 2024 · {reworded[:7]}",
    ]
    page.click(".result >> text=mill")
    sees(page, ".cell.old.marked", "mill")
    page.fill("#query", "blue")
    assert texts(page, ".result small")[0] == "reference/van.md:4 · written 5 Jan 2024"
    for written in (reworded, reworded[:7].upper()):
        page.fill("#query", written)
        assert texts(page, "h2:has-text('Commits') + div small") == [f"{reworded[:7]} · Testbed · 5 Feb 2024"]
    page.evaluate("id => location.hash = `history/${id}`", reworded[:7])
    sees(page, "#history dd", reworded)


def test_search_finds_a_wrapped_fact_and_a_quoted_phrase(visit, v1):
    v1.commit({"reference/van.md": note("The van", "- It is driven by Rui\n  Costa.\n- Costa pays Rui.\n")})
    page = visit(v1)
    page.fill("#query", "rui costa")
    assert texts(page, "#results h2")[0] == "In memory now2"
    page.fill("#query", '"rui costa"')
    assert texts(page, "h2:has-text('In memory now') + div .result > span") == ["- It is driven by Rui Costa."]


def test_every_result_in_the_demo_has_a_date(visit, demo):
    page = visit(demo, address="search/e")
    assert len(texts(page, "#results h2")) == 6
    assert [each for each in texts(page, ".result small") if not re.search(r"\d \w+ \d{4}|not committed", each)] == []


def test_links_open_their_file_at_their_heading(visit, v1):
    filler = "Some words.\n\n" * 40
    headings = ["Set-up", "Café & `Backups`", "Set-up", "End"]
    links = {
        "[a](../reference/ops.md#café--backups)": 1,
        "[b](../reference/ops.md#set-up-1)": 2,
        "[c](../reference/ops.md#Caf%C3%A9%20%26%20Backups)": 1,
        "[[reference/ops#Café & Backups|d]]": 1,
        "| Where |\n|---|\n| [[reference/ops.md#Set-up|e]] |": 0,
    }
    ops = "[[#End]] [gone](#nowhere)\n\n" + "".join(f"{filler}## {each}\n\n" for each in headings)
    v1.commit({"reference/ops.md": note("Ops", ops), "system/links.md": note("Links", "\n\n".join(links))})
    page = visit(v1, address="memory/system/links.md")
    assert texts(page, ".prose a") == list("abcde")
    for number, heading in enumerate(links.values()):
        page.locator(".prose a").nth(number).click()
        assert page.locator(".prose h4").nth(heading).get_attribute("class") == "marked"
        assert is_in_view(page, ".marked")
        step(page, -1)
    page.click("#memory .row >> text=ops.md")
    page.click(".prose a >> text=End")
    assert (page.inner_text(".marked"), is_in_view(page, ".marked")) == ("End", True)
    page.click(".prose a >> text=gone")
    sees(page, ".notice", "no heading “nowhere”")


def test_an_id_is_copied_whole_and_links_only_to_commits_that_exist(visit, v1):
    v1.git("switch", "-qc", "letta/reflection/1")
    trailers = f"Agent-ID: agent-that-only-proposed\nParent-Agent-ID: {AGENT_ID}"
    v1.commit({"system/more.md": note("More", "- More.\n")}, f"feat(reflection): more\n\n{trailers}")
    v1.git("switch", "-q", "main")
    page = visit(v1)
    assert texts(page, "#agent .whole") == [AGENT_ID]
    page.click("nav >> text=Review")
    sees(page, "#review dd", "Waiting for you · ready to approve")
    own, parent = (page.locator(f"#review dt:text-is('{name}') + dd") for name in ("Agent", "Parent agent"))
    assert own.locator("a").count() == 0
    own.locator(".whole").click()
    assert page.evaluate("String(getSelection())") == "agent-that-only-proposed"
    parent.locator(".copy").click()
    parent.locator("a", has_text="1 commit").click()
    assert texts(page, "#history .row .grow") == ["initialize local memory"]
    page.focus("#query")
    page.keyboard.press("ControlOrMeta+v")
    sees(page, "#results h2", "Commits")
    assert page.input_value("#query") == AGENT_ID


def test_the_keyboard_reaches_everything(visit, demo):
    page = visit(demo, address="overview?theme=dark")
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


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)  # Playwright cannot set Firefox's scheme
def test_the_theme_follows_the_system_until_one_is_chosen(visit, v1):
    page = visit(v1, color_scheme="dark")
    scheme = "getComputedStyle(document.documentElement).colorScheme"
    assert (page.evaluate(scheme), "theme=" in page.url) == ("dark", False)
    page.click("#theme")
    page.reload()
    assert page.evaluate(scheme) == "light"


def test_a_phone_shows_one_pane_and_nothing_spills(visit, demo):
    page = visit(demo, **PHONE)
    spills = "[...document.querySelectorAll('html, .sheet, .reader, .side')].some(e => e.scrollWidth > e.clientWidth)"
    for tab in ("Memory", "History", "Review", "Health", "Overview"):
        page.click(f"nav >> text={tab}")
        sees(page, section := f"#{tab.lower()}")
        if page.locator(f"{section} .list").count():
            assert not page.is_visible(f"{section} .reader")
            page.click(f"{section} .row")
            sees(page, f"{section} .reader")
            assert not page.evaluate(spills)
            page.click(f"{section} .back")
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
    page.evaluate("() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
    row, pane = (page.locator(each).bounding_box() for each in (".row:focus", "#history .list"))
    assert pane["y"] <= row["y"] <= pane["y"] + pane["height"] - row["height"]


def test_an_empty_memory_and_odd_addresses(visit, tmp_path):
    page = visit(Repo.create(tmp_path / "new"), address="memory/%E0%A4%A")
    sees(page, ".reader .empty", "no files")
    page.keyboard.type("j2jGv3k4j")
    page.evaluate("location.hash = 'history/nothing'")
    sees(page, "#history .reader .empty", "not in this page")
