"""The Chromium and the Firefox on PATH, headless. Playwright is imported late, because `make test` runs without it."""

import os
import shutil
import tempfile
from contextlib import contextmanager

DESKTOP = {"viewport": {"width": 1440, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox-esr", "firefox")}
"""The first of each is also the name of Debian's package."""

# Neither browser can look up a name, so the tests reach only the loopback address.
_CHROMIUM_ARGUMENTS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "browser.region.update.enabled": False,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


def find_browser(name):
    chosen = os.environ.get(name.upper())
    return next(filter(None, map(shutil.which, [chosen] if chosen else PROGRAMS[name])), None)


def how_to_get(name):
    return (
        f"{name.title()} was not found. Install it (on Debian: apt install {PROGRAMS[name][0]}), "
        f"or set ${name.upper()} to its program."
    )


@contextmanager
def launched(name):
    from playwright.sync_api import sync_playwright

    program = find_browser(name)
    assert program, how_to_get(name)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as home:
        if name == "firefox":  # this channel speaks WebDriver BiDi, so it needs no patched build
            browser = playwright.firefox.launch(
                executable_path=program,
                channel="moz-firefox",
                firefox_user_prefs=_FIREFOX_PREFERENCES,
                env={**os.environ, "HOME": home, "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"},
            )
        else:
            is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # as root, Chromium starts only without its sandbox
            browser = playwright.chromium.launch(
                executable_path=program, args=_CHROMIUM_ARGUMENTS, chromium_sandbox=not is_root
            )
        with browser:
            yield browser
