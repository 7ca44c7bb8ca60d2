import pytest

from memtui.demo import build_demo
from tests.browser.browsers import DESKTOP, PROGRAMS, find_browser, how_to_get, launched
from tests.repos import Repo


@pytest.fixture(scope="session", params=PROGRAMS)
def browser(request):
    """Playwright holds an event loop, so these tests cannot run in one session with async ones."""
    if not find_browser(request.param):
        pytest.exit(how_to_get(request.param), returncode=1)
    with launched(request.param) as running:
        yield running


@pytest.fixture
def demo(tmp_path):
    build_demo(tmp_path / "demo")
    return Repo(tmp_path / "demo")


@pytest.fixture
def visit(browser, tmp_path):
    """Exports a memory and opens the page. Any console message, script error or request fails the test."""
    file, trouble, pages = tmp_path / "page.html", [], []

    def open_page(repo, *options, address="", edit=str, **device):
        repo.memtui("export", "--html", file, *options)
        file.write_text(edit(file.read_text()))
        page = browser.new_page(**DESKTOP | device, timezone_id="UTC")
        pages.append(page)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("request", lambda request: request.url.startswith(file.as_uri()) or trouble.append(request.url))
        page.goto(f"{file.as_uri()}#{address}")
        return page

    open_page.trouble = trouble
    yield open_page
    for page in pages:
        page.context.close()
    assert trouble == []
