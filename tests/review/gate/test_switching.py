"""Turning the gate on and off, beside whatever hooks are there."""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memtui.review.gate.gates import GateStatus, gate_status
from memtui.review.gate.script import EDITION
from memtui.review.gate.setting import gate_folder, read_setting
from tests.git.writing import hook, state
from tests.repos import V1, Repo, invoke
from tests.review.gate.test_holding import MEANWHILE, assert_at, land, merge, propose
from tests.ui.driver import running

AGENT_SHELL = {"LETTA_AGENT_ID": "agent-x"}


def script(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)


def no_hooks(repo, said):
    shutil.rmtree(repo.path / ".git" / "hooks")


def dispatching_hook(repo, said):
    hook(repo, "post-merge", '"$(dirname "$0")/$(basename "$0").d/one" "$@"; exit 1')
    script(repo.path / ".git" / "hooks" / "post-merge.d" / "one", f'echo "merged $1" >> "{said}"')


def linked_hook(repo, said):
    script(repo.path.parent / "shared", f'echo "merged $1" >> "{said}"')
    (repo.path / ".git" / "hooks" / "post-merge").symlink_to("../../../shared")


def hooks_in_the_checkout(repo, said):
    script(repo.path / ".githooks" / "post-merge", f'echo "merged $1" >> "{said}"')
    repo.commit({})
    repo.git("config", "core.hooksPath", ".githooks")


def hooks_for_all_repositories(repo, said):
    script(said.parent / "all" / "post-merge", f'echo "merged $1" >> "{said}"')
    repo.git("config", "--global", "core.hooksPath", said.parent / "all")


@pytest.mark.parametrize(
    "arrange", [no_hooks, dispatching_hook, linked_hook, hooks_in_the_checkout, hooks_for_all_repositories]
)
def test_earlier_hooks_still_run_and_off_restores_them_exactly(tmp_path, arrange):
    repo, said = Repo.create(tmp_path / "it's a $mémoire", V1), tmp_path / "said"
    arrange(repo, said)
    before, outside = state(repo), sorted(tmp_path.glob("all/*"))

    repo.memtui("gate", "on")
    first = state(repo), repo.json("gate", "status")
    repo.memtui("gate", "on")
    assert (state(repo), repo.json("gate", "status")) == first and first[1]["trouble"] is None
    assert repo.git("status", "--porcelain") == "" and sorted(tmp_path.glob("all/*")) == outside
    repo.memtui("gate", "off")
    assert state(repo) == before
    assert "already off" in repo.memtui("gate", "off").stdout

    repo.memtui("gate", "on")
    head, _ = repo.head, propose(repo)
    merge(repo)
    assert_at(repo, head)
    propose(repo, MEANWHILE, "mine")
    merge(repo, "mine")
    assert arrange is no_hooks or said.read_text() == "merged 0\n" * 2


def test_shared_hooks_still_judge_commits_and_later_settings_survive_off(v1, tmp_path):
    hooks_for_all_repositories(v1, tmp_path / "said")
    v1.memtui("gate", "on")
    script(tmp_path / "all" / "pre-commit", "exit 1")
    head = v1.head
    v1.git("commit", "--allow-empty", "-m", "refused", check=False)
    assert v1.head == head
    v1.git("config", "later.key", "kept")
    v1.git("config", "--add", "include.path", "also-kept")
    v1.memtui("gate", "off")
    assert v1.git("config", "later.key") == "kept" and v1.git("config", "--get-all", "include.path") == "also-kept"


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda repo, file: file.unlink(), "removed"),
        (lambda repo, file: script(file, "true"), "replaced"),
        (lambda repo, file: file.chmod(0o644), "not executable"),
        (lambda repo, file: repo.git("config", "core.hooksPath", "elsewhere"), "takes its hooks from"),
    ],
)
def test_trouble_is_named_and_on_repairs_it(v1, damage, words):
    v1.memtui("gate", "on", "--risky")
    damage(v1, v1.path / ".git" / "hooks" / "post-merge")
    assert words in gate_status(v1.memory).trouble
    assert words in v1.memtui("gate", "status").stdout and not v1.json("gate", "status")["on"]
    assert v1.json("gate", "on", "--risky")["trouble"] is None


def test_the_finding_is_not_said_to_be_dismissed_or_to_have_a_fix(v1):
    v1.memtui("gate", "on")
    hook(v1, "post-merge", "true")
    (finding,) = v1.json("check", status=1)["findings"]
    assert "cannot be dismissed" in v1.memtui("dismiss", finding["id"], status=1).stderr
    assert "memtui fix" not in v1.memtui("check", status=1).stdout


def test_off_spares_a_hook_that_replaced_the_gate(v1):
    hook(v1, "post-merge", "echo first")
    v1.memtui("gate", "on")
    hook(v1, "post-merge", "echo second")
    assert "post-merge.before-memtui" in v1.memtui("gate", "off").stdout
    assert "second" in v1.read(".git/hooks/post-merge") and "first" in v1.read(".git/hooks/post-merge.before-memtui")


def test_on_repairs_an_overwritten_gate_and_loses_neither_hook(v1, tmp_path):
    hook(v1, "post-merge", "echo first")
    v1.memtui("gate", "on")
    hook(v1, "post-merge", f"touch {tmp_path}/second")
    assert v1.json("gate", "on")["on"] and not (tmp_path / "second").exists()
    head, _ = v1.head, propose(v1)
    land(v1)
    assert_at(v1, head)
    assert (tmp_path / "second").exists() and "first" in v1.read(".git/hooks/post-merge.before-memtui.1")


def test_a_gate_that_looks_right_but_fails_the_rehearsal_is_not_holding(v1, tmp_path, monkeypatch):
    python = tmp_path / "python"
    script(python, f'exec {sys.executable} "$@"')
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(python))
        v1.memtui("gate", "on")
    script(python, "echo 'No module named pygit2' >&2; exit 1")
    before = v1.fingerprint()
    status = v1.json("gate", "status")
    assert not status["on"] and "rehearsal" in status["trouble"] and "No module named pygit2" in status["trouble"]
    assert gate_status(v1.memory).trouble == status["trouble"] and v1.fingerprint() == before
    assert v1.json("gate", "on")["on"]


@pytest.fixture
def released_gate(v1):
    """The hook and the setting as format 1's memtui wrote them."""
    file, folder = v1.path / ".git" / "hooks" / "post-merge", gate_folder(v1.memory)
    text = (Path(__file__).parent / "format1" / "post-merge").read_text().replace("PYTHON", sys.executable)
    file.write_text(text)
    file.chmod(0o755)
    folder.mkdir(parents=True)
    setting = {"mode": "all", "since": 1.5e9, "head": v1.head, "hook": str(file), "version": 1}
    setting |= {"digest": hashlib.sha256(text.encode()).hexdigest(), "python": sys.executable, "package": "/"}
    (folder / "setting.json").write_text(json.dumps(setting))
    return v1


@pytest.mark.parametrize("first", [lambda repo: repo.memtui("ls"), lambda repo: (propose(repo), merge(repo))])
def test_a_released_gate_is_brought_up_to_date_by_any_use(released_gate, first):
    repo, head = released_gate, released_gate.head
    first(repo)
    propose(repo, MEANWHILE, "letta/reflection/2")
    land(repo, "letta/reflection/2")
    assert_at(repo, head)
    status = repo.json("gate", "status")
    assert status["on"] and status["since"].startswith("2017")


async def test_the_app_brings_a_released_gate_up_to_date(released_gate):
    async with running(released_gate.path) as driver:
        await driver.sees("gate on")
    assert read_setting(released_gate.memory).edition == EDITION


def test_after_the_upgrade_an_earlier_hook_of_the_second_kind_runs_and_not_the_gates_own(released_gate):
    hook(released_gate, "post-index-change", "echo mine")
    stand_in = released_gate.path / ".git" / "hooks.before-memtui" / "post-index-change"
    stand_in.parent.mkdir()
    stand_in.symlink_to("../hooks/post-index-change")  # the released gate linked every neighbour of its hook
    released_gate.memtui("ls")
    assert stand_in.read_text() == "#!/bin/sh\necho mine\n"


def test_a_released_gate_that_was_overwritten_is_called_replaced(released_gate):
    hook(released_gate, "post-merge", "true")
    assert "changed or replaced" in gate_status(released_gate.memory).trouble


def test_opening_a_copy_of_the_agents_folder_leaves_the_released_gate_to_the_original(released_gate, tmp_path):
    copy = Repo(shutil.copytree(released_gate.path, tmp_path / "copy")).memory
    copy.state_folder = released_gate.memory.state_folder  # as for two folders that are named after one agent
    assert not gate_status(copy).holds
    assert gate_status(released_gate.memory).holds


def test_an_earlier_hook_still_runs_after_the_repository_is_moved(v1, tmp_path):
    dispatching_hook(v1, tmp_path / "said")
    v1.memtui("gate", "on")
    moved = Repo(v1.path.rename(tmp_path / "moved"))
    propose(moved, MEANWHILE, "mine")
    merge(moved, "mine")
    assert (tmp_path / "said").read_text() == "merged 0\n"


def test_a_gate_that_cannot_save_a_reflection_is_not_holding(v1):
    v1.memtui("gate", "on")
    file = v1.memory.state_folder / "review" / "review.json"
    file.write_text("{")
    status = v1.json("gate", "status")
    assert not status["on"] and f"{file} is damaged" in status["trouble"] and "gate on" not in status["trouble"]
    file.unlink()
    assert v1.json("gate", "status")["on"]


def test_what_got_past_a_released_gate_is_told_after_the_upgrade(released_gate):
    propose(released_gate)
    land(released_gate)
    assert "got past" in released_gate.json("gate", "status")["trouble"]


def test_an_agent_may_tighten_the_gate_but_not_loosen_it(v1):
    v1.memtui("gate", "on", "--risky", env=AGENT_SHELL)
    v1.memtui("gate", "on", env=AGENT_SHELL)
    for arguments in (["off"], ["on", "--risky"]):
        assert "only a person" in v1.memtui("gate", *arguments, env=AGENT_SHELL, status=1).stderr
    assert v1.json("gate", "status")["mode"] == "all"


def test_status_starts_no_program_when_off(v1, monkeypatch):
    memory = v1.memory
    monkeypatch.setattr(subprocess, "Popen", None)
    assert gate_status(memory) == GateStatus("off", None, None)


def test_a_hook_whose_data_folder_is_gone_is_reported_and_can_be_removed(v1):
    before = state(v1)
    v1.memtui("gate", "on")
    shutil.rmtree(v1.memory.state_folder)
    assert "another data folder" in v1.json("gate", "status")["trouble"]
    v1.memtui("gate", "off")
    assert state(v1) == before


def test_a_newer_setting_is_refused_and_kept(v1):
    v1.memtui("gate", "on")
    file = gate_folder(v1.memory) / "setting.json"
    file.write_text('{"version": 99}')
    for command in ("on", "off"):
        assert "newer memtui" in v1.memtui("gate", command, status=1).stderr
    assert "newer memtui" in v1.json("gate", "status")["trouble"] and "99" in file.read_text()


def test_it_refuses_where_a_hook_cannot_start_memtui(v1, monkeypatch):
    v1.memtui("review", "list")  # this keeps the baseline under a ref
    before = state(v1)
    monkeypatch.setattr("sys.executable", shutil.which("false"))
    assert "must be able to start" in v1.memtui("gate", "on", status=1).stderr
    assert state(v1) == before


def test_it_refuses_a_bare_clone_and_a_forced_hooks_folder(v1, tmp_path):
    v1.git("clone", "-q", "--bare", ".", tmp_path / "bare")
    assert "bare" in invoke("-C", tmp_path / "bare", "gate", "on", status=1).stderr
    before = state(v1)
    forced = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.hooksPath", "GIT_CONFIG_VALUE_0": str(tmp_path)}
    assert "cannot be put in" in v1.memtui("gate", "on", env=forced, status=1).stderr
    assert state(v1) == before
