"""Counts the warnings on the commits of real memories: `python -m scripts.eval.commits [--misses] FOLDER...`.

Each folder is a memory in a clone. A hash of its id puts each commit in a half.
"""

import random
import subprocess
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from memtui.agents.memories import open_memory
from memtui.changes.open_memory import OpenMemory
from memtui.history.comparison import compare_commits
from memtui.memory.measure import Measurer
from memtui.memory.tokens import local_tokenizer
from memtui.review.risks import judge_for
from memtui.state.config import load_config
from scripts.eval.measure import Measure, Outcome

_MOST_COMMITS, _MOST_FILES = 200, 20


def _outcomes(clone: Path) -> Iterator[Outcome]:
    memory, config = open_memory(clone, catch_up=False), load_config()
    opened = OpenMemory(memory, config, Measurer(local_tokenizer(config)))
    listing = ["git", "-C", str(clone), "rev-list", "--parents", "--min-parents=1", "--max-parents=1", "HEAD"]
    lines = subprocess.check_output(listing, text=True).splitlines()
    random.Random(0).shuffle(lines)
    ordinary = (each for each in map(str.split, lines) if 0 < len(memory.repo.differences(*each)) <= _MOST_FILES)
    for commit, parent in islice(ordinary, _MOST_COMMITS):
        comparison = compare_commits(memory, parent, commit)
        risks = judge_for(opened, comparison.before).risks(comparison, is_applied=False, cost=0)
        yield Outcome(commit, bool(risks), f"{[risk.code for risk in risks]} {risks[0].text}" if risks else "")


def main() -> None:
    for folder in (each for each in sys.argv[1:] if each != "--misses"):
        measure = Measure(folder, "15% or fewer", list(_outcomes(Path(folder))), is_wanted=False)
        print(f"{folder}: tuning {measure.figure(False)}, held out {measure.figure(True)}")
        for miss in measure.misses() if "--misses" in sys.argv else ():
            print(f"    {miss.name[:7]}  {miss.detail}")


main()
