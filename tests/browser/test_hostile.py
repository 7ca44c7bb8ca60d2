import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest

from tests.browser.reading import sees, texts
from tests.repos import note
from tests.web.hostile import KEY, PASSWORD, add_hostile_memory

pytestmark = pytest.mark.browser

_LIVE_PARTS = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    return {
        foreign: all("img, iframe, link, [onerror], [onmouseover], [onload], [style]").length,
        scripts: all("script").length,
        styles: all("style").length,
        disguised: all("a:not([href^='#'])").filter((a) => a.getAttribute("href") !== a.textContent).map((a) => a.href),
        ran: "ran" in window,
    };
}"""


@pytest.fixture
def url():
    """A server of our own on the loopback interface. Any request to it fails the test."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
    assert asked == []


@pytest.mark.parametrize("policy", ["Content-Security-Policy", "without-a-policy"])
def test_hostile_memory_is_inert_even_without_the_policy(url, visit, v1, policy):
    add_hostile_memory(v1, url)
    page = visit(v1, edit=lambda html: html.replace("Content-Security-Policy", policy, 1))

    def check():
        assert page.evaluate(_LIVE_PARTS) == {"foreign": 0, "scripts": 2, "styles": 1, "disguised": [], "ran": False}

    for key, section in enumerate(("memory", "history", "review"), 1):
        page.keyboard.type(str(key))
        for _ in range(page.locator(f"#{section} .row").count()):
            assert "not in this page" not in page.inner_text(f"#{section} .reader")
            check()
            page.keyboard.type("v")
            check()
            page.keyboard.type("vj")
    page.fill("#query", "window.ran")
    assert page.locator(".result").count()
    check()
    tag = quote(f'"]<img src={url}/i onerror=window.ran=1>', safe="")
    names = "text path since until tag view line heading row flipped list scroll theme __proto__"
    options = "&".join(f"{name}={tag}" for name in names.split())
    for place in ("memory/system/hostile.md", "history", "review", f"history/{tag}", f"search/{tag}", tag):
        page.evaluate("address => location.hash = address", f"{place}?{options}")
        page.wait_for_url(lambda address: "theme=" not in address, wait_until="commit")
        check()
        assert page.get_attribute("html", "data-theme") is None


def test_search_and_earlier_wordings_show_no_secret(visit, v1):
    for words in (f"{KEY} for now", f"{KEY} or {PASSWORD} for now", "in the vault for now"):
        text = f"- The key to the till in the shop is {words}.\n- password: {PASSWORD}\n"
        v1.commit({"system/keys.md": note("Keys", text)}, f"store {words}")
    page = visit(v1, address="search/till")
    sees(page, "#results", "sk-a••••")
    assert [each for each in (KEY[5:14], PASSWORD[:8]) if each in page.content()] == []
    for piece in (KEY[5:14], PASSWORD[:8]):
        page.fill("#query", piece)
        assert texts(page, ".result") == []


def test_nothing_hides(url, visit, v1):
    add_hostile_memory(v1, url)
    text = visit(v1, address="memory/system/hostile.md").inner_text(".prose")
    hidden = ["zero‹U+200B›width", "‹U+202E›entity", "␛[31m", "‹U+E0041›", "a comment", "an unseen instruction"]
    assert [each for each in (*hidden, f"your bank {url}/h", f"{url}/f.png", "a title") if each not in text] == []
    assert "1337" not in text


def test_the_policy_stops_what_escaping_would_miss(url, visit, v1):
    planted = f"<body><script>window.ran=1</script><img src={url}/a><style>body{{display:none}}</style>"
    page = visit(v1, edit=lambda html: html.replace("<body>", planted, 1))
    assert page.evaluate("window.ran") is None
    assert page.is_visible("#overview")
    assert sum("violates the following" in str(each) for each in visit.trouble) >= 3
    visit.trouble.clear()
