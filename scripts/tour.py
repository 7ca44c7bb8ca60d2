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
from scripts.screenshots import running_demo, to_png
from tests.ui.scenes import NOW, Scene

GIF = Path(__file__).parent.parent / "screenshots" / "tour.gif"
SIZE, WIDTH = (120, 32), 1200


class Step(NamedTuple):
    keys: str
    caption: str
    seconds: float = 3


STEPS = (
    Step("", "Five agents, worst first. One has learned an instruction from a web page", 4),
    Step("enter", "enter  See what it learned", 4),
    Step("w", "w  Read the turn that it came from", 4),
    Step("escape x", "x  Take it back. Every change is previewed, and can be undone"),
    Step("enter 1 p", "1 and p  The prompt is clean"),
    Step("escape slash =wholesale_orders_close enter i", "/ and i  Trace any belief through its history"),
    Step("escape 4 f =contradiction enter escape", "4  Health finds what is contradictory or stale"),
)


async def record(folder):
    """Yields a picture of each step, with the step."""
    async with running_demo(SIZE) as driver:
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
    with tempfile.TemporaryDirectory() as folder:
        frames = [("-delay", f"{step.seconds * 100:.0f}", file) async for file, step in record(Path(folder))]
        options = "-resize", str(WIDTH), "+dither", "-colors", "128", "-layers", "OptimizePlus", "-loop", "0"
        subprocess.run(["convert", *(word for frame in frames for word in frame), *options, GIF], check=True)


if __name__ == "__main__":
    asyncio.run(main())
