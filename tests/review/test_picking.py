"""Seeded properties of picking, through the review API."""

import random

import pytest

from memtui.history.picks import picks
from memtui.review.verdicts import Verdict
from memtui.service.decisions import decide
from memtui.service.inbox import read_reviews
from tests.changes.helpers import open_for_changes
from tests.repos import Repo, note
from tests.review.reflecting import propose, reflect

PATHS = ("system/a.md", "reference/b.md")
FORMS = {"list": ("- ", "\n- "), "prose": ("", " "), "lines": ("", "\n"), "quote": ("> ", "\n> ")}


def versions(chance):
    """Two versions of each file, which differ in facts that are added, removed and reworded."""

    def sentence():
        return " ".join("".join(chance.choices("bdgklmnprstaeiou", k=6)) for _ in range(6)).capitalize() + "."

    sides = {}, {}
    for path in PATHS:
        texts = ["", ""]
        for section in range(2):
            start, between = FORMS[chance.choice(list(FORMS))]
            old = [sentence() for _ in range(4)]
            new = old[:1]
            for fact in old[1:]:
                new += chance.choice([[fact], [], [fact, sentence()], [fact.replace(".", " too.")]])
            for side, facts in enumerate((old, new)):
                texts[side] += f"\n# Part {section}\n\n{start}{between.join(facts)}\n"
        end = chance.choice(["\n", "\n", "\r\n"])
        for side, text in zip(sides, texts, strict=True):
            side[path] = note("Notes", text.replace("\n", end))
    return sides


def claims(snapshot):
    return {(path, fact.text) for path in PATHS for fact in snapshot.document(path).facts if fact.is_claim}


@pytest.mark.parametrize("seed", range(12))
def test_a_pick_changes_its_fact_and_nothing_else(tmp_path, seed):
    chance = random.Random(seed)
    old, new = versions(chance)
    repo = Repo.create(tmp_path / "memory", {"system/persona.md": note("Me", "I help.\n"), **old})
    (reflect if seed % 3 == 0 else propose)(repo, "change", new)
    opened = open_for_changes(repo)
    reviews = read_reviews(opened)
    [item] = reviews.items()
    parts = list(picks(item.comparison))

    def result(chosen):
        return decide(opened, reviews, [Verdict(item, picked={pick.key for pick in chosen})]).plan({}).after

    for chosen, files in ((parts, new), ([], old)):
        after = result(chosen)
        assert {path: after.read(path).decode() for path in PATHS} == files
    for chosen in (chance.sample(parts, size) for size in (1, 1, len(parts) // 2, len(parts) - 1)):
        changes = [pick.change for pick in chosen]
        gone = {(each.old_path, each.old.text) for each in changes if each.old}
        added = {(each.path, each.new.text) for each in changes if each.new}
        assert claims(result(chosen)) == claims(item.before) - gone | added
