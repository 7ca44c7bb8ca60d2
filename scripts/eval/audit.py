"""Measures an audit of the memory in audit.toml. With no argument it prints the request; given the reply, it scores it.

Only a reply from a model that has not seen audit.toml is a measurement.
"""

import argparse
import os
import re
import subprocess
import tempfile
import tomllib
from datetime import datetime, timedelta
from pathlib import Path

from memtui.agents.memories import open_memory
from memtui.errors import MemtuiError
from memtui.service.audit import Audit
from memtui.service.opening import with_settings
from scripts.eval.measure import Measure, Outcome

_LABEL = re.compile(r" \[(rot|sound) ([\w-]+)\]$", re.MULTILINE)


def _build(folder: Path) -> dict[tuple[str, int | None], tuple[str, str]]:
    """Returns each label and its name, by path and line."""
    labels: dict[tuple[str, int | None], tuple[str, str]] = {}
    git, now = ["git", "-C", str(folder), "-c", "user.name=a", "-c", "user.email=a@example.com"], datetime.now()
    folder.mkdir()
    subprocess.run([*git, "init", "-q"], check=True)
    for path, days, text in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["writes"]:
        labels |= {(path, text.count("\n", 0, each.start()) + 1): (each[1], each[2]) for each in _LABEL.finditer(text)}
        dated = re.sub(r"\{(\d+)\}", lambda match: str(now.date() - timedelta(int(match[1]))), _LABEL.sub("", text))
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(dated, "utf-8")
        subprocess.run([*git, "add", path], check=True)
        subprocess.run([*git, "commit", "-qm", "Note", f"--date={now - timedelta(days):%Y-%m-%dT12:00}"], check=True)
    return labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reply", nargs="?", type=Path)
    reply = parser.parse_args().reply
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update({f"XDG_{name}_HOME": f"{scratch}/{name}" for name in ("DATA", "CONFIG", "CACHE")})
        labels = _build(folder := Path(scratch, "memory"))
        audit = Audit(with_settings(open_memory(folder)))
        if reply is None:
            print(*audit.requests.values())
            return
        try:
            audit.read_answers([(str(reply), reply.read_bytes())])
        except (MemtuiError, OSError) as error:
            parser.error(str(error))
        # A finding may name the two sides of a contradiction in either order.
        cited = [{(place.path, place.line) for place in each.places[:2]} for each in audit.report().findings]
    for label, title in (("rot", "Rot that the audit finds"), ("sound", "Sound look-alikes that it flags")):
        outcomes = [
            Outcome(name, any(at in each for each in cited)) for at, (kind, name) in labels.items() if kind == label
        ]
        measure = Measure(title, "", outcomes)
        print(f"{title}: {measure.figure(False)} in the tuning half, {measure.figure(True)} held out")
    right = sum(any(labels.get(at, ("",))[0] == "rot" for at in each) for each in cited)
    print(f"Findings that name rot: {right} of {len(cited)}; dropped: {audit.dropped}")


if __name__ == "__main__":
    main()
