"""Every scene at both sizes, against snapshots/. After a deliberate change, run `make snapshots`."""

import shutil
from pathlib import Path

import pytest
from pytest_textual_snapshot import SVGImageExtension
from textual.widgets import Input

from memtui import wording
from memtui.demo import build_demo
from memtui.memory.vocabulary import load_vocabulary
from memtui.state.config import Config
from memtui.state.folders import cache_folder
from tests.repos import Repo, memtui
from tests.ui.driver import running
from tests.ui.scenes import NOW, SCENES
from tests.vocabulary import VOCABULARY

SNAPSHOTS = Path(__file__).parents[2] / "snapshots"


class Picture(SVGImageExtension):
    @classmethod
    def dirname(cls, *, test_location):
        return str(SNAPSHOTS / test_location.basename)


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


@pytest.mark.parametrize("scene", SCENES)
async def test_scene(scene, demo, encoding, snapshot, monkeypatch):
    monkeypatch.setattr(wording, "now", NOW.timestamp)
    monkeypatch.setattr("memtui.ui.session.load_vocabulary", lambda _: encoding)  # built once, not for each picture
    shutil.rmtree(demo / "scene")
    copy = shutil.copytree(demo / "original", demo / "scene" / "demo")
    shutil.copytree(demo / "memtui" / "index", cache_folder() / "index")
    SCENES[scene].prepare(Repo(copy))
    async with running(copy, size=(120, 36)) as driver:
        await SCENES[scene].play(driver)
        for field in driver.app.screen.query(Input):
            field.cursor_blink = False
        assert driver.app.export_screenshot(title="memtui") == snapshot(name="120x36", extension_class=Picture)
        await driver.pilot.resize_terminal(80, 24)
        await driver.settle()
        assert driver.app.export_screenshot(title="memtui") == snapshot(name="80x24", extension_class=Picture)
