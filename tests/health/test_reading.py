"""What the transcripts show that the agent read, and what fitting makes of it."""

import json

import pytest

from memtui.agents.tool_calls import Call, MemoryCalls
from tests.agents.folders import CLAUDE, OPENCLAW, claude, folder, items, repository

TOPICS = {
    "db.md": "---\nname: db\ndescription: The database\n---\n## Database\n\n- It is PostgreSQL 15.\n",
    "huge.md": f"## Huge\n\n{items(300)}",
    "rare.md": "## Rare\n\n- Hens lay.\n",
}


@pytest.fixture(autouse=True)
def person(home):
    (home / ".gitconfig").write_text("[user]\nname = Ana\nemail = ana@example.com\n")


@pytest.mark.parametrize(
    ("tool", "arguments", "result", "reads"),
    [
        ("Read", {"file_path": "{}/a.md"}, "Text.", ["a.md"]),
        ("Read", {"file_path": "/project/a.md"}, "Text.", []),
        (
            "Grep",
            {"pattern": "x", "path": "{}"},
            "Found 2 files\n{}/a.md\n{}/b c.md:3:see [d](d.md)",
            ["a.md", "b c.md"],
        ),
        ("Glob", {"pattern": "*.md", "path": "{}"}, "{}/a.md", []),
        ("memory_search", {"query": "x"}, '{"results": [{"path": "{}/a.md", "snippet": "b.md"}]}', ["a.md"]),
        ("Bash", {"command": "cd {} && sed -n 1,9p a.md | head -3; cat b.md 2>/dev/null"}, "Text.", ["a.md", "b.md"]),
        ("shell", {"command": ["bash", "-lc", "rg -n x {}"]}, "{}/a.md:1:x", ["a.md"]),
        ("Bash", {"command": "grep -n x {}/a.md"}, "1:x", ["a.md"]),
        ("Bash", {"command": "ls {}; wc -l {}/a.md; sed -i s/a/b/ {}/a.md; rg --files {}"}, "{}/a.md", []),
    ],
)
def test_a_call_reads_what_it_opens_or_finds(tmp_path, tool, arguments, result, reads):
    call = Call(tool, json.loads(json.dumps(arguments).replace("{}", str(tmp_path))), "/project")
    (turn,) = MemoryCalls(tmp_path).turns(call, result.replace("{}", str(tmp_path)), [], 0)
    assert [path for path in turn.reads if path.endswith(".md")] == reads


def converse(memory, number, *paths):
    records = [("user", "Hello.")]
    for path in paths:
        call = {"type": "tool_use", "id": "1", "name": "Read", "input": {"file_path": str(memory.path / path)}}
        records += [("assistant", [call]), ("user", [{"type": "tool_result", "tool_use_id": "1", "content": "Text."}])]
    lines = (json.dumps({"type": kind, "message": {"content": said}}) for kind, said in records)
    (memory.path.parent / f"session-{number}.jsonl").write_text("\n".join(lines))


def test_what_is_often_read_and_fits_is_suggested_but_not_taken(tmp_path):
    memory = claude(tmp_path / "app", CLAUDE | TOPICS, tracked=True)
    assert "no evidence of what the agent reads: no transcript" in memory.memtui("fit", "9000").stdout
    for number, paths in enumerate([("db.md", "db.md", "huge.md"), ("db.md", "huge.md"), ("rare.md",), ()]):
        converse(memory, number, *paths)
    assert "In its last 4 conversations the agent read 3 files" in memory.memtui("fit", "9000").stdout
    found = memory.json("fit", "9000")
    assert (found["applied"], found["conversations"]) == (False, 4)
    assert found["reads"] == {"db.md": 2, "huge.md": 2, "rare.md": 1}
    (step,) = (step for step in found["steps"] if step["action"] == "move-in")
    assert (step["path"], step["section"], step["why"]) == ("db.md", "Database", "read in 2 of 4 conversations")
    assert [each["action"] for each in memory.json("fit", found["tokens_before"] + 1)["steps"]] == ["keep"]
    done = memory.json("fit", "9000", "--only", "1")
    assert done["tokens_before"] - done["tokens_after"] == step["saves"] < 0
    assert "PostgreSQL 15" in memory.memtui("prompt").stdout


def test_only_the_newest_conversations_are_read(tmp_path):
    memory = claude(tmp_path / "app", tracked=True)
    for number in range(60):
        converse(memory, number, "user_tea.md")
    assert memory.json("fit", "9000")["reads"] == {"user_tea.md": 50}


def test_one_big_file_is_fitted_by_sections(home):
    rules, trivia = "## Rules\n\n" + "- Never shout at anyone.\n", f"## Trivia\n\n{items(40, 60)}"
    text = f"# Memory\n\n{rules}\n{trivia}\n## Pinned\n\n- Keep me, and keep me whole, for as long as you can.\n"
    memory = folder(home / ".openclaw/workspace", OPENCLAW | {"MEMORY.md": text}, tracked=True)
    memory.memtui("pin", "Keep me")
    assert "Pinned" not in {step["section"] for step in memory.json("fit", "1", "--dry-run")["steps"]}
    done = memory.json("fit", memory.json("fit", "9000")["tokens_before"] - 300)
    (step,) = (step for step in done["steps"] if step["picked"])
    assert (step["section"], step["saves"]) == ("Trivia", done["tokens_before"] - done["tokens_after"])
    assert "Fact 40" in memory.read("memory/trivia.md") and "Never shout" in memory.memtui("prompt").stdout


def test_a_pin_holds_only_its_own_subsection(tmp_path):
    text = f"# Memory\n\n## Work\n\n### Kept\n\n- Keep me.\n\n### Trivia\n\n{items(40, 60)}"
    memory = claude(tmp_path / "app", {"MEMORY.md": text}, tracked=True)
    memory.memtui("pin", "Keep me")
    assert memory.json("fit", "300")["tokens_after"] <= 300
    assert "Keep me." in memory.memtui("prompt").stdout


def test_a_saving_is_that_of_the_prompt_with_uncommitted_work_in_it(home):
    text = f"## A\n\n{items(40, 60)}\n## B\n\n- b\n"
    memory = repository(home / ".openclaw/workspace", OPENCLAW | {"MEMORY.md": text})
    # These load first, and leave room for only a part of MEMORY.md.
    memory.write(dict.fromkeys(("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md"), items(300, 60)))
    before = memory.json("ls")["context_tokens"]
    fitted, after = memory.json("fit", "1"), memory.json("ls")["context_tokens"]
    assert sum(step["saves"] for step in fitted["steps"]) == before - after > 0
    assert (fitted["tokens_before"], fitted["tokens_after"]) == (before, after)


def test_fitting_goes_on_while_what_was_cut_takes_the_room(tmp_path):
    text = "".join(f"## Part {part}\n\n{items(100).replace('Fact', f'Fact {part}')}\n" for part in "ABCDE")
    memory = claude(tmp_path / "app", {"MEMORY.md": text}, tracked=True)
    assert memory.json("fit", "600")["tokens_after"] <= 600
    assert "- Fact" in memory.memtui("prompt").stdout
