"""A file keeps its permission bits through every kind of change, and is never more open on the way."""

import os
import sys

import pytest

from memtui.git import layers
from tests.changes.helpers import USER
from tests.git.writing import in_child, open_repo, tree_with
from tests.repos import Repo

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

FILES = {"MEMORY.md": "- Likes tea.\n", "db.md": "---\nname: db\ndescription: Jobs\n---\n- Runs nightly.\n"}
WHY = ("-m", "why", "-y")


def bits(repo, path):
    return (repo.path / path).stat().st_mode & 0o777


@pytest.fixture
def repo(tmp_path, configure):
    configure(USER)
    return Repo.create(tmp_path / "memory", FILES)


@pytest.mark.parametrize(("mode", "tracked"), [(0o600, False), (0o664, False), (0o750, False), (0o640, True)])
def test_through_replace_move_forget_and_undo(tmp_path, configure, mode, tracked):
    configure(USER)
    repo = Repo(tmp_path / "notes") if tracked else Repo.create(tmp_path / "memory")
    repo.write(FILES)
    (repo.path / "db.md").chmod(mode)
    for name in FILES:
        os.utime(repo.path / name, (1, 1))  # a fresh file would be waited for
    repo.memtui("track", repo.path) if tracked else repo.commit({})
    other = bits(repo, "MEMORY.md")
    for command, path in [
        (("replace", "nightly", "weekly", *WHY), "db.md"),
        (("mv", "db.md", "data/db.md", *WHY), "data/db.md"),
        (("rm", "data/db.md", *WHY), None),
        (("undo",), "data/db.md"),
        (("undo",), "db.md"),
        (("undo",), "db.md"),
    ]:
        repo.memtui(*command)
        assert (path and bits(repo, path), bits(repo, "MEMORY.md")) == (path and mode, other), command


def test_through_a_sync_that_moves_and_edits_it(repo, tmp_path):
    repo.git("clone", "-q", ".", tmp_path / "other")
    other = Repo(tmp_path / "other")
    other.git("config", "user.name", "Bo")
    other.git("config", "user.email", "bo@example.com")
    other.commit({"db.md": None, "data.md": FILES["db.md"] + "- Slow.\n", "MEMORY.md": "- Likes coffee.\n"})
    repo.git("remote", "add", "origin", other.path)
    (repo.path / "db.md").chmod(0o600)
    (repo.path / "MEMORY.md").chmod(0o640)
    repo.memtui("sync", *WHY)
    assert (bits(repo, "data.md"), bits(repo, "MEMORY.md")) == (0o600, 0o640)


def test_through_the_gates_steps(repo):
    (repo.path / "db.md").chmod(0o600)
    (repo.path / "MEMORY.md").chmod(0o664)
    opened, index = open_repo(repo), bits(repo, ".git/index")
    new = tree_with(repo, {"db.md": "a", "MEMORY.md": "b"})
    assert layers.swap_staged(opened, opened.tree_id(repo.head), new, with_files=True)
    assert layers.swap_file(opened, "db.md", b"a", b"c")
    assert [bits(repo, path) for path in ("db.md", "MEMORY.md", ".git/index")] == [0o600, 0o664, index]


def test_no_copy_is_open_to_others_at_any_step(repo):
    (repo.path / "db.md").chmod(0o600)
    exposed, looking = set(), []

    def look(event, _):
        if event in ("os.link", "os.rename", "os.chmod", "os.remove", "subprocess.Popen") and not looking:
            looking.append(True)
            for file in filter(os.path.isfile, repo.path.rglob("*")):
                way = [each for each in (file, *file.parents) if each.is_relative_to(repo.path)]
                if all(each.stat().st_mode & 0o055 for each in way) and b"- Runs" in file.read_bytes():
                    exposed.add(file)
            looking.clear()

    def work():
        sys.addaudithook(look)
        repo.memtui("mv", "db.md", "data/db.md", *WHY)
        assert not exposed

    assert in_child(work) == 0
