"""`o` in the app. The browser is a script that notes what it was given."""

import pytest

from memtui.state.storage import cache_folder
from tests.ui.driver import running


@pytest.fixture
def opened(tmp_path, monkeypatch):
    script = tmp_path / "browser"
    script.write_text(f'#!/bin/sh\necho chatter; echo chatter >&2; echo "$1" > {tmp_path}/opened\n')
    script.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(script))
    monkeypatch.setenv("DISPLAY", "none")
    for name in ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "opened"


async def test_it_offers_history_and_opens_the_page_quietly(v1, opened, capfd):
    async with running(v1.path) as app:
        await app.press("o")
        await app.sees("With history", "Without history", "forgot")
        await app.press("enter")
        await app.hears("Opened in the browser")
    (page,) = cache_folder().rglob("*.html")
    assert opened.read_text().strip() == page.as_uri()
    assert "initialize local memory" in page.read_text()
    assert page.stat().st_mode & 0o777 == 0o600
    assert "chatter" not in "".join(capfd.readouterr())


async def test_over_ssh_it_shows_the_path(v1, opened, monkeypatch):
    monkeypatch.setenv("SSH_TTY", "a terminal")
    async with running(v1.path, size=(200, 40)) as app:
        await app.press("o", "j", "enter")
        await app.sees("SSH session")
        (page,) = cache_folder().rglob("*.html")
        assert app.app.clipboard == str(page)
        assert str(page)[:40] in app.text
    assert "initialize local memory" not in page.read_text()
    assert not opened.exists()


async def test_cancelling_writes_nothing(v1, opened):
    async with running(v1.path) as app:
        await app.press("o", "escape")
    assert not list(cache_folder().rglob("*.html"))
