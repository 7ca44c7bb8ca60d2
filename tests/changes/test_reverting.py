import pytest

from tests.changes.helpers import USER, tree
from tests.repos import V1, V2, note

HUMAN, DB = "system/human.md", "reference/db.md"
WRONG = "- Is allergic to cats.\n"


@pytest.fixture(autouse=True)
def person(configure):
    configure(USER)


def test_after_the_file_was_renamed_and_rewritten(v1):
    wrong = v1.commit({HUMAN: V1[HUMAN].replace("- Lives", f"{WRONG}- Lives")})
    v1.commit({HUMAN: None, "system/people/ana.md": v1.read(HUMAN)})
    text = note("Ana Silva", f"# Health\n\n- Runs on Sundays.\n{WRONG}- Sleeps late.\n\nShe moved to Faro.\n")
    v1.commit({"system/people/ana.md": text})
    v1.memtui("revert", wrong)
    assert v1.read("system/people/ana.md") == text.replace(WRONG, "")
    assert "nothing to revert" in v1.memtui("revert", wrong, status=1).stderr


def test_after_the_fact_moved_to_another_file(v1):
    wrong = v1.commit({HUMAN: V1[HUMAN] + WRONG})
    v1.commit({HUMAN: V1[HUMAN] + "- Paints.\n", DB: V1[DB] + WRONG})
    v1.memtui("revert", wrong)
    assert (v1.read(HUMAN), v1.read(DB)) == (V1[HUMAN] + "- Paints.\n", V1[DB])


def test_a_forgotten_fact_returns_among_changed_neighbours(v1):
    forgot = v1.commit({HUMAN: V1[HUMAN].replace("- Lives in Porto.\n", "")})
    v1.commit({HUMAN: v1.read(HUMAN).replace("green", "black").replace("See", "Now see")})
    v1.memtui("revert", forgot)
    assert v1.read(HUMAN) == V1[HUMAN].replace("green", "black").replace("See", "Now see")


def test_chosen_files_and_facts(v1):
    mixed = v1.commit({HUMAN: f"{V1[HUMAN]}{WRONG}- Paints.\n", DB: V1[DB].replace("15", "16")})
    v1.memtui("revert", mixed, "--fact", "allergic")
    assert (v1.read(HUMAN), "16" in v1.read(DB)) == (f"{V1[HUMAN]}- Paints.\n", True)
    v1.memtui("revert", mixed, "--path", "reference")
    assert (v1.read(HUMAN), v1.read(DB)) == (f"{V1[HUMAN]}- Paints.\n", V1[DB])


def test_a_revert_is_validated(v1):
    flip = v1.commit(dict.fromkeys(V1) | V2)
    assert "root index must stay" in v1.memtui("revert", flip, status=1).stderr


def test_restore(v2):
    start = v2.head
    v2.memtui("rm", "reference")
    v2.memtui("restore", start, DB)
    assert (v2.read(DB), "(db.md)" in v2.read("reference/MEMORY.md")) == (V2[DB], True)
    v2.memtui("restore", start)
    assert tree(v2) == tree(v2, start)


def test_undo_after_a_rebase_and_around_the_agents_commits(v1):
    start = v1.head
    v1.memtui("move", HUMAN, "--out")
    v1.memtui("replace", "Porto", "Faro")
    v1.git("checkout", "-qb", "server", start)
    v1.commit({DB: f"{V1[DB]}- Has a replica.\n"})
    v1.git("rebase", "server", "main")
    v1.commit({"reference/human.md": v1.read("reference/human.md") + "- Paints.\n"})
    v1.memtui("undo")
    v1.memtui("undo")
    assert (v1.read(HUMAN), v1.read(DB)) == (f"{V1[HUMAN]}- Paints.\n", f"{V1[DB]}- Has a replica.\n")
    v1.memtui("redo")
    assert v1.read("reference/human.md") == f"{V1[HUMAN]}- Paints.\n"
    log = [(each["action"], each["undone"]) for each in v1.json("ops")]
    assert log == [("redo", False), ("undo", False), ("undo", False), ("replace", True), ("move", False)]


def test_undo_leaves_a_link_that_was_broken_before(v1):
    start = v1.commit({HUMAN: f"{V1[HUMAN]}- Soon: [[reference/sql.md]].\n"})
    v1.memtui("mv", DB, "reference/sql.md")
    v1.memtui("undo")
    assert tree(v1) == tree(v1, start)


def test_undoing_a_move_mends_links_and_entries_made_since(v2):
    v2.memtui("move", "human.md", "--out")
    v2.commit(
        {
            "reference/MEMORY.md": v2.read("reference/MEMORY.md") + "- [Tea](tea.md) - teas\n",
            "reference/tea.md": note("Teas", "For [Ana](human.md).\n", "Tea"),
        }
    )
    v2.memtui("undo")
    assert (v2.read("MEMORY.md"), v2.read("human.md")) == (V2["MEMORY.md"], V2["human.md"])
    assert v2.read("reference/MEMORY.md") == V2["reference/MEMORY.md"] + "- [Tea](tea.md) - teas\n"
    assert "[Ana](../human.md)" in v2.read("reference/tea.md")


def test_undo_keeps_a_new_folder_that_the_agent_has_used(v2):
    v2.memtui("move", "human.md", "--out", "--to", "people/")
    v2.commit({"people/bo.md": note("Bo", "A friend.\n", "Bo")})
    v2.memtui("undo")
    assert v2.read("human.md") == V2["human.md"]
    assert "(bo.md)" in v2.read("people/MEMORY.md") and "(people/MEMORY.md)" in v2.read("MEMORY.md")


def test_undo_of_a_move_survives_a_rewritten_file(v1):
    v1.commit({"notes/a.md": "See [b](b.md).\n", "notes/b.md": "Bees.\n"})
    v1.memtui("move", "notes/a.md", "--in", "--description", "Links")
    v1.commit({"system/notes/a.md": v1.read("system/notes/a.md") + "\n- Wasps.\n"})
    v1.memtui("undo")
    assert v1.read("notes/a.md") == "See [b](b.md).\n\n- Wasps.\n"
