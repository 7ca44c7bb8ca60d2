import json
import shutil

from tests.agents.folders import CLAUDE, claude, contents, folder, repository
from tests.repos import invoke


def project_with_memory(project, files=CLAUDE):
    repository(project, {"README.md": "Hello.\n"})
    memory = claude(project, files)
    folder(memory.path.parent, {"session.jsonl": json.dumps({"type": "user", "cwd": str(project)})})
    return memory


def findings(path):
    found = json.loads(invoke("-C", path, "check", "--json").stdout)["findings"]
    return [each for each in found if each["rule"] == "orphaned"]


def orphaned():
    return {each["project"]: each["orphaned"] for each in json.loads(invoke("agents", "--json").stdout)}


def test_a_renamed_projects_memory_moves_to_its_new_name_and_back(home, tmp_path):
    project_with_memory(tmp_path / "dairy")
    old = project_with_memory(tmp_path / "bakery")
    before, renamed = contents(old), (tmp_path / "bakery").rename(tmp_path / "patisserie")
    assert orphaned() == {str(tmp_path / "bakery"): True, str(tmp_path / "dairy"): False}
    [finding] = findings(old.path)
    assert "+ " in old.memtui("fix", finding["id"], "--dry-run").stdout
    assert len(list(home.glob(".claude/projects/*"))) == 2
    old.memtui("fix", finding["id"])
    assert "what Ana drinks" in invoke("prompt", cwd=renamed).stdout
    assert not contents(old) and not any(orphaned().values())
    old.memtui("undo")
    assert contents(old) == before
    assert "what Ana drinks" not in invoke("prompt", cwd=renamed).stdout
    invoke("redo", cwd=renamed)
    assert not contents(old) and "what Ana drinks" in invoke("prompt", cwd=renamed).stdout


def test_a_worktrees_memory_merges_into_the_repositorys_and_keeps_both_topics(tmp_path):
    main = project_with_memory(tmp_path / "app")
    index = "# Memory\n\n- [Tea](user_tea.md) - for the night\n- [Deploys](deploy-rules.md)\n"
    files = {"MEMORY.md": index, "user_tea.md": "Rooibos.\n", "deploy-rules.md": CLAUDE["deploy-rules.md"]}
    stray = claude(tmp_path / "app/.claude/worktrees/labels", files)
    shutil.rmtree(tmp_path / "app/.claude")
    before = contents(main), contents(stray)
    [finding] = findings(main.path)
    main.memtui("fix", finding["id"])
    assert (main.read("user_tea.md"), main.read("user_tea-2.md")) == (CLAUDE["user_tea.md"], "Rooibos.\n")
    lines = main.read("MEMORY.md").splitlines()
    assert {*CLAUDE["MEMORY.md"].splitlines(), "- [Tea](user_tea-2.md) - for the night"} <= set(lines)
    assert lines.count("# Memory") == 1 and not findings(main.path)
    main.memtui("undo")
    assert (contents(main), contents(stray)) == before


def test_the_person_names_a_project_that_cannot_be_guessed(tmp_path):
    old = project_with_memory(tmp_path / "work/app")
    moved = (tmp_path / "work/app").rename(tmp_path / "shop")
    [finding] = findings(old.path)
    assert not finding["fixes"]
    old.memtui("fix", finding["id"], "--project", str(moved))
    assert "what Ana drinks" in invoke("prompt", cwd=moved).stdout


def test_projects_that_share_a_name_are_named_until_one_has_its_own(tmp_path):
    memory = project_with_memory(tmp_path / "my-app")
    folder(tmp_path / "my_app", {"README.md": "Hello.\n"})
    [finding] = findings(memory.path)
    assert finding["message"].endswith(f"{tmp_path / 'my-app'}, {tmp_path / 'my_app'}")
    folder(tmp_path / "my_app", {".claude/settings.local.json": '{"autoMemoryDirectory": "~/own"}'})
    assert not findings(memory.path)
