import shutil

from memtui.agents.letta.releases import RELEASES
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


def test_a_kept_listing_is_printed_only_while_it_is_true(v1, home):
    v1.commit({f"reference/{n}.md": note(f"Note {n}", "Text.\n") for n in range(MANY_FILES)})
    folder = home / ".cache" / "memtui" / "listings"

    def listed():
        printed = v1.memtui("ls").stdout
        shutil.rmtree(folder, ignore_errors=True)
        assert v1.memtui("ls").stdout == printed
        return printed

    first = listed()
    [kept] = folder.iterdir()
    assert listed() == first
    kept.write_bytes(kept.read_bytes().replace(b"Note 7", b"Note X"))
    assert listed() == first
    (v1.path / "reference" / "new.md").write_text("New.\n")
    assert "[uncommitted]" in listed()
    v1.commit({"reference/new.md": "New.\n", "reference/caf\u00e9.md": note("Changed", "Text.\n")})
    assert "Changed" in listed()
    # The hook tells that this is the older Letta, which skips that file's name.
    (v1.path / ".git" / "hooks").mkdir(exist_ok=True)
    (v1.path / ".git" / "hooks" / "pre-commit").write_bytes(RELEASES[0].hook_mark)
    assert "[left out of the prompt] Changed" in listed()
    v1.git("config", "core.quotepath", "false")
    assert "[left out of the prompt]" not in listed()


def test_a_listing_that_has_a_secret_is_not_kept(v1, home):
    v1.commit({f"reference/{n}.md": note(f"Note {n}", "Text.\n") for n in range(MANY_FILES)})
    v1.commit({"reference/1.md": note("Try Zq81xkPw93", "Text.\n"), "reference/2.md": "password: Zq81xkPw93\n"})
    assert "Zq81xkPw93" in v1.memtui("ls", "--show-secrets").stdout
    assert "Zq81xkPw93" not in v1.memtui("ls").stdout
    assert not (home / ".cache" / "memtui" / "listings").exists()


def test_the_sizes_of_many_files_are_read_at_once_and_a_lost_one_is_told_apart(v1):
    v1.commit({f"reference/{n}.md": f"Note {n}.\n" for n in range(1100)} | {"reference/big.md": "x\n" * (1 << 20)})
    lost = v1.memory.head().files["reference/7.md"].id
    (v1.path / ".git" / "objects" / lost[:2] / lost[2:]).unlink()
    sizes = v1.memory.head().sizes()
    assert (sizes["reference/1099.md"], sizes["reference/7.md"], sizes["reference/big.md"]) == (11, None, 2 << 20)
    assert v1.memory.prompt().left_out.keys() == {"reference/7.md", "reference/big.md"}
