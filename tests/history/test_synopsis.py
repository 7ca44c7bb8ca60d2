"""A row says what changed, in the facts' own words, when its commit's subject says nothing."""

import pytest

from memtui.history.subjects import says_nothing
from tests.review.reflecting import HUMAN, adding, changing
from tests.ui.driver import running

STAMP = "auto-sync 2026-03-01 12:00"


@pytest.mark.parametrize(
    "subject",
    [
        *("", ".", "2026-03-01T12:00:00Z", "1772366400", STAMP, "backup", "Update", "WIP", "chore(memory): update 🔮"),
        *("vault backup: 2026-03-01 12:00:07", "laptop Sun Mar 1 12:00:07 UTC 2026", "Update MEMORY.md"),
        *("Add a.md and notes/b.md; edit 5 files", "Rename a.md to b.md", "The folder as it is now"),
        *("Sicherung vom 01.03.2026", "mise à jour", "Обновление памяти", "自动备份", "バックアップ", "자동 백업"),
        *("March 1, 2026", "Sunday, March 1, 2026 at 12:00 PM", "Sun Mar 01 2026 12:00:00 GMT+0100 (West Africa Time)"),
        *("varmuuskopio 2026-03-01 12:00", "نسخة احتياطية 2026-03-01 12:00"),
    ],
)
def test_a_subject_that_says_nothing(subject):
    assert says_nothing(subject)


@pytest.mark.parametrize(
    "subject",
    [
        *("Put the goose back", "fix: give the pubs until 16:00", "Update the deploy rules", "Fix the backup script"),
        *("Move the open day at the orchard to 2026-03-01", "Forget notes.md", f'Revert "{STAMP}"', "Undo: Edit a.md"),
        *("Merge branch 'main'", "収穫の開始を一週間遅らせる", "Lieferung freitags verboten", "Start tracking 3 files"),
    ],
)
def test_a_subject_that_says_something(subject):
    assert not says_nothing(subject)


def test_log_and_review_list_quote_the_facts_and_keep_the_subject(v1):
    v1.json("review", "list")
    v1.commit(adding(v1, "Has a cat."), "Meet the cat")
    v1.commit(adding(v1, "Rows.", "Sings.", "Bakes.", "Knits."), STAMP)
    words = "+ Rows.  + Sings.  + Bakes.  and 1 more"
    assert [(each["subject"], each["synopsis"]) for each in v1.json("log", "-n2")] == [
        (STAMP, words),
        ("Meet the cat", None),
    ]
    assert {each["reason"]: each["synopsis"] for each in v1.json("review", "list")}[STAMP] == words
    assert f"{words}  [{STAMP}]" in v1.memtui("log").stdout
    assert f"{words}  [{STAMP}]" in v1.memtui("review", "list").stdout


def test_what_a_synopsis_quotes(v1):
    def synopsis(files):
        v1.commit(files, "wip")
        return v1.json("log", "-n1")[0]["synopsis"]

    long = "The wholesale customers in the north must all have their orders in by noon on Monday."
    synopsis({"rules.md": f"{long}\n\nNever do these:\n- Shout.\n"})
    assert synopsis(changing(v1, "Monday", "Friday", "rules.md")) == "~ … by noon on Friday."
    assert synopsis(adding(v1, "Drop the database.", path="rules.md")) == "+ Never do these: Drop the database."
    assert synopsis({"state.json": "{}\n"}) == "state.json (new)"
    assert synopsis({}) == "no file changed"
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    assert token[4:14] not in synopsis(adding(v1, f"{'word ' * 13}token {token}", path=HUMAN))


def test_a_synopsis_names_the_place_where_the_fact_alone_would_mislead(v1):
    def synopsis(files):
        v1.commit(files, "wip")
        return v1.json("log", "-n1")[0]["synopsis"]

    synopsis(
        {"rules.md": "## Staging\n\n- Use port 80.\n\n## Live\n\n- Go slowly.\n\n## Never\n\n### Shop\n\n- Shout.\n"}
    )
    assert synopsis(adding(v1, "Share the till code.", path="rules.md")) == "+ Never › Share the till code."
    moved = v1.read("rules.md").replace("- Use port 80.\n", "").replace("slowly.\n", "slowly.\n- Use port 80.\n")
    assert synopsis({"rules.md": moved, "run.sh": "true\n"}) == "» Live › Use port 80.  and 1 other file"


def test_the_page_gets_it_but_not_from_a_private_file(v1, tmp_path):
    v1.commit(adding(v1, "Has a cat.") | {"diary.md": "Fears geese.\n"}, STAMP)
    v1.write({".git/info/exclude": "diary.md\n"})
    v1.memtui("export", "--html", page := tmp_path / "page.html")
    assert "+ Has a cat." in page.read_text() and "Fears geese" not in page.read_text()


async def test_the_rows_quote_the_facts_and_the_details_the_subject(v1):
    v1.json("review", "list")
    v1.commit(adding(v1, "Has a cat."), STAMP)
    async with running(v1.path, "history") as driver:
        for key in "23":
            await driver.press(key)
            await driver.sees("+ Has a cat.", STAMP)
            assert "▌" in driver.row("+ Has a cat.") and "▌" not in driver.row(STAMP)


def test_a_heading_without_facts_is_quoted_when_nothing_else_changed(v1):
    v1.commit({"MEMORY.md": "- Likes tea.\n\n## Empty\n"})
    v1.commit({"MEMORY.md": "- Likes tea.\n\n## Vacant\n"}, STAMP)
    assert "− Empty  + Vacant" in v1.memtui("log").stdout
