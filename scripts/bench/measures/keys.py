"""Time from a key press to the end of the first frame that answers it."""

from statistics import quantiles

from scripts.bench.peers import measure_browsers
from scripts.bench.repositories import LONG_FILE, LONG_FILE_LINES
from scripts.bench.workload import Result
from tests.terminal import ENTER, PAGE_DOWN

TARGET_MS = 16
DOWN_AND_UP = "j" * 25 + "k" * 15


def measure(workload):
    with workload.app() as terminal:
        yield _latency("j/k in the tree", terminal, DOWN_AND_UP)
    with workload.app("history") as terminal:
        yield _latency("j/k in the timeline", terminal, DOWN_AND_UP)
    with workload.app() as terminal:
        _read_long_file(terminal)
        yield _latency(f"PageDown in {LONG_FILE_LINES:,} lines", terminal, [PAGE_DOWN] * 40)
        if "Chapter 1 " in terminal.text:
            raise terminal.error("did not scroll the reader")
    yield from measure_browsers(workload, "Key p95: j/k in {}", "ms", _unmarked_latency)


def _unmarked_latency(terminal):
    return _percentile([terminal.press_unmarked(key) for key in DOWN_AND_UP], 95)


def _read_long_file(terminal):
    for keys in ["f", LONG_FILE, ENTER, ENTER]:
        terminal.type(keys)
        terminal.wait_until_idle()
    if "Chapter 1 " not in terminal.text:
        raise terminal.error(f"did not open {LONG_FILE}")


def _latency(name, terminal, keys):
    first_frames, last_frames = zip(*map(terminal.press, keys), strict=True)
    detail = f"p50 {_percentile(first_frames, 50):.0f}, last frame {_percentile(last_frames, 95):.0f}"
    return Result(f"Key p95: {name}", _percentile(first_frames, 95), "ms", TARGET_MS, detail)


def _percentile(seconds, rank):
    return quantiles(seconds, n=100, method="inclusive")[rank - 1] * 1000
