"""Draws the demo's page for screenshots/."""

import os
import tempfile
from pathlib import Path

from memtui.demo import build_demo
from tests.browser.browsers import DESKTOP, PHONE, launched
from tests.repos import Repo
from tests.vocabulary import install_vocabulary

PICTURES = {
    "browser": ("overview", "dark", DESKTOP),
    "browser-history": ("history", "light", DESKTOP),
    "browser-phone": ("overview", "light", PHONE | {"device_scale_factor": 2}),
}


def draw_browser(into, now, pictures=PICTURES):
    with tempfile.TemporaryDirectory() as home, launched("chromium") as browser:
        os.environ.update(HOME=home, XDG_CONFIG_HOME=home, XDG_CACHE_HOME=home, XDG_DATA_HOME=home)
        install_vocabulary()
        build_demo(Path(home, "demo"), now)
        file = Path(home, "page.html")
        Repo(Path(home, "demo")).memtui("export", "--html", file)
        for name, (address, scheme, device) in pictures.items():
            page = browser.new_page(color_scheme=scheme, timezone_id="UTC", **device)
            page.goto(f"{file.as_uri()}#{address}")
            page.screenshot(path=into / f"{name}.png")
