"""A repository that somebody else configured: reading it runs nothing, and its names are never options."""

import os

import pytest

from memtui.git import runner
from tests.changes.helpers import USER
from tests.git.writing import hook
from tests.repos import V1, Repo, invoke, note
from tests.review.reflecting import DB, HUMAN, adding, changing, propose, reflect
from tests.ui.driver import running

PROGRAMS = (
    *("core.fsmonitor", "core.pager", "core.editor", "core.askPass", "core.sshCommand", "core.alternateRefsCommand"),
    *("pager.log", "pager.status", "diff.external", "diff.theirs.textconv", "diff.theirs.command"),
    *("merge.theirs.driver", "gpg.program", "gpg.ssh.program", "credential.helper", "remote.origin.uploadpack"),
)
SWITCHES = {
    **dict.fromkeys(("log.showSignature", "commit.gpgSign", "status.submoduleSummary", "submodule.recurse"), "true"),
    **{"format.pretty": "%G?", "log.diffMerges": "remerge", "extensions.worktreeConfig": "true"},
}
HOOKS = ("reference-transaction", "post-index-change", "pre-commit", "post-commit", "post-checkout", "pre-auto-gc")
# Each filter is declared in a way of its own: its name, and the file in the git directory that has it.
FILTERS = {
    "plain": "config",
    "a=b": "config",
    "": "config",
    "caf\udce9": "config",
    "included": "included",
    "conditional": "conditional",
    "worktree": "config.worktree",
}
READING = (
    *("ls", "ls --at HEAD~1", "prompt", "log", f"log {HUMAN}", "log reference", "show", "show HEAD~1", "status", "ops"),
    *("search tea", "search --history Porto", "lineage Lisbon", "forgotten", "compare HEAD~2 HEAD", "branch"),
    *("review list", "gate status", "check", "growth", "runs list", "agents", "fates HEAD", "export --html page.html"),
    *("rm reference --dry-run", "replace Backups Copies --dry-run", "revert HEAD~1 --dry-run"),
)


class Stranger(Repo):
    """Every program that it names only leaves a file of that name in `ran`."""

    def arm(self, folder):
        self.folder, self.ran = folder, folder / "ran"
        self.ran.mkdir()
        self.git("config", "core.repositoryFormatVersion", "1")
        self.git("config", "include.path", "included")
        self.git("config", "includeIf.hasconfig:remote.*.url:**.path", "conditional")
        self.git("config", "remote.origin.url", folder)
        for key, value in {**SWITCHES, **{key: self.program(key) for key in PROGRAMS}}.items():
            self.git("config", key, value)
        for name in ("log", "status", "rev-list"):
            self.git("config", f"alias.{name}", f"!{self.program('alias')}")
        for name in HOOKS:
            hook(self, name, self.program(name))
        for number, (name, file) in enumerate(FILTERS.items()):
            for key in ("clean", "smudge"):
                self.git("config", "--file", f".git/{file}", f"filter.{name}.{key}", self.program(f"filter-{number}"))
        attributes = "".join(f"reference/{number}.md filter={name}\n" for number, name in enumerate(FILTERS))
        self.write({".git/info/attributes": os.fsencode(f"* diff=theirs merge=theirs\n{attributes}")})
        # With the same size and another date, only its content can tell git whether a file has changed.
        for number in range(len(FILTERS)):
            self.write({f"reference/{number}.md": note("Filtered", f"Backups {number}!\n")})
            os.utime(self.path / f"reference/{number}.md", (1, 1))

    def program(self, name):
        file = self.folder / f"program-{name}"
        file.write_text(f"#!/bin/sh\n: > '{self.ran / name}'\n")
        file.chmod(0o755)
        return str(file)

    def sign_head(self):
        header, _, message = self.git("cat-file", "commit", "HEAD").partition("\n\n")
        signed = f"{header}\ngpgsig -----BEGIN PGP SIGNATURE-----\n -----END PGP SIGNATURE-----\n\n{message}\n"
        self.git("update-ref", "HEAD", self.git("hash-object", "-w", "-t", "commit", "--stdin", input=signed.encode()))

    @property
    def programs_run(self):
        return sorted(file.name for file in self.ran.iterdir())


@pytest.fixture
def stranger(tmp_path, configure):
    configure(USER)
    filtered = {f"reference/{number}.md": note("Filtered", f"Backups {number}.\n") for number in range(len(FILTERS))}
    repo = Stranger.create(tmp_path / "memory", V1 | filtered)
    reflect(repo, "moved", changing(repo, "Porto", "Lisbon"))
    repo.commit(changing(repo, "15", "16", DB))
    repo.sign_head()
    repo.proposal = propose(repo, "pets", adding(repo, "Has a cat.", path="reference/0.md"))
    repo.arm(tmp_path)
    return repo


def test_no_reading_command_runs_anything(stranger):
    for command in (*READING, f"review show {stranger.proposal}"):
        stranger.memtui(*command.split())
        assert stranger.programs_run == [], command
    assert stranger.git("for-each-ref", "refs/memtui/keep")
    for command in ("status", "log -1", "show --ext-diff", "tag armed"):
        stranger.git(*command.split(), check=False)
    expected = {"core.fsmonitor", "gpg.program", "diff.theirs.command", "reference-transaction", "post-index-change"}
    assert expected | {f"filter-{number}" for number in range(len(FILTERS))} <= set(stranger.programs_run)


@pytest.mark.parametrize("was_on", [False, True])
def test_a_hook_that_passes_for_the_gates_is_not_rehearsed(stranger, was_on):
    if was_on:
        stranger.memtui("gate", "on")
    hook(stranger, "post-merge", f"# memtui's review gate.\n{stranger.program('post-merge')}")
    for command, status in (("gate status", 0), ("status", 0), ("check", 1), ("doctor", 1)):
        assert "not holding" in stranger.memtui(*command.split(), status=status).stdout
        assert "post-merge" not in stranger.programs_run, command


async def test_no_screen_runs_anything(stranger):
    async with running(stranger.path) as ui:
        for key in ("2", "j", "3", "j", "4", "j", "1"):
            await ui.press(key)
            assert stranger.programs_run == [], key


def test_a_missing_object_is_not_fetched(stranger, monkeypatch):
    # As in a git from before this variable.
    monkeypatch.delitem(runner._ENVIRONMENT, "GIT_NO_LAZY_FETCH")
    stranger.git("config", "remote.origin.promisor", "true")
    tree = stranger.git("rev-parse", "HEAD~2^{tree}")
    (stranger.path / ".git/objects" / tree[:2] / tree[2:]).unlink()
    stranger.memtui("log", HUMAN, status=1)
    assert stranger.programs_run == []
    stranger.git("cat-file", "-p", tree, check=False)
    assert "remote.origin.uploadpack" in stranger.programs_run


def test_a_program_named_git_in_the_memory_is_not_git(stranger, monkeypatch):
    (stranger.path / "git").symlink_to(stranger.program("git"))
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")
    stranger.memtui("log", cwd=stranger.path)
    assert stranger.programs_run == []


@pytest.mark.parametrize("name", ["--output=x", *["-p", "--all"] * (os.environ.get("MEMTUI_TEST_NAMES") == "all")])
def test_a_name_that_looks_like_an_option_stays_a_name(tmp_path, configure, home, name):
    """The checked-out branch, the remote, a tag, a folder and a file all have it."""
    configure(USER)
    file, side = f"{name}/{name}.md", f"{name}2"
    repo = Repo.create(tmp_path / "memory", V1)
    first = repo.commit({file: note("Odd", "- Keeps bees.\n"), "HEAD": "", "main": ""}, name)
    for ref in (f"heads/{name}", f"tags/{name}1"):
        repo.git("update-ref", f"refs/{ref}", first)
    repo.git("symbolic-ref", "HEAD", f"refs/heads/{name}")
    repo.git("init", "-q", "--bare", "--template=", tmp_path / "remote.git")
    repo.git("config", f"remote.{name}.url", tmp_path / "remote.git")
    repo.git("config", f"remote.{name}.fetch", f"+refs/heads/*:refs/remotes/{name}/*")

    def run(command, *names):
        return repo.memtui(*command.split(), "--", *names).stdout

    run("branch", side, f"{name}1")
    run(f"replace -m{name} --branch={side}", "bees", "wasps", file)
    assert "wasps" in run("compare", name, side) and "wasps" in run("show", side)
    assert len(run(f"log --branch={side}", file).splitlines()) == 2 and first[:7] in run(f"log --grep={name}", name)
    assert file in run(f"ls --at={name}1")
    run(f"merge -m{name}", side)
    assert "wasps" in repo.read(file) and "wasps" in run("lineage", "bees")
    run("restore", f"{name}1", file)
    run("mv", file, f"{name}.md")
    run("branch -d", side)
    run("sync")
    assert Repo(tmp_path / "remote.git").git("rev-parse", f"refs/heads/{name}") == repo.head
    assert repo.git("rev-parse", "@{upstream}") == repo.head and name in run("status")
    assert "bees" in repo.read(f"{name}.md") and not repo.git("status", "--porcelain")
    assert not [*tmp_path.rglob("x*"), *home.glob("x*")]


def test_a_tracked_file_may_have_the_name_of_a_ref(home):
    notes = Repo(home / "notes")
    notes.write({"HEAD": "- Likes tea.\n", "--all": "- Keeps bees.\n"})
    invoke("track", notes.path)
    notes.write({"--all": None})
    invoke("track", notes.path, "--restore")
    assert notes.read("--all") == "- Keeps bees.\n"
