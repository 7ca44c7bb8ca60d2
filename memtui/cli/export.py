"""Writes the memory as a web page."""

import os

import click

from memtui import wording
from memtui.cli.changing import open_desk
from memtui.cli.output import print_json, say, warn
from memtui.cli.root import json_option, target_option
from memtui.errors import UsageError


@click.command()
@target_option
@click.option("--html", "file", required=True, type=click.Path(), metavar="FILE", help="Where to write.")
@click.option("--no-history", is_flag=True, help="Leave out commits and reviews, which hold what was forgotten.")
@json_option
def export(file: str, no_history: bool, as_json: bool) -> None:
    """Write the memory as one web page that works offline."""
    from memtui.state.config import expand_home
    from memtui.web.page import HISTORY_WARNING, build_page
    from memtui.web.saving import checked_destination, save

    if file == "-":
        raise UsageError("the page goes only to a file, so that it stays private; name one")
    if not file or file.endswith(os.sep):
        raise UsageError("--html takes a file's name, such as memory.html")
    desk = open_desk()
    path = checked_destination(desk.memory, expand_home(file))
    page = build_page(desk, history=not no_history)
    size = save(page.html, path)
    if as_json:
        counts = {"bytes": size, "files": page.files, "commits": page.commits}
        print_json({"path": str(path), "history": not no_history, **counts, "left_out": page.left_out})
        return
    commits = "no history" if no_history else wording.count(page.commits, "commit")
    say(f"Wrote {path} ({wording.count(page.files, 'file')}, {commits}, {wording.size(size)})")
    warn(*(f"Left out: {each}" for each in page.left_out))
    if not no_history:
        say(f"{HISTORY_WARNING} For a page to send to someone, use --no-history.")
