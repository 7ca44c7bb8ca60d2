"""Other programs that show a repository's history in a terminal."""

import shutil
from pathlib import Path
from typing import NamedTuple

from scripts.bench.workload import Result

# No greeting, and no request to any server.
LAZYGIT_CONFIG = "disableStartupPopups: true\nupdate:\n  method: never\ngit:\n  autoFetch: false\n"


class Peer(NamedTuple):
    name: str
    command: tuple[str, ...]
    to_commits: str = ""
    """The keys that focus its list of commits."""

    @property
    def is_installed(self):
        return bool(shutil.which(self.command[0]))

    def missing(self, measure):
        return Result(measure, None, "", detail="not on PATH")

    def start(self, workload):
        config = Path(workload.env["HOME"], ".config", "lazygit", "config.yml")
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_text(LAZYGIT_CONFIG)
        return workload.start(*self.command)

    def newest_commit(self, workload):
        """What it shows of the newest commit. lazygit's pane is too narrow for the subject."""
        return workload.newest_id[:7] if self.name == "lazygit" else workload.newest_subject


GIT = Peer("git log -n 20", ("git", "--no-pager", "log", "--oneline", "-n", "20"))
BROWSERS = (Peer("tig", ("tig",)), Peer("lazygit", ("lazygit",), "4"))


def measure_browsers(workload, name, unit, measure):
    """A Result for each, from `measure(terminal)` once it rests on its list of commits. `name` has a place for it."""
    for peer in BROWSERS:
        if not peer.is_installed:
            yield peer.missing(name.format(peer.name))
            continue
        with peer.start(workload) as terminal:
            terminal.wait_for(peer.newest_commit(workload))
            terminal.type(peer.to_commits)
            terminal.wait_until_idle()
            yield Result(name.format(peer.name), measure(terminal), unit)
