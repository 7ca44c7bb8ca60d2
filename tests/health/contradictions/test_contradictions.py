import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memtui import cancel
from memtui.health.contradictions import ClashFinder, changed_figure, finder
from memtui.health.contradictions.finder import Blocks
from memtui.health.contradictions.tokens import stems
from memtui.memory.document import Document
from tests.health.contradictions.cases import files, find, load
from tests.health.contradictions.measure import rules, score
from tests.health.contradictions.scale import memory

PAIR = {"stack.md": "- Database: Postgres 15\n", "project.md": "The project uses PostgreSQL 16.\n"}


def test_the_tuned_cases_hold():
    found, total, false = score(load("tuning"), rules)
    assert (found >= 130, total, false <= 2) == (True, 152, True)


def test_inflections_share_a_stem_and_derived_words_do_not():
    assert len(stems("study studies studied studying")) == len(stems("filter filters filtered")) == 1
    assert len(stems("person personal month monthly product production")) == 6


def test_a_clash_names_both_facts_and_says_why():
    (clash,) = find(PAIR)
    assert (clash.first.path, clash.second.path, clash.second.text) == (
        "project.md",
        "stack.md",
        "Database: Postgres 15",
    )
    assert (clash.why, clash.sure) == ("PostgreSQL is 16 in one and 15 in the other", True)


@pytest.mark.parametrize(
    "text",
    [
        "| Limit | Value |\n|---|---|\n| The timeout is 5 s | a |\n| The timeout is 9 s | b |\n",
        "```\nThe timeout is 5 s.\n```\n\nThe timeout is 9 s.\n",
        "> The timeout is 5 s.\n\nThe timeout is 9 s.\n",
        "- The dose is 5 mg.\n- The dose is 10 mg.\n- The dose is 20 mg.\n",
        "Staging:\n\n- The timeout is 5 s.\n\nProduction:\n\n- The timeout is 9 s.\n",
        "- The password is `hunter2x`\n- The password is `swordfish9`\n",
    ],
)
def test_tables_code_quotations_lists_and_secrets_are_left_alone(text):
    assert find({"notes.md": text}) == []


def test_only_changed_files_are_loaded_and_logs_never():
    def refuse():
        raise AssertionError

    long_lived = ClashFinder()
    before = long_lived.find(files(PAIR))
    same = {path: (text, refuse) for path, text in PAIR.items()}
    others = {"memory/2026-01-02.md": ("a", refuse), "image.png": ("b", lambda: None)}
    script = {"run.sh": ("c", lambda: Document("We use PostgreSQL 9.", is_prose=False))}
    assert long_lived.find(same | others | script) == before


def test_a_long_lived_finder_agrees_with_a_new_one():
    generator, long_lived, texts = random.Random(1), ClashFinder(), {}
    facts = [fact for case in load("tuning")[:8] for fact in (case.first, case.second)]
    for _ in range(60):
        path = generator.choice(["notes.md", "stack.md", "rules.md", "people/ana.md"])
        texts[path] = "".join(f"- {fact}\n" for fact in generator.sample(facts, 4))
        if generator.random() < 0.2:
            del texts[path]
        assert long_lived.find(files(texts)) == find(dict(reversed(texts.items())))


def test_a_cancelled_search_can_be_repeated():
    long_lived, scope = ClashFinder(), cancel.Scope()

    def load_and_cancel():
        scope.cancel()
        return Document(PAIR["project.md"])

    with scope.entered(), pytest.raises(cancel.Cancelled):
        long_lived.find(files(PAIR) | {"project.md": (PAIR["project.md"], load_and_cancel)})
    assert long_lived.find(files(PAIR)) == find(PAIR)


def test_many_copies_do_not_hide_a_clash_or_multiply_it():
    copies = {"notes.md": "- We use PostgreSQL 15.\n" * 60, "stack.md": "- We use PostgreSQL 16.\n"}
    assert len(find(copies)) == 1


def test_a_clash_is_found_among_many_files():
    texts = memory(30) | {f"area{n}.md": "- We use Django 4.\n" for n in range(30)} | {"stack.md": "We use Django 5."}
    assert any("Django" in clash.why for clash in find(texts))


def test_a_claim_is_put_in_no_block_until_something_contests_it(monkeypatch):
    added, add = [], Blocks.add
    monkeypatch.setattr(Blocks, "add", lambda self, claim: (added.append(claim.fact.text), add(self, claim)))
    long_lived, texts = ClashFinder(), {"notes.md": "- Deploy on request.\n- Water the ferns.\n"}
    assert (long_lived.find(files(texts)), added) == ([], [])
    (clash,) = long_lived.find(files(texts | {"rules.md": "- Never deploy on request.\n"}))
    assert (clash.first.label, clash.second.label) == ("notes.md:1", "rules.md:1")
    assert added == ["Never deploy on request.", "Deploy on request."]


def test_comparisons_per_fact_are_bounded(monkeypatch):
    compared = []
    monkeypatch.setattr(finder, "judge", lambda a, b: compared.append(1))
    find(memory(80))
    assert len(compared) < 10 * 80 * 25


PIECES = [
    "is",
    "The",
    "$",
    "1,000",
    "9" * 30,
    "1.2.3",
    "May",
    "5pm",
    ":",
    "(",
    ")",
    "`",
    "**",
    "not",
    "Node",
    "ſix",
    "İ",
]


@settings(max_examples=60)
@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=7).map(" ".join), min_size=2))
def test_any_text_is_safe(lines):
    find({"notes.md": "\n".join(f"- {line}" for line in lines), ".md": lines[0]})
    changed_figure(lines[0], lines[1])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Runs on PostgreSQL 15.", "Runs on PostgreSQL 16.", ("15", "16")),
        ("Rent is $1,200 a month", "Rent is now $1,250 a month.", ("$1,200", "$1,250")),
        ("Uses Python 3.1", "Uses Python 3.10", ("3.1", "3.10")),
        ("Has two kids", "Has three kids", ("two", "three")),
        ("Due on March 3", "Due on April 3", ("March 3", "April 3")),
        ("Runs on PostgreSQL 15.", "Runs on PostgreSQL 16, upgraded in May.", None),
        ("The limit is 15.", "The limit is 16 (was 15).", None),
        ("Times out after 60 seconds", "Times out after 1 minute", None),
        ("Last checked 2026-01-02", "Last checked 2026-02-03", None),
        ("Likes tea", "Likes coffee", None),
    ],
)
def test_changed_figure(old, new, expected):
    assert changed_figure(old, new) == expected
