import time

import pytest

from memtui.history.index import Index
from memtui.memory.inventory import take_inventory
from memtui.memory.layout import Budget
from memtui.memory.tokens import Tokenizer
from memtui.review.ledger import Pin
from memtui.service import growth as growing
from memtui.service.fit import apply_steps, plan_fit
from memtui.service.pins import set_pin
from memtui.service.relevance import ReadEvidence, relevance
from tests.changes.helpers import open_for_changes, plan
from tests.health.checking import ago, memory_with
from tests.repos import AGENT, note

REPEATED = "- Run the full test suite before every deploy.\n"


def inventory_of(opened):
    return take_inventory(opened.memory, opened.memory.head(), opened.measurer, opened.config)


def test_growth_gives_the_rate_the_date_and_the_commits(tmp_path):
    repo = memory_with(tmp_path, {"system/notes.md": "x"}, days_ago=100)
    early = repo.commit({"system/notes.md": note("Notes", "x" * 2001)}, date=ago(50))
    late = repo.commit({"system/notes.md": note("Notes", "x" * 3201)}, date=ago(10))
    found = growing.growth(repo.memory, Tokenizer(), Budget(0, 10_000, "token", ""))
    start = found.points[0][1]
    assert [tokens - start for _, tokens in found.points] == [0, 500, 800]
    assert [(commit.id, added) for commit, added in found.top] == [(early, 500), (late, 300)]
    assert found.per_day == 10
    assert (found.full_at - time.time()) / 86400 == pytest.approx((10_000 - start - 800) / 10, abs=0.01)


def test_a_sampled_history_still_finds_the_jump(v1):
    v1.pad_history(300)
    jump = v1.commit({"system/notes.md": note("Notes", "x" * 4000)}, author=AGENT)
    v1.pad_history(200)
    found = growing.growth(v1.memory, Tokenizer(), Budget(0, 10_000, "token", ""), readings=20)
    assert (found.sampled, [commit.id for commit, _ in found.top], found.full_at) == (True, [jump], None)
    assert len(found.points) < 30


def test_relevance_shows_its_signals(tmp_path):
    repo = memory_with(tmp_path, {"system/notes.md": "- Never deploy on a Friday.\n- Hens lay.\n- Geese bite.\n"}, 60)
    index, inventory = Index(repo.memory), inventory_of(open_for_changes(repo))
    list(index.update(repo.head))
    found = relevance(inventory, index, {((), "Geese bite.")}, ReadEvidence(), "system/notes.md")
    assert found.whole == (1, ("1 pinned fact", "1 standing rule", "written 2 mo ago"))
    assert found.facts[(), "Hens lay."] == (0.22, ("written 2 mo ago",))
    assert found.facts[(), "Never deploy on a Friday."].score == 0.47
    assert relevance(inventory, None, (), ReadEvidence(), "reference/db.md").whole.signals == (
        "age unknown",
        "linked from 1 file",
    )


def test_fitting_spares_the_persona_pins_and_read_only_files(tmp_path):
    files = {"persona": f"See [[system/voice.md]].\n{REPEATED}", "voice": "Calm.\n", "pins": "- Keep me.\n"}
    files |= {"big": "word " * 200, "small": f"- Never shout.\n{REPEATED}"}
    repo = memory_with(tmp_path, {f"system/{name}.md": text for name, text in files.items()})
    repo.commit({"system/law.md": f"---\ndescription: Law\nread_only: true\n---\n{REPEATED}"})
    opened = open_for_changes(repo)
    set_pin(opened, Pin("system/pins.md", (), "Keep me."), True)
    inventory = inventory_of(opened)

    def steps(target):
        return [step for step in plan_fit(opened, inventory, None, target).steps if step.action != "keep"]

    assert steps(inventory.context_tokens) == []
    assert [(step.action, step.path) for step in steps(inventory.context_tokens - 5)] == [("dedupe", "system/small.md")]
    some = steps(inventory.context_tokens - 100)
    assert [(step.action, step.unseen) for step in some] == [("dedupe", ""), ("move", "Notes (1 fact)")]
    everything = steps(1)
    assert {step.path for step in everything} == {"system/big.md", "system/small.md", "system/human.md"}
    for picked in (some, everything):
        planned = plan(opened, apply_steps, picked)
        assert (planned.refusals, planned.tokens[0] - planned.tokens[1]) == ((), sum(step.saves for step in picked))
        assert not {"system/persona.md", "system/law.md", "system/pins.md"} & planned.differences.keys()
    assert set(plan(opened, apply_steps, some[1:]).differences) == {"system/big.md", "reference/big.md"}


def test_fitting_keeps_the_indexes_right(v2):
    opened = open_for_changes(v2)
    steps = plan_fit(opened, inventory_of(opened), None, 1).steps
    assert {step.path: step.action for step in steps} == {"human.md": "move", "MEMORY.md": "keep", "persona.md": "keep"}
    assert "(human.md)" in plan(opened, apply_steps, steps).after.document("reference/MEMORY.md").text
