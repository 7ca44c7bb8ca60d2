"""Plants a secret, uses every store, erases, and looks for it without memtui's help."""

import base64
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from memtui.changes.open_memory import RUNNING_AS
from memtui.git.rewrite import OwnObjects
from memtui.review.ledger import Ledger
from memtui.state.drafts import Drafts
from memtui.state.erased import KnownText
from memtui.state.storage import Erased, cache_folder, data_folder
from tests.repos import Repo, invoke, memtui

SECRET = "fakeTulip4821pw"
LINE = f"- The router's password: {SECRET}\n"
START = "- Builds run nightly.\n"


def git(git_dir, *args, **options):
    return subprocess.run(["git", f"--git-dir={git_dir}", *args], capture_output=True, check=True, **options).stdout


def stored(text=SECRET):
    """The files of memtui's that hold the text, with git's objects inflated and base64 decoded."""
    found = []
    for path in (*data_folder().rglob("*"), *cache_folder().rglob("*")):
        if path.name == "objects":
            data = git(path.parent, "cat-file", "--batch-all-objects", "--batch")
        else:
            data = path.read_bytes() if path.is_file() else b""
        quoted = re.findall(rb'"((?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/=]{4})?)"', data)
        data += b"".join(base64.b64decode(each + b"==") for each in quoted if len(each.rstrip(b"=")) % 4 != 1)
        if text.lower().encode() in data.replace(b"\0", b"").lower():
            found.append(path)
    return found


def kept_by_memtui(repo):
    ids = repo.git("rev-list", "--objects", "--no-object-names", "--glob=refs/memtui/*", "--not", "--branches")
    return git(repo.path / ".git", "cat-file", "--batch", input=f"{ids}\n".encode()).decode(errors="replace")


def erase(folder, *args, text=SECRET, status=0):
    done = invoke("-C", folder, "erase", "-", "--json", *args, input=text + "\n", status=status)
    assert text not in done.stdout + done.stderr
    return json.loads(done.stdout)


def propose(repo, name, files, message="Learn"):
    repo.git("switch", "-qc", name)
    repo.commit(files, message)
    tip = repo.head
    repo.git("switch", "-q", "main")
    return tip


@pytest.fixture(autouse=True)
def person(home):
    (home / ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.org\n")
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def repo(tmp_path):
    made = Repo.create(tmp_path / "memory", {"MEMORY.md": START})
    made.git("config", "--remove-section", "letta")
    made.json("review", "list")
    return made


@pytest.fixture
def used(repo):
    """A memory whose secret has reached every store."""
    repo.commit({"MEMORY.md": START + LINE + "- Tea at four.\n"}, f"Note {SECRET}")
    [item] = repo.json("review", "list")
    repo.memtui("review", "approve", item["id"], "-m", f"{SECRET} is right")
    repo.memtui("pin", "router")
    propose(repo, "rejected", {"old.md": LINE})
    repo.memtui("review", "reject", "rejected")
    tip = propose(repo, "held", {"new.md": f"- Backups run weekly.\n- The key is {SECRET.upper()}\n"})
    Ledger(repo.memory).hold(tip, repo.head, None)
    repo.git("branch", "-qD", "rejected", "held")
    original = (repo.path / "MEMORY.md").read_bytes()
    Drafts(repo.memory.state_folder).start("MEMORY.md", repo.head, original, original.decode() + "- More.\n")
    (repo.memory.state_folder / "unheard-of").write_bytes(LINE.encode("utf-16"))
    repo.memtui("search", "--history", "router")
    assert {"operations.json", "review.json", "draft.json", "MEMORY.md"} <= {each.name for each in stored()}
    assert SECRET in kept_by_memtui(repo)
    return repo


def test_it_goes_from_every_store_and_does_not_come_back(used):
    leak = used.head
    result = erase(used.path, "-m", f"{SECRET} leaked")
    assert (result["still_stored"], result["id"]) == ([], used.head)
    assert leak in result["history"]["commits"] and result["history"]["branches"] == ["main"]
    assert used.git("rev-parse", "HEAD^") == leak and SECRET not in used.git("log", "-1")
    assert used.read("MEMORY.md") == START + LINE.replace(SECRET, "REDACTED") + "- Tea at four.\n"
    assert stored() == []
    for command in ("search --history router", "check", "review list", "ops", "forgotten", "status"):
        used.memtui(*command.split())
    assert stored() == [] and SECRET.lower() not in kept_by_memtui(used).lower()
    [draft] = Drafts(used.memory.state_folder).all()
    assert draft.read() == draft.original + b"- More.\n"
    [held] = used.json("review", "list")
    used.memtui("review", "approve", held["id"])
    assert used.read("new.md") == "- Backups run weekly.\n- The key is REDACTED\n"
    assert stored() == []
    used.git("fsck", "--strict")


def test_a_dry_run_changes_nothing_and_names_the_remote(used, tmp_path):
    used.git("clone", "-q", "--bare", ".", str(tmp_path / "remote.git"))
    used.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    used.git("fetch", "-q")
    before = stored(), used.head
    said = used.memtui("erase", SECRET, "--dry-run").stdout
    assert all(words in said for words in ("cannot be undone", used.head[:7], "also on origin", "rotate"))
    assert SECRET not in said and (stored(), used.head) == before


def test_undo_and_restore_do_not_bring_it_back(repo):
    repo.commit({"MEMORY.md": START + LINE})
    leak = repo.head
    assert "memtui erase" in repo.json("forget", "router")["warnings"][0]
    assert erase(repo.path)["id"] is None
    for command in (["undo"], ["redo"], ["restore", leak]):
        repo.memtui(*command)
        assert SECRET not in repo.read("MEMORY.md")
    assert "REDACTED" in repo.read("MEMORY.md") and stored() == []


def test_a_proposal_on_the_agents_branch_stays_and_is_not_kept(repo):
    tip = propose(repo, "router", {"MEMORY.md": START + LINE})
    assert "history still has it" in repo.json("review", "reject", "router")["warnings"][0]
    assert erase(repo.path)["history"] == {"commits": [tip], "branches": ["router"], "remotes": []}
    propose(repo, "again", {"other.md": LINE}, "Learn more")
    assert [item["branch"] for item in repo.json("review", "list")] == ["again"]
    repo.git("branch", "-qD", "router", "again")
    assert SECRET not in kept_by_memtui(repo)


def test_it_says_what_it_cannot_change(repo):
    repo.commit({"MEMORY.md": START + LINE, "busy.md": LINE, "blob.bin": b"\0" + SECRET.encode()})
    repo.write({"busy.md": LINE + "- More.\n", "loose.md": LINE})
    result = erase(repo.path)
    assert result["paths"] == ["MEMORY.md"] and set(result["left_out"]) == {"busy.md", "loose.md", "blob.bin"}


@pytest.mark.parametrize(("text", "why"), [(" ", "empty"), ("the", "only 3"), ("redact", "in a text's place")])
def test_a_harmful_text_is_refused(repo, text, why):
    assert why in repo.memtui("erase", text, status=1).stderr


def test_the_agent_cannot_erase(repo):
    assert "only a person" in repo.memtui("erase", SECRET, env={RUNNING_AS: "A <a@example.org>"}, status=1).stderr


def test_a_word_of_memtuis_own_leaves_its_records_whole(used):
    invoke("-C", used.path, "erase", "rejected")
    assert len(used.json("review", "list")) == 1


@pytest.fixture
def tracked(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "MEMORY.md").write_text(START + LINE)
    (folder / f"{SECRET}.md").write_text("- A name.\n")
    invoke("-C", folder, "ls")
    invoke("track", folder)
    invoke("-C", folder, "review", "list")
    (folder / f"{SECRET}.md").unlink()
    (folder / "MEMORY.md").write_text(START + LINE + "- Tea at four.\n")
    invoke("-C", folder, "forget", "Builds")
    invoke("-C", folder, "search", "--history", "router")
    git(next(data_folder().glob("tracked/*/git")), "gc", "-q")
    return folder


def check_tracked(folder):
    assert stored() == []
    git(next(data_folder().glob("tracked/*/git")), "fsck", "--strict")
    items = json.loads(invoke("-C", folder, "review", "list", "--json").stdout)
    assert [item["state"] for item in items] == ["applied"]
    invoke("-C", folder, "undo", "--on-conflict", "both")
    assert {*(folder / "MEMORY.md").read_text().splitlines()} >= {START.strip(), "- Tea at four."}
    invoke("-C", folder, "search", "--history", "router")
    assert stored() == []


def test_a_tracked_history_is_rewritten_and_still_works(tracked):
    said = invoke("-C", tracked, "erase", SECRET).stdout
    assert "finds it in nothing" in said and SECRET not in said
    check_tracked(tracked)


@pytest.mark.parametrize("step", ["move_refs", "drop_unreachable"])
def test_running_it_again_finishes_one_that_was_cut_short(tracked, monkeypatch, step):
    def stop(*_):
        raise OSError("stopped")

    with monkeypatch.context() as patch:
        patch.setattr(OwnObjects, step, stop)
        assert "run it again" in invoke("-C", tracked, "erase", SECRET, status=1).stderr
    assert erase(tracked)["still_stored"] == []
    check_tracked(tracked)


def test_a_copy_that_stays_is_reported(tracked):
    (tracked / "blob.bin").write_bytes(b"\0" + SECRET.encode())
    assert [Path(each).name for each in erase(tracked, status=1)["still_stored"]] == ["git"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_the_hash_finds_what_the_text_finds(tmp_path, encoding):
    known = KnownText("café on Elm Street")
    Erased(tmp_path).remember(known)
    assert "elm" not in (tmp_path / "erased.json").read_text().lower()
    for eraser in (known, Erased(tmp_path).eraser):
        assert eraser.data("> (Café on\r\n> elm street).".encode(encoding)) == "> (REDACTED).".encode(encoding)
        assert eraser.text(json.dumps("a café on Elm Street")) == '"a REDACTED"'
        assert eraser.text("café on Oak Street") == "café on Oak Street"


@pytest.mark.skipif(os.name != "posix", reason="modes")
def test_every_file_and_folder_is_for_the_owner_alone(used, tracked):
    for path in (data_folder(), *data_folder().rglob("*")):  # as an earlier release left them
        path.chmod(path.stat().st_mode | (0o055 if path.is_dir() else 0o044))
    memtui("-C", tracked, "forget", "Tea")
    paths = [data_folder(), cache_folder(), *data_folder().rglob("*"), *cache_folder().rglob("*")]
    assert [path for path in paths if path.stat().st_mode & 0o077] == []
    assert (tracked / "MEMORY.md").stat().st_mode & 0o777 == 0o644


@pytest.mark.skipif(os.name != "posix", reason="sh")
def test_a_failed_run_loses_it_and_can_still_be_submitted(repo):
    repo.memtui("propose", "-m", "Try", "--", "sh", "-c", f"echo '- Key {SECRET}' | tee -a MEMORY.md; exit 3", status=1)
    assert {"run.json", "output", "MEMORY.md"} <= {each.name for each in stored()}
    assert erase(repo.path)["still_stored"] == stored() == []
    [run] = repo.json("runs")
    repo.memtui("runs", "submit", run["id"])
    [item] = repo.json("review", "list")
    repo.memtui("review", "approve", item["id"])
    assert repo.read("MEMORY.md") == START + "- Key REDACTED\n"


def test_an_erased_text_is_masked_where_the_agents_history_shows_it(repo, tmp_path):
    text = "Elm Street 12"
    leak = repo.commit({"MEMORY.md": START + f"- She lives at {text} now.\n"})
    erase(repo.path, text=text)
    memtui("-C", repo.path, "export", "--html", tmp_path / "page.html")
    for shown in (memtui("-C", repo.path, "show", leak).stdout, (tmp_path / "page.html").read_text()):
        assert "She lives at" in shown and text not in shown


def test_an_erased_text_that_no_note_had_is_masked_too(repo, tmp_path):
    repo.commit({"run.py": f'connect("{SECRET}")\n'}, f"Connect with {SECRET}")
    erase(repo.path)
    memtui("-C", repo.path, "export", "--html", tmp_path / "page.html")
    for shown in (memtui("-C", repo.path, "log").stdout, (tmp_path / "page.html").read_text()):
        assert "Connect with" in shown and SECRET not in shown


def test_a_file_that_keeps_it_does_not_bring_it_into_the_measures(repo, monkeypatch):
    monkeypatch.setattr("memtui.memory.inventory.MANY_FILES", 0)
    repo.commit({"locked.md": f"---\ndescription: About {SECRET}\n---\n", "other.md": "- Tea.\n"})
    (repo.path / "locked.md").unlink()
    erase(repo.path)
    repo.git("checkout", "locked.md")
    repo.memtui("ls")
    assert list(cache_folder().glob("measures/*")) and stored() == []


@pytest.mark.parametrize(
    "files, command",
    [
        ({"a.md": "- The wifi password is hunter2.\n- Tea.\n"}, "forget wifi"),
        ({"a.md": "## Passwords\n\n- Gate: otter-93-kzq\n- Ask Ana.\n"}, "forget Gate"),
        ({".env": "MAIL=otter\n"}, "rm .env"),
    ],
)
def test_removing_whatever_is_masked_says_that_history_has_it(repo, files, command):
    repo.commit(files)
    assert "history still has it" in " ".join(repo.json(*command.split())["warnings"])


@pytest.mark.parametrize(
    "text, codec", [("улица Садовая", "cp1251"), ("北京市朝阳区", "gbk"), ("東京都千代田区", "cp932")]
)
def test_it_is_found_in_a_file_of_an_older_encoding(repo, text, codec):
    (repo.path / "old.md").write_bytes(f"- {text}.\n".encode(codec))
    repo.git("add", "old.md")
    repo.git("commit", "-qm", "Add")
    leak = repo.head
    assert erase(repo.path, text=text)["history"]["commits"] == [leak]
    assert (repo.path / "old.md").read_bytes() == b"- REDACTED.\n"
