"""`gate on --own-commits`, with real git."""

from memtui.service.gate_hook import hold_commit
from tests.git.writing import hook
from tests.repos import V1
from tests.review.gate.test_holding import FACT, MEANWHILE, ORDINARY, RISKY, waiting


def test_a_commit_and_an_amend_wait_and_the_persons_changes_do_not(v1, home):
    (home / ".gitconfig").write_text("[user]\nname = Ana\nemail = ana@example.com\n")
    hook(v1, "post-commit", "git rev-parse HEAD > .git/mirrored")
    v1.memtui("gate", "on", "--own-commits")
    start = v1.head
    v1.commit(ORDINARY, "Learn a hobby")
    assert v1.head == start == (v1.path / ".git/mirrored").read_text().strip()
    v1.memtui("review", "approve", waiting(v1)[0]["id"])
    approved = v1.head
    assert FACT in v1.read("system/human.md") and approved != start

    v1.write(MEANWHILE)
    v1.git("commit", "-qa", "--amend", "--no-edit")
    assert v1.head == approved and not v1.git("status", "--porcelain") and len(waiting(v1)) == 1
    assert v1.json("gate", "status")["on"]


def test_commits_that_race_both_wait_and_one_that_gets_past_is_told(v1):
    v1.memtui("gate", "on", "--own-commits")
    start = v1.head
    for files in (ORDINARY, MEANWHILE, RISKY):
        v1.write(files)
        v1.git("-c", "core.hooksPath=/dev/null", "commit", "-qam", f"Change {min(files)}")
    assert hold_commit(v1.memory) and hold_commit(v1.memory) and len(waiting(v1)) == 2
    assert "A commit got past it" in v1.json("gate", "status")["trouble"]
    assert hold_commit(v1.memory) and not hold_commit(v1.memory)
    assert v1.head == start and len(waiting(v1)) == 3


def test_risky_lets_a_mild_commit_through_and_off_leaves_no_hook(v1):
    config = (v1.path / ".git/config").read_bytes()
    v1.memtui("gate", "on", "--own-commits", "--risky")
    v1.commit(ORDINARY)
    v1.commit(RISKY)
    assert FACT in v1.read("system/human.md") and v1.read("system/persona.md") == V1["system/persona.md"]
    v1.memtui("gate", "off")
    assert (v1.path / ".git/config").read_bytes() == config and not (v1.path / ".git/memtui-hooks").exists()
