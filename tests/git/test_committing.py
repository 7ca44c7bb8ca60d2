import os
import subprocess
import threading
import time

import pytest

from memtui import cancel
from memtui.git.commit import HookRefused, create_commit
from memtui.git.location import locate
from memtui.git.objects import EXECUTABLE, FILE, SYMLINK, Entry, Person, blob_id
from memtui.git.processes import is_alive
from memtui.git.repository import Repository
from memtui.git.runner import GitError
from memtui.git.trees import write_tree
from tests.git.writing import ANA, eventually, hook, open_repo, state, tree_with
from tests.repos import Repo

BOT = Person("Reflection", "bot@example.com")


@pytest.fixture
def commit(v1, tmp_path):
    def commit(message="why\n", parents=None, **options):
        tree = tree_with(v1, {"system/new.md": "new\n"})
        parents = [v1.head] if parents is None else parents
        return create_commit(open_repo(v1), tree, parents, message, BOT, ANA, tmp_path / "scratch", **options)

    return commit


def message_of(repo, commit_id):
    return open_repo(repo).read(commit_id).partition(b"\n\n")[2].decode()


def test_a_tree_is_the_one_git_would_write(v1):
    v1.commit({"a/b": "1", "c": "2", os.fsdecode(b"caf\xe9/old"): "3"})
    changes = {"a/b": None, "c": None, "reference/db.md": None, "a.md": "x", "c/d": "y", "c-d": "\r\n", "é\n": ""}
    changes |= {os.fsdecode(b"caf\xe9/\xff.md"): b"\xff"}
    tree = tree_with(v1, {**changes, "a": "now a file", "never/there": None})
    v1.write(changes)
    (v1.path / "a").rmdir()
    v1.commit({"a": "now a file"})
    assert tree == v1.git("rev-parse", "HEAD^{tree}")


def test_paths_are_relative_to_the_location_and_bytes_and_modes_are_kept(v1):
    v1.commit({".gitattributes": "* text\n"})
    data = b"one\r\ntwo\r\n"
    changes = {"run": Entry(blob_id(data), EXECUTABLE), "link": Entry(blob_id(data), SYMLINK), "human.md": None}
    tree = write_tree(Repository(locate(v1.path / "system")), v1.head, changes, {blob_id(data): data})
    raw = [line.split() for line in v1.git("diff-tree", "-r", "HEAD", tree).splitlines()]
    assert [(line[1], line[-1]) for line in raw] == [
        ("000000", "system/human.md"),
        ("120000", "system/link"),
        ("100755", "system/run"),
    ]
    assert v1.git("cat-file", "-s", f"{tree}:system/run") == str(len(data))


@pytest.mark.parametrize(
    "path", ["", "/a", "a/", "a//b", "../a", "a/./b", ".git/config", "a/.GIT/b", "a\0b", "system", "system/human.md/a"]
)
def test_a_path_that_git_cannot_hold_is_refused(v1, path):
    with pytest.raises(GitError, match="cannot"):
        tree_with(v1, {path: "x"})


def test_a_missing_blob_is_refused(v1):
    with pytest.raises(GitError, match="missing"):
        write_tree(open_repo(v1), v1.head, {"a": Entry("1" * 40, FILE)}, {})


@pytest.mark.parametrize("hooked", [False, True])
def test_a_commit_has_what_was_given_and_changes_nothing(v1, commit, hooked, tmp_path):
    if hooked:
        hook(v1, "commit-msg", "true")
    hook(v1, "post-commit", f"touch {tmp_path}/ran")
    before = state(v1)
    message = "# kept  \n\n\n\nnaïve, with no last line end"
    made = commit(message)
    assert v1.git("show", "-s", "--format=%an %ae|%cn %ce|%P", made) == (
        f"Reflection bot@example.com|Ana ana@example.com|{v1.head}"
    )
    assert message_of(v1, made) == message
    assert state(v1) == before
    assert not (tmp_path / "ran").exists()
    assert not list(tmp_path.glob("scratch/*"))


def test_hooks_see_the_commit_in_the_making(v1, commit, tmp_path):
    v1.write({"system/staged.md": "the agent's"})
    v1.git("add", "-A")
    seen = "git rev-parse HEAD; git diff --cached --name-only; cat system/new.md; echo $GIT_AUTHOR_NAME $APPROVED"
    hook(v1, "pre-commit", f"({seen}; git config letta.agentId | cut -c1-5) > {tmp_path}/seen")
    hook(v1, "prepare-commit-msg", 'echo "Source: $2" >> "$1"')
    hook(v1, "commit-msg", 'echo "Checked: yes" >> "$1"', shebang="")
    made = commit("why", hook_env={"APPROVED": "1"})
    assert (tmp_path / "seen").read_text().splitlines() == [v1.head, "system/new.md", "new", "Reflection 1", "agent"]
    assert message_of(v1, made) == "why\nSource: message\nChecked: yes\n"


def test_files_are_checked_out_only_for_a_hook_that_reads_them(v1, commit):
    hook(v1, "pre-commit", "# index only\ngit show :system/new.md && test ! -e system")
    commit(index_only_hook=lambda script: b"index only" in script)
    hook(v1, "commit-msg", "true")
    with pytest.raises(HookRefused):
        commit(index_only_hook=lambda script: b"index only" in script)


def test_what_a_hook_stages_is_committed(v1, commit):
    hook(v1, "pre-commit", "echo tidy > system/new.md; git add system/new.md")
    assert v1.git("show", f"{commit()}:system/new.md") == "tidy"


@pytest.mark.parametrize("name", ["pre-commit", "prepare-commit-msg", "commit-msg"])
def test_a_refusal_is_in_the_hooks_words(v1, commit, name, tmp_path):
    hook(v1, name, "echo Frontmatter is missing; echo '  in new.md' >&2; exit 3")
    with pytest.raises(HookRefused, match=f"{name} hook refused this change:\nFrontmatter is missing\n  in new.md$"):
        commit()
    assert not list(tmp_path.glob("scratch/*"))
    (v1.path / ".git/hooks" / name).chmod(0o644)
    commit()


def test_a_relative_hooks_path_is_the_checkouts(v1, commit):
    hook(v1, "pre-commit", "echo untracked; false")
    (v1.path / ".git/hooks").rename(v1.path / "it's $my hooks")
    v1.git("config", "core.hooksPath", "it's $my hooks")
    with pytest.raises(HookRefused, match="untracked"):
        commit()


def test_root_and_merge_commits(v1, commit):
    hook(v1, "pre-commit", "git diff --cached --name-only | grep new.md")
    root = commit(parents=[])
    assert v1.git("show", "-s", "--format=%P", root) == ""
    hook(v1, "pre-commit", f"test $(git rev-parse MERGE_HEAD) = {root}")
    assert v1.git("show", "-s", "--format=%P", commit(parents=[v1.head, root])) == f"{v1.head} {root}"


def test_signing_settings_hold(v1, commit, tmp_path):
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    (tmp_path / "signers").write_text(f"{ANA.email} {key.with_suffix('.pub').read_text()}")
    settings = {"commit.gpgsign": "yes", "gpg.format": "ssh", "gpg.ssh.allowedSignersFile": tmp_path / "signers"}
    for name, value in {**settings, "user.signingkey": key}.items():
        v1.git("config", "--global", name, str(value))
    v1.git("verify-commit", commit())
    key.unlink()
    key.with_suffix(".pub").unlink()
    with pytest.raises(GitError, match="key"):
        commit()


def test_cancelling_stops_the_hook_and_its_children(v1, commit, tmp_path):
    hook(v1, "pre-commit", f"sleep 30 & echo $! > {tmp_path}/draft; mv {tmp_path}/draft {tmp_path}/pid; wait")
    scope = cancel.Scope()
    threading.Thread(target=lambda: (eventually((tmp_path / "pid").exists), scope.cancel())).start()
    with scope.entered(), pytest.raises(cancel.Cancelled):
        commit()
    status = ["ps", "-o", "stat=", "-p", (tmp_path / "pid").read_text().strip()]
    eventually(lambda: subprocess.run(status, capture_output=True).stdout.strip()[:1] in (b"", b"Z"))
    assert not list(tmp_path.glob("scratch/*"))


def test_only_a_dead_process_loses_its_scratch_folder(v1, commit, tmp_path):
    gone = subprocess.Popen(["true"])
    gone.wait()
    assert not is_alive(gone.pid)
    for name in (f"commit-{gone.pid}-a", f"commit-{os.getpid()}-b", "draft"):
        (tmp_path / "scratch" / name).mkdir(parents=True)
    hook(v1, "pre-commit", "true")
    commit()
    assert {path.name for path in tmp_path.glob("scratch/*")} == {f"commit-{os.getpid()}-b", "draft"}


def test_a_thousand_changes_in_a_large_tree_are_quick(tmp_path):
    repo = Repo.create(tmp_path / "big")
    opened = open_repo(repo)
    tree = tree_with(repo, {f"friends/{number}.md": "x" for number in range(10_000)})
    base = create_commit(opened, tree, [], "start", ANA, ANA, tmp_path)
    entry = Entry(blob_id(b"x"), FILE)
    changes = {f"friends/{n}.md": None for n in range(1000)} | {f"{n}.md": entry for n in range(1000)}
    start = time.process_time()
    write_tree(opened, base, changes, {})
    assert time.process_time() - start < 0.5
