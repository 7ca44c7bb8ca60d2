import pytest

from tests.machine import local_agent, write_json

ID = "agent-local-ana"


def for_agent(**settings):
    return {"reflectionSettingsByAgent": {ID: settings}}


@pytest.mark.parametrize(
    ("everywhere", "project", "expected"),
    [
        ({}, {}, ("step-count", 25, "auto")),
        ({"reflectionTrigger": "off"}, {}, ("off", None, "auto")),
        ({"reflectionStepCount": 9}, {"reflectionMerge": "explicit"}, ("step-count", 9, "explicit")),
        ({"reflectionMerge": "explicit"}, {"memoryReminderInterval": "compaction"}, ("compaction-event", None, "auto")),
        (for_agent(stepCount=5), {"reflectionStepCount": 7}, ("step-count", 5, "auto")),
        (for_agent(stepCount=5), for_agent(stepCount=3), ("step-count", 3, "auto")),
        ({"reflectionTrigger": [], "reflectionStepCount": -1}, for_agent(merge={}), ("step-count", 25, "auto")),
    ],
)
def test_settings_resolve_as_in_letta(home, everywhere, project, expected):
    write_json(home / ".letta/settings.json", everywhere)
    write_json(home / "work/.letta/settings.local.json", project)
    write_json(home / ".letta/sessions.jsonl", {"agent_id": ID, "project": str(home / "work")})
    found = local_agent("Ana").json("status")["reflection"]
    assert (found["trigger"], found["step_count"], found["merge"]) == expected


def test_status_tells_the_progress_and_no_other_setting(home):
    write_json(home / ".letta/settings.json", {"env": {"LETTA_API_KEY": "sk-not-for-show"}})
    steps = {"total_completed_steps": 30, "reflected_completed_steps": 26}
    state = steps | {"last_reflection_succeeded_at": "2026-01-02T03:04:05.000Z"}
    write_json(home / f".letta/transcripts/{ID}/default/state.json", state)
    repo = local_agent("Ana")
    said = repo.memtui("status").stdout
    assert "4 steps since the last" in said and "/sleeptime" in said and "sk-not" not in said
    assert repo.json("status")["reflection"]["last_success"] == "2026-01-02T03:04:05+00:00"


@pytest.mark.parametrize("file", [".letta/settings.json", "work/.letta/settings.local.json"])
def test_status_names_a_settings_file_that_is_damaged(home, file):
    write_json(home / ".letta/sessions.jsonl", {"agent_id": ID, "project": str(home / "work")})
    (home / file).parent.mkdir(parents=True, exist_ok=True)
    (home / file).write_text('{"env": {"LETTA_API_KEY": "sk-not-for-show"},\n"reflectionTrigger": "of')
    said = local_agent("Ana").memtui("status").stdout
    assert f"{home / file} is not valid JSON (line 2" in said and "assumes the defaults" in said
    assert "sk-not" not in said
