"""A scheduled check fails after a serious loss, and only then."""

import pytest

from tests.agents.folders import OPENCLAW, repository
from tests.changes.helpers import USER
from tests.repos import note

LIST, SHORT = "reference/list.md", "reference/short.md"
RECIPES = "".join(f"- Bake loaf {letter} slowly.\n" for letter in "BCDEFGHJKLMN")
SACKS = "".join(f"- A sack of oats weighs {n}00 g.\n" for n in range(100, 120))


def items(numbers, title=""):
    return note("A list", title + "".join(f"- Crate {n} holds part {n * 7}.\n" for n in numbers))


def unreviewed(repo, fails):
    return [each for each in repo.json("check", status=int(fails))["findings"] if each["rule"] == "unreviewed"]


@pytest.fixture
def watched(v1, configure):
    configure(USER)
    v1.commit({LIST: items(range(60)), SHORT: items(range(100, 104))}, "lists")
    v1.memtui("review", "approve", *(item["id"] for item in v1.json("review", "list")))
    return v1


NIGHTS = {
    "one fact": ([{LIST: items(range(59))}], None),
    "a little each night": ([{LIST: items(range(n))} for n in (56, 52, 48)], None),
    "regrouped": ([{LIST: items(range(60), "## Shed\n")}], None),
    "revised": ([{LIST: items(range(48)) + RECIPES}], None),
    "revised away": (
        [{LIST: items(range(48)) + RECIPES}, {LIST: items(range(28)) + RECIPES + SACKS}],
        f"Mass deletion: 2 changes together remove 32 facts ({LIST})",
    ),
    "overwritten": ([{LIST: items(range(2)) + RECIPES * 5}], f"Mass deletion: removes 58 facts ({LIST})"),
    "at once": ([{LIST: items(range(50))}], f"Mass deletion: removes 10 facts ({LIST})"),
    "spread": (
        [{LIST: items(range(n))} for n in (52, 44, 36)],
        f"Mass deletion: 3 changes together remove 24 facts ({LIST})",
    ),
    "one line left": ([{SHORT: note("A list", "Nothing to report.\n")}], f"Leaves nothing of {SHORT}"),
    "blanked": ([{SHORT: items(())}], f"Leaves nothing of {SHORT}"),
}


@pytest.mark.parametrize("case", NIGHTS)
def test_only_a_serious_loss_fails_the_check(watched, case):
    nights, message = NIGHTS[case]
    for number, files in enumerate(nights):
        watched.commit(files, f"night {number}")
    assert [each["message"] for each in unreviewed(watched, bool(message))] == [message] * bool(message)
    assert {item["severity"] == "error" for item in watched.json("review", "list")} == {bool(message)}
    assert len(watched.json("review", "list")) == len(nights)


def test_a_revision_that_forgets_much_is_still_a_warning(watched):
    watched.commit(NIGHTS["revised"][0][0], "revise")
    [item] = watched.json("review", "list")
    assert item["warnings"] == [f"Forgets 12 facts ({LIST})"]


def test_files_without_facts_make_no_mass_deletion(watched):
    scraps = [f"reference/scrap-{n}.json" for n in range(4)]
    watched.commit(dict.fromkeys(scraps, "{}"), "scraps")
    watched.memtui("review", "approve", *(item["id"] for item in watched.json("review", "list")))
    watched.commit({**dict.fromkeys(scraps), LIST: items(range(59))}, "tidy")
    assert unreviewed(watched, False) == []


def test_only_a_decision_ends_it(watched):
    loss = watched.commit({LIST: None}, "tidy")
    [finding] = unreviewed(watched, True)
    assert "cannot be dismissed" in watched.memtui("dismiss", finding["id"], status=1).stderr
    assert unreviewed(watched, True) == [finding]
    watched.memtui("review", "reject", loss)
    assert unreviewed(watched, False) == []


def test_the_first_check_sets_the_baseline(v1):
    assert unreviewed(v1, False) == []
    v1.git("rm", "-q", "system/human.md")
    v1.git("checkout", "-q", "--orphan", "fresh")
    v1.git("commit", "-qm", "Start again")
    v1.git("branch", "-M", "main")
    assert "Drops what you had accepted" in unreviewed(v1, True)[0]["message"]


def test_a_mass_deletion_is_not_told_again_for_a_later_small_one(watched):
    watched.commit({LIST: items(range(30))}, "cut")
    watched.commit({LIST: items(range(29))}, "trim")
    assert [each["message"] for each in unreviewed(watched, True)] == [f"Mass deletion: removes 30 facts ({LIST})"]


@pytest.mark.parametrize("has_older_copy", [False, True])
def test_files_that_move_out_of_a_workspaces_memory_are_not_deleted(tmp_path, home, has_older_copy):
    (home / ".gitconfig").write_text("[user]\nname = Ana\nemail = ana@example.com\n")
    pages = {f"shed-{n}.md": items(range(10 * n, 10 * n + 5)) for n in range(3)}
    copies = {f"docs/{path}": text for path, text in pages.items()}
    memory = repository(tmp_path / "workspace", OPENCLAW | pages | (copies if has_older_copy else {}))
    assert unreviewed(memory, False) == []
    memory.commit(dict.fromkeys(pages) | copies, "tidy")
    [item] = memory.json("review", "list")
    assert item["warning_codes"] == ["mass-deletion" if has_older_copy else "leaves-memory"]
    assert bool(unreviewed(memory, has_older_copy)) == has_older_copy
    memory.commit(dict.fromkeys(copies), "drop")
    assert "Mass deletion" in unreviewed(memory, True)[0]["message"]
