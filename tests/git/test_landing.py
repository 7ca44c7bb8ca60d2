import errno
import os
import subprocess
import threading
import time
from functools import partial
from pathlib import Path

import pytest

from memtui import cancel
from memtui.git import landing_files
from memtui.git.commit import HookRefused, run_post_commit
from memtui.git.landing import HeadMoved, RetryMode, check_landable, land, recover
from memtui.git.location import locate
from memtui.git.obstacles import PathsInUse
from memtui.git.repository import Repository
from memtui.git.runner import GitError
from tests.git.writing import commit_with, eventually, hook, open_repo, state
from tests.repos import Repo

CHANGE = {"system/human.md": None, "people/ana.md": "Ana\n", "reference/db.md": "PostgreSQL 16\n"}


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "journal"


def assert_refused(repo, journal, error, match, change=CHANGE):
    old, new = commit_with(repo, change)
    before = state(repo)
    with pytest.raises(error, match=match):
        check_landable(open_repo(repo), change)
    with pytest.raises(error, match=match):
        land(open_repo(repo), old, new, journal, "memtui: test")
    assert state(repo) == before
    assert not list(journal.glob("*"))


def assert_lands(repo, journal, change=CHANGE):
    status = repo.git("--no-optional-locks", "status", "--porcelain")
    old, new = commit_with(repo, change)
    check_landable(open_repo(repo), change)
    land(open_repo(repo), old, new, journal, "memtui: a\nchange")
    assert (repo.head, repo.git("status", "--porcelain")) == (new, status)
    assert not list(journal.iterdir())
    assert not [path for path in state(repo) if path.endswith(".lock") or "memtui" in path]
    return old, new


def test_the_branch_index_and_files_move_and_the_agents_work_stays(v1, journal):
    v1.write({"system/persona.md": "staged", "added.md": "added", "intended.md": "later"})
    v1.git("add", "system", "added.md")
    v1.git("add", "-N", "intended.md")
    v1.write({"system/persona.md": "unstaged", "people/bo.md": "untracked"})
    old, new = commit_with(v1, CHANGE)
    work = v1.git("diff"), v1.git("diff", "--cached")
    land(open_repo(v1), old, new, journal, "memtui: a\nchange")
    assert (v1.head, v1.read("people/ana.md"), v1.read("people/bo.md")) == (new, "Ana\n", "untracked")
    assert (v1.git("diff"), v1.git("diff", "--cached")) == work
    for ref in ("HEAD", "main"):
        assert v1.git("reflog", "-1", "--format=%H %gs", ref) == f"{new} memtui: a change"
        assert v1.git("rev-parse", f"{ref}@{{1}}") == old
    v1.git("fsck", "--strict")


def test_it_rewinds_too(v1, journal):
    before = state(v1)
    old, new = assert_lands(v1, journal)
    land(open_repo(v1), new, old, journal, "back")
    assert {path for path, value in state(v1).items() if before.get(path, 0) != value} == {
        ".git/logs/HEAD",
        ".git/logs/refs/heads/main",
    }


def test_the_first_commit(tmp_path, journal):
    assert_lands(Repo.create(tmp_path / "new"), journal, {"a/b.md": "b"})


def test_files_and_folders_trade_places_and_any_name_will_do(v1, journal):
    v1.commit({"a": "file", os.fsdecode(b'"\xff\n*'): "odd"})
    change = {"a": None, "a/b": "b", "reference/db.md": None, "reference": "file", os.fsdecode(b'"\xff\n*'): "new"}
    assert_lands(v1, journal, change)
    assert_lands(v1, journal, {})


def test_a_packed_nested_branch_and_a_split_index(v1, journal):
    v1.git("checkout", "-q", "-b", "team/ana")
    v1.git("pack-refs", "--all")
    v1.git("config", "core.splitIndex", "true")
    v1.git("update-index", "--split-index")
    assert_lands(v1, journal)


def test_a_linked_work_tree(v1, journal, tmp_path):
    v1.git("worktree", "add", "-q", "-b", "side", str(tmp_path / "side"))
    side = Repo(tmp_path / "side")
    hook(v1, "pre-commit", "true")
    old, new = commit_with(side, CHANGE)
    land(open_repo(side), old, new, journal, "test")
    assert (v1.head, side.head, side.git("status", "--porcelain")) == (old, new, "")


def test_converted_line_ends_and_touched_files_are_not_uncommitted_work(v1, journal):
    v1.git("config", "core.autocrlf", "true")
    v1.commit({"reference/db.md": "one\r\ntwo\r\n"})
    os.utime(v1.path / "system/human.md", (1, 1))
    assert_lands(v1, journal)
    assert v1.read("reference/db.md") == "PostgreSQL 16\r\n"


def test_without_hard_links(v1, journal, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    assert_lands(v1, journal)


def test_a_memory_in_a_subfolder_guards_the_whole_checkout(v1, journal):
    inner = Repository(locate(v1.path / "system"))
    old, new = commit_with(v1, CHANGE)
    v1.write({"people/ana.md": "mine", "system/persona.md": "mine"})
    with pytest.raises(PathsInUse, match=r"in persona\.md;"):
        check_landable(inner, ["human.md", "persona.md"])
    with pytest.raises(PathsInUse, match=r"in people/ana\.md;"):
        land(inner, old, new, journal, "test")


@pytest.mark.parametrize(
    ("files", "command", "named"),
    [
        ({"reference/db.md": "unstaged"}, None, "reference/db.md"),
        ({"system/human.md": "unstaged"}, None, "system/human.md"),
        ({"reference/db.md": None}, None, "reference/db.md"),
        ({"reference/db.md": "PostgreSQL 16\n"}, "add -A", "reference/db.md"),
        ({"reference/db.md": "hidden"}, "update-index --assume-unchanged reference/db.md", "reference/db.md"),
        ({}, "update-index --chmod=+x reference/db.md", "reference/db.md"),
        ({}, "rm -q --cached system/human.md", "system/human.md"),
        ({"people/ana.md": "Ana\n"}, None, "people/ana.md"),
        ({"people/ana.md": "ignored", ".git/info/exclude": "people"}, None, "people/ana.md"),
        ({"people/ana.md/x": "ignored", ".git/info/exclude": "x"}, None, "people/ana.md/x"),
        ({"people": "ignored", ".git/info/exclude": "people"}, None, "people"),
    ],
)
def test_uncommitted_work_is_never_overwritten(v1, journal, files, command, named):
    v1.write(files)
    if command:
        v1.git(*command.split())
    assert_refused(v1, journal, PathsInUse, f"work in {named};")


def test_a_folder_where_a_tracked_file_was_is_uncommitted_work(v1, journal):
    v1.write({"reference/db.md": None, "reference/db.md/x": "mine"})
    assert_refused(v1, journal, PathsInUse, "reference/db.md")


@pytest.mark.parametrize("folder", ["people", "reference"])
def test_nothing_is_written_through_a_symlink(v1, journal, tmp_path, folder):
    (v1.path / folder).mkdir(exist_ok=True)
    (v1.path / folder).rename(tmp_path / "outside")
    (v1.path / folder).symlink_to(tmp_path / "outside")
    assert_refused(v1, journal, GitError, f"behind the symlink {folder}")


def test_a_detached_head_or_an_unfinished_merge_is_refused(v1, journal):
    v1.git("checkout", "-q", "--detach")
    assert_refused(v1, journal, GitError, "detached")
    v1.write({".git/MERGE_HEAD": v1.head})
    assert_refused(v1, journal, GitError, "merge is unfinished")


def test_a_bare_repository_is_refused(v1, tmp_path, journal):
    v1.git("clone", "-q", "--bare", ".", str(tmp_path / "bare"))
    with pytest.raises(GitError, match="bare"):
        land(open_repo(Repo(tmp_path / "bare")), v1.head, v1.head, journal, "test")


@pytest.mark.parametrize("folder", [".git", "system", "."])
def test_a_read_only_folder_is_refused(v1, journal, folder, monkeypatch):
    access = os.access  # root may write anywhere, whatever the mode says
    monkeypatch.setattr(os, "access", lambda path, mode: path != v1.path / folder and access(path, mode))
    assert_refused(v1, journal, GitError, "read-only")


def test_a_branch_that_moved_is_left_alone(v1, journal):
    old, new = commit_with(v1, CHANGE)
    v1.commit({"reference/db.md": "the agent's"})
    before = state(v1)
    for expected in (old, None):
        with pytest.raises(HeadMoved):
            land(open_repo(v1), expected, new, journal, "test")
    assert state(v1) == before


@pytest.mark.parametrize("name", ["index.lock", "HEAD.lock", "refs/heads/main.lock"])
def test_anothers_lock_is_waited_for_and_never_removed(v1, journal, name, monkeypatch):
    old, new = commit_with(v1, CHANGE)
    lock = v1.path / ".git" / name
    lock.touch()
    before = state(v1)
    scope = cancel.Scope()
    threading.Timer(0.05, scope.cancel).start()
    with scope.entered(), pytest.raises(cancel.Cancelled):
        land(open_repo(v1), old, new, journal, "test")
    with monkeypatch.context() as patch, pytest.raises(GitError, match=f"another git program .*{name}"):
        patch.setattr(landing_files, "_TIMEOUT_SECONDS", 0.01)
        land(open_repo(v1), old, new, journal, "test")
    assert state(v1) == before
    threading.Timer(0.08, lock.unlink).start()
    land(open_repo(v1), old, new, journal, "test")
    assert v1.head == new


def after(monkeypatch, owner, name, act, when=lambda *_: True):
    """Have the agent `act` once, just after that step of a landing."""
    step, acts = getattr(owner, name), [act]

    def then_act(*args, **options):
        step(*args, **options)
        if acts and when(*args):
            acts.pop()()

    monkeypatch.setattr(owner, name, then_act)


def test_a_file_that_the_agent_rewrites_at_the_last_moment_is_kept(v1, journal, monkeypatch):
    old, new = commit_with(v1, CHANGE)
    # The agent has the file open from before it is replaced, and writes after.
    with (v1.path / "reference/db.md").open("ab", buffering=0) as file:
        after(monkeypatch, landing_files.LandingFolder, "move", lambda: file.write(b"late\n"))
        with pytest.raises(PathsInUse, match=r"reference/db\.md"):
            land(open_repo(v1), old, new, journal, "test")
    assert (v1.head, v1.git("status", "--porcelain")) == (old, " M reference/db.md")
    assert v1.read("reference/db.md").endswith("at night.\nlate\n")


@pytest.mark.parametrize("path", [*CHANGE, "people", "people/ana.md/x"])
def test_what_the_agent_writes_between_the_check_and_the_lock_is_kept(v1, journal, monkeypatch, path):
    old, new = commit_with(v1, CHANGE)
    after(monkeypatch, landing_files.LandingFolder, "check_out", lambda: v1.write({path: "mine"}))
    with pytest.raises(PathsInUse):
        land(open_repo(v1), old, new, journal, "test")
    assert (v1.head, v1.read(path), v1.git("status", "--porcelain", "-uall")[3:]) == (old, "mine", path)


def test_what_the_agent_stages_between_the_check_and_the_lock_stays_staged(v1, journal, monkeypatch):
    old, new = commit_with(v1, CHANGE)
    v1.write({"added.md": "added"})
    after(monkeypatch, landing_files.LandingFolder, "check_out", lambda: v1.git("add", "added.md"))
    land(open_repo(v1), old, new, journal, "test")
    assert (v1.head, v1.git("status", "--porcelain")) == (new, "A  added.md")


@pytest.mark.parametrize("split", ["true", "false"])
def test_in_haste_it_lands_on_a_commit_to_other_files(v1, journal, monkeypatch, split):
    v1.git("config", "core.splitIndex", split)
    old, new = commit_with(v1, CHANGE)

    def work():
        v1.commit({"theirs.md": "theirs"})
        v1.write({"added.md": "added", "intended.md": "later"})
        v1.git("add", "added.md")
        v1.git("add", "-N", "intended.md")

    after(monkeypatch, landing_files.LandingFolder, "check_out", work)
    landed = land(open_repo(v1), old, new, journal, "test", retry=RetryMode.CATCH_UP)
    assert (v1.head, v1.git("status", "--porcelain")) == (landed, "A  added.md\n A intended.md")
    assert v1.git("show", "--format=%an %B", landed) == v1.git("show", "--format=%an %B", new)
    assert (v1.git("rev-parse", "HEAD~2"), v1.git("show", "HEAD:theirs.md")) == (old, "theirs")
    v1.git("fsck", "--strict")


@pytest.mark.parametrize("path", ["reference/db.md", "people", "people/ana.md/x"])
def test_no_haste_lands_on_a_commit_to_the_same_path(v1, journal, monkeypatch, path):
    old, new = commit_with(v1, CHANGE)
    after(monkeypatch, landing_files.LandingFolder, "check_out", lambda: v1.commit({path: "theirs"}))
    with pytest.raises(HeadMoved):
        land(open_repo(v1), old, new, journal, "test", retry=RetryMode.CATCH_UP)
    assert (v1.git("rev-parse", "HEAD~"), v1.git("status", "--porcelain")) == (old, "")


def test_an_old_index_that_a_late_commit_writes_back_is_mended(v1, journal, monkeypatch):
    old, new = commit_with(v1, CHANGE)
    write_back = partial(v1.git, "read-tree", old)
    after(
        monkeypatch, landing_files.LandingFolder, "unlock", write_back, lambda own, *locks: locks == (own.index_lock,)
    )
    land(open_repo(v1), old, new, journal, "test")
    assert (v1.head, v1.git("status", "--porcelain")) == (new, "")


def test_an_edit_in_the_second_of_the_last_commit_is_still_seen_afterwards(v1, journal):
    v1.git("config", "core.trustCtime", "false")
    file, index = v1.path / "system/persona.md", v1.path / ".git/index"
    os.utime(file, (1, 1))
    v1.git("add", "--all")
    file.write_text(file.read_text().swapcase())
    for each in (file, index):
        os.utime(each, (1, 1))
    assert_lands(v1, journal)
    assert v1.git("status", "--porcelain") == " M system/persona.md"


def test_no_program_is_started_while_a_lock_is_held(v1, journal, monkeypatch):
    hook(v1, "reference-transaction", "true")
    old, new = commit_with(v1, CHANGE)
    locks, start = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess,
        "Popen",
        lambda *args, **options: locks.append([*v1.path.rglob("*.lock")]) or start(*args, **options),
    )
    land(open_repo(v1), old, new, journal, "test")
    assert locks and not any(locks)


def test_line_ends_follow_rules_that_git_does_not_track(v1, journal):
    v1.write({"people/.gitattributes": "* eol=crlf\n"})
    old, new = commit_with(v1, CHANGE)
    land(open_repo(v1), old, new, journal, "test")
    assert (v1.path / "people/ana.md").read_bytes() == b"Ana\r\n"


def test_a_git_directory_on_another_file_system(v1, journal, monkeypatch):
    def within_one(step):
        def checked(source, target, **options):
            if (".git" in Path(source).parts) != (".git" in Path(target).parts):
                raise OSError(errno.EXDEV, os.strerror(errno.EXDEV))
            step(source, target, **options)

        return checked

    for name in ("link", "replace"):
        monkeypatch.setattr(os, name, within_one(getattr(os, name)))
    (v1.path / "reference/db.md").chmod(0o640)
    assert_lands(v1, journal)
    assert (v1.path / "reference/db.md").stat().st_mode & 0o777 == 0o640


def test_the_reference_transaction_hook_is_heard(v1, journal, tmp_path):
    hook(v1, "reference-transaction", f"echo $1 $(cat) >> {tmp_path}/heard")
    old, new = assert_lands(v1, journal)
    heard = (tmp_path / "heard").read_text().splitlines()
    assert heard == [f"{stage} {old} {new} refs/heads/main" for stage in ("prepared", "committed")]
    hook(v1, "reference-transaction", "echo frozen; false")
    before = state(v1)
    with pytest.raises(HookRefused, match="frozen"):
        land(open_repo(v1), new, old, journal, "test")
    assert state(v1) == before


def test_post_commit_runs_in_the_checkout_and_may_fail_or_work_on(v1, tmp_path):
    wait = f"for i in $(seq 500); do test -e {tmp_path}/go && break; sleep 0.02; done"
    hook(v1, "post-commit", f"({wait}; echo pushing; echo $PWD $(git symbolic-ref HEAD) > {tmp_path}/ran) &\nfalse")
    start = time.monotonic()
    run_post_commit(open_repo(v1))
    assert time.monotonic() - start < 1.5
    (tmp_path / "go").touch()
    eventually(lambda: (tmp_path / "ran").exists() and (tmp_path / "ran").read_text())
    assert (tmp_path / "ran").read_text() == f"{v1.path} refs/heads/main\n"


@pytest.mark.parametrize("record", ["", '{"token": "a', "[]"])
def test_an_unfinished_journal_proves_no_lock_ours(v1, journal, record):
    Repo(journal).write({"landing.json": record})
    v1.write({".git/index.lock": ""})
    before = state(v1)
    recover(open_repo(v1), journal)
    assert state(v1) == before
    assert not list(journal.iterdir())
