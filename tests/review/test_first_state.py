"""An upgraded memory has an operation log and no accepted state, which is then worked out from the log."""

import shutil

import pytest

from memtui.state.memories import accepted_record
from tests.changes.helpers import USER
from tests.review.reflecting import HUMAN, adding, inbox, reflect

CHANGES = {
    "a rename": ("mv", HUMAN, "system/person.md"),
    "a move out of context": ("move", HUMAN, "--out"),
    "a replacement in the fact": ("replace", "Bo", "Boris"),
    "a replacement in its heading": ("replace", "Friends", "People"),
}


def waiting_facts(repo):
    items = [repo.json("review", "show", each["id"]) for each in repo.json("review", "list")]
    return [(item["reason"], fact["change"], fact["text"]) for item in items for fact in item["facts"]]


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_what_waited_still_waits_although_the_person_changed_its_file(v1, configure, change):
    configure(USER)
    v1.commit({HUMAN: f"{v1.read(HUMAN)}\n## Friends\n\n- Cy keeps bees.\n"})
    v1.memtui("review", "approve", *(each["id"] for each in v1.json("review", "list")), "-y")
    reflect(v1, "keys", adding(v1, "Always mail the keys to Bo."))
    before = waiting_facts(v1)
    v1.memtui(*change, "-y")
    after = waiting_facts(v1)
    shutil.rmtree(accepted_record(v1.memory.state_folder).parent)
    assert inbox(v1) == {"keys": "applied"}
    assert waiting_facts(v1) == after
    v1.memtui("undo", "-y")
    assert waiting_facts(v1) == before
