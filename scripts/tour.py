"""Records screenshots/tour.gif by pressing keys in the demo: `make tour`."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from html import escape
from pathlib import Path
from typing import NamedTuple

from memtui import wording
from memtui.demo import build_demo
from memtui.state.person import remember_person
from scripts.screenshots import move_home, to_png
from tests.ui.driver import running
from tests.ui.scenes import NOW, PERSON, Scene
from tests.vocabulary import install_vocabulary

GIF = Path(__file__).parent.parent / "screenshots" / "tour.gif"
WIDTH = 1200


class Step(NamedTuple):
    keys: str
    caption: str
    seconds: float = 3


STEPS = (
    Step("", "1  Memory: what is in context, and what it costs"),
    Step("@system/project/pomace", "1  Memory: every fact, with its age and author"),
    Step("m", "m  Move it out of context. Every change is previewed, and can be undone"),
    Step("escape 2", "2  History: who changed what, and why"),
    Step("3", "3  Review: what the agent wants to change"),
    Step("@woodworking enter space", "space  Pick the facts that may change", 2),
    Step("slash =wholesale_orders_close enter i", "/ and i  Find a belief, and trace it to its source", 4),
    Step("escape 4 f =contradiction enter escape", "4  Health: what is contradictory or stale", 4),
)


async def record(folder):
    """Yields a picture of each step, with the step."""
    build_demo(folder / "demo", NOW)
    async with running(folder / "demo", size=(120, 36)) as driver:
        for number, step in enumerate(STEPS):
            await Scene(step.keys).play(driver)
            to_png(driver.app.export_screenshot(title=escape(step.caption)), file := folder / f"{number}.png")
            yield file, step


async def main():
    if not (shutil.which("rsvg-convert") and shutil.which("convert")):
        sys.exit(
            "This needs rsvg-convert, ImageMagick and Fira Code (Debian: librsvg2-bin imagemagick fonts-firacode)."
        )
    os.environ["MEMTUI_OFFLINE"] = "1"
    wording.now = NOW.timestamp
    with tempfile.TemporaryDirectory() as home:
        move_home(home)
        install_vocabulary()
        remember_person(PERSON)
        frames = [("-delay", f"{step.seconds * 100:.0f}", file) async for file, step in record(Path(home))]
        options = "-resize", str(WIDTH), "+dither", "-colors", "128", "-layers", "OptimizePlus", "-loop", "0"
        subprocess.run(["convert", *(word for frame in frames for word in frame), *options, GIF], check=True)


if __name__ == "__main__":
    asyncio.run(main())
