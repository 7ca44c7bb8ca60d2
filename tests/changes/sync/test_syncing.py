"""Sync against real bare remotes."""

import pytest

from memtui.errors import MemtuiError
from memtui.service.sync import SyncAgain
from memtui.state.drafts import Drafts
from tests.repos import V1, invoke, note

NEW = {"reference/new.md": note("New", "- Something new.\n")}


def test_pushing_sends_only_the_branch_and_needs_no_name(world, configure):
    configure("")
    here = world.here
    head = here.commit(NEW)
    here.git("update-ref", "refs/memtui/keep/1", head)
    here.git("branch", "side")
    here.git("tag", "-am", "tag", "v1")
    for setting in ("remote.origin.mirror true", "push.followTags true", "remote.origin.push +refs/*:refs/*"):
        here.git("config", *setting.split())
    assert "Pushed 1 commit to origin/main." in here.memtui("sync").stdout
    assert world.remote.git("for-each-ref", "--format=%(refname) %(objectname)") == f"refs/heads/main {head}"
    assert "Already in sync" in here.memtui("sync").stdout


def test_a_fast_forward_takes_even_invalid_files_and_keeps_the_agents_work(world, configure):
    configure("")
    world.there.git("push", "-q", "origin", "main:side")
    theirs = world.publish({"system/bad.md": "no frontmatter\n"})
    world.here.git("config", "remote.origin.fetch", "+refs/heads/main:refs/remotes/origin/main")
    world.here.write(NEW)
    report = world.here.json("sync")
    assert (report["id"], report["incoming"][0]["id"], report["outgoing"]) == (theirs, theirs, [])
    assert world.here.git("status", "--porcelain") == "?? reference/new.md"
    assert world.here.git("rev-parse", "origin/side")


def test_uncommitted_work_in_the_way_stops_it_before_the_push(world):
    world.diverge()
    world.here.write({"system/human.md": "half written"})
    assert "uncommitted work in system/human.md" in world.refused()


def test_a_merge_joins_neighbouring_facts_and_is_pushed_before_it_lands(world):
    ours, theirs = world.diverge()
    world.hook(world.remote, "pre-receive", f"cat {world.here.path}/.git/refs/heads/main > {world.folder}/seen")
    world.here.memtui("sync", "-m", "catch up")
    world.assert_in_sync()
    assert (world.folder / "seen").read_text().strip() == ours
    assert "black tea.\n- Lives in Lisbon" in world.here.read("system/human.md")
    assert world.here.git("log", "-1", "--format=%P %an %cn %s") == f"{ours} {theirs} Ana Ana catch up"
    assert [each["action"] for each in world.here.json("ops")] == ["sync"]
    assert "nothing to undo" in world.here.memtui("undo", status=1).stderr


def test_a_dry_run_only_fetches_and_a_merge_needs_a_name(world, configure):
    configure("")
    ours, theirs = world.diverge()
    assert "black tea" in world.here.memtui("sync", "--dry-run").stdout
    assert (world.here.head, world.remote.head, world.here.json("ops")) == (ours, theirs, [])
    assert "needs your name" in world.refused()


def test_a_conflict_is_answered_outside_the_checkout(world):
    world.here.commit(world.edit("Porto", "Lisbon"))
    world.publish(world.edit("Porto", "Braga"))
    assert "Conflict in system/human.md" in world.refused()
    world.here.memtui("sync", "--on-conflict", "keep")
    world.assert_in_sync()
    assert "Lisbon" in world.remote.git("show", "main:system/human.md")


def test_a_merge_carries_bytes_modes_moves_and_deletions(world):
    world.here.commit(world.edit("15", "16"))
    world.there.git("mv", "reference/db.md", "reference/database.md")
    world.there.write({"skills/a/run.sh": "#!/bin/sh\r\n", "skills/a/logo.png": b"\0\xff", "system/human.md": None})
    (world.there.path / "skills/a/run.sh").chmod(0o755)
    theirs = world.publish({"skills/a/SKILL.md": note("A skill", "Run it.\n", "a")})
    world.here.memtui("sync")
    world.assert_in_sync()
    assert world.here.git("diff", "--numstat", theirs) == "1\t1\treference/database.md"


def test_an_invalid_merge_is_refused(world):
    world.here.commit(NEW)
    world.publish({"system/bad.md": "no frontmatter\n"})
    said = world.refused()
    assert "system/bad.md" in said
    assert "git pull --rebase" in said


@pytest.mark.parametrize(("side", "hook"), [("here", "pre-commit"), ("here", "pre-push"), ("remote", "pre-receive")])
def test_a_refusal_is_shown_in_its_own_words_and_no_merge_lands(world, side, hook):
    world.diverge()
    world.hook(getattr(world, side), hook, "echo 'Most files: 3' >&2; exit 1")
    assert "Most files: 3" in world.refused()


def test_a_rewritten_remote_is_refused_each_time_until_the_advice_is_followed(world):
    world.publish(NEW)
    world.here.git("pull", "-q")
    world.remote.git("update-ref", "refs/heads/main", "main~")
    assert "was rewritten" in world.refused()
    said = world.refused()
    for command in said.split("`")[1].split(" && "):
        world.here.git(*command.split()[1:])
    assert "Already in sync" in world.here.memtui("sync").stdout


def test_a_rewrite_is_noticed_in_a_fresh_clone_that_someone_else_fetched(world):
    world.publish(NEW)
    world.remote.git("clone", "-q", ".", world.folder / "fresh")
    world.here.path = world.folder / "fresh"
    world.there.git("commit", "-q", "--amend", "-m", "reworded")
    world.there.git("push", "-qf")
    world.here.git("fetch", "-q")
    assert "was rewritten" in world.refused()


def test_an_unrelated_remote_is_refused_each_time(world):
    world.there.git("commit", "-q", "--amend", "-m", "another beginning")
    world.there.git("push", "-qf")
    assert all("shares no history" in world.refused() for _ in range(2))


def test_a_rewind_during_the_preview_is_not_pushed_over(world):
    world.publish(NEW)
    world.here.git("pull", "-q")
    world.here.commit(world.edit("Porto", "Lisbon"))
    finish = world.preview()
    world.remote.git("update-ref", "refs/heads/main", "main~")
    with pytest.raises(MemtuiError, match="was rewritten"):
        finish()


def test_a_renamed_branch_is_not_brought_back(world):
    world.remote.git("branch", "-m", "main", "trunk")
    assert "no longer has the branch main" in world.refused()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("remote remove origin", "git remote add origin URL"),
        ("checkout -q --detach", "HEAD is detached"),
        ("remote set-url origin ../nowhere", "git remote set-url origin URL"),
    ],
)
def test_nothing_to_sync_with(world, command, words):
    world.here.git(*command.split())
    assert words in world.refused()
    world.here.memtui("status")


def test_a_folder_of_a_larger_repository_is_not_synced(world):
    world.here.git("config", "--remove-section", "letta")
    world.here.commit(dict.fromkeys(V1) | {"notes/MEMORY.md": "- A fact.\n"})
    assert "one folder of" in invoke("-C", world.here.path / "notes", "sync", status=1).stderr


def test_the_first_push_to_an_empty_remote_and_the_first_fetch_into_an_empty_clone(world, v1):
    v1.git("init", "-q", "--bare", "-b", "main", "../empty.git")
    v1.git("clone", "-q", "../empty.git", world.folder / "clone")
    v1.git("remote", "add", "origin", "../empty.git")
    assert [v1.json("status")[key] for key in ("ahead", "last_fetch", "live")] == [None, None, False]
    v1.memtui("sync")
    assert [v1.json("status")[key] for key in ("upstream", "ahead", "live")] == ["origin/main", 0, True]
    world.here.path = world.folder / "clone"
    assert world.here.json("sync")["id"] == v1.head


def at(moment, action):
    """A progress callback that acts once, on the first line that starts with `moment`."""
    pending = [action]
    return lambda line: line.startswith(moment) and pending and pending.pop()()


@pytest.mark.parametrize("moment", ["Fetching", "Committing", "Pushing"])
def test_the_agent_commits_meanwhile(world, moment):
    commits = list(world.diverge())
    world.preview()(at(moment, lambda: commits.append(world.here.commit(NEW))))
    world.assert_in_sync()
    assert len(commits) == 3
    assert set(commits) <= set(world.remote.git("rev-list", "main").split())
    assert "black tea.\n- Lives in Lisbon" in world.here.read("system/human.md")


def test_the_remote_moves_meanwhile_with_the_same_result(world):
    world.diverge()
    assert "Merged 2 commits" in world.preview()(at("Pushing", lambda: world.publish({})))
    world.assert_in_sync()


def test_the_remote_moves_meanwhile_with_another_result(world):
    ours, _ = world.diverge()
    with pytest.raises(SyncAgain, match="sync again"):
        world.preview()(at("Pushing", lambda: world.publish(NEW)))
    assert (world.here.head, world.remote.head) == (ours, world.there.head)


def test_a_merge_that_was_pushed_but_cannot_land_arrives_with_the_next_sync(world):
    world.diverge()
    with pytest.raises(SyncAgain, match="the merge is on origin/main"):
        world.preview()(at("Pushing", lambda: world.here.write({"system/human.md": "half written"})))
    assert world.here.read("system/human.md") == "half written"
    world.here.git("checkout", ".")
    assert "Took 2 commits" in world.here.memtui("sync").stdout
    world.assert_in_sync()


def test_status_reads_and_changes_nothing(world):
    world.diverge()
    world.here.git("fetch", "-q")
    world.here.write(NEW | {".git/MERGE_HEAD": world.here.head})
    Drafts(world.here.memory.state_folder).start("system/human.md", None, None, "draft")
    before = world.here.fingerprint()
    report = world.here.json("status")
    assert report.pop("last_fetch")
    assert report.pop("reflection")["trigger"] == "step-count"
    assert report == {
        **{"branch": "main", "remote": "origin", "upstream": "origin/main", "ahead": 1, "behind": 1, "live": False},
        **{"uncommitted": list(NEW), "unfinished": "merge", "drafts": ["system/human.md"], "unrecorded": None},
        "gate": {"on": False, "mode": "off", "trouble": None},
    }
    assert "origin/main: 1 ahead, 1 behind" in world.here.memtui("status").stdout
    assert world.here.fingerprint() == before
