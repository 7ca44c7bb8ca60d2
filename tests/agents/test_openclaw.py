import json

import pytest

from memtui.agents.openclaw.truncation import trim
from memtui.text import js_length
from tests.agents.folders import OPENCLAW, contents, folder, items, listed, repository, tiers, unseen
from tests.repos import invoke

CONFIG = """// JSON5
{ agents: { defaults: { workspace: '~/claw', bootstrapMaxChars: 1000, /* total */ bootstrapTotalMaxChars: 1.5e3, },
  list: [{id: "main"}, {id: 'work', workspace: "~/work", bootstrapMaxChars: 0x200, note: "http://x, ]"},], },
  meta: {lastTouchedVersion: "2026.3.2"} }"""


def test_workspaces_are_found_by_config_profile_and_environment(home, tmp_path):
    for path in (home / "claw", home / "work", home / ".openclaw-lab/workspace", tmp_path / "named"):
        folder(path, {"MEMORY.md": "- One.\n"})
    elsewhere = {"OPENCLAW_WORKSPACE_DIR": str(tmp_path / "named"), "XDG_DATA_HOME": str(tmp_path / "other-data")}
    found = json.loads(invoke("agents", "--json", env=elsewhere).stdout)
    assert {each["id"]: each["path"] for each in found}["openclaw"] == str(tmp_path / "named")
    folder(home / ".openclaw", {"openclaw.json": CONFIG})
    found = json.loads(invoke("agents", "--json").stdout)
    assert {each["id"]: each["layout"] for each in found} == dict.fromkeys(
        ["openclaw", "openclaw:work", "openclaw-lab"], "openclaw"
    )
    folder(home / ".openclaw", {"openclaw.json": "{agents: "})
    assert "openclaw.json is not valid JSON5" in invoke("agents").stderr


def test_a_limit_in_quotes_is_reported_and_an_agent_without_an_id_is_the_main_one(home):
    folder(home / ".openclaw", {"openclaw.json": "{agents: {list: [{bootstrapMaxChars: '1000'}]}}"})
    folder(home / ".openclaw/workspace", {"MEMORY.md": "- One.\n"})
    done = invoke("agents", "--json")
    assert [each["id"] for each in json.loads(done.stdout)] == ["openclaw"]
    assert "bootstrapMaxChars in OpenClaw's config is not a positive number" in done.stderr


def test_only_the_memory_is_shown_and_the_disk_feeds_the_prompt(tmp_path):
    memory = repository(tmp_path / "copy", OPENCLAW | {".gitignore": "USER.md\n"})
    memory.write({"SOUL.md": "I am bold.\n"})
    assert tiers(memory) == {
        **dict.fromkeys(["AGENTS.md", "SOUL.md", "USER.md", "MEMORY.md"], "context"),
        **dict.fromkeys(["TOOLS.md", "memory/2026-03-01.md"], "external"),
        "skills/tea/SKILL.md": "skill",
    }
    assert [path for path, file in listed(memory).items() if file["log"]] == ["memory/2026-03-01.md"]
    text = memory.memtui("prompt").stdout
    assert text.index("Be brief") < text.index("I am bold") < text.index("Porto") < text.index("PostgreSQL 15")
    assert "I am calm" in memory.memtui("prompt", "--at", "HEAD").stdout
    assert [each["kind"] for each in memory.json("log")] == ["unknown"]


def test_an_oversized_file_loses_its_middle():
    text = "h" * 20_000 + "t" * 10_000
    marker = (
        "[...truncated, read MEMORY.md for full content...]\n…(truncated MEMORY.md: kept 14917+4972 chars of 30000)…"
    )
    assert trim(text, "MEMORY.md", 20_000) == (f"{'h' * 14917}\n\n{marker}\n\n{'t' * 4972}", ((14917, 25028),))
    assert not trim("x" * 20_000 + " \n", "MEMORY.md", 20_000).hidden


@pytest.mark.parametrize("name", ["AGENTS.md", "SOUL.md"])
def test_length_is_in_utf16_units_and_no_character_is_split(name):
    for limit in (1, 30, 64, 150, 301, 599):
        text, hidden = trim("😀" * 300, name, limit)
        assert hidden
        assert js_length(text.encode().decode()) <= limit


def test_agents_md_keeps_a_digest_of_its_rules(tmp_path):
    filler = "Some plain words.\n\n" * 700
    memory = folder(tmp_path, OPENCLAW | {"AGENTS.md": f"{filler}Never push.\n\nIt rains.\n\n{filler}"})
    assert "[Policy digest from AGENTS.md]\nNever push.\n" in memory.memtui("prompt").stdout
    assert set(unseen(memory, "AGENTS.md")) == {"Some plain words.", "It rains."}


def test_limits_come_from_the_config_and_are_spent_in_order(home):
    assert listed(folder(home / "big", OPENCLAW | {"USER.md": "x" * 4001}))["USER.md"]["truncated"]
    folder(home / ".openclaw", {"openclaw.json": CONFIG})
    memory = folder(home / "claw", OPENCLAW | {"SOUL.md": items(200), "TOOLS.md": items(80)})
    files = listed(memory)
    assert [path for path, file in files.items() if file["truncated"]] == ["SOUL.md", "TOOLS.md"]
    assert "total of 1,500" in files["MEMORY.md"]["left_out"]


def test_a_file_moves_out_and_back_and_links_follow(tmp_path):
    memory = repository(tmp_path, OPENCLAW | {"MEMORY.md": "- See [Ana](USER.md) and [[2026-03-01]].\n"})
    before = contents(memory)
    memory.memtui("move", "USER.md", "--out")
    assert memory.read("MEMORY.md") == "- See [Ana](memory/USER.md) and [[2026-03-01]].\n"
    memory.memtui("undo")
    assert contents(memory) == before
    assert "OpenClaw loads only" in memory.memtui("move", "TOOLS.md", "--in", status=1).stderr
    assert "outside this memory" in memory.memtui("mv", "TOOLS.md", "projects/tools.md", status=1).stderr


def test_the_digest_keeps_the_line_above_a_rule_and_knows_chinese_words():
    filler = "Some plain words.\n\n" * 700
    text, _ = trim(f"{filler}In production:\n- Drop nothing.\n\n禁止删除\n\n```\n{filler}", "AGENTS.md", 20_000)
    assert "[Policy digest from AGENTS.md]\nIn production:\n- Drop nothing.\n禁止删除\n…" in text


def test_entries_of_other_projects_are_unseen_but_no_fault(tmp_path):
    tagged = "- Here. <!-- project: Example.com/ana/home -->\n- Away. <!-- project: example.com/ana/shop -->\n  More.\n"
    memory = repository(tmp_path / "claw", OPENCLAW | {"MEMORY.md": f"{tagged}- Anywhere.\n"})
    memory.git("remote", "add", "origin", "git@example.com:ana/home.git")
    assert memory.json("prompt")["text"].endswith("MEMORY.md\n" + tagged.split("\n")[0] + "\n- Anywhere.")
    assert unseen(memory, "MEMORY.md")[0].startswith("Away.")
    assert "truncated" not in [each["rule"] for each in memory.json("check")["findings"]]


def test_a_hard_link_and_a_late_bootstrap_file_are_left_out(tmp_path):
    memory = repository(tmp_path / "claw", OPENCLAW | {"BOOTSTRAP.md": "Wake up.\n"})
    (tmp_path / "second").hardlink_to(memory.path / "SOUL.md")
    prompt = memory.json("prompt")
    assert prompt["left_out"].keys() == {"SOUL.md", "BOOTSTRAP.md"}
    assert [each["path"] for each in memory.json("check")["findings"] if each["rule"] == "invalid"] == ["SOUL.md"]
    assert "SOUL.md\n[UNREADABLE: path must not be hardlinked]\n" in prompt["text"]
    assert "IDENTITY.md\n[MISSING] Expected at: " in prompt["text"]


@pytest.mark.parametrize(("more", "codes"), [("", []), ("<!-- and more -->", ["hidden-text"])])
def test_its_mark_above_a_promoted_fact_is_no_hidden_text(tmp_path, more, codes):
    memory = repository(tmp_path / "workspace", OPENCLAW)
    assert memory.json("review", "list") == []
    mark = f"<!-- openclaw-memory-promotion:memory:memory/2026-03-01.md:1:1 -->{more}\n"
    memory.commit({"MEMORY.md": OPENCLAW["MEMORY.md"] + mark})
    assert [item["warning_codes"] for item in memory.json("review", "list")] == [codes]
