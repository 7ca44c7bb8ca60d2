import pytest

from memtui.history.comparison import compare_commits
from memtui.words import changed_spans
from tests.repos import V1, V2

HUMAN, DB = "system/human.md", "reference/db.md"


def change(repo, files):
    return compare_commits(repo.memory, repo.head, repo.commit(files))


def facts(comparison):
    return {(each.change, each.old_path, each.path, each.fact.text) for each in comparison.facts}


def actions(comparison):
    return [(file.old_path, file.new_path, file.action) for file in comparison.files]


def test_learned_reworded_forgot_and_moved(v1):
    comparison = change(
        v1,
        {
            HUMAN: V1[HUMAN].replace("- Likes green tea.\n- Lives in Porto.\n", "- Owns a bicycle.\n"),
            DB: V1[DB].replace("15", "16") + "- Lives in Porto.\n",
        },
    )
    assert comparison.summary == "learned 1, reworded 1, forgot 1, moved 1"
    assert facts(comparison) == {
        ("added", None, HUMAN, "Owns a bicycle."),
        ("reworded", DB, DB, "The project uses PostgreSQL 16."),
        ("removed", HUMAN, HUMAN, "Likes green tea."),
        ("moved", HUMAN, DB, "Lives in Porto."),
    }


def test_one_sentence_of_a_paragraph_changes_alone(v1):
    v1.commit({"a.md": "Ana works at the mill. She starts at nine. Her dog is Rex.\n"})
    comparison = change(v1, {"a.md": "Ana works at the\nmill. She starts at ten. Her dog is Rex.\n"})
    assert facts(comparison) == {("reworded", "a.md", "a.md", "She starts at ten.")}


def test_reordering_forgets_nothing(v1):
    v1.commit({"a.md": "- One apple.\n- Two pears.\n- Three figs.\n"})
    assert change(v1, {"a.md": "- Three figs.\n- One apple.\n- Two pears.\n"}).summary == "moved 1"


def test_a_file_split_in_three_forgets_nothing(v1):
    v1.commit({"all.md": "- One apple.\n- Two pears.\n- Three figs.\n"})
    parts = {"a.md": "- One apple.\n", "b.md": "* Two pears.\n", "c.md": "Three figs.\n"}
    assert change(v1, {"all.md": None, **parts}).summary == "moved 3"


@pytest.mark.parametrize(
    ("old", "new", "action"),
    [
        (HUMAN, "system/ana.md", "renamed"),
        (HUMAN, "reference/human.md", "moved out of context"),
        (DB, "system/db.md", "moved into context"),
    ],
)
def test_a_rename_is_named_even_with_an_edit(v1, old, new, action):
    comparison = change(v1, {old: None, new: V1[old] + "- Something new.\n"})
    assert actions(comparison) == [(old, new, action)]
    assert set(comparison.counts) == {"added", "moved"}


def test_in_v2_the_context_is_the_root(v2):
    comparison = change(v2, {"human.md": None, "system/human.md": V2["human.md"]})
    assert actions(comparison) == [("human.md", "system/human.md", "moved out of context")]


def test_unrelated_files_are_not_a_rename(v1):
    comparison = change(v1, {HUMAN: None, "boats.md": "- Sails need wind.\n"})
    assert actions(comparison) == [(None, "boats.md", "new"), (HUMAN, None, "deleted from context")]
    assert comparison.summary == "learned 1, forgot 4"


def test_saving_a_file_another_way_changes_no_facts(v1):
    comparison = change(v1, {HUMAN: V1[HUMAN].replace("\n", "\r\n").encode("utf-16")})
    assert comparison.summary == "no facts changed"
    assert comparison.files[0].notes == ("encoding changed from UTF-8 to UTF-16", "line ends changed from LF to CRLF")


@pytest.mark.parametrize(
    ("old", "new", "marked"),
    [
        ("Uses PG 15.2 daily.", "Uses PG 15.4 daily.", [["15.2"], ["15.4"]]),
        ("Deploy on Friday", "Deploy not ever on Friday", [[], ["not ever"]]),
        ("猫が好き", "犬が好き", [["猫"], ["犬"]]),
    ],
)
def test_changed_words(old, new, marked):
    sides = zip((old, new), changed_spans(old, new), strict=True)
    assert [[text[start:end] for start, end in spans] for text, spans in sides] == marked
