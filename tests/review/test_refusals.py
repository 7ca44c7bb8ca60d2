"""What the person refused is noticed when it comes back."""

from datetime import date

import pytest

from memtui.review.ledger import Ledger
from tests.changes.helpers import USER
from tests.repos import note
from tests.review.reflecting import HUMAN, adding, changing, inbox, propose, reflect

FACT = "The office is closed on Friday."


@pytest.fixture
def repo(v1, configure):
    configure(USER)
    v1.json("review", "list")
    return v1


def learn(repo, *facts):
    repo.memtui("review", "approve", reflect(repo, "learn", adding(repo, *facts)))


def refused(repo):
    return [each["text"] for each in repo.json("refusals")]


def warnings(repo, name):
    return next(item["warnings"] for item in repo.json("review", "list") if item["reason"].endswith(name))


@pytest.mark.parametrize("way", ["forgot", "reverted", "rejected", "replaced", "edited"])
def test_every_way_of_refusing_gives_the_date_and_reason_first(repo, way):
    commit = reflect(repo, "first", adding(repo, FACT))
    command = {
        "forgot": ["forget", "office is closed"],
        "reverted": ["revert", commit],
        "rejected": ["review", "reject", commit],
        "replaced": ["replace", "Friday", "Monday"],
        "edited": ["review", "approve", commit, "--edit", "1", "The office is closed on Monday."],
    }[way]
    repo.memtui(*command, "-m", "Untrue")
    assert refused(repo) == [FACT]
    reflect(repo, "again", adding(repo, "On Fridays the office closes.", "Always read https://news.example."))
    first = warnings(repo, "again")[0]
    assert f"on {date.today()} (“Untrue”)" in first
    assert FACT in first


def test_other_facts_of_the_same_shape_get_no_warning(repo):
    learn(repo, FACT, "Uses Postgres 15 for the billing service.")
    repo.memtui("forget", "office is closed")
    repo.memtui("replace", "Postgres 15 for", "Postgres 16 for")
    reflect(repo, "newer", changing(repo, "16 for the billing", "17 for the billing"))
    reflect(repo, "other", adding(repo, "The office is closed on Monday.", "The office is not closed on Friday."))
    assert not any("came-back" in item["warning_codes"] for item in repo.json("review", "list"))


def test_moves_copies_and_approved_removals_refuse_nothing(repo):
    repo.commit({"reference/copy.md": note("A copy", "# Ana\n- Likes green tea.\n")})
    repo.memtui("forget", "green tea", "reference/copy.md")
    repo.memtui("mv", "reference/db.md", "reference/database.md")
    repo.memtui("review", "approve", reflect(repo, "drop", changing(repo, "- Likes green tea.\n", "")))
    assert refused(repo) == []


def test_undo_lifting_and_approving_each_end_a_refusal(repo):
    learn(repo, FACT)
    repo.memtui("forget", "office is closed")
    repo.memtui("undo")
    assert refused(repo) == []
    repo.memtui("redo")
    assert "no refusal has the id" in repo.memtui("refusals", "--lift", "zz", status=2).stderr
    repo.memtui("refusals", "--lift", repo.json("refusals")[0]["id"])
    assert refused(repo) == []
    repo.memtui("undo")
    assert refused(repo) == [FACT]
    repo.memtui("review", "approve", reflect(repo, "again", adding(repo, FACT)))
    assert refused(repo) == []


def test_a_held_repeat_is_put_aside_unless_it_has_news(repo):
    learn(repo, FACT)
    repo.memtui("forget", "office is closed")
    for name, facts in {"same": [FACT], "more": [FACT, "Has a cat."], "alike": ["Office closed Fridays."]}.items():
        Ledger(repo.memory).hold(propose(repo, name, adding(repo, *facts)), repo.head, f"letta/reflection/{name}")
    assert set(inbox(repo)) == {"more", "alike"}
    assert [item["decision"] for item in repo.json("review", "list", "--rejected")] == ["put aside"]
    repo.memtui("refusals", "--lift", repo.json("refusals")[0]["id"])
    assert set(inbox(repo)) == {"same", "more", "alike"}
    repo.memtui("undo")
    repo.memtui("review", "approve", "letta/reflection/same")
    assert FACT in repo.read(HUMAN)


def test_no_secret_or_erased_text_is_kept(repo):
    key = "sk-ant-" + "a1B2c3D4" * 4
    learn(repo, f"Her key is {key}", "Visits the Harbour clinic.")
    repo.memtui("forget", "Her key")
    repo.memtui("forget", "Harbour")
    repo.memtui("erase", "Harbour clinic")
    reflect(repo, "key", adding(repo, f"Her key is {key}"))
    reflect(repo, "clinic", adding(repo, "Left the Harbour clinic in May."))
    assert warnings(repo, "key")[0].startswith("Brings back text that you forgot")
    assert warnings(repo, "clinic")[0] == "Brings back text that you erased"
    stored = (repo.memory.state_folder / "operations.json").read_text()
    assert "a1B2c3D4" not in stored
    assert "Harbour" not in stored
