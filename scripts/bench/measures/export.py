"""Time to write the browser page, and for Chromium to draw its history. The targets are for the usual size."""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from scripts.bench.repositories import SIZES
from scripts.bench.workload import MEMTUI, Result
from tests.browser.browsers import DESKTOP, find_browser, launched

WRITE_MS, OPEN_MS = 5000, 1000
WRITE, OPEN = f"Browser page: write (usual ≤ {WRITE_MS} ms)", f"Browser page: open (usual ≤ {OPEN_MS} ms)"


def measure(workload):
    is_usual = workload.repo.name.startswith("usual")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "page.html")
        seconds, reports = zip(*(_write(workload, file) for _ in range(workload.runs if is_usual else 1)), strict=True)
        report = reports[0]
        assert not is_usual or (report["commits"], report["left_out"]) == (SIZES["usual"].commits, []), report
        detail = f"{report['commits']:,} commits, {report['bytes'] / 1e6:.1f} MB"
        yield Result(WRITE, median(seconds) * 1000, "ms", WRITE_MS if is_usual else None, detail)
        if not find_browser("chromium"):
            yield Result(OPEN, None, "ms", detail="no Chromium")
            return
        with launched("chromium") as browser:
            opened = [_open(browser, file) for _ in range(workload.runs)]
        yield Result(OPEN, median(opened) * 1000, "ms", OPEN_MS if is_usual else None)


def _write(workload, file):
    start = time.perf_counter()
    output = subprocess.check_output(
        [MEMTUI, "-C", workload.repo, "export", "--html", file, "--json"], env=workload.env
    )
    return time.perf_counter() - start, json.loads(output)


def _open(browser, file):
    """In a new tab, until the frame with the timeline and the first diff is drawn."""
    with browser.new_context(**DESKTOP) as context:
        page = context.new_page()
        start = time.perf_counter()
        page.goto(f"{file.as_uri()}#history")
        page.evaluate("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        seconds = time.perf_counter() - start
        assert page.locator("#history .cell").count()
        return seconds
