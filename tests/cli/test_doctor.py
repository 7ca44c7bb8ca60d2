import json
import os
import shutil

import pytest

from memtui.state.storage import cache_folder, data_folder
from tests.git.test_formats import FORMATS, foreign
from tests.git.writing import hook
from tests.machine import compiled, local_agent, runs_on
from tests.repos import V1, V2, invoke, note

IDS = ["git", "repository", "agent", "prompt", "hooks", "gate", "remote", "config", "tokenizer", "folders"]
TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hL5nR7"


def doctor(repo=None, failing=()):
    """Each check as `status: message`. Exactly those in `failing` must fail."""
    target = ["-C", repo.path] if repo else []
    checks = json.loads(invoke(*target, "doctor", "--json", status=int(bool(failing))).stdout)["checks"]
    assert [check["id"] for check in checks] == IDS
    assert [check["id"] for check in checks if check["ok"] is not True] == list(failing)
    return {check["id"]: f"{check['status']}: {check['message']}" for check in checks}


@pytest.fixture
def ada():
    runs_on("agent-local-ada", "0.34.98")
    return local_agent("Ada")


def test_a_sound_setup_passes_in_a_line_each_and_is_left_alone(ada, vocabulary):
    compiled(ada)
    before = ada.fingerprint()
    assert [line.split()[:2] for line in ada.memtui("doctor").stdout.splitlines()] == [["ok", each] for each in IDS]
    assert ada.fingerprint() == before


def test_without_a_memory_the_machine_is_still_checked():
    found = doctor()
    assert found["repository"].startswith("unknown: No memory found") and found["gate"].startswith("unknown")
    assert found["git"].startswith("ok") and "counts are estimates" in found["tokenizer"]


@FORMATS
def test_a_format_is_named(tmp_path, format):
    assert format in doctor(foreign(tmp_path / "memory", format), ["repository"])["repository"]


def test_a_missing_object_is_found(v2):
    blob = v2.git("rev-parse", "HEAD:reference/db.md")
    (v2.path / ".git" / "objects" / blob[:2] / blob[2:]).unlink()
    assert blob[:12] in doctor(v2, ["repository"])["repository"]


def test_without_git(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "is it installed" in doctor(failing=["git"])["git"]


def test_an_untested_version_is_a_warning_and_an_unrecorded_one_is_unknown(ada, v1):
    runs_on("agent-local-ada", "0.35.1")
    assert doctor(ada)["agent"].startswith("warning: Ada (Letta v2) runs on Letta Code 0.35.1, which is untested")
    assert doctor(v1)["agent"].startswith("unknown")


@pytest.mark.parametrize("files", [V1, V2])
def test_the_prompt_is_compared_at_its_own_commit(files):
    repo = local_agent("Ada", files)
    path = next(path for path in files if path.endswith("human.md"))
    compiled(repo)
    repo.commit({path: files[path] + "- Has a cat.\n"})
    assert doctor(repo)["prompt"].startswith("ok")
    compiled(repo, repo.memory.prompt().text.replace("a cat", "a dog"))
    assert "the agent has '- Has a dog.' and memtui has '- Has a cat.'" in doctor(repo, ["prompt"])["prompt"]


def test_a_difference_is_shown_late_in_a_line_at_the_end_and_without_secrets(ada):
    ada.commit({"keys.md": note("Keys", f"{'word ' * 40}early {TOKEN}\n", "Keys")})
    ours = ada.memory.prompt().text
    compiled(ada, ours.replace("early", "late"))
    said = doctor(ada, ["prompt"])["prompt"]
    assert "word late ghp_•" in said and "word early ghp_•" in said and TOKEN[4:10] not in said
    compiled(ada, ours + "\n<more>")
    assert "the agent has '<more>' and memtui has no more lines" in doctor(ada, ["prompt"])["prompt"]


def test_a_prompt_that_cannot_be_compared_is_no_fault(ada):
    compiled(ada, "other", commit="1" * 40)
    assert "no longer here" in doctor(ada)["prompt"]
    compiled(ada, "other", versions={"2026-01-01": "0.34.12", "2026-03-01": "0.34.98"})
    assert doctor(ada)["prompt"].startswith("unknown: The agent's last prompt was compiled by Letta Code 0.34.12")
    compiled(ada, "other", versions={"2026-01-01": "0.34.12", "2026-01-15": "0.34.98"})
    doctor(ada, ["prompt"])
    ada.git("config", "core.quotepath", "false")
    assert "core.quotepath" in doctor(ada)["prompt"]
    (compiled(ada) / "system-prompt.json").write_text('{"coreMem')
    assert doctor(ada)["prompt"].startswith("unknown")


def test_another_agents_prompt_is_not_compared(ada):
    compiled(ada)
    compiled(local_agent("Bo"), "other")
    assert doctor(ada)["prompt"].startswith("ok")


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ("#!/no/such/sh\n", "needs /no/such/sh"),
        ("#!/usr/bin/env nosuch\n", "needs nosuch"),
        ("#!/bin/sh\r\n", "line ends"),
    ],
)
def test_a_hook_that_cannot_start(v2, start, cause):
    hook(v2, "pre-commit", "touch ran")
    assert doctor(v2)["hooks"].startswith("ok") and not (v2.path / "ran").exists()
    v2.write({".git/hooks/pre-commit": start})
    assert cause in doctor(v2, ["hooks"])["hooks"]
    (v2.path / ".git" / "hooks" / "pre-commit").chmod(0o644)
    assert doctor(v2)["hooks"].startswith("warning: git ignores")


def test_the_gate_is_rehearsed(ada):
    ada.memtui("gate", "on")
    assert "held a rehearsed reflection" in doctor(ada)["gate"]
    hook(ada, "post-merge", "true")
    assert "memtui gate on" in doctor(ada, ["gate"])["gate"]


def test_offline_only_a_local_remote_is_asked(v2, tmp_path, vocabulary_server, monkeypatch):
    monkeypatch.setenv("MEMTUI_OFFLINE", "1")
    v2.git("clone", "--bare", ".", bare := tmp_path / "remote.git")
    v2.git("remote", "add", "origin", bare)
    assert doctor(v2)["remote"].startswith("ok: origin answers")
    shutil.rmtree(bare)
    assert "no repository at the address" in doctor(v2, ["remote"])["remote"]
    v2.git("config", f"url.{vocabulary_server.url}.insteadOf", bare)
    assert doctor(v2)["remote"].startswith("unknown") and vocabulary_server.requests == []


def test_a_remote_that_refuses_or_is_silent_fails_without_its_password(v2, vocabulary_server, monkeypatch):
    v2.git("remote", "add", "origin", vocabulary_server.url.replace("//", "//ana:hunter2-secret@"))
    vocabulary_server.status, vocabulary_server.body = 403, b""
    found = doctor(v2, ["remote"])
    assert "refused the login" in found["remote"] and "hunter2" not in str(found)
    vocabulary_server.ready.clear()
    monkeypatch.setenv("MEMTUI_SYNC_TIMEOUT", "0.2")
    assert "did not answer" in doctor(v2, ["remote"])["remote"]


@pytest.mark.parametrize("text", ["nonsense", 'theme = "nonsense"', '[keys]\nnonsense = "x"'])
def test_a_bad_config(v2, configure, text):
    configure(text)
    assert "config.toml" in doctor(v2, ["config"])["config"]


def test_a_damaged_vocabulary(vocabulary):
    vocabulary.write_bytes(b"torn")
    assert "checksum" in doctor(failing=["tokenizer"])["tokenizer"]


@pytest.mark.parametrize("folder", [cache_folder, data_folder])
def test_a_folder_that_cannot_be_written(folder):
    folder().parent.mkdir(parents=True)
    folder().touch()
    assert os.fspath(folder()) in doctor(failing=["folders"])["folders"]


def test_damaged_decisions(v2):
    v2.memtui("pin", "green tea")
    assert "stored decisions" in doctor(v2)["folders"]
    (v2.memory.state_folder / "operations.json").write_text("{")
    assert "operations.json is damaged" in doctor(v2, ["folders"])["folders"]


@pytest.mark.parametrize(("folder", "name"), [(".git/hooks", "post-merge"), ("../shared", "pre-commit")])
def test_a_broken_hook_is_found_behind_the_gate(v1, folder, name):
    v1.write({f"{folder}/{name}": "#!/no/such/shell\n"})
    (v1.path / folder / name).chmod(0o755)
    v1.git("config", "core.hooksPath", folder)
    v1.memtui("gate", "on")
    (failed,) = [check for check in v1.json("doctor", status=1)["checks"] if not check["ok"]]
    assert failed["id"] == "hooks" and "needs /no/such/shell" in failed["message"]
