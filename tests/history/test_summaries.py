"""A summary never claims a change that memtui could not see."""

from tests.repos import Repo, note


def test_a_missing_object_is_not_forgotten_facts(v1):
    v1.commit({"system/human.md": note("The person", "- Likes coffee.\n")})
    blob = v1.git("rev-parse", "HEAD:system/human.md")
    (v1.path / ".git" / "objects" / blob[:2] / blob[2:]).unlink()
    shown = v1.json("show")
    assert (shown["facts"], shown["summary"]) == ([], "1 file could not be compared")


def test_a_file_that_grew_too_large_is_not_forgotten_facts(v1):
    v1.commit({"reference/db.md": v1.read("reference/db.md") + "More.\n" * 800_000, "reference/new.md": "New.\n"})
    assert v1.json("show")["summary"] == "learned 1 (1 file could not be compared)"


def test_a_file_overwritten_with_binary_could_not_be_compared(v1):
    v1.commit({"reference/db.md": bytes(range(256))})
    assert v1.json("show")["summary"] == "1 file could not be compared"


def test_the_end_of_a_shallow_clone_is_told_from_the_first_commit(v1, tmp_path):
    v1.commit({"system/new.md": "New.\n"})
    for depth, is_cut in ((1, True), (2, False)):
        clone = Repo(tmp_path / f"depth-{depth}")
        v1.git("clone", "-q", f"--depth={depth}", v1.path.as_uri(), clone.path)
        assert ("shallow clone" in clone.json("show", f"HEAD~{depth - 1}")["summary"]) == is_cut
