"""Measures Health on real memories: `python -m scripts.eval.rot [--list] LABELS.json...`.

A labels file is a list of faults. Each has its `memory` (a folder), `kind`, `path`, `line` and `quote`, and may have
an `other_path`, `other_line` and `other_quote`. A fault counts as found if a finding about rot cites either place.
Labels are never complete, so only a reader can tell which findings are true: `--list` prints them all.
"""

import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from scripts.eval.health import ABOUT_ROT

_Record = dict[str, Any]
_SHOWN_PLACES, _SHOWN_TEXT = 6, 240
_FEW_PLACES = 10
"""A finding that cites a whole section may cover a fault by chance."""


def _check(memory: str) -> list[_Record]:
    """Runs the command itself, since only that adds what Review has to say."""
    command = [sys.executable, "-m", "memtui", "check", "--json", "-C", memory]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode > 1 or not done.stdout:
        sys.exit(f"{memory}: {done.stderr.strip()}")
    return list(json.loads(done.stdout)["findings"])


def _places(finding: _Record) -> list[_Record]:
    return [finding, *finding["related"]]


def _cites(finding: _Record, fault: _Record) -> bool:
    sides = [[fault.get(f"{side}{key}") for key in ("path", "line", "quote")] for side in ("", "other_")]
    return any(_covers(place, *side) for place in _places(finding) for side in sides)


def _covers(place: _Record, path: str | None, line: int | None, quote: str | None) -> bool:
    """A fact that is wrapped, or a block of code, is cited by its first line."""
    if not (line and place["line"] and place["path"] == path):
        return False
    is_within = quote and place["line"] < line and " ".join(quote.split()) in " ".join((place["text"] or "").split())
    return bool(place["line"] == line or is_within)


def _print(finding: _Record, is_labelled: bool) -> None:
    print(f"{finding['severity']} {finding['rule']}{' (labelled)' * is_labelled}: {finding['message']}")
    places = _places(finding)
    for place in places[:_SHOWN_PLACES]:
        text = " ".join((place["text"] or "").split())[:_SHOWN_TEXT]
        print(f"    {place['path'] or '(the memory)'}:{place['line'] or ''}  {text}")
    if len(places) > _SHOWN_PLACES:
        print(f"    and {len(places) - _SHOWN_PLACES} more")


def main() -> None:
    faults: dict[str, list[_Record]] = defaultdict(list)
    for name in (each for each in sys.argv[1:] if each != "--list"):
        for fault in json.loads(Path(name).read_text("utf-8")):
            faults[fault["memory"]].append(fault)
    if not faults:
        sys.exit(__doc__)
    labelled, found, warned, pointed, severities = (Counter[str]() for _ in range(5))
    for memory, own in faults.items():
        findings = _check(memory)
        severities.update(each["severity"] for each in findings)
        for fault in own:
            hits = [each for each in findings if each["rule"] in ABOUT_ROT and _cites(each, fault)]
            for kind in (fault["kind"], "all"):
                labelled[kind] += 1
                found[kind] += bool(hits)
                warned[kind] += any(each["severity"] != "info" for each in hits)
                pointed[kind] += any(len(_places(each)) <= _FEW_PLACES for each in hits)
        if "--list" in sys.argv:
            print(f"\n== {memory}")
            for finding in findings:
                _print(finding, finding["rule"] in ABOUT_ROT and any(_cites(finding, fault) for fault in own))
    print(f"\nFindings: {', '.join(f'{severities[each]} {each}' for each in ('error', 'warning', 'info'))}")
    for kind in sorted(labelled, key=lambda kind: (kind == "all", kind)):
        print(
            f"{kind}: {found[kind]} of {labelled[kind]} found, {warned[kind]} by a warning or an error, "
            f"{pointed[kind]} by a finding that cites at most {_FEW_PLACES} lines"
        )


if __name__ == "__main__":
    main()
