import json

import pytest

from memtui.agents.letta.layout import attribute
from memtui.git.objects import Commit, Person
from memtui.memory.inventory import take_inventory
from memtui.memory.layout import Attribution, Budget
from memtui.memory.measure import Measurer
from memtui.memory.tokens import Tokenizer
from memtui.state.config import Config
from tests.machine import runs_release
from tests.repos import AGENT_ID, V2, note

AGENT, HARNESS = Person("Testbed", f"{AGENT_ID}@letta.com"), Person("Letta Code", "noreply@letta.com")
ANA = Person("Ana", "ana@example.org")
V1_PROMPT = """\
<self>
<projection>$MEMORY_DIR/system/persona.md</projection>
I am a careful assistant.
</self>

<memory>
<human>
  <projection>$MEMORY_DIR/system/human.md</projection>
  <description>The person</description>
  # Ana

- Likes green tea.
- Lives in Porto.
- See [[reference/db.md]].
</human>
<external_projection>
${MEMORY_DIR}/
└── reference/
    └── db.md
</external_projection>
</memory>"""
V2_PROMPT = """\
<human>
<description>The person</description>
# Ana

- Likes green tea.
- Lives in Porto.
- See [db](reference/db.md).
</human>

<persona>
<description>Who I am</description>
I am a careful assistant.
</persona>

<memory>
# Memory

- [Human](human.md) - the person
- [Reference](reference/MEMORY.md) - details
<deferred-memory>
<directory path="reference/" index="reference/MEMORY.md" />
</deferred-memory>
</memory>"""


def inventory(repo, **settings):
    memory = repo.memory
    return take_inventory(memory, memory.head(), Measurer(Tokenizer()), Config(**settings))


def marked(repo, mark):
    return {path for path, file in inventory(repo).files.items() if getattr(file, mark)}


def test_the_prompt_is_compiled_from_head(v1, v2):
    v1.write({"system/human.md": "not committed"})
    assert v1.memory.prompt().text == V1_PROMPT
    assert v2.memory.prompt().text == V2_PROMPT


def test_the_layout_and_the_tiers_are_judged_for_each_revision(v1):
    v1.commit({"MEMORY.md": "# Index\n"})
    old, new = (v1.memory.layout(v1.memory.at(revision)) for revision in ("HEAD~", "HEAD"))
    paths = ("system/a/b.md", "system/a.py", "root.md", "skills/tea/SKILL.md")
    assert [old.name, *map(old.tier, paths)] == ["letta-system", "context", "external", "external", "skill"]
    assert [new.name, *map(new.tier, paths)] == ["letta-root", "external", "external", "context", "skill"]


def test_a_non_ascii_path_is_left_out_until_git_stops_quoting_it(v2):
    runs_release("0.34.12")
    v2.commit({"Zoë.md": note("A friend", "Plays chess.\n", "Zoë")})
    assert marked(v2, "left_out") == {"Zoë.md"}
    assert v2.memory.prompt().text == V2_PROMPT
    v2.git("config", "core.quotepath", "false")
    assert not marked(v2, "left_out")
    assert "Plays chess." in v2.memory.prompt().text


def test_the_budget_is_the_users_or_else_the_layouts_own(v1, v2):
    tokens = -(-len(V1_PROMPT.encode()) // 4)
    assert inventory(v1).budget == Budget(tokens, 30_000, "token", "Letta's warning")
    characters = sum(len(text) for path, text in V2.items() if "/" not in path)
    assert inventory(v2, budgets={"Other": 9}).budget == Budget(characters, 65_536, "character", "Letta's limit")
    for key in ("Testbed", AGENT_ID, str(v1.path)):
        assert inventory(v1, budgets={key: 500}).budget == Budget(tokens, 500, "token", "your budget")


def test_v1_protects_by_frontmatter_and_has_no_size_limit(v1):
    v1.commit({"system/law.md": "---\ndescription: Law\nread_only: true\n---\n" + "x" * 30_000})
    assert (marked(v1, "read_only"), marked(v1, "over_limit")) == ({"system/law.md"}, set())


def test_v2_has_default_limits_that_its_config_overrides(v2):
    v2.commit({"full.md": "é" * 20_000, "over.md": "é" * 20_001, "skills/a/SKILL.md": "x" * 20_001})
    assert marked(v2, "over_limit") == {"over.md"}
    limits = [{"pattern": "over.md", "maxCharacters": None}, {"pattern": "**/db.md", "maxCharacters": 10}]
    config = {"version": 1, "maxCoreMemoryCharacters": 900, "fileCharacterLimits": limits, "readOnlyFiles": ["p*.md"]}
    v2.commit({".memfs.config.json": json.dumps(config)})
    assert (marked(v2, "over_limit"), marked(v2, "read_only")) == ({"reference/db.md"}, {"persona.md"})
    assert inventory(v2).budget.limit == 900
    v2.commit({".memfs.config.json": "{broken"})
    assert inventory(v2).budget.limit == 65_536


def test_backlinks(v2):
    assert inventory(v2).backlinks["reference/db.md"] == ["human.md", "reference/MEMORY.md"]


def commit(author, message, parents=1):
    return Commit("0" * 40, ("1" * 40,) * parents, author, author, 0, message)


@pytest.mark.parametrize(
    ("author", "message", "tag"),
    [
        (Person("Reflection Subagent", "agent-2@letta.com"), "forgot the convention", "reflection"),
        (AGENT, "feat(reflection): note a hobby 🔮", "reflection"),
        (AGENT, "merge(reflection): edited\n\nReflection-Subagent-ID: agent-2", "reflection"),
        (AGENT, "chore(defrag): tidy", "defrag"),
        (AGENT, "chore: initialize local memory", "init"),
        (AGENT, "feat(init): first notes ✨", "init"),
        (AGENT, "docs: explain what a reflection is", "agent"),
        (AGENT, 'Revert "feat(reflection): note a hobby 🔮"', "agent"),
        (AGENT, "Update memory file system/human.md", "unknown"),
        (ANA, "tidy\n\nGenerated-By: Letta Code", "agent"),
        (ANA, "fix(reflection): correct what it wrote", "human"),
        (Person("root", "root@localhost"), "sync", "unknown"),
    ],
)
def test_tags(author, message, tag):
    assert attribute(commit(author, message)).tag == tag


def test_a_merge_is_told_by_its_parents():
    assert attribute(commit(HARNESS, "merge(reflection): note a hobby 🔮", parents=2)).tag == "merge"


def test_trailers_name_the_agents_and_the_transcript():
    message = "fix(reflection): x\n\nReviewed transcript: /t/a b.json\n\nAgent-ID: agent-2\nParent-Agent-ID: agent-1"
    assert attribute(commit(AGENT, message)) == Attribution("reflection", "agent-2", "agent-1", "/t/a b.json")
    assert attribute(commit(ANA, "edit")) == Attribution("human")
