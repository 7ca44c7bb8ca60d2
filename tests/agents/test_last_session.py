import json
import os

import pytest

from memtui.service.doctor import check_prompt
from tests.agents.folders import claude, folder

STARTED = "2020-01-01T00:00:00.000Z"


def claude_session(home, tmp_path):
    memory = claude(tmp_path / "app", {"MEMORY.md": "- Tea.\n"})
    content = f"<system-reminder>\nAuto-memory is shown below.\n\n{memory.memory.prompt().text}\n</system-reminder>"
    record = {"attachment": {"type": "instructions"}, "rendered": [{"content": content}]}
    return memory, "MEMORY.md", memory.path.parent / "a.jsonl", [record | {"timestamp": STARTED, "version": "9.9"}]


def codex_session(home, tmp_path):
    memory = folder(home / ".codex/memories", {"memory_summary.md": "- Tea.\n"})
    folder(home / ".codex", {"config.toml": "[features]\nmemories = true\n"})
    os.utime(home / ".codex/config.toml", (1, 1))
    message = {"role": "developer", "content": [{"text": f"## Memory\n{memory.memory.prompt().text}\nMore."}]}
    records = [{"timestamp": STARTED, "payload": {"cli_version": "9.9"}}, {"payload": message}]
    return memory, "memory_summary.md", home / ".codex/sessions/2020/01/01/rollout-a.jsonl", records


@pytest.mark.parametrize("session", [claude_session, codex_session])
def test_a_difference_from_the_last_transcript_is_a_fault_only_if_no_file_has_changed(home, tmp_path, session):
    memory, name, transcript, records = session(home, tmp_path)
    text = "\n".join(map(json.dumps, records))

    def outcome(recorded):
        folder(transcript.parent, {transcript.name: recorded})
        return check_prompt(memory.memory).outcome

    assert outcome(text) == "same"
    assert memory.memory.layout().program().version == "9.9"
    assert outcome(text.replace("Tea", "Gin")) == "unknown"
    os.utime(memory.path / name, (1, 1))
    assert outcome(text.replace("Tea", "Gin")) == "different"
    for damaged in (text[:-9], "[]", "", text.replace('"content": ', '"content": 7, "was": ')):
        assert outcome(damaged) == "unknown"
