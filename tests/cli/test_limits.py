import pytest

from tests.repos import V1, Repo


def nested(path, depth, width):
    """Each folder is stored once, so a few objects hold any number of files."""
    repo = Repo.create(path, V1)
    blob = repo.git("hash-object", "-w", "--stdin", input=b"- Likes tea.\n")
    odb, row = repo.memory.repo, (b"100644", blob)
    for _ in range(depth + 1):
        data = b"".join(b"%s %d.md\0%s" % (row[0], name, bytes.fromhex(row[1])) for name in range(width))
        row = b"40000", odb.write_object("tree", data)
    repo.git("update-ref", "HEAD", repo.git("commit-tree", row[1], "-p", "HEAD", "-m", "Nest"))
    return repo


@pytest.mark.parametrize("command", ["ls", "show"])
@pytest.mark.parametrize(("depth", "width", "words"), [(101, 1, "over 100 deep"), (2, 60, "over 200,000 files")])
def test_a_tree_past_a_limit_is_refused(tmp_path, command, depth, width, words):
    assert words in nested(tmp_path / "memory", depth, width).memtui(command, status=2).stderr


def test_a_tree_at_the_limit_is_read(tmp_path):
    assert "0.md/" * 100 + "0.md" in nested(tmp_path / "memory", 100, 1).memtui("ls").stdout


def test_a_file_of_too_many_lines_is_not_taken_for_forgotten(tmp_path):
    repo = Repo.create(tmp_path / "memory", V1)
    repo.commit({"reference/db.md": "- a\n" * 100_001})
    shown = repo.memtui("show").stdout
    assert "1 file could not be compared" in shown and "over 100,000 lines and sentences" in shown
    assert "over 100,000 lines and sentences" in repo.memtui("check", status=1).stdout
