"""Peak resident memory after using both screens and going to the end of the timeline."""

from tests.bench.peers import BROWSERS
from tests.bench.terminal import END
from tests.bench.workload import Result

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
    for peer in BROWSERS:
        name = f"Peak memory: {peer.name}"
        if not peer.is_installed:
            yield peer.missing(name)
            continue
        with peer.start(workload) as terminal:
            terminal.wait_for(peer.newest_commit(workload))
            for keys in (peer.to_commits, END, END):  # lazygit reads the rest only once the end is reached
                terminal.type(keys)
                terminal.wait_until_idle()
            yield Result(name, terminal.peak_megabytes(), "MB")
