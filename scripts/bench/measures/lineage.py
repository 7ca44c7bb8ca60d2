"""How many events the index gets wrong in generated histories, on seeds that it was not tuned on."""

import os
import tempfile
from functools import cache
from unittest.mock import patch

from memtui.history.index import Index
from scripts.bench.workload import Result
from tests.history.index.stories import Story
from tests.repos import Repo

SEEDS = range(100, 120)
TARGET_PERCENT = 5


def measure(workload):
    with patch.dict(os.environ, workload.env, clear=True):
        right, counted = _score()
    detail = f"{right:,} of {counted:,} right"
    yield Result("Lineage events wrong", 100 - 100 * right / counted, "%", TARGET_PERCENT, detail)


@cache
def _score():
    scores = []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            story = Story(repo := Repo.create(folder), seed)
            list((index := Index(repo.memory)).update(repo.head))
            scores.append(story.score(index)[:2])
    return tuple(map(sum, zip(*scores, strict=True)))
