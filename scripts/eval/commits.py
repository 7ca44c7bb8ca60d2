"""Counts the warnings on the commits of real memories: `python -m scripts.eval.commits FOLDER...`.

Each folder is a memory in a clone; for one inside a project, name its own folder. It samples the commits that change
the memory's files. With `--labels`, it takes those that the file lists instead, and counts each label apart.
"""

import argparse
import random
import subprocess
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from memtui.agents.memories import open_memory
from memtui.changes.open_memory import OpenMemory
from memtui.history.comparison import compare_commits
from memtui.memory.measure import Measurer
from memtui.memory.tokens import local_tokenizer
from memtui.review.assessment import Mildness, Risk
from memtui.review.risks import judge_for
from memtui.state.config import load_config

_MOST_COMMITS, _MOST_FILES = 200, 20


def _judged(clone: Path, labelled: Collection[str]) -> Iterator[tuple[str, tuple[Risk, ...], Mildness]]:
    memory, config = open_memory(clone, catch_up=False), load_config()
    opened = OpenMemory(memory, config, Measurer(local_tokenizer(config)))
    listing = ["git", "-C", str(clone), "rev-list", "--parents", "--min-parents=1", "--max-parents=1", "HEAD"]
    lines = subprocess.check_output(listing, text=True).splitlines()
    random.Random(0).shuffle(lines)
    wanted = (each for each in map(str.split, lines) if not labelled or each[0] in labelled)
    sample = (each for each in wanted if 0 < len(memory.repo.differences(*each)) <= _MOST_FILES)
    for commit, parent in islice(sample, _MOST_COMMITS):
        comparison = compare_commits(memory, parent, commit)
        judge = judge_for(opened, comparison.before)
        risks = judge.risks(comparison, is_applied=False, cost=0)
        yield commit, risks, judge.mildness(comparison, risks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--labels", type=Path, help="a file whose lines start with a commit's full id and its label")
    parser.add_argument("--list", action="store_true", help="print each commit's worst warning")
    options = parser.parse_args()
    rows = options.labels.read_text("utf-8").splitlines() if options.labels else ()
    labels = {commit: label for commit, label, *_ in map(str.split, rows)}
    commits, warned, passed = (Counter[str]() for _ in range(3))
    for folder in options.folders:
        for commit, risks, mildness in _judged(folder, labels):
            for label in {"all", labels.get(commit, "all")}:
                commits[label] += 1
                warned[label] += bool(risks)
                passed[label] += mildness.is_mild
            if options.list and risks:
                print(f"{commit[:7]}  {labels.get(commit, '')}  {risks[0].text}")
    for label, count in sorted(commits.items()):
        print(f"{label}: {warned[label]} of {count} get a warning, and --risky lets {passed[label]} through")


main()
