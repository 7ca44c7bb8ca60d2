import json

from tests.agents.folders import CODEX, contents, folder, listed, repository, tiers
from tests.repos import invoke


def test_it_is_found_and_only_the_summary_is_in_context(tmp_path):
    memory = folder(tmp_path / "memories", CODEX)
    [found] = json.loads(invoke("agents", "--json", env={"CODEX_HOME": str(tmp_path)}).stdout)
    assert (found["id"], found["layout"]) == ("codex", "codex")
    assert tiers(memory) == {
        "memory_summary.md": "context",
        "MEMORY.md": "external",
        "raw_memories.md": "external",
        "skills/tea/SKILL.md": "skill",
    }


def test_the_summary_loses_its_middle_beyond_10000_bytes(home):
    memory = folder(home / ".codex/memories", CODEX | {"memory_summary.md": f"\n{'a' * 10_000}\n"})
    assert not listed(memory)["memory_summary.md"]["truncated"]
    memory.write({"memory_summary.md": "a" * 4999 + "é" + "m" * 9 + "z" * 5000})
    assert f"=\n{'a' * 4999}…3 tokens truncated…{'z' * 5000}\n=" in memory.memtui("prompt").stdout
    assert memory.json("ls")["budget"] == {"used": 2503, "limit": 2500, "unit": "token", "source": "Codex's limit"}


def test_a_change_warns_is_undone_and_never_touches_the_baseline(home):
    memory = repository(home / ".codex/memories", CODEX | {"MEMORY.md": "- See [[raw-memories]].\n"})
    baseline = {path: state for path, state in memory.fingerprint().items() if ".git" in path.parts}
    before = contents(memory)
    memory.memtui("replace", "Said", "Told", "--layout", "plain")
    memory.memtui("undo")
    done = memory.memtui("replace", "Said", "Told")
    assert "Codex regenerates raw_memories.md" in done.stdout + done.stderr
    memory.memtui("undo")
    assert "broken-link" not in memory.memtui("check").stdout
    assert "nothing else" in memory.memtui("move", "MEMORY.md", "--in", status=1).stderr
    assert contents(memory) == before
    assert baseline == {path: state for path, state in memory.fingerprint().items() if ".git" in path.parts}
