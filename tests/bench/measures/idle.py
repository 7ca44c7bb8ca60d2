"""The share of one core that a program uses while nothing happens."""

from tests.bench.peers import BROWSERS
from tests.bench.workload import Result

TARGET_PERCENT = 1
SECONDS = 10


def measure(workload):
    with workload.app() as terminal:
        for keys in ("2", "3", "1"):
            terminal.type(keys)
            terminal.wait_until_idle()
        yield Result("Idle processor: memtui", _percent(terminal), "%", TARGET_PERCENT)
    for peer in BROWSERS:
        name = f"Idle processor: {peer.name}"
        if not peer.is_installed:
            yield peer.missing(name)
            continue
        with peer.start(workload) as terminal:
            terminal.wait_for(peer.newest_commit(workload))
            terminal.wait_until_idle()
            yield Result(name, _percent(terminal), "%")


def _percent(terminal):
    terminal.settle(2)
    before = terminal.processor_seconds()
    terminal.read_for(SECONDS)
    return 100 * (terminal.processor_seconds() - before) / SECONDS
