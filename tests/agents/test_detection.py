import json

import pytest

from memtui.agents.memories import enclosing_memory, open_memory
from tests.agents.folders import CLAUDE, CODEX, OPENCLAW, folder, repository
from tests.repos import V1, V2, invoke, note


@pytest.mark.parametrize(
    ("files", "layout"),
    [
        (V1, "letta-system"),
        (V2, "letta-root"),
        (V2 | {"SOUL.md": note("Me", "Calm.\n", "Soul")}, "letta-root"),
        (CLAUDE, "claude-code"),
        (OPENCLAW, "openclaw"),
        (OPENCLAW | {"SOUL.md": note("Me", "Calm.\n", "Soul")}, "openclaw"),
        (CODEX, "codex"),
        ({"MEMORY.md": "- One.\n", "AGENTS.md": "- Two.\n"}, "plain"),
        ({"system/boot.md": "How it boots.\n"}, "plain"),
    ],
)
def test_the_files_are_the_evidence_with_git_or_without(tmp_path, files, layout):
    for made in (folder(tmp_path / "loose", files), repository(tmp_path / "kept", files)):
        assert made.memory.layout().name == layout


def test_a_path_inside_leads_to_the_memory_but_a_project_beside_it_does_not(tmp_path):
    memory = repository(tmp_path, OPENCLAW)
    assert open_memory(tmp_path / "memory/2026-03-01.md").folder == memory.path
    assert enclosing_memory(tmp_path / "skills").folder == memory.path
    assert enclosing_memory(tmp_path / "projects/site") is None


def test_a_folder_that_the_repository_ignores_has_no_history(tmp_path):
    repository(tmp_path, {".gitignore": "notes/\n", "notes/a.md": "One.\n"})
    assert open_memory(tmp_path / "notes").repo.location.history == "none"


def test_the_layout_can_be_overridden_before_or_after_the_command(v2):
    assert v2.json("ls", "--layout", "claude-code")["layout"] == "claude-code"
    assert json.loads(invoke("--layout", "plain", "ls", "--json", cwd=v2.path).stdout)["layout"] == "plain"
    assert "claude-code" in v2.memtui("ls", "--layout", "claude", status=2).stderr
