"""Moving one section out of context and into it."""

import pytest

from memtui.history.cost import context_tokens
from memtui.memory.document import Document
from memtui.memory.tokens import Tokenizer
from tests.agents.folders import CLAUDE, CODEX, OPENCLAW, claude, contents, folder, items, repository
from tests.repos import V1, V2, Repo, invoke, note

BODY = """\
# Notes

- Likes green tea.

## Never

### Production

- Drop the database. It has no backup.

#### On Fridays

- Ship a release.

### Staging

- Use real names.

## Always

### Production

- Read the logs.
"""
NEVER = "Never > Production"
DROP = "Drop the database."


@pytest.fixture(autouse=True)
def person(home):
    (home / ".gitconfig").write_text("[user]\nname = Ana\nemail = ana@example.com\n")


def plain(tmp_path, text, **others):
    return repository(tmp_path / "notes", {"MEMORY.md": text} | {f"{name}.md": each for name, each in others.items()})


def move(memory, path, heading, way, *options, **more):
    return memory.memtui("move", path, "--section", heading, way, *options, **more)


def prompt(memory):
    return memory.memtui("prompt").stdout


def tokens_in(memory):
    return context_tokens(memory.memory, memory.memory.live(), Tokenizer())


def names(text):
    return {fact.name for fact in Document(text).facts if fact.is_claim}


def rules_broken(memory):
    done = memory.json("check", status=0)
    return sorted(each["rule"] for each in done["findings"])


LAYOUTS = {
    "v1": ("system/notes.md", "reference/production.md", "---\ndescription: Notes › Never › Production\n---\n"),
    "v2": ("notes.md", "reference/production.md", "---\nname: Production\ndescription: Notes › Never"),
    "v2's index": ("MEMORY.md", "reference/production.md", "---\nname: Production\n"),
    "claude": ("MEMORY.md", "production.md", "---\nname: Production\ndescription: Notes › Never › Production\ntype: "),
    "openclaw": ("MEMORY.md", "memory/production.md", "# Notes\n\n## Never\n\n### Production\n"),
    "codex": ("memory_summary.md", "production.md", "# Notes\n"),
    "plain": ("AGENTS.md", "production.md", "# Notes\n"),
}


def memory_of(layout, tmp_path, home):
    path = LAYOUTS[layout][0]
    return {
        "v1": lambda: Repo.create(tmp_path / "m", V1 | {path: note("Notes", BODY)}),
        "v2": lambda: Repo.create(tmp_path / "m", V2 | {path: note("Notes", BODY, "Notes")}),
        "v2's index": lambda: Repo.create(tmp_path / "m", {"persona.md": V2["persona.md"], path: BODY}),
        "claude": lambda: claude(tmp_path / "app", CLAUDE | {path: f"{CLAUDE[path]}\n{BODY}"}, tracked=True),
        "openclaw": lambda: folder(home / ".openclaw/workspace", OPENCLAW | {path: BODY}, tracked=True),
        "codex": lambda: folder(home / ".codex/memories", CODEX | {path: f"v1\n\n{BODY}"}, tracked=True),
        "plain": lambda: repository(tmp_path / "m", {path: BODY}),
    }[layout]()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_section_leaves_the_prompt_and_returns_to_the_same_bytes(layout, tmp_path, home):
    memory, (path, target, opening) = memory_of(layout, tmp_path, home), LAYOUTS[layout]
    original, findings, tokens = contents(memory), rules_broken(memory), tokens_in(memory)

    done = memory.json("move", path, "--section", NEVER, "--out")
    loaded = prompt(memory)
    assert (
        DROP not in loaded and "Ship a release" not in loaded and "real names" in loaded and "production.md" in loaded
    )
    assert (done["tokens_before"], done["tokens_after"]) == (tokens, tokens_in(memory))
    assert memory.read(target).startswith(opening)
    assert names(BODY) <= names(memory.read(target)) | names(memory.read(path))
    assert rules_broken(memory) == findings
    assert "already out of context" in move(memory, path, NEVER, "--out", status=1).stderr

    for source, heading in ((path, NEVER), (target, "Production")):
        move(memory, source, heading, "--in")
        assert contents(memory) == original
        memory.memtui("undo")
    memory.memtui("undo")
    assert contents(memory) == original


FORMS = {
    "crlf": BODY.replace("\n", "\r\n").encode(),
    "bom": BODY.encode("utf-8-sig"),
    "utf-16": BODY.encode("utf-16"),
    "tight": BODY.replace("\n\n", "\n").encode(),
    "last, with no final newline": b"## A\n\n- One.\n\n## Never\n### Production\n- Drop the database.",
    "the only section": b"# Never\n## Production\nDrop the database.\n",
    "setext": b"Never\n=====\n\nProduction\n----------\nDrop the database.\n\nOther\n-----\n\n- Stays.\n",
    "fences": b"# Never\n## Production\nDrop the database.\n```sh\n# Other\n## Production\n```\n\n---\n\n## B\n- b\n",
    "decorated": "## Never ##\n\n### 🔥 **production**\n\n| a |\n|---|\n| Drop the database. |\n".encode(),
}


@pytest.mark.parametrize("data", FORMS.values(), ids=list(FORMS))
def test_any_form_of_file_comes_back_exactly(tmp_path, data):
    memory = plain(tmp_path, data)
    original = contents(memory)
    move(memory, "MEMORY.md", NEVER, "--out")
    assert DROP not in prompt(memory) and DROP in memory.read("production.md")
    move(memory, "MEMORY.md", NEVER, "--in")
    assert contents(memory) == original


def test_a_new_file_takes_no_other_files_name(tmp_path, v2):
    memory = plain(tmp_path, "## 部署\n\n- 周五不发布。\n\n## Tea\n\n- Green.\n", TEA="Mine.\n")
    memory.write({"tea-2.md": "Not committed.\n"})
    move(memory, "MEMORY.md", "部署", "--out")
    move(memory, "MEMORY.md", "## tea", "--out")
    assert memory.read("MEMORY.md") == "## 部署\n\n- [部署](部署.md)\n\n## Tea\n\n- [Tea 3](tea-3.md)\n"
    assert (memory.read("TEA.md"), memory.read("tea-2.md")) == ("Mine.\n", "Not committed.\n")

    v2.commit({"notes.md": note("Notes", "## 部署: 规则\n- 周五不发布。\n## Memory\n- It is small.\n", "Notes")})
    move(v2, "notes.md", "部署: 规则", "--out")
    move(v2, "notes.md", "Memory", "--out", "--description", "How much there is")
    assert v2.read("reference/section.md").startswith('---\nname: Section\ndescription: "部署: 规则"\n---\n')
    assert "(memory-2.md) - How much there is" in v2.read("reference/MEMORY.md")


def test_links_and_anchors_lead_where_they_led(tmp_path):
    text = (
        "- See [Friday](#fridays), [all](#deploys), `[x](#fridays)` and [later](#notes-1).\n\n## Deploys\n\n"
        "- [db.md](db.md), [tea](#tea), [Friday](#fridays), [[#Tea]], [site](../site/a.md), [web](http://a.b/#tea).\n\n"
        "### Fridays\n\n- No.\n\n### Notes\n\n- Few.\n\n## Tea\n\n- Green.\n\n## Notes\n\n- Many.\n"
    )
    memory = plain(tmp_path, text, db="- [Friday](MEMORY.md#fridays), [[MEMORY#Fridays|no]], [tea](MEMORY.md#tea).\n")
    original = contents(memory)
    move(memory, "MEMORY.md", "Deploys", "--out", "--to", "old/")
    assert memory.read("MEMORY.md").startswith(
        "- See [Friday](old/deploys.md#fridays), [all](#deploys), `[x](#fridays)` and [later](#notes).\n"
    )
    assert (
        "- [db.md](../db.md), [tea](../MEMORY.md#tea), [Friday](#fridays), [[MEMORY#Tea]], [site](../../site/a.md), "
        "[web](http://a.b/#tea).\n"
    ) in memory.read("old/deploys.md")
    assert (
        memory.read("db.md")
        == "- [Friday](old/deploys.md#fridays), [[old/deploys#Fridays|no]], [tea](MEMORY.md#tea).\n"
    )
    move(memory, "old/deploys.md", "Deploys", "--in")
    assert contents(memory) == original


def test_a_section_that_moves_in_does_not_fall_under_another(tmp_path):
    rules = "### Staging\n\n- Drop the database.\n\n## Never\n\n### Test\n\n- Mock it.\n\n## Tea\n\n- Green.\n"
    memory = plain(tmp_path, "# Memory\n\n## Never\n\n- Guess.\n\n## Later\n\n- Rest.\n", rules=rules)
    move(memory, "rules.md", "Staging", "--in")
    move(memory, "rules.md", "Test", "--in")
    assert memory.read("MEMORY.md") == (
        "# Memory\n\n## Never\n\n- Guess.\n\n### Test\n\n- Mock it.\n\n## Later\n\n- Rest.\n\n"
        "## Staging\n\n- Drop the database.\n"
    )
    assert memory.read("rules.md") == "## Never\n\n## Tea\n\n- Green.\n"


MARKED = (
    "## Own\n\n- Mine.\n\n### Sub\n\n- Deep.\n\n<!-- BEGIN tool v2 -->\n## Tool\n\n- Its.\n<!-- END tool -->\n\n"
    "<details>\n\n## Folded\n\n- Hidden.\n\n</details>\n\n## Whole\n\n<!-- x:start -->\n- Both.\n<!-- x:end -->\n"
)


@pytest.mark.parametrize("heading", ["Own", "Sub", "Tool", "Folded", "Whole"])
def test_a_pair_of_markers_is_never_parted(tmp_path, heading):
    memory = plain(tmp_path, MARKED)
    move(memory, "MEMORY.md", heading, "--out")
    assert memory.read(f"{heading.lower()}.md").count("<") == (2 if heading == "Whole" else 0)
    move(memory, "MEMORY.md", heading, "--in")
    assert memory.read("MEMORY.md") == MARKED


def test_a_defined_link_follows_its_heading(tmp_path):
    memory = plain(tmp_path, "## A\n\n### Sub\n\n- See [the Docs].\n\n## B\n\n[s]: #sub\n[the docs]: http://a.b\n")
    assert "This parts [the docs] from" in move(memory, "MEMORY.md", "A", "--out").stdout
    assert "[s]: a.md#sub\n" in memory.read("MEMORY.md")


def test_it_says_when_a_pinned_fact_leaves_context(v1):
    v1.commit({"system/notes.md": note("Notes", BODY)})
    v1.memtui("pin", "Ship a release")
    warning = "This takes 1 pinned fact out of context: “Ship a release.”"
    for options, expected in ((("--section", NEVER), [warning]), ((), [warning]), (("--section", "Always"), [])):
        assert v1.json("move", "system/notes.md", *options, "--out", "--dry-run")["warnings"] == expected


def test_what_the_agent_wrote_beside_the_link_keeps_its_place(tmp_path):
    memory = claude(tmp_path / "app", {"MEMORY.md": "## Deploys\n\n- Slowly.\n\n### Fridays\n\n- No.\n"}, tracked=True)
    move(memory, "MEMORY.md", "Deploys", "--out")
    memory.write({"MEMORY.md": memory.read("MEMORY.md") + "- Tag it.\n"})
    move(memory, "MEMORY.md", "Deploys", "--in")
    assert memory.read("MEMORY.md") == "## Deploys\n\n- Tag it.\n\n- Slowly.\n\n### Fridays\n\n- No.\n"
    assert not (memory.path / "deploys.md").exists()


def test_sections_within_each_other_return_in_any_order(tmp_path):
    memory = plain(tmp_path, BODY)
    original = contents(memory)
    for order in ((("MEMORY.md", "Never"), ("MEMORY.md", NEVER)), (("production.md", NEVER), ("MEMORY.md", "Never"))):
        move(memory, "MEMORY.md", NEVER, "--out")
        move(memory, "MEMORY.md", "Never", "--out")
        for path, heading in order:
            move(memory, path, heading, "--in")
        assert contents(memory).keys() == original.keys() and names(memory.read("MEMORY.md")) == names(BODY)


def test_review_pins_refusals_and_lineage_see_a_move(v1):
    v1.commit({"system/notes.md": note("Notes", BODY)})
    learned = v1.head
    v1.memtui("pin", "Ship a release")
    v1.memtui("review", "approve", *(item["id"] for item in v1.json("review", "list")))
    move(v1, "system/notes.md", NEVER, "--out")
    changes = {each["text"]: each["change"] for each in v1.json("show", "HEAD")["facts"]}
    assert changes["Ship a release."] == "moved" and set(changes.values()) == {"moved", "added"}
    assert v1.json("review", "list") == [] and v1.json("refusals") == []
    assert learned[:7] in v1.memtui("lineage", "Ship a release").stdout
    assert [each["text"] for each in v1.json("pin")] == ["Ship a release."]


def test_moving_a_section_approves_nothing_in_it(v1):
    v1.commit({"system/notes.md": note("Notes", BODY)})
    v1.memtui("review", "approve", *(item["id"] for item in v1.json("review", "list")))
    v1.commit({"system/notes.md": note("Notes", BODY.replace("- Ship", "- Tell Ana.\n- Ship"))})
    move(v1, "system/notes.md", NEVER, "--out")
    (item,) = v1.json("review", "list")
    v1.memtui("review", "reject", item["id"], "-m", "No")
    assert "Tell Ana" not in v1.read("reference/production.md") and DROP in v1.read("reference/production.md")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("MEMORY.md", "Stagging", "--out"), "no heading 'Stagging'; did you mean 'Staging'?"),
        (("MEMORY.md", "Zebra", "--out"), "it has 'Notes', 'Never', 'Never > Production', "),
        (("MEMORY.md", "Production", "--out"), "name one as 'Never > Production' or 'Always > Production'"),
        (("twice.md", "A", "--in"), "name one as 'A (1)' or 'A (2)'"),
        (("twice.md", "A (2)", "--in"), "nothing stands under 'A'"),
        (("twice.md", "A (1)", "--out"), "already out of context"),
        (("MEMORY.md", "Never", "--in"), "already in context"),
        (("flat.md", "A", "--in"), "has no headings"),
        (("MEMORY.md", "Never", "--out", "--to", "NOTES.md"), "NOTES.md is not out of context; never.md would be"),
        (("MEMORY.md", "Never", "--out", "--to", "never.sh"), "does not end in .md"),
        (("MEMORY.md", "Never", "--out", "--to", "skills/tea/"), "would be part of a skill"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(tmp_path, arguments, message):
    memory = plain(tmp_path, BODY, twice="## A\n- a\n## A\n", flat="```\n# A\n```\n")
    original = contents(memory)
    assert message in move(memory, *arguments, status=1).stderr
    assert contents(memory) == original


def test_it_refuses_where_a_section_cannot_move(tmp_path, home, v2):
    hermes = folder(home / ".hermes/memories", {"MEMORY.md": "## A\nOne.\n§\nTwo."}, tracked=True)
    assert "Hermes loads both of its files whole" in move(hermes, "MEMORY.md", "A", "--out", status=1).stderr
    one = plain(tmp_path, BODY).path / "MEMORY.md"
    assert "the whole memory" in invoke("-C", one, "move", one, "--section", "Never", "--out", status=1).stderr
    v2.memtui("lock", "human.md")
    assert "human.md is read-only" in move(v2, "human.md", "Ana", "--out", status=1).stderr


def test_it_says_when_the_prompt_does_not_follow(tmp_path):
    files = {"MEMORY.md": items(200), "tea.md": "## Tea\n\n- Green.\n"}
    full = claude(tmp_path / "app", files, tracked=True)
    assert "would see none of this section" in move(full, "tea.md", "Tea", "--in", status=1).stderr
    memory = plain(
        tmp_path,
        "## Tea\n- Ana drinks only green tea [1].\n## B\n[1]: http://a.b\n",
        NOTES="- Ana drinks only green tea [1].\n",
    )
    warnings = memory.json("move", "MEMORY.md", "--section", "Tea", "--out")["warnings"]
    assert warnings == [
        "This parts [1] from the line that defines it, in MEMORY.md.",
        "The prompt still has 1 fact of this section, from elsewhere.",
    ]


@pytest.mark.parametrize("heading", ["## Night backups", "Night backups\n---"])
@pytest.mark.parametrize(
    ("path", "link", "warns"),
    [
        ("system/a.md", "[when](../reference/db.md#night-backups)", True),
        ("system/a.md", "[[reference/db.md#Night backups]]", True),
        ("reference/db.md", "[when](#night-backups)", True),
        ("system/a.md", "[when](../reference/db.md#never-there)", False),
    ],
)
def test_renaming_a_heading_warns_of_the_links_to_it(v1, heading, path, link, warns):
    text = note("The database", f"{heading}\n\n- They run at two.\n")
    v1.commit({"reference/db.md": text})
    v1.commit({path: f"{text}- See {link}.\n"})
    renamed = v1.read("reference/db.md").replace(heading, heading.replace("Night", "Daily"))
    warnings = v1.json("edit", "reference/db.md", "--from", "-", "--dry-run", input=renamed)["warnings"]
    assert warnings == [f"Links will lead nowhere in {path}."] * warns
