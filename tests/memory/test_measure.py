from memtui.memory.inventory import MANY_FILES, take_inventory
from memtui.memory.measure import Measurer
from memtui.memory.tokens import Tokenizer
from memtui.state.config import Config
from tests.repos import note


def test_a_binary_file_in_context_bears_its_own_cost(v1):
    before = v1.json("ls")["context_tokens"]
    v1.commit({"system/noise.md": bytes(range(256)) * 10, "system/picture.png": bytes(range(256))})
    listing = v1.json("ls")
    tokens = {file["path"]: file["tokens"] for file in listing["files"]}
    assert tokens["system/noise.md"] > 0.9 * (listing["context_tokens"] - before)
    assert tokens["system/picture.png"] == 0


def test_a_large_memory_is_listed_the_same_from_the_cache_and_only_changes_are_read(v1, home):
    v1.commit({f"reference/{n}.md": note(f"Note {n}", f"See [[reference/{n + 1}.md]].\n") for n in range(MANY_FILES)})

    def inventory():
        measurer, memory = Measurer(Tokenizer()), v1.memory
        return take_inventory(memory, memory.head(), measurer, Config()).files, measurer.files_read

    files, _ = inventory()
    assert inventory() == (files, 0)
    v1.commit({"reference/7.md": note("Changed", "New.\n")})
    files, read = inventory()
    assert (files["reference/7.md"].description, read) == ("Changed", 1)
    [kept] = (home / ".cache" / "memtui" / "measures").iterdir()
    assert 'Note 7"' not in kept.read_text()
    for damage in ("[[1", "[[1]]", "{}", "[{}]", "7"):
        kept.write_text(damage)
        assert inventory() == (files, len(files))
