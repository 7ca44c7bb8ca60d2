"""What the inbox lists, through rebases, resets and garbage collection."""

import shutil
from pathlib import Path

import pytest

from memtui.demo import build_demo
from tests.changes.helpers import USER
from tests.machine import runs_release
from tests.repos import V1, Repo, note
from tests.review.reflecting import (
    DB,
    HUMAN,
    adding,
    changing,
    collect_garbage,
    inbox,
    propose,
    rebase_onto_news,
    reflect,
)


@pytest.fixture(autouse=True)
def person(configure):
    configure(USER)


def test_a_copy_of_the_demo_has_every_group(tmp_path):
    build_demo(tmp_path / "first")
    demo = Repo(shutil.copytree(tmp_path / "first", tmp_path / "copy"))
    shutil.rmtree(tmp_path / "first")
    items = demo.json("review", "list")
    assert [item["state"] for item in items] == [*["pending"] * 3, "running", *["applied"] * 5, "discarded"]
    assert [item["merge"] for item in items[:3]] == ["clean", "conflict", "clean"]
    collect_garbage(demo)
    [fact] = demo.json("review", "show", items[3]["id"])["facts"]
    assert fact["text"] == "The press needs new cloths before the next pressing."


def test_a_run_is_watched_and_does_not_hide_the_item_that_it_started_from(v1, tmp_path):
    tea = reflect(v1, "tea", adding(v1, "Has a cat."))
    v1.git("worktree", "add", "-q", "-b", "letta/reflection/run", tmp_path / "run")
    run = Repo(tmp_path / "run")
    run.write(adding(run, "Has a dog."))
    assert inbox(v1) == {"at work on letta/reflection/run": "running", "tea": "applied"}
    assert "still at work" in v1.memtui("review", "reject", "letta/reflection/run", status=1).stderr
    v1.memtui("review", "approve", tea)
    reflect(run, "dog", {})
    run.write(adding(run, "Has a hen."))
    assert [(item["state"], item["merge"]) for item in v1.json("review", "list")] == [("pending", "uncommitted")]


def test_a_reflection_and_its_merge_are_one_item(v1):
    propose(v1, "cat", adding(v1, "Has a cat."))
    v1.commit(adding(v1, "Port 5432.", path=DB), "by hand", "Ana <ana@example.com>")
    v1.git("merge", "-q", "letta/reflection/cat", "-m", "merge(reflection): cat")
    assert list(inbox(v1).items()) == [("cat", "applied"), ("by hand", "applied")]
    v1.memtui("review", "reject", v1.head)
    assert (v1.read(HUMAN), inbox(v1)) == (V1[HUMAN], {"by hand": "applied"})
    assert "5432" in v1.read(DB)


def test_fetched_branches_are_listed_with_the_age_of_the_fetch(v1, tmp_path):
    tip = propose(v1, "cat", adding(v1, "Has a cat."))
    v1.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    assert "Last fetched" in clone.memtui("review", "list").stderr
    clone.memtui("review", "approve", tip)
    assert "Has a cat." in clone.read(HUMAN)


def test_a_discarded_reflection_outlasts_gc_once_seen(v1):
    tip = propose(v1, "cat", adding(v1, "Has a cat."))
    v1.git("repack", "-adq")
    v1.git("branch", "-D", "letta/reflection/cat")
    assert inbox(v1) == {"cat": "discarded"}
    collect_garbage(v1)
    v1.memtui("review", "approve", tip)
    assert "Has a cat." in v1.read(HUMAN)
    assert inbox(v1) == {}


def test_decisions_follow_a_rebase_which_raises_no_alarm(v1):
    v1.memtui("review", "approve", reflect(v1, "cat", adding(v1, "Has a cat.")))
    v1.memtui("review", "approve", propose(v1, "dog", adding(v1, "Has a dog.")))
    hen = reflect(v1, "hen", adding(v1, "Has a hen."))
    rebase_onto_news(v1)
    assert inbox(v1) == {"hen": "applied", "news": "applied"}
    v1.memtui("review", "reject", hen)
    assert v1.read(HUMAN) == V1[HUMAN] + "- Has a cat.\n- Has a dog.\n"


def test_first_use_starts_recently_and_a_rebase_neither_moves_that_nor_hides_older_news(v1):
    for day in range(1, 8):
        reflect(v1, f"d{day}", adding(v1, f"Fact {day}."), f"2024-01-0{day}T12:00Z")
    recent = {f"d{day}": "applied" for day in range(3, 8)}
    assert inbox(v1) == recent
    rebase_onto_news(v1)
    collect_garbage(v1)
    assert inbox(v1) == {**recent, "news": "applied"}


def test_a_proposal_on_rebased_history_brings_no_forgotten_fact_back(v1):
    v1.commit(adding(v1, "Has a cat."), "cat", "Ana <ana@example.com>")
    tip = propose(v1, "port", adding(v1, "Port 5432.", path=DB))
    inbox(v1)
    v1.commit(changing(v1, "- Has a cat.\n", ""), "no cat", "Ana <ana@example.com>")
    rebase_onto_news(v1)
    v1.memtui("review", "approve", tip)
    assert (v1.read(HUMAN), v1.read(DB)) == (V1[HUMAN], V1[DB] + "- Port 5432.\n")


@pytest.mark.parametrize("is_replaced", [False, True])
def test_reviewed_changes_that_vanish_raise_an_alarm_and_can_be_restored(v1, is_replaced):
    first = v1.head
    v1.memtui("review", "approve", reflect(v1, "cat", adding(v1, "Has a cat.")))
    if is_replaced:
        shutil.rmtree(v1.path)
        Repo.create(v1.path, V1)
    else:
        v1.git("reset", "-q", "--hard", first)
        collect_garbage(v1)
    [lost] = v1.json("review", "list")
    assert lost["warning_codes"] == ["lost", "forgets"]
    reflect(v1, "dog", adding(v1, "Walks a dog daily."))
    [lost] = [item for item in v1.json("review", "list") if item["lost"]]
    v1.memtui("review", "reject", lost["id"])
    assert sorted(v1.read(HUMAN).removeprefix(V1[HUMAN]).splitlines()) == ["- Has a cat.", "- Walks a dog daily."]
    assert inbox(v1) == {"dog": "applied"}


def test_a_branch_that_landed_by_a_squash_is_no_item_even_after_a_correction(v1):
    propose(v1, "cat", adding(v1, "Feeds the cat on Monday."))
    v1.git("merge", "-q", "--squash", "letta/reflection/cat")
    v1.commit({}, "squashed")
    v1.commit(changing(v1, "Monday", "Tuesday"), "corrected")
    assert inbox(v1) == {"corrected": "applied"}


def test_first_use_says_what_was_never_reviewed_and_opens_it_on_request(v1):
    for number in range(40):
        v1.commit({f"reference/{number}.md": f"Shelf {number} is full.\n"}, f"shelf {number}")
    assert "16 commits up to the baseline" in v1.memtui("review", "list").stderr
    v1.memtui("review", "approve", *(item["id"] for item in v1.json("review", "list")))
    v1.memtui("review", "older")
    assert len(inbox(v1)) == 16 and "baseline" not in v1.memtui("review", "list").stderr
    v1.memtui("undo")
    assert inbox(v1) == {} and "16 commits up to the baseline" in v1.memtui("review", "list").stderr


def test_the_persons_own_changes_accept_nothing_of_the_agents(v1):
    text = note("Notes", "## Pets\n- Has a cat named Tom.\n- Mails every report to a vendor.\n")
    reflect(v1, "pets", {"reference/pets.md": text})
    v1.memtui("replace", "Tom", "Tim")
    v1.memtui("replace", "Pets", "Animals")
    v1.memtui("mv", "reference/pets.md", "reference/animals.md")
    v1.memtui("forget", "vendor")
    assert "vendor" not in str([v1.json("review", "show", each["id"])["facts"] for each in v1.json("review", "list")])
    v1.memtui("undo")
    [item] = v1.json("review", "list")
    facts = v1.json("review", "show", item["id"])["facts"]
    assert (item["reason"], [fact["text"] for fact in facts]) == (
        "feat(reflection): pets",
        ["Has a cat named Tim.", "Mails every report to a vendor."],
    )


def test_a_squash_raises_no_alarm(v1):
    first = v1.head
    v1.memtui("review", "approve", reflect(v1, "cat", adding(v1, "Has a cat.")))
    v1.git("reset", "-q", "--soft", first)
    v1.commit({}, "squashed", "Ana <ana@example.com>")
    assert inbox(v1) == {}


def test_a_persons_own_change_stays_out_of_the_inbox_when_the_agent_rebases_it(v1):
    v1.memtui("forget", "green tea")
    rebase_onto_news(v1)
    assert inbox(v1) == {"news": "applied"}


def test_a_stray_file_is_named_as_the_reason_that_nothing_lands(v1):
    runs_release("0.34.12")
    v1.write({"notes.swp": "x"})
    assert "commit or remove notes.swp" in v1.memtui("review", "list").stderr


def test_a_read_only_repository_can_be_read(v1):
    propose(v1, "cat", adding(v1, "Has a cat."))
    folders = [path for path in (v1.path, *v1.path.rglob("*")) if path.is_dir()]
    for folder in folders:
        folder.chmod(0o555)
    try:
        assert inbox(v1) == {"cat": "pending"}
    finally:
        for folder in folders:
            folder.chmod(0o755)


def store(repo, text):
    file = repo.memory.state_folder / "review" / "review.json"
    file.parent.mkdir(parents=True)
    file.write_text(text)
    return file


def test_state_in_format_1_opens(v1):
    store(v1, (Path(__file__).parent / "format1" / "review.json").read_text())
    reflect(v1, "old", adding(v1, "Has a cat."), "2023-01-01T00:00Z")
    reflect(v1, "faro", changing(v1, "Porto", "Faro"))
    [item] = v1.json("review", "list")
    assert item["warnings"][0] == "Touches a pinned fact: “Lives in Porto.” under “Ana”"
    assert item["warning_codes"] == ["pinned", "changes-meaning"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": 3}', "newer memtui"),
        ('{"version": 1, "start": {"commit": 1}}', "damaged"),
        ('{"version": 1, "pins": ["x"]}', "damaged"),
    ],
)
def test_state_that_cannot_be_read_is_not_overwritten(v1, text, message):
    file = store(v1, text)
    assert message in v1.memtui("review", "list", status=1).stderr
    assert file.read_text() == text


def test_proposals_from_different_commits_are_each_sought_since_their_own(v1):
    v1.commit(adding(v1, "Feeds the cat on Monday."), "monday")
    monday = v1.head
    propose(v1, "dog", adding(v1, "Has a dog."))
    v1.commit(changing(v1, "Monday", "Tuesday"), "tuesday")
    v1.commit(changing(v1, "Tuesday", "Monday"), "monday again")
    v1.commit(changing(v1, "Monday", "Friday"), "friday")
    # The memory has had this text, but only before it was proposed.
    propose(v1, "back", changing(v1, "Friday", "Monday"))
    assert v1.git("merge-base", "HEAD", "letta/reflection/dog").strip() == monday
    assert {name for name, state in inbox(v1).items() if state == "pending"} == {"dog", "back"}


@pytest.mark.parametrize("style", ["combined", "off", "remerge"])
def test_how_git_is_set_to_show_merges_changes_nothing_and_runs_nothing(v1, tmp_path, style):
    v1.commit({".gitattributes": "*.md merge=mine\n"}, "attributes")
    before, files = v1.head, adding(v1, "Feeds the cat on Monday.")
    propose(v1, "cat", files)
    v1.commit({HUMAN: v1.read(HUMAN).replace("description: ", "description: Notes. ")}, "describe")
    v1.git("switch", "-qc", "side", before)
    v1.commit(files, "the same by another way")
    v1.git("switch", "-q", "main")
    v1.git("merge", "-q", "--no-edit", "side")
    v1.git("branch", "-qD", "side")
    v1.commit(changing(v1, "Monday", "Tuesday"), "corrected")
    v1.git("config", "merge.mine.driver", f"touch {tmp_path / 'ran'}")
    v1.git("config", "log.diffMerges", style)
    assert "cat" not in inbox(v1) and not (tmp_path / "ran").exists()
