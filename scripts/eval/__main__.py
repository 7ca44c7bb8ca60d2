"""Prints how well memtui judges, on sets that were split before any tuning. `make eval ARGS=--misses` lists the
tuning half's misses; those of the held-out half are never shown.
"""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from scripts.eval import changes, health, search
from scripts.eval.measure import Measure

# Each is given an empty folder.
SETS: dict[str, Callable[[Path], Iterable[Measure]]] = {
    "changes": changes.measures,
    "health": health.measures,
    "search": search.measures,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"any of: {', '.join(SETS)}")
    parser.add_argument("--misses", action="store_true", help="list the misses in the tuning half")
    options = parser.parse_args()
    if unknown := set(options.sets) - SETS.keys():
        parser.error(f"no such set: {', '.join(sorted(unknown))}")
    print(f"{'Measure':52}{'Tuning':>18}{'Held out':>18}  Target")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(XDG_DATA_HOME=f"{scratch}/data", XDG_CONFIG_HOME=f"{scratch}/config")
        for name in options.sets or SETS:
            (folder := Path(scratch, name)).mkdir()
            for measure in SETS[name](folder):
                print(f"{measure.name:52}{measure.figure(False):>18}{measure.figure(True):>18}  {measure.target}")
                for miss in measure.misses() if options.misses else ():
                    print(f"    {miss.name}  {miss.detail}")


main()
