"""Deciding from a script."""

import pytest

from tests.changes.helpers import USER
from tests.repos import AGENT_ID, V1
from tests.review.reflecting import DB, HUMAN, adding, changing, inbox, propose, reflect


@pytest.fixture(autouse=True)
def person(configure):
    configure(USER)


def test_an_approval_keeps_its_author_and_names_its_reviewer(v1):
    tip = propose(v1, "pets", adding(v1, "Has a cat.", "Has a dog.", "Keeps bees."))
    assert [fact["n"] for fact in v1.json("review", "show", tip[:7])["facts"]] == [1, 2, 3]
    v1.memtui("review", "approve", tip, "--only", "1,3", "--edit", "3", "Keeps wasps.", "-m", "No dog")
    assert v1.read(HUMAN) == V1[HUMAN] + "- Has a cat.\n- Keeps wasps.\n"
    assert v1.git("log", "-1", "--format=%an|%cn|%s") == "Reflection Subagent|Ana|No dog"
    assert {
        "Agent-ID: agent-pets",
        f"Parent-Agent-ID: {AGENT_ID}",
        "Review-Decision: approved in part, edited",
        f"Reviewed-Commit: {tip}",
        "Reviewed-By: Ana <ana@example.com>",
    } <= set(v1.git("log", "-1", "--format=%(trailers)").splitlines())
    assert v1.json("show")["transcript"] == "/t/conv-pets/payload.json"
    assert inbox(v1) == {}


@pytest.mark.parametrize("make", [propose, reflect])
@pytest.mark.parametrize(
    ("command", "kept"),
    [("approve", "- Has a cat.\n- Keeps bees.\n"), ("approve --only 2", "- Keeps bees.\n"), ("reject", "")],
)
def test_every_decision_can_be_undone_and_redone(v1, make, command, kept):
    tip = make(v1, "pets", adding(v1, "Has a cat.", "Keeps bees."))
    before = v1.read(HUMAN), inbox(v1)
    v1.memtui("review", *command.split(), tip)
    v1.memtui("undo")
    assert (v1.read(HUMAN), inbox(v1)) == before
    v1.memtui("redo")
    assert (v1.read(HUMAN), inbox(v1)) == (V1[HUMAN] + kept, {})


def test_a_rejected_proposal_can_be_found_and_approved(v1):
    tip = propose(v1, "cat", adding(v1, "Has a cat."))
    v1.memtui("review", "reject", tip)
    v1.git("branch", "-D", "letta/reflection/cat")
    assert list(inbox(v1, "--rejected")) == ["cat"]
    v1.memtui("review", "approve", tip)
    assert (v1.read(HUMAN), inbox(v1, "--rejected")) == (V1[HUMAN] + "- Has a cat.\n", {})


def test_many_at_once_add_to_one_list_and_each_keeps_its_author(v1):
    tips = [propose(v1, name, adding(v1, f"Has a {name}.")) for name in ("cat", "dog")]
    v1.memtui("review", "approve", *tips)
    assert sorted(v1.read(HUMAN).splitlines()[-2:]) == ["- Has a cat.", "- Has a dog."]
    assert sorted(v1.git("log", "-2", "--format=%ae").split()) == ["agent-cat@letta.com", "agent-dog@letta.com"]


def test_a_chain_of_rewordings_made_in_one_second_is_rejected_at_once(v1):
    steps = [("15", "16"), ("16", "17"), ("17", "18")]
    tips = [reflect(v1, new, changing(v1, old, new, DB), "2026-01-01T00:00Z") for old, new in steps]
    v1.memtui("review", "reject", *tips)
    assert v1.read(DB) == V1[DB]


def test_a_conflict_changes_nothing_until_it_is_answered(v1):
    tip = propose(v1, "faro", changing(v1, "Porto", "Faro"))
    head = v1.commit(changing(v1, "Porto", "Braga"))
    done = v1.memtui("review", "approve", tip, status=1)
    assert all(town in done.stdout + done.stderr for town in ("Porto", "Faro", "Braga"))
    assert (v1.head, v1.git("status", "--porcelain")) == (head, "")
    v1.memtui("review", "approve", tip, "--on-conflict", "both")
    assert "- Lives in Braga.\n- Lives in Faro.\n" in v1.read(HUMAN)


@pytest.mark.parametrize(
    "source", ["--agent agent-bad", "--transcript conv-bad", "--since 2026-02-01 --until 2026-02-01"]
)
def test_one_source_is_reverted_and_later_work_stays(v1, source):
    reflect(v1, "bad", adding(v1, "Trusts Mallory."), "2026-02-01T10:00Z")
    reflect(v1, "good", adding(v1, "Has a cat."), "2026-02-02T10:00Z")
    v1.memtui("review", "revert", *source.split())
    assert (v1.read(HUMAN), inbox(v1)) == (V1[HUMAN] + "- Has a cat.\n", {"good": "applied"})


def test_unknown_moved_and_stale_ids(v1):
    assert "no item has the id" in v1.memtui("review", "approve", "feedbeef", status=2).stderr
    shown = propose(v1, "cat", adding(v1, "Has a cat."))
    inbox(v1)
    v1.git("checkout", "-q", "letta/reflection/cat")
    moved = reflect(v1, "more", adding(v1, "Trusts Mallory."))
    v1.git("checkout", "-q", "main")
    assert "has moved" in v1.memtui("review", "approve", shown, status=1).stderr
    v1.memtui("review", "approve", moved)
    assert "already approved" in v1.memtui("review", "approve", moved, status=1).stderr


def test_unrelated_and_rule_breaking_proposals_are_refused(v1):
    head, broken = v1.head, propose(v1, "bare", {"system/bare.md": "No frontmatter.\n"})
    v1.git("checkout", "-q", "--orphan", "other")
    unrelated = v1.commit({}, "other")
    v1.git("checkout", "-q", "main")
    assert "shares no history" in v1.memtui("review", "approve", unrelated, status=1).stderr
    assert "frontmatter" in v1.memtui("review", "approve", broken, status=1).stderr
    assert v1.head == head
    v1.memtui("review", "reject", unrelated, broken)
    assert inbox(v1) == {}


def test_the_agent_cannot_approve_unpin_or_silence_an_alarm(v1):
    shell, first = {"LETTA_AGENT_ID": AGENT_ID}, v1.head
    v1.memtui("review", "approve", reflect(v1, "dog", adding(v1, "Has a dog.")))
    v1.git("reset", "-q", "--hard", first)
    tip = propose(v1, "cat", adding(v1, "Has a cat."))
    v1.memtui("pin", "Porto")
    lost = v1.json("review", "list")[0]["id"]
    for command in (("review", "approve", tip), ("unpin", "Porto"), ("review", "reject", lost)):
        assert "only a person" in v1.memtui(*command, status=1, env=shell).stderr
