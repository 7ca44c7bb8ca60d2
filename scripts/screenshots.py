"""Draws screenshots/ from the demo: `make screenshots`. With `--into DIR`, draws any scenes there instead."""

import argparse
import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path
from unittest.mock import patch

from memtui import wording
from memtui.demo import build_demo
from memtui.demo.machine import demo_machine
from memtui.memory.vocabulary import load_vocabulary
from memtui.state.config import Config
from scripts.browser_screenshots import draw_browser
from tests.repos import Repo
from tests.ui.driver import running
from tests.ui.scenes import NOW, SCENES, Scene, add_awkward_names
from tests.vocabulary import VOCABULARY, install_vocabulary


def move_home(home):
    os.environ.update(HOME=home, XDG_CONFIG_HOME=home, XDG_CACHE_HOME=home, XDG_DATA_HOME=home)


async def draw(scene, demo, size, args):
    with tempfile.TemporaryDirectory() as home:
        move_home(home)
        install_vocabulary()
        repo = Repo(shutil.copytree(demo, Path(home, "demo")))
        if args.awkward:
            add_awkward_names(repo)
        scene.prepare(repo)
        async with running(repo.path, size=size) as driver:
            if args.light:
                await driver.press("T")
            await scene.play(driver)
            return driver.app.export_screenshot(title="memtui")


@asynccontextmanager
async def running_demo(size):
    """The app as `memtui demo` opens it, once its Overview has read every agent."""
    with tempfile.TemporaryDirectory() as home:
        move_home(home)
        install_vocabulary()
        with demo_machine(now=NOW):
            async with running(None, size=size) as driver:
                await driver.until(lambda: "▌" in driver.text and "…" not in driver.row("Overview"), "every row")
                yield driver


async def draw_overview(keys, size, args):
    async with running_demo(size) as driver:
        await Scene("T " * args.light + keys).play(driver)
        return driver.app.export_screenshot(title="memtui")


def to_png(svg, file):
    # Without xml:space the renderer drops leading blanks, and text slides off its background.
    keeping_spaces = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    # It ignores textLength too. At this size, a letter of Fira Code is as wide as a cell.
    in_cells = keeping_spaces.replace("font-size: 20px", "font-size: 19.825px", 1)
    drawable = in_cells.replace("🔮", "  ")  # it has no colour emoji
    subprocess.run(["rsvg-convert", "-o", file], input=drawable.encode(), check=True)


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "scenes", nargs="*", help="names from tests/ui/scenes.py, NAME:KEYS, all, overview[:KEYS] or browser"
    )
    parser.add_argument("--into", type=Path, default=Path(__file__).parent.parent / "screenshots")
    parser.add_argument("--size", default="120x36")
    parser.add_argument("--light", action="store_true", help="in the light theme")
    parser.add_argument("--no-color", action="store_true", help="as with NO_COLOR set")
    parser.add_argument("--awkward", action="store_true", help="with long names and CJK text added to the demo")
    return parser.parse_args()


def main():
    args = arguments()
    if not shutil.which("rsvg-convert"):
        sys.exit("This needs rsvg-convert and the Fira Code font (Debian: librsvg2-bin fonts-firacode).")
    os.environ["MEMTUI_OFFLINE"] = "1"
    if args.no_color:
        os.environ["NO_COLOR"] = "1"
    wording.now = NOW.timestamp
    args.into.mkdir(exist_ok=True)
    names = args.scenes or [*(name for name, scene in SCENES.items() if scene.picture), "overview", "browser"]
    size = tuple(map(int, args.size.split("x")))
    encoding = load_vocabulary(Config(vocabulary_folder=VOCABULARY.parent))  # built once, not for each picture
    with tempfile.TemporaryDirectory() as home, patch("memtui.service.live.load_vocabulary", return_value=encoding):
        move_home(home)
        build_demo(demo := Path(home, "demo"), NOW)
        for wanted in SCENES if names == ["all"] else names:
            name, _, keys = wanted.partition(":")
            if wanted == "browser":
                draw_browser(args.into, NOW)
            elif name == "overview":  # the scenes have only one agent
                to_png(asyncio.run(draw_overview(keys, size, args)), args.into / "overview.png")
            else:
                svg = asyncio.run(draw(Scene(keys) if keys else SCENES[name], demo, size, args))
                to_png(svg, args.into / f"{name}.png")


if __name__ == "__main__":
    main()
