"""Counts the warnings on the commits of real memories: `python -m scripts.eval.commits [--misses] CLONE...`."""

import random
import re
import subprocess
import sys
from collections.abc import Iterator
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
    for commit, parent in map(str.split, random.Random(0).sample(lines, min(len(lines), _MOST_COMMITS))):
        if 0 < len(memory.repo.differences(parent, commit)) <= _MOST_FILES:
            comparison = compare_commits(memory, parent, commit)
            risks = judge_for(opened, comparison.before).risks(comparison, is_applied=False, cost=0)
            yield Outcome(commit, bool(risks), f"{[risk.code for risk in risks]} {risks[0].text}" if risks else "")


def main() -> None:
    for clone in (Path(each) for each in sys.argv[1:] if each != "--misses"):
        measure = Measure(clone.name, "15% or fewer", list(_outcomes(clone)), is_wanted=False)
        notes = [each for each in measure.outcomes if not re.search(r"^\[[^]]*'(code|persona)'", each.detail)]
        for row in (
            measure,
            measure._replace(name="  of those that leave skills and the persona alone", outcomes=notes),
        ):
            print(f"{row.name}: tuning {row.figure(False)}, held out {row.figure(True)}")
        for miss in measure.misses() if "--misses" in sys.argv else ():
            print(f"    {miss.name[:7]}  {miss.detail}")


main()
