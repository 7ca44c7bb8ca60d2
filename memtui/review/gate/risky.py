"""Decides what a gate for risky changes lets through."""

import threading
from contextlib import suppress

from memtui.agents.memories import memory_in
from memtui.git.repository import Repository
from memtui.memory.memory import Memory
from memtui.state.config import load_config

_JUDGING_SECONDS = 5


def is_ordinary(memory: Memory, before: str, merged: str) -> bool:
    """What cannot be judged, or not in time, is held."""
    from memtui.changes.open_memory import OpenMemory
    from memtui.memory.measure import Measurer
    from memtui.memory.tokens import local_tokenizer
    from memtui.review.risks import mildness_between

    verdict: list[bool] = []

    def judge() -> None:
        with suppress(Exception):
            config = load_config()
            own = memory_in(Repository(memory.repo.location), forced=memory.forced)  # this thread may be left behind
            opened = OpenMemory(own, config, Measurer(local_tokenizer(config)))
            verdict.append(mildness_between(opened, before, merged).is_mild)

    thread = threading.Thread(target=judge, daemon=True)
    thread.start()
    thread.join(_JUDGING_SECONDS)
    return verdict == [True]
