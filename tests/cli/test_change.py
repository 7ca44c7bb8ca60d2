import codecs
import json

import pytest

from tests.changes.helpers import USER, tree
from tests.git.writing import hook
from tests.repos import AGENT_ID, V1, V2, Repo, note

HUMAN, DB = "system/human.md", "reference/db.md"


@pytest.fixture(autouse=True)
def person(configure):
    configure(USER)


def test_a_move_is_one_commit_by_the_person(v1):
    start = v1.head
    preview = v1.json("move", DB, "--in", "--dry-run")
    assert (v1.head, preview["applied"], preview["moves"]) == (start, False, {DB: "system/db.md"})
    assert preview["tokens_after"] > preview["tokens_before"]
    assert "/recompile" in v1.memtui("move", DB, "--in", "-m", "Needed daily").stdout
    ana = "Ana <ana@example.com>"
    assert v1.git("log", "-1", "--format=%P|%an <%ae>|%cn <%ce>|%s") == f"{start}|{ana}|{ana}|Needed daily"
    assert v1.read(HUMAN) == V1[HUMAN].replace(DB, "system/db.md")
    assert "persona leaves context" in v1.json("move", "system/persona.md", "--out")["warnings"][0]


def test_indexes_follow_in_v2(v2):
    v2.memtui("move", "human.md", "--out", "--to", "people/")
    assert v2.read("people/MEMORY.md") == "# People\n\n- [Human](human.md) - the person\n"
    assert v2.read("MEMORY.md").endswith("(reference/MEMORY.md) - details\n- [People](people/MEMORY.md)\n")
    assert "[db](../reference/db.md)" in v2.read("people/human.md")
    v2.memtui("mv", "people", "reference/folk")
    v2.memtui("unpack", "reference/folk")
    assert v2.read("reference/MEMORY.md") == f"{V2['reference/MEMORY.md']}- [Human](human.md) - the person\n"
    assert v2.json("rm", DB)["warnings"] == ["Links will lead nowhere in reference/human.md."]
    assert v2.read("reference/MEMORY.md") == "# Reference\n\n- [Human](human.md) - the person\n"


def test_missing_frontmatter_is_asked_for(v1):
    v1.commit({"notes/tea.md": "Green.\n"})
    assert "--description" in v1.memtui("move", "notes/tea.md", "--in", status=1).stderr
    v1.memtui("move", "notes/tea.md", "--in", "--description", "Tea")
    assert v1.read("system/notes/tea.md") == note("Tea", "Green.\n")


def test_replace_only_the_picked_matches(v1):
    v1.memtui("replace", "-E", r"(Porto|green)", r"<\1>", "--only", "2")
    assert v1.read(HUMAN) == V1[HUMAN].replace("Porto", "<Porto>")


def test_lock_and_unlock(v2):
    start = tree(v2)
    v2.memtui("lock", "human.md")
    assert json.loads(v2.read(".memfs.config.json")) == {"version": 1, "readOnlyFiles": ["human.md"]}
    for action in (["rm", "human.md"], ["mv", "human.md", "ana.md"], ["forget", "Porto"], ["replace", "Porto", "X"]):
        assert "read-only" in v2.memtui(*action, status=1).stderr
    assert "only a person" in v2.memtui("unlock", "human.md", env={"AGENT_ID": AGENT_ID}, status=1).stderr
    v2.memtui("unlock", "human.md")
    assert tree(v2) == start


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["mv", DB, HUMAN], 1, "already exists"),
        (["mv", DB, "system/Human.md"], 1, "already exists, as system/human.md"),
        (["mv", DB, "System/db.md"], 1, "already exists, as system"),
        (["mv", DB, "../db.md"], 1, "outside the memory"),
        (["mv", DB, ".git/db.md"], 1, "inside .git"),
        (["mv", DB, "link/db.md"], 1, "symlink"),
        (["mv", DB, "MEMORY.md"], 1, "v2 layout"),
        (["mv", DB, "system/draft.md"], 1, "system/draft.md"),
        (["mv", "system", "system/inner"], 1, "inside itself"),
        (["mv", "system/rules.md", "system/law.md"], 1, "read-only"),
        (["rm", "system/rules.md"], 1, "read-only"),
        (["rm", "system/draft.md"], 1, "not committed"),
        (["rm", "nothing.md"], 2, "not in this memory"),
        (["rm", DB, "-m", " "], 1, "reason is empty"),
        (["move", DB], 2, "--in or --out"),
        (["move", DB, "--out"], 1, "already out of context"),
        (["move", HUMAN, "--out", "--to", "system/ana.md"], 1, "not out of context"),
        (["replace", "-E", "(", "x"], 1, "not a valid pattern"),
        (["replace", "-E", "tea", r"\2"], 1, "not a valid replacement"),
        (["replace", "description", "about"], 1, "'about' is not allowed"),
        (["replace", "coffee", "tea", "--only", "1"], 1, "nothing in this memory matches"),
        (["forget", "e"], 1, "--all"),
        (["lock", DB], 1, "v1 layout cannot lock"),
        (["edit", DB], 1, "'no-such-editor' (from $VISUAL) was not found"),
        (["new", DB, "--from", "-"], 1, "already exists"),
        (["new", ".", "--from", "-"], 1, "not a usable name"),
        (["undo"], 1, "nothing to undo"),
        (["revert", "nonsense"], 2, "names no commit"),
    ],
)
def test_bad_input_changes_nothing(v1, arguments, status, message):
    (v1.path / "link").symlink_to("reference")
    v1.commit({"system/rules.md": "---\ndescription: Rules\nread_only: true\n---\nBe kind.\n"})
    v1.write({"system/draft.md": "The agent is writing this."})
    before = v1.fingerprint()
    assert message in v1.memtui(*arguments, status=status, env={"VISUAL": "no-such-editor"}).stderr
    assert v1.fingerprint() == before


def test_a_hook_refuses_in_its_own_words(v1):
    hook(v1, "pre-commit", "echo 'Not on a Friday' >&2; exit 1")
    assert "Not on a Friday" in v1.memtui("rm", DB, status=1).stderr
    assert (v1.json("ops"), v1.read(DB)) == ([], V1[DB])


def test_a_repair_says_that_it_cannot_be_undone(v1):
    v1.commit({DB: "No frontmatter.\n"})
    assert "cannot be undone" in v1.json("edit", DB, "--from", "-", input=V1[DB])["warnings"][0]


@pytest.mark.parametrize(
    ("mark", "codec", "end"),
    [(b"", "utf-8", "\r\n"), (codecs.BOM_UTF8, "utf-8", "\n"), (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n")],
)
def test_the_form_of_a_file_is_kept(tmp_path, mark, codec, end):
    def saved(text):
        return mark + text.replace("\n", end).encode(codec)

    text = note("Zoë", "- Zoë likes tea.\n- Has a cat.\n- See [[reference/db.md]].")
    repo = Repo.create(tmp_path, V1 | {HUMAN: saved(text)})
    (repo.path / HUMAN).chmod(0o755)
    repo.commit({})
    repo.memtui("edit", HUMAN, "--from", "-", input=text.replace("tea", "milk"))
    edit = repo.head
    repo.memtui("replace", "Zoë", "Åsa")
    repo.memtui("forget", "cat")
    repo.memtui("mv", DB, "reference/sql.md")
    expected = note("Åsa", "- Åsa likes milk.\n- See [[reference/sql.md]].")
    assert (repo.path / HUMAN).read_bytes() == saved(expected)
    repo.memtui("revert", edit, "--on-conflict", "take")
    assert (repo.path / HUMAN).read_bytes() == saved(expected.replace("Åsa likes milk", "Zoë likes tea"))
    assert repo.git("ls-tree", "HEAD", HUMAN).startswith("100755")


def editor(repo, script, meanwhile=""):
    """An $EDITOR that runs sed on the draft, while the agent runs a command in its checkout and commits."""
    file = repo.path.parent / "editor.sh"
    agent = f"cd '{repo.path}' && {meanwhile} && git commit -qam meanwhile" if meanwhile else ""
    file.write_text(f"sed -i '{script}' \"$1\"\n{agent}\n")
    return {"VISUAL": f"sh '{file}'"}


def test_an_edit_merges_with_the_agents_even_if_the_file_moved(v1):
    meanwhile = f"sed -i s/Porto/Faro/ {HUMAN} && git mv {HUMAN} system/ana.md"
    assert "merged" in v1.json("edit", HUMAN, env=editor(v1, "s/green/black/", meanwhile))["warnings"][0]
    assert v1.read("system/ana.md") == V1[HUMAN].replace("green", "black").replace("Porto", "Faro")


def test_a_clash_shows_both_and_keeps_the_draft(v1):
    said = v1.memtui("edit", HUMAN, env=editor(v1, "s/Porto/Braga/", f"sed -i s/Porto/Faro/ {HUMAN}"), status=1).stderr
    assert all(each in said for each in ("Lives in Faro", "Lives in Braga", "draft is kept"))
    assert v1.git("status", "--porcelain") == ""
    v1.memtui("edit", HUMAN, "--on-conflict", "take", env={"VISUAL": "true"})
    assert v1.read(HUMAN) == V1[HUMAN].replace("Porto", "Braga")
    assert v1.json("edit", HUMAN, env={"VISUAL": "true"})["applied"] is False


def test_a_dry_run_keeps_what_was_typed(v1):
    v1.memtui("edit", HUMAN, "--dry-run", env=editor(v1, "s/Porto/Braga/"))
    v1.memtui("edit", HUMAN, env={"VISUAL": "true"})
    assert "Braga" in v1.read(HUMAN)


def test_a_new_file_is_listed(v2):
    v2.memtui("new", "reference/tea.md", "--description", "Teas", env=editor(v2, "$a- Green."))
    assert v2.read("reference/tea.md") == note("Teas", "- Green.\n", "Tea")
    assert v2.read("reference/MEMORY.md").endswith("- [Tea](tea.md) - Teas\n")


def commit_during_our_hook(repo, shell):
    """Once, as the agent: after the preview and before the landing."""
    agent = f"cd '{repo.path}' && rm .git/hooks/pre-commit && {shell} && git commit -qam meanwhile"
    hook(repo, "pre-commit", f'env -i PATH="$PATH" sh -c "{agent}"')


@pytest.mark.parametrize(
    "arguments",
    [["edit", HUMAN, "--from", "-"], ["replace", "green", "black", "--only", "1"]],
    ids=lambda each: each[0],
)
def test_what_the_agent_adds_after_the_preview_stays(v1, arguments):
    commit_during_our_hook(v1, f"echo '- Has green eyes.' >> {HUMAN}")
    v1.memtui(*arguments, input=V1[HUMAN].replace("green", "black"))
    assert v1.read(HUMAN) == V1[HUMAN].replace("green", "black") + "- Has green eyes.\n"


def test_a_clash_after_the_preview_is_shown(v1):
    commit_during_our_hook(v1, f"sed -i s/Porto/Faro/ {HUMAN}")
    said = v1.memtui("edit", HUMAN, "--from", "-", input=V1[HUMAN].replace("Porto", "Braga"), status=1).stderr
    assert "Lives in Faro" in said and "--on-conflict" in said


def test_forgetting_a_quoted_sentence_leaves_the_quote(v1):
    v1.commit({DB: note("Notes", "Ana wrote:\n\n> Back up first. Then migrate. Never on a Friday.\n")})
    v1.memtui("forget", "Back up first")
    assert v1.read(DB) == note("Notes", "Ana wrote:\n\n> Then migrate. Never on a Friday.\n")


def test_a_folder_too_large_for_its_index_can_be_unpacked(v2):
    friends = {f"reference/friends/f{n}.md": note("A friend of Ana", f"Number {n}.\n", "Friend") for n in range(9)}
    index = {"reference/friends/MEMORY.md": "- [Best](f0.md) - call first\n"}
    v2.commit(friends | index | {".memfs.config.json": '{"version": 1, "maxFileCharacters": 200}'})
    assert v2.json("unpack", "reference/friends")["warnings"] == ["reference/MEMORY.md has no room to list 8 files."]
    assert v2.read("reference/MEMORY.md") == V2["reference/MEMORY.md"] + "- [Best](f0.md) - call first\n"
