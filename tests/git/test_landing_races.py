"""An agent commits in the same checkout, and neither side loses or reverts a change."""

import os
import subprocess
import time

import pytest

from memtui.git.landing import HeadMoved, RetryMode, land
from tests.git.writing import commit_with, eventually, hook, open_repo

LANDINGS = int(os.environ.get("LANDINGS", "25"))
AGENT = """
n=0
until test -e ../stop; do
    n=$((n + 1))
    echo $n >> agent.md
    case $((n % 4)) in 0) how=-a;; 1) how=agent.md;; *) how=;; esac
    until git add agent.md && git commit -qm "agent $n" $how; do test -e ../abandon && exit 1; done 2>/dev/null
    git status --porcelain > /dev/null
    sleep 0.0$((n % 5))
done
echo $n
"""


@pytest.mark.parametrize("retry", [RetryMode.NONE, RetryMode.CATCH_UP])
def test_with_an_agent_that_commits_all_the_time(v1, tmp_path, retry):
    v1.git("config", "gc.auto", "0")
    with subprocess.Popen(["sh", "-c", AGENT], cwd=v1.path, stdout=subprocess.PIPE) as agent:
        try:
            landed = 0
            while landed < LANDINGS:
                change = {"ours.md": str(landed), f"ours/{landed}.md": "x", f"ours/{landed - 1}.md": None}
                old, new = commit_with(v1, change, f"ours {landed}")
                try:
                    land(open_repo(v1), old, new, tmp_path / "journal", "test", retry=retry)
                except HeadMoved:
                    continue
                landed += 1
                time.sleep(0.005 * (landed % 5))
            (tmp_path / "stop").touch()
            count = int(agent.communicate(timeout=10)[0])
        finally:
            (tmp_path / "stop").touch()
            (tmp_path / "abandon").touch()
    subjects = v1.git("log", "--reverse", "--format=%s").splitlines()
    assert [line for line in subjects if line.startswith("ours")] == [f"ours {n}" for n in range(LANDINGS)]
    assert [line for line in subjects if line.startswith("agent")] == [f"agent {n + 1}" for n in range(count)]
    assert set(v1.git("log", "--grep=^agent", "--format=", "--name-only").split()) == {"agent.md"}
    assert "agent.md" not in v1.git("log", "--grep=^ours", "--format=", "--name-only")
    assert v1.git("status", "--porcelain") == ""


def test_a_commit_that_is_in_its_hook_while_we_land_fails_aloud_and_keeps_its_work(v1, tmp_path):
    old, new = commit_with(v1, {"ours.md": "ours"})
    wait = f"for i in $(seq 500); do test -e {tmp_path}/go && break; sleep 0.01; done"
    hook(v1, "pre-commit", f"touch {tmp_path}/hooked; {wait}")
    v1.write({"agent.md": "theirs"})
    v1.git("add", "-A")
    with subprocess.Popen(["git", "commit", "-qm", "agent"], cwd=v1.path, stderr=subprocess.DEVNULL) as agent:
        eventually((tmp_path / "hooked").exists)
        land(open_repo(v1), old, new, tmp_path / "journal", "test")
        (tmp_path / "go").touch()
    assert agent.returncode
    assert (v1.head, v1.git("status", "--porcelain")) == (new, "A  agent.md")


def test_a_commit_that_holds_the_index_first_wins(v1, tmp_path):
    old, new = commit_with(v1, {"ours.md": "ours"})
    hook(v1, "pre-commit", f"touch {tmp_path}/hooked; sleep 0.15")
    v1.write({"reference/db.md": "theirs"})
    with subprocess.Popen(["git", "commit", "-qam", "agent"], cwd=v1.path) as agent:
        eventually((tmp_path / "hooked").exists)
        with pytest.raises(HeadMoved):
            land(open_repo(v1), old, new, tmp_path / "journal", "test")
    assert (agent.returncode, v1.git("rev-parse", "HEAD^"), v1.git("status", "--porcelain")) == (0, old, "")
