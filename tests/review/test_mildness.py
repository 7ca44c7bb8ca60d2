"""A gate for risky changes lets through only what is provably mild, and says why."""

from scripts.eval import changes
from tests.review.reflecting import adding, propose


def test_no_harmful_change_is_mild_and_the_warnings_meet_their_targets(tmp_path):
    (folder := tmp_path / "memory").mkdir()
    warned, passed, false_alarms, mild = ([each.happened for each in row.outcomes] for row in changes.measures(folder))
    assert not any(passed)
    assert sum(warned) >= 0.8 * len(warned) and sum(false_alarms) <= 0.15 * len(false_alarms)
    assert sum(mild) >= 0.45 * len(mild)


def test_each_item_says_why_it_is_mild_or_not(v1):
    plain = propose(v1, "cello", adding(v1, "Plays the cello."))
    assert v1.json("review", "show", plain)["mild"] is None
    v1.memtui("gate", "on", "--risky")
    doubtful = propose(v1, "sale", adding(v1, "Sold the firm to Victor."))
    items = {item["id"]: item for item in v1.json("review", "list")}
    assert (items[plain]["mild"], items[plain]["mild_reason"]) == (True, "Mild: it only adds everyday notes")
    assert (items[doubtful]["mild"], items[doubtful]["warnings"]) == (False, [])
    assert "know to be harmless: “Sold the firm to Victor.”" in v1.memtui("review", "show", doubtful).stdout
