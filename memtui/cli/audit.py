"""`memtui audit`."""

import re
import sys
from typing import BinaryIO

import click

from memtui.cli.health import finding_json, print_finding
from memtui.cli.options import memory_options
from memtui.cli.output import print_json, say, warn
from memtui.cli.preview import open_chosen
from memtui.errors import MemtuiError, UsageError
from memtui.system import is_terminal


def _pieces(text: str | None) -> range | None:
    if text is None:
        return None
    found = re.fullmatch(r"([1-9][0-9]{0,6})(?:-([0-9]{1,7}))?", text)
    if not (numbers := found and range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise UsageError(f"--pieces takes a number or a range, such as 2 or 2-5, and not '{text}'")
    return numbers


@click.command()
@click.option("--dry-run", is_flag=True, help="Print the request, and send nothing.")
@click.option(
    "--answer",
    "answers",
    metavar="FILE",
    type=click.File("rb"),
    multiple=True,
    help="Take the reply from this file, and run no agent. Repeat it for several pieces.",
)
@click.option("--pieces", metavar="N[-M]", help="Only these pieces.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before sending.")
@memory_options
def audit(dry_run: bool, answers: tuple[BinaryIO, ...], pieces: str | None, yes: bool, as_json: bool) -> None:
    """Have your own agent read the memory for contradictions and rot."""
    from memtui.service.audit import Audit, audit_command
    from memtui.service.health import origins_of

    if dry_run and answers:
        raise UsageError("--dry-run prints the request and --answer takes its reply; give one of them")
    opened = open_chosen()
    command = () if dry_run or answers else audit_command(opened)
    work = Audit(opened, only=_pieces(pieces))
    size = {
        "pieces": work.total,
        "facts": work.facts,
        "files": work.files,
        "tokens": work.tokens,
        "unread": work.unread,
    }
    if dry_run:
        warn(f"An audit would send {work.extent}")
        if as_json:
            print_json({"requests": [{"piece": n, "text": text} for n, text in work.requests.items()], "audit": size})
        else:
            say(*"\n".join(work.requests.values()).splitlines())
        return
    if answers:
        work.read_answers([(getattr(file, "name", "-"), file.read()) for file in answers])
    else:
        warn(f"This sends to `{command[0]}` {work.extent}")
        if is_terminal(sys.stdin) and not yes and not click.confirm("Send it? Ctrl+C cancels at any time.", err=True):
            raise MemtuiError("nothing was sent")
        try:
            work.run(command, warn)
        except KeyboardInterrupt:
            raise MemtuiError(f"the audit was cancelled{work.so_far}") from None
    report = work.report()
    origins = origins_of(opened.memory, report.findings)
    if as_json:
        listed = [finding_json(finding, origins.brought_by(finding)) for finding in report.findings]
        print_json({"findings": listed, "dismissed": len(report.dismissed), "dropped": work.dropped, "audit": size})
        return
    for finding in report.findings:
        print_finding(finding, origins)
    hidden = f" You dismissed {len(report.dismissed):,} of them before." * bool(report.dismissed)
    say(f"{work.outcome}{hidden}{' `memtui fix ID N` applies a fix.' * bool(report.findings)}")
