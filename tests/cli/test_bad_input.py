import pytest

from tests import awkward
from tests.repos import invoke

COMMANDS = ("ls", "prompt", "log", "show")


def refusal(*args, status=2):
    [line] = invoke(*args, status=status).stderr.splitlines()
    return line


@pytest.mark.parametrize("command", [*COMMANDS, "open"])
def test_what_is_no_memory_is_refused_in_one_line(tmp_path, command):
    assert refusal("-C", tmp_path / "gone", command) == f"memtui: {tmp_path}/gone does not exist"
    assert "no folder or agent is called '␛[2J'" in refusal("-C", "\x1b[2J", command)
    (tmp_path / ".git").mkdir()
    assert "cannot open the git repository" in refusal("-C", tmp_path, command)


def test_no_commits(tmp_path):
    repo = awkward.empty(tmp_path)
    assert (repo.json("ls")["files"], repo.json("log"), repo.memtui("prompt").stdout) == ([], [], "")
    assert "no commits yet" in refusal("-C", repo.path, "show")


@pytest.mark.parametrize("make", [awkward.bare, awkward.read_only, awkward.detached, awkward.mid_merge])
def test_an_unusual_repository_reads_as_its_last_commit(tmp_path, make):
    repo = make(tmp_path)
    assert len(repo.json("ls")["files"]) == 4
    assert "  - Never deploy on a Friday.\n</rules>" in repo.memtui("prompt").stdout
    assert [commit["kind"] for commit in repo.json("log")] == ["agent", "init"]
    assert [fact["text"] for fact in repo.json("show")["facts"]] == ["Rules", "Never deploy on a Friday."]


def test_a_shallow_clone_says_where_history_ends(tmp_path):
    repo = awkward.shallow(tmp_path)
    assert "shallow clone" in repo.memtui("log").stderr
    assert "shallow clone" in refusal("-C", repo.path, "show", "HEAD~")


def test_a_missing_file_is_named_and_the_rest_is_shown(tmp_path):
    repo = awkward.missing_blob(tmp_path)
    files = {file["path"]: file for file in repo.json("ls")["files"]}
    assert "missing" in files["system/human.md"]["not_text"]
    assert "careful assistant" in repo.memtui("prompt").stdout
    assert "missing" in repo.memtui("show", "HEAD~").stdout


def test_a_missing_commit_is_named(tmp_path):
    repo = awkward.missing_parent(tmp_path)
    parent = repo.git("cat-file", "-p", "HEAD").split()[3]
    assert len(repo.json("ls")["files"]) == 4
    for command in ("log", "show"):
        assert parent[:12] in refusal("-C", repo.path, command, status=1)


def test_odd_files(tmp_path):
    repo = awkward.odd_files(tmp_path)
    files = {file["path"]: file for file in repo.json("ls")["files"]}
    kinds = {"photo.png": "binary", "huge.md": "too large", "system/link.md": "symlink", "vendor": "submodule"}
    assert {path for path, file in files.items() if file["not_text"]} == set(kinds)
    for path, kind in kinds.items():
        assert kind in files[path]["not_text"]
    descriptions = {
        "utf16.md": "Wide",
        "system/crlf.md": "Windows",
        "system/bom.md": "Marked",
        "system/unclosed.md": "",
    }
    assert {path: files[path]["description"] for path in descriptions} == descriptions
    facts = {fact["text"] for fact in repo.json("show")["facts"]}
    assert facts >= {"Zoë likes tea.", "Saved on Windows.", "Starts with a mark.", "Still readable."}
    for command in COMMANDS:
        assert awkward.OUTSIDE not in repo.memtui(command).stdout


def test_escapes_are_shown_as_text_and_the_token_never(tmp_path):
    repo = awkward.hostile(tmp_path)
    for command in ("ls", "log", "show"):
        text, as_json = repo.memtui(command).stdout, repo.memtui(command, "--json").stdout
        assert awkward.HOSTILE_SHOWN in text
        assert not awkward.RAW & set(text + as_json)
        assert awkward.SECRET not in text + as_json
    assert repo.json("log")[0]["subject"] == awkward.HOSTILE


@pytest.mark.parametrize("command", ["log", "review list", "search Porto"])
def test_a_missing_commit_is_named_with_the_way_to_learn_more(v1, command):
    lost = v1.head
    for number in range(3):
        v1.commit({f"{number}.md": "Text.\n"})
    (v1.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    assert refusal("-C", v1.path, *command.split(), status=1) == (
        f"memtui: git object {lost[:12]} of the history is missing or damaged; `git fsck` tells more"
    )
