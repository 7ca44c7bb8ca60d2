from tests.machine import conversation, local_agent, runs_release
from tests.repos import V1, Repo, note
from tests.ui.driver import running

HUMAN, PERSONA, DB = "system/human.md", "system/persona.md", "reference/db.md"


def names(driver):
    return [node.name for node in driver.view.files.items]


def selected(driver):
    return driver.view.files.current.path


async def test_the_tree_its_marks_and_the_budget(v1, configure):
    configure("agents.Testbed.budget = 100")
    runs_release("0.34.12")
    v1.write({"run.sh": "echo"})
    (v1.path / "run.sh").chmod(0o755)
    law = "---\ndescription: Law\nread_only: true\n---\n"
    v1.commit({"system/law.md": law, "system/Zoë.md": "x", "skills/tea/SKILL.md": note("Brew tea", "")})
    v1.write({DB: "Edited on disk."})
    async with running(v1.path) as driver:
        assert names(driver) == [
            *("In context", "system/", "human.md", "law.md", "persona.md", "Zoë.md", "wrappers and outline"),
            *("External", "reference/", "db.md", "run.sh", "Skills", "tea/"),
        ]
        for name, mark in {"human.md": "≈26", "law.md": " ro ", "Zoë.md": "⊘", "db.md": "●", "run.sh": "*"}.items():
            assert mark in driver.row(name)
        total = f"≈{v1.json('ls')['context_tokens']}"
        assert total in driver.row("In context")
        await driver.sees("your budget", f"{total} / 100 tokens", "over", "≈ is an estimate", "1 uncommitted")
        await driver.press("j", "h")
        assert "human.md" not in names(driver)
        await driver.press("l", "l")
        assert selected(driver) == HUMAN
        await driver.select("db")
        await driver.sees("Edited on disk.", "not committed")


async def test_sorting_and_filtering(tmp_path):
    repo = Repo.create(tmp_path)
    for day, (name, text) in enumerate({"b": "long " * 50, "a": note("Café list", ""), "c": "x"}.items(), 1):
        repo.commit({f"system/{name}.md": text}, date=f"2026-01-0{day}T12:00:00Z")
    async with running(repo.path) as driver:
        for order, expected in (("name", "abc"), ("cost", "bac"), ("age", "cab")):
            await driver.sees(f"by {order}")
            assert names(driver)[2:5] == [f"{name}.md" for name in expected]
            await driver.press("S")
        await driver.type("fcafe")
        assert names(driver) == ["In context", "system/", "a.md"]
        await driver.type("q")  # a letter while typing, and not the key that quits
        await driver.sees("Filter  cafeq", "No file matches")
        assert "Counting" not in driver.text
        await driver.press("backspace", "enter", "escape")
        assert "b.md" in names(driver)
        assert selected(driver) == "system/a.md"


async def test_reading_copying_and_following_links(v1):
    v1.commit({HUMAN: V1[HUMAN] + "- Also [[gone.md]].\n- And [a site](https://example.org/a).\n"}, "add links")
    async with running(v1.path) as driver:
        await driver.press("j", "j")
        await driver.sees("The person", "• Likes green tea.", "2 changes", "add links")
        await driver.press("v")
        await driver.sees("description: The person", "- Likes green tea.")
        await driver.press("v", "enter", "j", "j", "y")
        assert driver.app.clipboard == "Likes green tea."
        await driver.press("j", "j", "enter")
        assert selected(driver) == DB
        await driver.sees("PostgreSQL 15", "Linked from")
        await driver.press("escape")
        assert selected(driver) == HUMAN
        await driver.press("G", "enter")
        assert driver.app.clipboard == "https://example.org/a"
        await driver.press("k", "enter")
        await driver.hears("the memory has no gone.md")
        await driver.press("b", "G", "enter")
        assert selected(driver) == DB
        await driver.press("b", "enter", "h", "y")
        assert driver.app.clipboard == str(v1.path / HUMAN)
        await driver.press("g", "v")
        await driver.hears("Select a file first")


async def test_the_context_window_and_the_prompt():
    repo = local_agent("Ada", model_settings={"context_window_limit": 8000})
    conversation("agent-local-ada", repo.memory.prompt().text)
    async with running(repo.path) as driver:
        await driver.sees("Ada", "Letta v2", "65,536 characters", "of 8,000 tokens")
        assert "unknown" in driver.row("Tools")
        assert "/recompile" not in driver.text
        repo.commit({"persona.md": note("Who I am", "I am bold.\n", "Persona")})
        await driver.sees("/recompile")
        await driver.press("p")
        await driver.sees("As the model sees it", *repo.memory.prompt().text.split("\n"))


async def test_it_follows_the_repository_and_keeps_both_cursors(v1):
    async with running(v1.path) as driver:
        await driver.press("j", "j", "enter", "j", "j", "j")
        assert driver.view.reader.current.text == "Lives in Porto."
        v1.commit(
            {"system/a.md": "First.", HUMAN: V1[HUMAN].replace("- Likes", "- Rows a boat.\n- Likes")}, "add a boat"
        )
        await driver.sees("a.md", "Rows a boat.", "add a boat")
        assert (selected(driver), driver.view.reader.current.text) == (HUMAN, "Lives in Porto.")
        v1.write({PERSONA: "Not committed."})
        await driver.sees("1 uncommitted")
