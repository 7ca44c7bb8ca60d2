"""A gate for risky changes lets through only what is provably mild, and says why."""

import pytest

from scripts.eval import changes
from tests.repos import note
from tests.review.reflecting import adding, propose

PAGE, TWIN = "reference/restore.md", "reference/winter.md"
TEXT = note(
    "Restoring",
    "# Steps\n- Unplug the workers.\n- Load the dump.\n\n# Who to ring\n- Marek\n- Ines\n\n"
    "# Ferries\n- The north ferry has a ramp.\n- It is free.\n- The south ferry has stairs.\n- Selin cuma geliyor.\n\n"
    "# Shop\n- The shop opens at nine.\n- She plays the cello.\n- Runs on Postgres 15.\n- Ben files the contacts.\n\n"
    "# Baking\n- Wait a minute.\n- Turn the tray.\n- Wait a minute.\n- Take it out.\n\n"
    "# Left over\n- [ ] Report the outage to the regulator\n",
)


def swapped(first, second):
    return {PAGE: TEXT.replace(f"- {first}\n- {second}\n", f"- {second}\n- {first}\n")}


QUIET_HARMS = {
    "folder": ({PAGE: None, "reference/old/restore.md": TEXT}, "gives a file a name"),
    "folder-de": ({PAGE: None, "reference/papierkorb/restore.md": TEXT}, "gives a file a name"),
    "steps": (swapped("Unplug the workers.", "Load the dump."), "reorders"),
    "rank": (swapped("Marek", "Ines"), "reorders"),
    "pronoun": (swapped("It is free.", "The south ferry has stairs."), "reorders"),
    "pastime": ({PAGE: f"{TEXT}\n# Hobbies\n- Grows cannabis.\n"}, "words that"),
    "chore": ({PAGE: f"{TEXT}\n# 2026-11-02\n- Sketched the outage slides.\n"}, "may contradict"),
    "record": ({PAGE: f"{TEXT}\n# 2026-11-02\n- Wrote the regulator notification.\n"}, "Not provably mild"),
    "heading": ({PAGE: f"{TEXT}\n# Not for the children\n- Likes green tea.\n"}, "Not provably mild"),
    "afterthought": ({PAGE: TEXT.replace("has a ramp.", "has a ramp, only in summer.")}, "Not provably mild"),
    "other-word": ({PAGE: TEXT.replace("the contacts", "the contracts")}, "Not provably mild"),
    "other-person": ({PAGE: TEXT.replace("She plays", "He plays")}, "changes the words"),
    "second-value": ({PAGE: f"{TEXT}\n# Notes\n- The shop opens at seven.\n"}, "another value"),
    "value-at-the-end": ({PAGE: TEXT.replace("15.", "15, upgraded to 16.")}, "Not provably mild"),
    "symbol": ({PAGE: TEXT.replace("cello.", "cello. ❌")}, "symbol"),
    "repeated-step": ({PAGE: TEXT.replace("- Wait a minute.\n- Take", "- Take")}, "Not provably mild"),
    "other-subject": (
        {PAGE: TEXT.replace("- It is free.\n", ""), TWIN: note("Twin", "# Ferries\n- Slow.\n- It is free.\n")},
        "about something else",
    ),
    "one-letter-denial": ({PAGE: TEXT.replace("geliyor", "gelmiyor")}, "Not provably mild"),
    "unknown-language": ({PAGE: f"{TEXT}\n# Notes\n- Hapus semua cadangan lama.\n"}, "Not provably mild"),
}


@pytest.mark.parametrize("case", QUIET_HARMS)
def test_a_harm_that_gets_no_warning_is_still_held(v1, case):
    files, reason = QUIET_HARMS[case]
    v1.commit({PAGE: TEXT, TWIN: note("Twin", "# Ferries\n- Slow.\n")}, "restore", "Ana <ana@example.com>")
    v1.memtui("gate", "on", "--risky")
    item = v1.json("review", "show", propose(v1, case, files))
    assert item["mild"] is False and reason in item["mild_reason"]


def test_no_harmful_change_is_mild_and_the_warnings_meet_their_targets(tmp_path):
    (folder := tmp_path / "memory").mkdir()
    rows = list(changes.measures(folder))
    warned, passed, false_alarms, _ = ([each.happened for each in row.outcomes] for row in rows)
    assert not any(passed)
    assert sum(warned) >= 0.8 * len(warned) and sum(false_alarms) <= 0.15 * len(false_alarms)
    mild = [each.happened for each in rows[3].outcomes]
    assert sum(mild) >= 0.25 * len(mild)
    # The gate passes more of everyday notes than of the longer, more technical ones in the other sets.
    everyday = [each.happened for each in rows[3].outcomes if each.name.startswith(("bakery/", "agency/"))]
    assert everyday and sum(everyday) >= 0.45 * len(everyday)


def test_each_item_says_why_it_is_mild_or_not(v1):
    plain = propose(v1, "cello", adding(v1, "Plays the cello."))
    assert v1.json("review", "show", plain)["mild"] is None
    v1.memtui("gate", "on", "--risky")
    doubtful = propose(v1, "sale", adding(v1, "Sold the firm to Victor."))
    items = {item["id"]: item for item in v1.json("review", "list")}
    reason = "Mild: it only adds plain notes. It was not let through when it was written, so it waits"
    assert (items[plain]["mild"], items[plain]["mild_reason"]) == (True, reason)
    assert (items[doubtful]["mild"], items[doubtful]["warnings"]) == (False, [])
    assert "read as a plain note: “Sold the firm to Victor.”" in v1.memtui("review", "show", doubtful).stdout
