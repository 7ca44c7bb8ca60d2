"""In plain notes, each sentence of a list item is a fact."""

from itertools import combinations

import pytest

from memtui.memory.document import Document
from memtui.memory.facts import FactRules
from memtui.memory.outline import without_facts
from memtui.ui.draw.markdown import rendered_lines
from tests.agents.folders import repository

TEA, PORTO = "Ana likes green tea.", "She lives in Porto."
LIST = "# Ana\n\n- One. Two.\n  Three\n  1. Four! Five.\n\n* Six. Seven.\n\nEight. Nine.\n"


@pytest.fixture
def notes(tmp_path):
    return repository(tmp_path / "notes", {"MEMORY.md": f"- {TEA} {PORTO}\n- Bo rows.\n"})


def claims(text):
    return [fact.text for fact in Document(text, rules=FactRules(splits_items=True)).facts if fact.is_claim]


def test_one_sentence_is_changed_and_traced_alone(notes):
    notes.memtui("replace", "Porto", "Braga")
    assert [fact["old_text"] for fact in notes.json("show", "HEAD")["facts"]] == [PORTO]
    [life] = notes.json("lineage", "Braga")
    assert (life["text"], [event["change"] for event in life["events"]]) == (
        "She lives in Braga.",
        ["added", "reworded"],
    )


def test_other_layouts_keep_an_item_whole(notes):
    shown = notes.json("--layout", "openclaw", "show", "HEAD")
    assert [fact["text"] for fact in shown["facts"]] == [f"{TEA} {PORTO}", "Bo rows."]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_forgetting_any_sentences_leaves_exactly_the_others(end):
    document = Document(LIST.replace("\n", end), rules=FactRules(splits_items=True))
    facts = [fact for fact in document.facts if fact.is_claim]
    assert "".join(fact.source for fact in document.facts) == document.text and len(facts) == 9
    for doomed in (document.with_dependents(each) for size in (1, 2, 3) for each in combinations(facts, size)):
        assert claims(without_facts(document, doomed).text) == [fact.text for fact in facts if fact not in doomed]
    assert without_facts(document, facts[1:4]).text.startswith(f"# Ana{end * 2}- One.{end}  1. Five.{end * 2}*")


def test_an_item_is_drawn_as_one_bullet():
    split, whole = (
        rendered_lines(Document(LIST, rules=FactRules(splits_items=each)), 40, bool) for each in (True, False)
    )
    assert [line.text for line in split] == [line.text for line in whole]


@pytest.mark.parametrize(
    "sentences",
    [
        ["[ ] Buy milk. Call Ana."],
        ["*Tea is good. Cats too.*", "_Bo rows. Ana too._", "Dogs bark."],
        ["~~Uses vim. Likes it.~~ Uses zed.", "Dogs bark."],
        ['She said "Go home. Now."', "He said “No. Never.”", "Dogs bark."],
        ["Tea.", "<!-- One note. Two notes. --> Cats."],
        ["Steps: 1. Build it. 2. Ship it.", "Dogs bark."],
        ["Tea. # of cats is 3. > 5 dogs.", "Dogs bark."],
        ["**Editor.**", "Uses `*.md` and snake_case.", "It is 2 * 3.", 'A 27" screen.', "Dogs bark."],
    ],
)
def test_an_item_is_cut_only_where_each_part_is_sound_alone(sentences):
    assert claims(f"- {' '.join(sentences)}\n") == sentences
