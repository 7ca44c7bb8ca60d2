import random
import textwrap

import pytest

from memtui.memory.document import Document
from memtui.memory.facts import FactRules


def claims(text, **options):
    document = Document(text, **options)
    assert "".join(fact.source for fact in document.facts) == text
    return [(*fact.place, fact.text) for fact in document.facts if fact.is_claim]


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("# A\n## B\n- x\n## C\ny.\n# D\n- z\n", [("A", "B", "x"), ("A", "C", "y."), ("D", "z")]),
        ("Pets\n====\nHas a cat.\n", [("Pets", "Has a cat.")]),
        ("- a\n  - b\n\t- c\n  - d\n- e\n", [("a",), ("a", "b"), ("a", "b", "c"), ("a", "d"), ("e",)]),
        ("Never:\n\n- a\n\n- b\n\nFine.\n- c\n", [("Never:",), ("Never:", "a"), ("Never:", "b"), ("Fine.",), ("c",)]),
        ("Never:\n- a\n\n---\n- b\n", [("Never:",), ("Never:", "a"), ("b",)]),
        ("**Banned**\n1. a\n", [("**Banned**",), ("**Banned**", "a")]),
        ("Avoid the following.\n- a\n", [("Avoid the following.",), ("Avoid the following.", "a")]),
        ("禁止：\n- 删除\n", [("禁止：",), ("禁止：", "删除")]),
        (
            "Never:\nPush to main\nDrop it\n\nTea\n",
            [("Never:",), ("Never:", "Push to main"), ("Never:", "Drop it"), ("Tea",)],
        ),
        ("Never run:\n```\nrm\n```\n", [("Never run:",), ("Never run:", "``` rm ```")]),
        ("- a\n\n  More.\n\nOut.\n", [("a",), ("a", "More."), ("Out.",)]),
        ("# T\n| A | B |\n|--|--|\n| 1 | 2 |\n", [("T", "| A | B |", "| 1 | 2 |")]),
        ("No:\nA | B\n--|--\nx | y\nz | w\n", [("No:",), ("No:", "A | B", "x | y"), ("No:", "A | B", "z | w")]),
        ("Why not?\n===\n- a\n\nNo\n--\n- b\n", [("Why not?", "a"), ("Why not?", "No", "b")]),
        ("Stop!\n-----\n- a\n\nIt ends.\n---\n", [("Stop!", "a"), ("Stop!", "It ends.")]),
        ("- ```sh\n  rm\n  ```\n# H\n- b\n", [("- ```sh rm ```",), ("H", "b")]),
        ("- Send it to\nAna.\n", [("Send it to Ana.",)]),
        ("Avoid this list.\n- a\n", [("Avoid this list.",), ("Avoid this list.", "a")]),
        ("> - a\n>   - b\n> 1. C. D.\n", [("- a",), ("- a", "- b"), ("1. C. D.",)]),
        ("> ## No\n> A.\n> ## Yes\n> B.\n", [("## No",), ("## No", "A."), ("## Yes",), ("## Yes", "B.")]),
        ("> No:\n>\n> - a\n>\n> Yes:\n> - b\n", [("No:",), ("No:", "- a"), ("Yes:",), ("Yes:", "- b")]),
        ("What no one is to do here\n- a\n", [("What no one is to do here",), ("What no one is to do here", "a")]),
        ("No:\n\n> A.\n", [("No:",), ("No:", "A.")]),
        ("No:\n- a\n\n> B.\n", [("No:",), ("No:", "a"), ("B.",)]),
        ("No:\n- a\n\n| A |\n|--|\n| 1 |\n", [("No:",), ("No:", "a"), ("| A |", "| 1 |")]),
    ],
)
def test_each_fact_has_its_place(text, places):
    assert claims(text) == claims(text.replace("\n", "\r\n")) == places


def test_children_stand_under_the_sentence_that_introduces_them():
    assert claims("- Prod. Never:\n  - x\n", rules=FactRules(splits_items=True))[-1] == ("Never:", "x")
    assert claims("- Prod. It is big.\n  - x\n", rules=FactRules(splits_items=True))[-1] == ("Prod.", "x")


@pytest.mark.parametrize(
    "facts",
    [
        ["The weekly report goes to the whole team on Monday morning", "Invoices above 500 need a signature", "Bye"],
        ["Invoices need a second signature", "Backups run at two."],
        ["buy oat milk on the way home", "call the dentist about friday"],
        ["use pnpm here.", "never use npm."],
        ["Name: Ana", "city: Porto"],
        ["Feeling sad :(", "Has a cat (grey)"],
        ["猫が好き", "犬は苦手"],
    ],
)
def test_a_line_that_stands_alone_is_a_fact(facts):
    assert claims("\n".join(facts)) == [(fact,) for fact in facts]


SENTENCES = [
    "Releases are cut on Tuesday and announced to Support by Ana Silva in Lisbon.",
    "The spare cables are in room B.",
    "Never prop the fire door open.",
    "She met Dr. Müller and John F. Kennedy, e.g. at the café.",
    "There is one rule: Keep it short.",
    "It takes 5 ms.",
    "Use pnpm, yarn, etc. but not `npm run a. b` there!",
    "Is 42 the answer (or is it 7. Nobody knows)?",
]


def test_wrapping_changes_no_fact():
    for seed in range(300):
        chance = random.Random(seed)
        sentences = chance.sample(SENTENCES, chance.randint(3, 6))
        wrapped = textwrap.fill(" ".join(sentences), chance.randint(28, 100))
        if not any(line.startswith("7.") for line in wrapped.split("\n")):  # Markdown makes that a list
            assert claims(wrapped) == [(each,) for each in sentences], wrapped


def test_wrapping_changes_no_fact_in_japanese():
    sentences = ["本番のデータベースは毎時間バックアップされる。", "検証用の環境はいつでも消してよい。"]
    for width in range(12, 30):
        assert claims(textwrap.fill("".join(sentences), width)) == [(each,) for each in sentences]
