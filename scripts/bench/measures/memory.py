"""Peak resident memory after using both screens and going to the end of the timeline."""

from scripts.bench.peers import measure_browsers
from scripts.bench.workload import Result
from tests.terminal import END

TARGET_MB = 250


def measure(workload):
    with workload.app() as terminal:
        for keys in ["j" * 20, "2", "j" * 20, END]:
            terminal.type(keys)
            terminal.wait_until_idle()
        if "initialize memory" not in terminal.text:
            raise terminal.error("did not reach the first commit")
        terminal.type("1")
        terminal.wait_until_idle()
        yield Result("Peak memory: memtui", terminal.peak_megabytes(), "MB", TARGET_MB)
    yield from measure_browsers(workload, "Peak memory: {}", "MB", _peak_at_the_end)


def _peak_at_the_end(terminal):
    for keys in (END, END):  # lazygit reads the rest only once the end is reached
        terminal.type(keys)
        terminal.wait_until_idle()
    return terminal.peak_megabytes()
