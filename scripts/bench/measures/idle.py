"""The share of one core that a program uses while nothing happens."""

from scripts.bench.peers import measure_browsers
from scripts.bench.workload import Result

TARGET_PERCENT = 1
SECONDS = 10


def measure(workload):
    with workload.app() as terminal:
        for keys in ("2", "3", "1"):
            terminal.type(keys)
            terminal.wait_until_idle()
        yield Result("Idle processor: memtui", idle_percent(terminal), "%", TARGET_PERCENT)
    yield from measure_browsers(workload, "Idle processor: {}", "%", idle_percent)


def idle_percent(terminal):
    terminal.settle(2)
    before = terminal.processor_seconds()
    terminal.read_for(SECONDS)
    return 100 * (terminal.processor_seconds() - before) / SECONDS
