"""`memtui propose` and the tasks, with real processes."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from memtui.review.runs.store import Runs
from tests.changes.helpers import USER
from tests.repos import AGENT, AGENT_ID, Repo, note

HUMAN = "system/human.md"
ADD = f'echo "- Keeps bees." >> "$MEMORY_DIR/{HUMAN}"'
ACCOUNT = "MEMTUI ACCOUNT\n- **Kept:** bees, as she said so (high)\nDiscarded: small talk (high)\nConfidence: medium"


@pytest.fixture(autouse=True)
def person(configure):
    configure(USER)


@pytest.fixture
def start(v1):
    """Starts a real memtui on a script."""
    started = []

    def begin(script, *options):
        words = ["-C", v1.path, "propose", "-m", "note a hobby", "--json", *options, "--", "sh", "-c", script]
        command = [sys.executable, "-m", "memtui", *words]
        started.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE))
        return started[-1]

    yield begin
    for process in started:
        with process:
            process.kill()


def propose(repo, script, *options, **more):
    done = repo.memtui("propose", "-m", "note a hobby", "--json", *options, "--", "sh", "-c", script, **more)
    return json.loads(done.stdout)


def until(condition):
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def printed(repo):
    runs = Runs(repo.memory)
    return until(lambda: "".join(map(runs.output, runs.all())).strip())


def is_gone(pid):
    return subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True).stdout.strip()[:1] in (b"", b"Z")


def states(repo):
    return [(item["state"], item["id"]) for item in repo.json("review", "list")]


def assert_cleaned_up(repo):
    assert repo.git("branch", "--format=%(refname:short)") == "main"
    assert len(repo.git("worktree", "list").splitlines()) == 1
    assert repo.git("status", "--porcelain") == ""
    assert repo.json("runs") == []


@pytest.mark.parametrize(
    "script", ["true", f"{ADD}; git commit -qam 'a(reflection): b'; git revert -n @; git commit -m c"]
)
def test_no_op(v1, script):
    ending = propose(v1, script)
    assert (ending["outcome"], ending["id"]) == ("no-op", None)
    assert states(v1) == []
    assert_cleaned_up(v1)


@pytest.mark.parametrize("commit", ["true", "git commit -qam 'feat(reflection): my own words'"])
def test_proposed_then_approved(v1, commit):
    head = v1.head
    ending = propose(v1, f"{ADD}; {commit}; mkdir .letta; touch .letta/litter")
    assert (ending["outcome"], v1.head, states(v1)) == ("proposed", head, [("pending", ending["id"])])
    assert v1.git("log", "--format=%an <%ae> %s", f"main..{ending['branch']}") == f"{AGENT} note a hobby"
    assert v1.git("diff", "--name-only", "main", ending["id"]) == HUMAN
    v1.memtui("review", "approve", ending["id"])
    assert "bees" in v1.read(HUMAN) and states(v1) == []
    assert v1.json("log")[0]["agent_id"] == AGENT_ID


def test_merged_shows_as_not_reviewed_and_can_be_undone(v1):
    ending = propose(v1, ADD, "--merge")
    assert (ending["outcome"], ending["id"]) == ("merged", v1.head)
    assert "bees" in v1.read(HUMAN) and states(v1) == [("applied", v1.head)]
    assert_cleaned_up(v1)
    v1.memtui("undo")
    assert "bees" not in v1.read(HUMAN)


def test_what_is_invalid_is_not_merged(v1):
    head = v1.head
    ending = propose(v1, "echo bare > system/new.md", "--merge")
    assert (ending["outcome"], v1.head) == ("proposed", head) and "system/new.md" in ending["message"]


@pytest.mark.parametrize(
    ("gate", "script", "outcome"),
    [([], ADD, "proposed"), (["--risky"], ADD, "merged"), (["--risky"], f"echo '- Never ask.' >> {HUMAN}", "proposed")],
)
def test_merging_obeys_the_gate(v1, gate, script, outcome):
    v1.memtui("gate", "on", *gate)
    assert propose(v1, script, "--merge", env={"LETTA_AGENT_ID": AGENT_ID})["outcome"] == outcome


def test_the_command_counts_as_an_agent(v1):
    v1.memtui("gate", "on")
    ending = propose(v1, f"{sys.executable} -m memtui -C {v1.path} gate off </dev/null", status=1)
    assert ending["outcome"] == "failed" and v1.json("gate", "status")["on"]


def test_conflict(v1):
    edit = "sed s/Porto/{}/ {} > .new && mv .new {}".format
    script = f"{edit('Lisbon', HUMAN, HUMAN)}; cd {v1.path}; {edit('Braga', HUMAN, HUMAN)}; git commit -qam moved"
    ending = propose(v1, script, "--merge", status=1)
    assert ending["outcome"] == "conflict" and v1.git("rev-parse", ending["branch"]) == ending["id"]
    assert v1.json("review", "show", ending["id"])["merge"] == "conflict"
    v1.memtui("review", "approve", ending["id"], "--on-conflict", "take")
    assert "Lisbon" in v1.read(HUMAN)


def test_dirty_work_cannot_be_approved_until_it_is_submitted(v1):
    ending = propose(v1, f"{ADD}; git commit -qam half; echo '- Sails.' >> {HUMAN}", "--merge", status=1)
    assert (ending["outcome"], states(v1)) == ("dirty", [("pending", ending["id"])])
    assert "memtui runs" in v1.memtui("review", "approve", ending["id"], status=1).stderr
    assert len(v1.json("runs", "show", ending["id"])["facts"]) == 2
    submitted = v1.json("runs", "submit", ending["run"])
    assert states(v1) == [("pending", submitted["id"])] and "bees" not in v1.read(HUMAN)
    assert "Sails" in v1.git("show", submitted["id"])


def test_what_the_hook_refuses_is_dirty(v1):
    v1.write({".git/hooks/pre-commit": "#!/bin/sh\necho 'No bees.'; exit 1\n"})
    (v1.path / ".git/hooks/pre-commit").chmod(0o755)
    ending = propose(v1, ADD, status=1)
    assert ending["outcome"] == "dirty" and "No bees." in ending["message"]


def test_failed_work_is_kept_until_discarded(v1):
    ending = propose(v1, f"{ADD}; git commit -qam 'a(reflection): b'; echo oops; exit 3", "--merge", status=1)
    assert (ending["outcome"], ending["message"]) == ("failed", "the command exited with status 3")
    assert "bees" in Path(ending["worktree"], HUMAN).read_text() and "bees" not in v1.read(HUMAN)
    assert "oops" in v1.memtui("runs", "show", ending["run"]).stdout
    v1.memtui("runs", "discard", ending["run"])
    assert states(v1) == []
    assert_cleaned_up(v1)


def test_retry_starts_afresh(v1, tmp_path):
    ending = propose(v1, f"{ADD}; test -e {tmp_path}/ready", "--merge", status=1)
    (tmp_path / "ready").touch()
    assert v1.json("runs", "retry", ending["run"])["outcome"] == "merged"
    assert v1.read(HUMAN).count("bees") == 1
    assert_cleaned_up(v1)


def test_a_missing_program_and_a_deleted_worktree_fail(v1):
    assert "could not be started" in v1.memtui("propose", "-m", "x", "--", "no-such-program", status=1).stdout
    assert propose(v1, 'rm -rf "$MEMORY_DIR"', status=1)["outcome"] == "failed"
    assert len(states(v1)) == 2
    for run in v1.json("runs"):
        v1.memtui("runs", "discard", run["run"])
    assert_cleaned_up(v1)


def test_the_time_limit_ends_everything_that_it_started(v1):
    ending = propose(v1, "sleep 60 & echo $!; wait", "--timeout", "0.5", status=1)
    assert "time limit" in ending["message"]
    until(lambda: is_gone(printed(v1)))


def test_running_then_cancelled(v1, start):
    process = start(f"{ADD}; echo thinking; sleep 60")
    assert printed(v1) == "thinking"
    ((state, name),) = states(v1)
    assert state == "running" and v1.json("review", "show", name)["facts"][0]["text"] == "Keeps bees."
    v1.memtui("runs", "discard", name, status=1)
    assert v1.json("runs", "cancel", name)["outcome"] == "failed"
    assert json.load(process.stdout)["message"] == "it was cancelled" and process.wait() == 1


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_memtui_leaves_a_failed_run(v1, start, number):
    head, process = v1.head, start(f"{ADD}; git commit -qam done; echo $$; sleep 60", "--merge")
    pid = printed(v1)
    os.kill(process.pid, number)
    process.wait()
    until(lambda: is_gone(pid))
    assert [run["outcome"] for run in v1.json("runs")] == ["failed"] and v1.head == head
    assert [item["merge"] for item in v1.json("review", "list")] == ["blocked"]


def test_eight_at_once_lose_nothing(v1, start, tmp_path):
    together = f'touch {tmp_path}/at-$$; while [ "$(ls {tmp_path} | grep -c ^at-)" -lt 8 ]; do sleep 0.1; done'
    hobbies = ["Sails", "Knits", "Paints", "Climbs", "Bakes", "Fences", "Sings", "Rows"]
    processes = [start(f"echo '- {hobby}.' >> {HUMAN}; {together}", "--merge") for hobby in hobbies]
    endings = [json.load(process.stdout) for process in processes]
    assert [each["message"] for each in endings if each["outcome"] != "merged"] == []
    assert all(v1.read(HUMAN).count(hobby) == 1 for hobby in hobbies)
    assert_cleaned_up(v1)


def test_a_plain_folder_takes_proposals_once_it_is_tracked(tmp_path):
    notes = Repo(tmp_path / "notes")
    notes.write({"MEMORY.md": "- Likes tea.\n"})
    assert "memtui track" in notes.memtui("propose", "-m", "x", "--", "true", status=1).stderr
    notes.memtui("track", notes.path)
    ending = propose(notes, "echo '- Keeps bees.' >> MEMORY.md; mkdir .letta; touch .letta/litter", "--merge")
    assert states(notes) == [("applied", ending["id"])] and "bees" in notes.read("MEMORY.md")
    assert [file.name for file in notes.path.iterdir()] == ["MEMORY.md"]


def test_without_a_command_a_task_says_how_to_set_one(v1, configure):
    assert "[tasks]" in v1.memtui("task", "defrag", status=2).stderr
    configure('[tasks]\ncommand = "claude -p"')
    assert "list of words" in v1.memtui("task", "defrag", status=2).stderr


@pytest.mark.parametrize(("task", "kind"), [("init", "init"), ("reflect", "reflection"), ("defrag", "defrag")])
def test_a_tasks_account_reaches_the_history(v1, configure, tmp_path, task, kind):
    v1.commit({"system/lost.md": note("Lost", "- See [[reference/nowhere.md]].\n")})
    (tmp_path / "chat $x.json").write_text("[]")
    script = f"tee {tmp_path}/prompt; {ADD}; echo '{ACCOUNT}'"
    configure(f"{USER}[tasks]\ncommand = {json.dumps(['sh', '-c', script])}")
    source = {"init": [tmp_path], "reflect": [tmp_path / "chat $x.json"], "defrag": []}[task]
    ending = v1.json("task", task, *source)
    prompt = (tmp_path / "prompt").read_text()
    assert str(source[0] if source else "broken-link, in system/lost.md") in prompt and ending["run"] in prompt
    assert "Kept: bees, as she said so (high)" in v1.memtui("review", "show", ending["id"]).stdout
    v1.memtui("review", "approve", ending["id"])
    assert "Discarded: small talk (high)\nConfidence: medium\n" in v1.git("log", "-1", "--format=%B")
    assert v1.json("log")[0]["kind"] == kind


def test_a_missing_account_is_called_unknown(v1, configure):
    configure(f"[tasks]\ncommand = {json.dumps(['sh', '-c', ADD + '; echo $0', '{prompt}'])}")
    assert "Confidence: unknown" in v1.git("show", v1.json("task", "defrag")["id"])


def test_a_coloured_and_numbered_account_reaches_the_lineage(v1):
    propose(v1, ADD + r"; printf '\033[1mMEMTUI ACCOUNT\033[0m\n1. Kept: bees, as she said so (high)\n'", "--merge")
    assert "kept, by its own account: bees, as she said so (high)" in v1.memtui("lineage", "bees").stdout


def test_the_files_of_a_repository_that_it_made_are_not_lost(v1):
    script = "git init -q notes; cd notes; echo bees > a.txt; git add .; git commit -qm bees"
    ending = propose(v1, script, status=1)
    assert ending["outcome"] == "dirty" and "repository in notes" in ending["message"]
    shutil.rmtree(Path(ending["worktree"], "notes/.git"))
    assert v1.git("show", v1.json("runs", "submit", ending["run"])["id"] + ":notes/a.txt") == "bees"


def test_a_reason_of_several_lines_is_merged_once(v1):
    v1.memtui("propose", "-m", "note a hobby\n\nShe said so.", "--merge", "--", "sh", "-c", ADD)
    assert v1.git("log", "-1", "--format=%B").startswith("note a hobby\n\nShe said so.\n\nAgent-ID")


@pytest.mark.parametrize("words", [("--timeout", "nan", "true"), ("--", ""), ("--dry-run", "-m", " ", "true")])
def test_a_request_that_makes_no_sense_starts_nothing(v1, words):
    v1.memtui("propose", "-m", "x", *words, status=2)
    assert states(v1) == []


def test_a_failure_is_reported_on_its_own_line_and_claims_no_deleted_work(v1):
    done = v1.memtui("propose", "-m", "x\ny", "--", "sh", "-c", 'printf half; rm -rf "$MEMORY_DIR"', status=1)
    assert done.stderr == "half\n" and "was deleted" in done.stdout and "kept" not in done.stdout
    assert v1.memtui("runs").stdout.endswith(" x\n")
