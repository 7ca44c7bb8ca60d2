"""Time until each screen shows its content, with nothing cached, against the floor app and the peers."""

import sys
from functools import partial
from statistics import median

from scripts.bench import floor_app
from scripts.bench.peers import BROWSERS, GIT
from scripts.bench.workload import MEMTUI, Result

TARGET_RATIO = 1.25
WARNINGS_RATIO = 3
FLOOR = "floor app"


def measure(workload):
    newest = workload.newest_subject
    screens = {
        "Memory": ("topic-0.md", newest),
        "History": (newest,),
        "Review": ("Applied, not reviewed", newest),
        "Health": ("Findings", "Checking"),
    }
    # A first frame is not the whole screen, so the time until its slower parts is shown too.
    parts = {
        "Memory with its budget": ("Memory", "/ 30,000 tokens"),
        "Review with the first item's facts": ("Review", " in 1 file"),
    }
    # First use also copies the memory, as Review's baseline. The second of these finds the one that the first set.
    warnings = {"Review's first warnings, at first use": True, "Review's first warnings, with a baseline": False}
    peers = (GIT, *BROWSERS)
    programs = {
        FLOOR: partial(_seconds, partial(workload.start, sys.executable, floor_app.__file__), newest),
        **{name: partial(_seconds, partial(_cold, workload, name), *texts) for name, texts in screens.items()},
        **{name: partial(_seconds, partial(_cold, workload, screen), text) for name, (screen, text) in parts.items()},
        **{
            name: partial(_seconds, partial(_cold, workload, "Review", is_first_use), "tokens in context")
            for name, is_first_use in warnings.items()
        },
        **{
            peer.name: partial(_seconds, partial(peer.start, workload), peer.newest_commit(workload))
            for peer in peers
            if peer.is_installed
        },
    }
    # The programs take turns, so the ratios hold on a noisy machine. The first round warms the system's file cache.
    rounds = [{name: run() for name, run in programs.items()} for _ in range(workload.runs + 1)][1:]

    def milliseconds(name):
        return median(each[name] for each in rounds) * 1000

    def ratio(name, other):
        return median(each[name] / each[other] for each in rounds)

    yield Result(f"Start-up: {FLOOR}", milliseconds(FLOOR), "ms")
    for name in screens:
        yield Result(f"Start-up: {name}", ratio(name, FLOOR), "x", TARGET_RATIO, f"{milliseconds(name):.0f} ms")
    for name in parts:
        yield Result(f"Start-up: {name}", milliseconds(name), "ms")
    for name in warnings:
        yield Result(f"Start-up: {name}", ratio(name, FLOOR), "x", WARNINGS_RATIO, f"{milliseconds(name):.0f} ms")
    for peer in peers:
        name = f"Start-up: {peer.name}"
        yield Result(name, milliseconds(peer.name), "ms") if peer.is_installed else peer.missing(name)
    for peer in BROWSERS:
        name, target = f"Start-up: slowest screen against {peer.name}", 1 if workload.size == "huge" else None
        slowest = max(screens, key=milliseconds)
        yield Result(name, ratio(slowest, peer.name), "x", target, slowest) if peer.is_installed else peer.missing(name)


def _cold(workload, screen, is_first_use=True):
    workload.forget_caches(state=is_first_use)
    return workload.start(MEMTUI, ".", "--view", screen.lower())


def _seconds(start, *texts):
    with start() as terminal:
        return terminal.wait_for(*texts)
