"""`replace` and `mv` reach every file, or name those that they leave out."""

import pytest

from tests.changes.helpers import USER, tree
from tests.repos import V1, note
from tests.review.reflecting import DB, HUMAN

BIG, NOTES = "reference/journal.md", "reference/notes.md"
FILLER = f"- {'Nothing new today ' * 200}\n" * 1300


@pytest.fixture(autouse=True)
def person(configure):
    configure(USER)


def test_replace_names_each_file_that_holds_the_text_and_stays(v1):
    locked = "---\ndescription: Fixed\nread_only: true\n---\nPorto.\n"
    v1.commit({BIG: note("Days", f"{FILLER}- In Porto.\n"), "reference/fixed.md": locked})
    v1.commit({"reference/quiet.md": note("Days", FILLER), "map.bin": b"\0\1\xff Porto", "other.bin": b"\0\1\xff"})
    (v1.path / "inside").symlink_to("reference")
    (v1.path / "outside").symlink_to("../elsewhere")
    v1.git("add", "inside", "outside")
    v1.git("commit", "-qm", "link")
    v1.write({NOTES: note("Notes", "- Porto is wet.\n")})
    assert f"{BIG} is left out (too large" in v1.memtui("replace", "Porto", "Faro", "--dry-run").stdout
    done = v1.json("replace", "Porto", "Faro")
    assert done["paths"] == [HUMAN]
    assert {each.split()[0] for each in done["warnings"]} == {BIG, NOTES, "reference/fixed.md", "map.bin", "outside"}


def test_replace_does_not_say_that_nothing_matches_when_a_big_file_does(v1):
    v1.commit({BIG: note("Days", f"{FILLER}- Saw a wren.\n")})
    assert f"{BIG} is left out" in v1.memtui("replace", "wren", "lark", status=1).stderr
    assert "nothing in this memory matches" in v1.memtui("replace", "wren", "lark", "system", status=1).stderr


QUOTED = {
    "`reference/db.md`": "`archive/data base.md`",
    "`$MEMORY_DIR/reference/db.md`": "`$MEMORY_DIR/archive/data base.md`",
    "`db.md`": "`../archive/data base.md`",
    "`reference/db.md#ports`, `reference/db.md:3`": "`archive/data base.md#ports`, `archive/data base.md:3`",
    '`cat "reference/db.md"`': '`cat "archive/data base.md"`',
    "[`reference/db.md`](db.md)": "[`archive/data base.md`](../archive/data%20base.md)",
}
OTHERS = "`src/reference/db.md`", "`reference/db.md.bak`", "`reference/db`", "`cat db.md`", "`https://a.example/db.md`"


def test_a_move_rewrites_paths_in_backticks_and_undo_restores_them(v1):
    def listing(texts):
        return note("Notes", "".join(f"- See {each} first.\n" for each in (*texts, *OTHERS)) + f"\n```\n`{DB}`\n```\n")

    v1.commit({NOTES: listing(QUOTED)})
    before = tree(v1)
    v1.memtui("mv", DB, "archive/data base.md")
    assert v1.read(NOTES) == listing(QUOTED.values())
    v1.memtui("undo")
    assert tree(v1) == before


def test_a_moved_file_still_names_its_neighbours(v1):
    v1.commit({NOTES: note("Notes", f"- See `db.md`, `{DB}` and `main.py`.\n")})
    v1.memtui("mv", NOTES, "archive/notes.md")
    assert f"- See `../reference/db.md`, `{DB}` and `main.py`.\n" in v1.read("archive/notes.md")


def test_moving_back_rewrites_a_path_that_was_written_meanwhile(v1):
    [there] = v1.json("move", DB, "--in")["moves"].values()
    v1.commit({HUMAN: f"{V1[HUMAN]}- Keeps `{there}`.\n"})
    v1.memtui("move", there, "--out")
    assert f"`{DB}`" in v1.read(HUMAN)


def test_a_move_names_the_files_whose_paths_it_cannot_rewrite(v1):
    locked = f"---\ndescription: Fixed\nread_only: true\n---\nSee `{DB}`.\n"
    v1.commit({BIG: note("Days", f"{FILLER}- See `{DB}`.\n"), NOTES: locked})
    assert v1.json("mv", DB, "reference/data.md")["warnings"] == [
        f"Paths in {NOTES} stay as they are: read-only.",
        f"Links and paths in {BIG} stay as they are: too large, or not UTF-8 text.",
    ]
