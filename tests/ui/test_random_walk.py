"""Random keys, clicks and resizes on the demo while the agent commits. WALK_SEEDS and WALK_STEPS make it longer."""

import os
import queue
import random
import threading
from collections import Counter

import pytest

from memtui.demo import build_demo
from memtui.state.person import remember_person
from memtui.ui.keys import KEYS
from tests.repos import Repo
from tests.ui.driver import running

SEEDS, STEPS = os.environ.get("WALK_SEEDS", "1 2").split(), int(os.environ.get("WALK_STEPS", 150))
# Left out: what ends the app, or starts an editor or a browser.
AVOIDED = {"quit", "edit_outside", "browser", "palette", "switch_agent"}
POOL = [key.keys.split(",")[0] for key_id, key in KEYS.items() if key_id not in AVOIDED]
POOL += ["enter"] * 14 + ["escape"] * 14 + ["down"] * 16 + ["1", "2", "3", "4"] * 2
SIZES = [(120, 36), (80, 24), (200, 50), (40, 12)]


def keep_committing(repo, turns, landed):
    while turns.get():
        name = f"journal/walk-{len(landed)}.md"
        repo.write({name: f"---\ndescription: Day {len(landed)}\n---\n- Note {len(landed)}.\n"})
        # Like the agent, try again if git is busy.
        while not repo.git("log", "-1", "--format=%H", "--", name):
            repo.git("add", name, check=False)
            repo.git("commit", "-q", "-m", "feat: note the day", "--", name, check=False)
        landed.append(repo.git("log", "-1", "--format=%H", "--", name))


@pytest.mark.parametrize("seed", SEEDS)
async def test_a_random_walk_breaks_nothing(seed, tmp_path):
    repo, rng, turns, landed = Repo(tmp_path / "demo"), random.Random(seed), queue.SimpleQueue(), []
    build_demo(repo.path)
    remember_person("Ana")
    agent = threading.Thread(target=keep_committing, args=(repo, turns, landed), daemon=True)
    agent.start()
    seen = Counter()
    try:
        async with running(repo.path, settled=False) as driver:
            for _ in range(STEPS):
                roll, (width, height) = rng.random(), driver.app.size
                if rng.random() < 0.06:
                    turns.put(True)
                if roll < 0.02:
                    await driver.pilot.resize_terminal(*rng.choice(SIZES))
                elif roll < 0.07:  # not on the header or footer, whose links include the avoided keys
                    await driver.pilot.click(offset=(rng.randrange(width), rng.randrange(2, height - 1)))
                else:
                    await driver.burst(rng.choice(POOL), settle=False)
                    await driver.pilot.pause(0)
                    await driver.until(lambda: not driver.app.keyboard.waiting, "the key to be handled")
                assert driver.app.failure is None
                seen[type(driver.view if len(driver.app.screen_stack) == 1 else driver.app.screen).__name__] += 1
            turns.put(False)
            await driver.until(lambda: not agent.is_alive(), "the agent's last commit")
            await driver.settle()
    finally:
        turns.put(False)
        agent.join(30)
    print(f"{len(landed)} commits by the agent; steps by screen: {dict(seen)}")
    assert STEPS < 1000 or {"MemoryView", "HistoryView", "ReviewView", "HealthView"} <= set(seen)
    assert set(landed) <= set(repo.git("rev-list", "HEAD").split())
    assert repo.git("status", "--porcelain") == "" and not list((repo.path / ".git").rglob("*.lock"))
    repo.git("fsck", "--strict")
