"""A pin stays on its fact through the person's own changes, and only through those."""

import pytest

from tests.changes.helpers import USER
from tests.repos import V1
from tests.review.reflecting import HUMAN, changing

PORTO, BRAGA = (["Ana"], "Lives in Porto."), (["Ana"], "Lives in Braga.")


@pytest.fixture
def repo(v1, configure):
    configure(USER)
    v1.memtui("review", "list")
    v1.memtui("pin", "Porto")
    return v1


def pins(repo):
    return [(pin["place"], pin["text"]) for pin in repo.json("pin")]


@pytest.mark.parametrize("command", ["replace", "edit"])
@pytest.mark.parametrize(
    ("old", "new", "pin"),
    [
        ("Porto", "Braga", BRAGA),
        ("Lives in Porto", "Home is a boat", (["Ana"], "Home is a boat.")),
        ("Ana", "Ana Lima", (["Ana Lima"], "Lives in Porto.")),
    ],
)
def test_it_follows_a_rewording_and_its_undoing(repo, command, old, new, pin):
    words = (old, new) if command == "replace" else (HUMAN, "--from", "-")
    assert "warning" not in repo.memtui(command, *words, "-y", input=V1[HUMAN].replace(old, new)).stdout
    for step, expected in (("undo", pin), ("redo", PORTO), (None, pin)):
        assert pins(repo) == [expected]
        assert not step or repo.memtui(step, "-y")
    repo.commit(changing(repo, pin[1], "Lives in Faro."))
    assert "pinned" in repo.json("review", "list")[0]["warning_codes"]


@pytest.mark.parametrize(("verdict", "pin"), [("approve", BRAGA), ("reject", PORTO)])
def test_it_follows_the_agents_rewording_only_once_that_is_approved(repo, verdict, pin):
    commit = repo.commit(changing(repo, "Porto", "Braga"))
    assert pins(repo) == [PORTO]
    repo.memtui("review", verdict, commit, "-y")
    assert pins(repo) == [pin]
    repo.memtui("undo", "-y")
    assert pins(repo) == [PORTO]


def test_it_follows_a_fact_that_still_waits(repo):
    repo.commit(changing(repo, "green tea", "mint tea"))
    repo.memtui("pin", "mint tea")
    repo.memtui("replace", "Likes", "Loves", "-y")
    assert pins(repo) == [PORTO, (["Ana"], "Loves mint tea.")]


def test_an_agent_that_runs_memtui_moves_no_pin(repo):
    repo.memtui("replace", "Porto", "Braga", "-y", env={"MEMTUI_AGENT": "Testbed <bot@example.com>"})
    assert pins(repo) == [PORTO] and "pinned" in repo.json("review", "list")[0]["warning_codes"]


def test_a_replacement_that_removes_the_fact_says_so(repo):
    assert "This removes 1 pinned fact" in repo.memtui("replace", "Lives in Porto.", "", "--dry-run").stdout
