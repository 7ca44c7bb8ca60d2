"""Measure memtui in a real terminal and print each figure beside its target. Exits with 1 if one is missed."""

import argparse
import compileall
import os
import platform
import sys
import tempfile
from pathlib import Path

import memtui
from scripts.bench.measures import MEASURES
from scripts.bench.repositories import SIZES
from scripts.bench.workload import Workload
from tests.terminal import COLUMNS, ROWS, TerminalError

DECIMALS = {"x": 2, "%": 1}


def main():
    parser = argparse.ArgumentParser(prog="python -m scripts.bench", description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--measures", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--runs", type=int, default=5, help="how often to repeat what yields one sample a run")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")

    compileall.compile_dir(Path(memtui.__file__).parent, quiet=1)
    results, failed = {}, False
    for size in options.sizes:
        results[size] = {}
        with tempfile.TemporaryDirectory() as home:
            print(f"{size}: preparing {SIZES[size].commits:,} commits, {SIZES[size].files:,} files", file=sys.stderr)
            workload = Workload(size, Path(home), options.runs)
            for name in options.measures:
                print(f"{size}: {name}", file=sys.stderr)
                try:
                    for result in MEASURES[name](workload):
                        results[size][result.name] = result
                        failed |= result.missed
                except TerminalError as error:
                    print(error, file=sys.stderr)
                    failed = True

    print(f"\n{table(results)}\n")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {COLUMNS}x{ROWS} pty")
    return int(failed)


def table(results):
    """A Markdown table with a row for each figure and a column for each size."""
    figures = {name: result for column in results.values() for name, result in column.items()}
    rows = [["Measure", "Target", *results]]
    for name, result in figures.items():
        target = "" if result.target is None else f"≤ {result.target:g} {result.unit}"
        rows.append([name, target, *(cell(column.get(name)) for column in results.values())])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def cell(result):
    if result is None:
        return "–"
    if result.value is None:
        return f"missing ({result.detail})"
    value = f"{result.value:.{DECIMALS.get(result.unit, 0)}f} {result.unit}"
    return value + (f" ({result.detail})" if result.detail else "") + (" MISSED" if result.missed else "")


if __name__ == "__main__":
    sys.exit(main())
