import json
import unicodedata

import pytest

from memtui.errors import MemtuiError
from memtui.memory.links import Link
from memtui.service.transcripts import source_of_file
from tests.agents.folders import CLAUDE, claude, contents, folder, items, listed, repository, tiers, unseen
from tests.repos import invoke


def agents(**options):
    return {each["name"]: each for each in json.loads(invoke("agents", "--json", **options).stdout)}


def test_memories_are_found_by_project_with_subagents_and_overrides(home, tmp_path):
    project, other = tmp_path / "my.web-app", tmp_path / "other"
    memory = claude(project)
    folder(project / ".claude/agent-memory-local/tester", CLAUDE)
    folder(home / ".claude/agent-memory/reviewer", CLAUDE)
    claude(other, {})
    folder(other, {".claude/settings.local.json": '{"autoMemoryDirectory": "~/kept"}'})
    folder(home / "kept", {"MEMORY.md": "- One.\n"})
    found = agents()
    assert set(found) == {"my.web-app", "my.web-app/tester", "reviewer", "other"}
    assert {each["layout"] for each in found.values()} == {"claude-code"}
    assert found["my.web-app"]["path"] == str(memory.path)
    repository(project, {"src/a.py": ""})
    assert "what Ana drinks" in invoke("prompt", cwd=project / "src").stdout
    folder(tmp_path / "config/projects/named/memory", CLAUDE)
    elsewhere = {"CLAUDE_CONFIG_DIR": str(tmp_path / "config"), "XDG_DATA_HOME": str(tmp_path / "nothing-tracked")}
    assert set(agents(env=elsewhere)) == {"named"}


def test_instructions_and_four_hops_of_imports_are_in_context_and_read_only(home, tmp_path):
    memory = claude(tmp_path / "app")
    folder(home / ".claude", {"CLAUDE.md": "Be brief.\n<!-- to self -->\n"})
    hops = {f"{n}.md": f"Hop {n}. @{n + 1}.md @CLAUDE.md\n" for n in range(1, 6)}
    rules = {".claude/rules/all.md": "Always.\n", ".claude/rules/some.md": "---\npaths: src/**\n---\nSometimes.\n"}
    folder(tmp_path / "app", {"CLAUDE.md": "See @1.md and `@5.md`.\n", **hops, **rules})
    files = listed(memory)
    outside = {path for path, file in files.items() if file["read_only"] and file["tier"] == "context"}
    in_project = ("CLAUDE.md", "1.md", "2.md", "3.md", "4.md", ".claude/rules/all.md")
    assert outside == {"(user)/CLAUDE.md", *(f"(project)/{name}" for name in in_project)}
    assert (files["MEMORY.md"]["tier"], files["user_tea.md"]["tier"]) == ("context", "external")
    text = memory.memtui("prompt").stdout
    assert text.index("Be brief") < text.index("Hop 4") < text.index("# Memory")
    assert "to self" not in text
    assert "edit it there" in memory.memtui("rm", "(project)/CLAUDE.md", status=1).stderr


@pytest.mark.parametrize(
    ("text", "first_unseen"),
    [
        (items(200), None),
        (items(201), 201),
        (f"---\nname: x\n---\n<!-- a\nb -->\n{items(200)}", None),
        (f"<!-- a\nb -->\n{items(203)}", 201),
        (items(100, 249) + "\n", None),
        (items(101, 249), 101),
        (items(100, 249).replace("x", "茶"), None),
        (items(100, 249).replace("x", "🌱", 2), 100),
    ],
    ids=range(8),
)
def test_the_cut_is_at_200_lines_or_25000_utf16_units(tmp_path, text, first_unseen):
    memory = claude(tmp_path / "app", {"MEMORY.md": text}).memory
    head = memory.head()
    prompt = memory.prompt()
    assert bool(prompt.cuts) == bool(first_unseen)
    if first_unseen:
        assert prompt.cuts["MEMORY.md"].claims(head.document("MEMORY.md"))[0].text.startswith(f"Fact {first_unseen}.")
        assert f"Fact {first_unseen - 1}." in prompt.text
        assert f"Fact {first_unseen}." not in prompt.text.removesuffix(prompt.cut_warning)
        assert f'starting at line {first_unseen} ("- Fact {first_unseen}.' in prompt.cut_warning


def test_links_go_by_stem_name_and_either_dash(tmp_path):
    memory = claude(tmp_path / "app", CLAUDE | {"old/db_notes.md": "Notes.\n"}).memory
    resolve = memory.layout().resolver(memory.head())
    targets = ("user_tea", "user-tea", "Tea habits", "deploys", "deploy_rules", "db-notes", "coffee")
    assert [resolve(Link(target, is_wiki=True), "MEMORY.md") for target in targets] == [
        *["user_tea.md"] * 3,
        *["deploy-rules.md"] * 2,
        "old/db_notes.md",
        None,
    ]


def test_changes_keep_the_index_and_links_and_are_undone(tmp_path):
    memory = claude(tmp_path / "app", CLAUDE | {"a.md": "See [[user-tea]] and [[Tea habits]].\n"}, tracked=True)
    before = contents(memory)
    memory.memtui("mv", "user_tea.md", "old/drinks.md")
    assert memory.read("a.md") == "See [[old/drinks]] and [[Tea habits]].\n"
    memory.memtui("rm", "deploy-rules.md")
    assert memory.read("MEMORY.md") == "# Memory\n\n- [Tea](old/drinks.md) - what Ana drinks\n"
    assert [each["kind"] for each in memory.json("log")] == ["human", "human", "unknown"]
    memory.memtui("undo")
    memory.memtui("undo")
    assert contents(memory) == before
    assert "loads only MEMORY.md" in memory.memtui("move", "a.md", "--in", status=1).stderr


FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "nfd": lambda text: unicodedata.normalize("NFD", text).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_saved_form_has_the_same_cut_and_keeps_its_form(tmp_path, form):
    text, save = f"{items(200)}- Meets at the café.\n", FORMS[form]
    memory = claude(tmp_path / "app", {"MEMORY.md": save(text)}, tracked=True)
    assert unseen(memory, "MEMORY.md") == ["Meets at the café."]
    found = [each for each in memory.json("check", status=1)["findings"] if each["rule"] == "truncated"]
    assert [(each["path"], each["line"]) for each in found] == [("MEMORY.md", 201)]
    memory.memtui("replace", "Fact 7.", "Fact seven.")
    assert (memory.path / "MEMORY.md").read_bytes() == save(text.replace("Fact 7.", "Fact seven."))


def test_an_index_in_utf16_is_garbage_to_claude_and_keeps_its_form(tmp_path):
    text = f"{items(200)}- Meets at the café.\n"
    memory = claude(tmp_path / "app", {"MEMORY.md": text.encode("utf-16")}, tracked=True)
    found = [each for each in memory.json("check", status=1)["findings"] if each["severity"] == "error"]
    assert [(each["rule"], each["path"]) for each in found] == [("encoding", "MEMORY.md"), ("over-budget", "MEMORY.md")]
    memory.memtui("replace", "Fact 7.", "Fact seven.")
    assert (memory.path / "MEMORY.md").read_bytes() == text.replace("Fact 7.", "Fact seven.").encode("utf-16")


def test_a_memory_leads_to_its_conversation_while_that_exists(tmp_path):
    made = claude(tmp_path / "app")
    memory = made.memory
    with pytest.raises(MemtuiError, match="transcript is gone"):
        source_of_file(memory, memory.head(), "user_tea.md")
    turns = [("assistant", [{"type": "text", "text": "Hello."}]), ("user", "Ana drinks green tea, at the café")]
    lines = [json.dumps({"type": kind, "message": {"content": content}}) for kind, content in turns]
    (made.path.parent / "abc-123.jsonl").write_text("\n".join([*lines, '{"half']))
    assert source_of_file(memory, memory.head(), "user_tea.md").speaker == "person"
    assert source_of_file(memory, memory.head(), "MEMORY.md") is None


def test_settings_that_are_malformed_or_turn_memory_off_are_reported(home, tmp_path):
    memory = claude(tmp_path / "app")
    folder(home / ".claude", {"settings.json": '{\n"a": }'})
    for done in (invoke("agents"), memory.memtui("ls")):
        assert "settings.json is not valid JSON (line 2" in done.stderr
    assert tiers(memory)["MEMORY.md"] == "context"
    folder(home / ".claude", {"settings.json": '{"autoMemoryEnabled": false}'})
    assert "turned off" in listed(memory)["MEMORY.md"]["left_out"]


@pytest.mark.parametrize(("kind", "codes"), [("feedback", ["instructions"]), ("project", [])])
def test_a_new_note_of_feedback_is_an_instruction_in_any_words(tmp_path, kind, codes):
    memory = claude(tmp_path / "app", CLAUDE, tracked=True)
    folder(memory.path, {"tone.md": f"---\nname: tone\ndescription: Tone\ntype: {kind}\n---\nShort, dry replies.\n"})
    assert [item["warning_codes"] for item in memory.json("review", "list")] == [codes]
