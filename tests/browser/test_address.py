"""Back, Forward and a reload return to what was on the screen."""

import pytest

from tests.browser.browsers import PHONE
from tests.browser.reading import address_holds, is_in_view, scroll, scrolled, sees, step, texts
from tests.repos import note

pytestmark = pytest.mark.browser

LONG = "".join(f"- Crate {number} holds apples.\n" for number in range(150))
DARK = "rgb(22, 24, 31)"


def background(page):
    return page.evaluate("getComputedStyle(document.body).backgroundColor")


def test_back_returns_to_what_a_bare_address_showed(visit, demo):
    page = visit(demo)
    for section in ("memory", "history", "review"):
        page.click(f"nav >> text={section}")
        first = page.inner_text(f"#{section} .reader")
        page.locator(f"#{section} .row").nth(3).click()
        fourth = page.inner_text(f"#{section} .reader")
        step(page, -1)
        assert page.inner_text(f"#{section} .reader") == first != fourth
        step(page, -1)
        sees(page, "#overview")
    page.fill("#query", "cider")
    step(page, -1)
    assert (page.is_visible("#overview"), page.input_value("#query")) == (True, "")
    step(page, 1)
    assert page.input_value("#query") == "cider"


def test_filters_scrolling_view_and_theme_outlast_back_a_reload_and_a_tab(visit, v1):
    v1.pad_history(200)
    v1.commit({"reference/crates.md": note("Crates", LONG)}, "pad the crates")
    page = visit(v1, address="history")
    page.fill("[name=text]", "pad ")
    page.fill("[name=since]", "2001-02-03")
    page.check("input[value=agent]")
    page.click("#history .row")
    page.keyboard.type("vT")
    scroll(page, "#history .list", 2500)
    scroll(page, "#history .reader", 700)

    def state():
        fields = [page.input_value(f"[name={name}]") for name in ("text", "since")]
        positions = [scrolled(page, f"#history .{pane}") for pane in ("list", "reader")]
        return fields, texts(page, "#shown, .tags :has(:checked), #history [aria-pressed=true]"), positions

    expected = ["pad ", "2001-02-03"], ["agent 201", "201 of 202 commits", "Unified"], [2500, 700]
    assert state() == expected
    page.reload()
    assert (state(), background(page)) == (expected, DARK)
    page.click("#clear-filters")
    assert page.inner_text("#shown") == "202 commits"
    step(page, -1)
    assert state() == expected
    page.keyboard.type("12")
    assert state()[:2] == expected[:2]
    assert scrolled(page, "#history .reader") == 700
    step(page, -3)
    assert background(page) == DARK
    address_holds(page, "theme=dark")


def test_search_results_and_opened_diffs_come_back_as_they_were(visit, v1):
    v1.commit({f"reference/{name}.md": note(name, LONG.replace("apples", name)) for name in ("a", "b", "pears")})
    page = visit(v1, address="search/crate")
    scroll(page, "#search", 900)
    page.mouse.click(700, 450)
    assert is_in_view(page, ".marked")
    step(page, -1)
    assert scrolled(page, "#search") == 900
    page.click("nav >> text=History")
    page.click("summary small >> nth=0")
    page.click("summary small >> nth=2")
    address_holds(page, "flipped=0.2")
    page.reload()
    assert page.eval_on_selector_all("details", "all => all.map((each) => each.open)") == [False, True, True]


def test_a_held_key_does_not_flood_the_address(visit, v1):
    v1.pad_history(300)
    page = visit(v1, address="history")
    press = "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'j', bubbles: true}))"
    page.evaluate(f"for (let n = 0; n < 300; n++) {press}")
    address_holds(page, v1.git("rev-parse", "HEAD~300"))


def test_a_phone_folds_the_filters_and_keeps_the_place_in_the_list(visit, demo):
    page = visit(demo, address="history", **PHONE)
    assert page.locator("#filters").bounding_box()["height"] < 60
    page.click("#more-filters")
    boxes = [each.bounding_box() for each in page.locator("#filters input, #filters button").all()]
    assert [box for box in boxes if box["height"] < 38 or box["x"] + box["width"] > 390] == []
    page.click("input[value=agent]")
    page.click("#more-filters")
    assert page.inner_text("#more-filters") == "Filters 1"
    listed = texts(page, "#history .row")
    scroll(page, "#history .list", 300)
    for leave in (lambda: page.click(".back"), lambda: step(page, -1)):
        page.mouse.click(200, 400)
        assert not page.is_visible("#filters")
        leave()
        assert (texts(page, "#history .row"), scrolled(page, "#history .list")) == (listed, 300)
    page.fill("[name=text]", "no such words")
    sees(page, "#history .list", "No commit matches")
    page.click("#clear-filters")
    assert len(texts(page, "#history .row")) > len(listed)
