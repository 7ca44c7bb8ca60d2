"""Every scene's text at both sizes, and a few scenes' colours, against snapshots/.

After a deliberate change, run `make snapshots` and read `git diff snapshots`.
"""

import difflib
import os
import re
import shutil
from pathlib import Path

import pytest
from textual.widgets import Input

from memtui import wording
from memtui.demo import build_demo
from memtui.memory.vocabulary import load_vocabulary
from memtui.state.config import Config
from memtui.state.storage import cache_folder
from tests.repos import Repo, memtui
from tests.ui.driver import running
from tests.ui.scenes import NOW, SCENES
from tests.vocabulary import VOCABULARY

SNAPSHOTS = Path(__file__).parents[2] / "snapshots"
WIDE, NARROW = (120, 36), (80, 24)
# Between them, these pictures hold each kind of widget, both themes and both layouts.
PICTURES = {
    "window": WIDE,
    "memory": WIDE,
    "defrag": WIDE,
    "review": WIDE,
    "health": WIDE,
    "health_cost": WIDE,
    "lineage": WIDE,
    "light": WIDE,
    "past": NARROW,
    "move_warning": NARROW,
    "edit": NARROW,
    "review_pick": NARROW,
    "palette": NARROW,
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Each scene gets a fresh copy at one and the same path, so that the index need be built only once."""
    folder = tmp_path_factory.mktemp("demo")
    build_demo(place := folder / "scene" / "demo", NOW)
    memtui("-C", place, "search", "orchard", cwd=folder, env={"HOME": str(folder), "XDG_CACHE_HOME": str(folder)})
    place.rename(folder / "original")
    return folder


@pytest.fixture(scope="module")
def encoding():
    return load_vocabulary(Config(vocabulary_folder=VOCABULARY.parent))


def text_file(scene):
    return SNAPSHOTS / f"{scene}.txt"


def picture_file(scene):
    return SNAPSHOTS / "pictures" / f"{scene}.svg"


def picture(app):
    """Rich names its styles after a hash of the content, which would make one change show on every line."""
    for field in app.screen.query(Input):
        field.cursor_blink = False
    return re.sub(r"\bterminal-\d+-", "terminal-", app.export_screenshot(title="memtui", simplify=True))


def differences(file, drawn):
    if os.environ.get("UPDATE_SNAPSHOTS"):
        file.write_text(drawn, encoding="utf-8")
    stored = file.read_text(encoding="utf-8") if file.exists() else ""
    name = str(file.relative_to(SNAPSHOTS.parent))
    return "".join(difflib.unified_diff(stored.splitlines(True), drawn.splitlines(True), name, "drawn now"))


@pytest.mark.parametrize("scene", SCENES)
async def test_scene(scene, demo, encoding, monkeypatch):
    monkeypatch.setattr(wording, "now", NOW.timestamp)
    monkeypatch.setattr("memtui.service.live.load_vocabulary", lambda _: encoding)  # built once, not for each scene
    shutil.rmtree(demo / "scene")
    copy = shutil.copytree(demo / "original", demo / "scene" / "demo")
    shutil.copytree(demo / "memtui" / "index", cache_folder() / "index")
    SCENES[scene].prepare(Repo(copy))
    lines, look = [f"Keys: {SCENES[scene].keys or '(none)'}"], ""
    async with running(copy, size=WIDE) as driver:
        await SCENES[scene].play(driver)
        for width, height in (WIDE, NARROW):
            if driver.app.size != (width, height):
                await driver.pilot.resize_terminal(width, height)
                await driver.settle()
            lines += ["", f" {width}x{height} ".center(width, "="), *driver.text.split("\n")]
            if PICTURES.get(scene) == (width, height):
                look = differences(picture_file(scene), picture(driver.app))
    # A change of the text shows in the picture too, where it is far harder to read.
    if found := differences(text_file(scene), "".join(f"{line.rstrip()}\n" for line in lines)) or look:
        pytest.fail(f"The screen has changed. If that is meant, run `make snapshots`.\n{found}", pytrace=False)


def test_every_snapshot_belongs_to_a_scene():
    expected = {*map(text_file, SCENES), *map(picture_file, PICTURES.keys() & SCENES.keys())}
    assert {file for file in SNAPSHOTS.rglob("*") if file.suffix in (".txt", ".svg")} - expected == set()
