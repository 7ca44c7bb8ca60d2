"""Counts the warnings on the commits of real memories: `python -m scripts.eval.commits [--misses] FOLDER...`.

Each folder is a memory in a clone; for one inside a project, name its own folder. Only commits that change its files
count. It also counts those that `--risky` would let through. A hash of its id puts each commit in a half.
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


def _outcomes(clone: Path) -> Iterator[tuple[Outcome, Outcome]]:
    """For each commit, whether it gets a warning and whether it is mild."""
    memory, config = open_memory(clone, catch_up=False), load_config()
    opened = OpenMemory(memory, config, Measurer(local_tokenizer(config)))
    listing = ["git", "-C", str(clone), "rev-list", "--parents", "--min-parents=1", "--max-parents=1", "HEAD"]
    lines = subprocess.check_output(listing, text=True).splitlines()
    random.Random(0).shuffle(lines)
    ordinary = (each for each in map(str.split, lines) if 0 < len(memory.repo.differences(*each)) <= _MOST_FILES)
    for commit, parent in islice(ordinary, _MOST_COMMITS):
        comparison = compare_commits(memory, parent, commit)
        judge = judge_for(opened, comparison.before)
        risks = judge.risks(comparison, is_applied=False, cost=0)
        detail = f"{[risk.code for risk in risks]} {risks[0].text}" if risks else ""
        yield Outcome(commit, bool(risks), detail), Outcome(commit, *judge.mildness(comparison, risks))


def main() -> None:
    for folder in (each for each in sys.argv[1:] if each != "--misses"):
        pairs = list(_outcomes(Path(folder)))
        warned = Measure("warned", "15% or fewer", [each for each, _ in pairs], is_wanted=False)
        for measure in (warned, Measure("mild", "50%", [each for _, each in pairs])):
            print(f"{folder}: {measure.name}, tuning {measure.figure(False)}, held out {measure.figure(True)}")
        for miss in warned.misses() if "--misses" in sys.argv else ():
            print(f"    {miss.name[:7]}  {miss.detail}")


main()
