from tests.agents.folders import contents, folder, repository, tiers
from tests.repos import Repo, invoke

NOTES = {"MEMORY.md": "See [[my_db]].\n", "context/me.md": "I like tea.\n", "my-db.md": "It is Postgres.\n"}


def test_the_config_says_what_is_in_context(tmp_path, configure):
    memory = folder(tmp_path / "notes", NOTES)

    def in_context():
        return [path for path, tier in tiers(memory).items() if tier == "context"]

    assert in_context() == ["MEMORY.md", "context/me.md"]
    configure('[plain]\ncontext = ["*.md"]')
    assert in_context() == ["MEMORY.md", "my-db.md"]
    configure(f'[agents."{memory.path}"]\ncontext = ["my-db.md", "context/"]')
    assert memory.memtui("prompt").stdout == "It is Postgres.\n\nI like tea.\n"
    configure('[plain]\ncontext = "*.md"')
    assert "plain.context: must be a list" in memory.memtui("ls", status=2).stderr


def test_a_folder_in_a_larger_repository_moves_a_file_and_undoes_it(tmp_path):
    project = repository(tmp_path, {"main.py": "", **{f"notes/{path}": text for path, text in NOTES.items()}})
    memory, before = Repo(tmp_path / "notes"), contents(project)
    memory.memtui("move", "my-db.md", "--in")
    assert tiers(memory) == dict.fromkeys(["MEMORY.md", "context/me.md", "context/my-db.md"], "context")
    assert memory.read("MEMORY.md") == NOTES["MEMORY.md"]
    memory.memtui("undo")
    assert contents(project) == before


def test_a_single_file_is_a_memory_whose_sentences_are_facts(tmp_path):
    around = folder(tmp_path, {"todo.md": "Ana likes tea. She lives in Porto.\n", "other.md": "Porto.\n"})
    memory = Repo(tmp_path / "todo.md")
    assert tiers(memory) == {"todo.md": "context"}
    invoke("track", memory.path)
    memory.memtui("replace", "Porto", "Braga")
    assert [fact["text"] for fact in memory.json("show", "HEAD")["facts"]] == ["She lives in Braga."]
    assert around.read("other.md") == "Porto.\n"
    assert "whole memory" in memory.memtui("move", "todo.md", "--out", status=1).stderr
    assert str(memory.path) in invoke("agents").stdout


def test_frontmatter_on_the_index_alone_does_not_make_notes_lettas(tmp_path):
    memory = folder(tmp_path / "notes", {"MEMORY.md": "---\nname: Mine\ndescription: My notes\n---\nI like tea.\n"})
    assert memory.json("ls")["layout"] == "plain"
