import os
import shutil

import pytest

from memtui.changes.open_memory import OpenMemory
from memtui.memory.measure import Measurer
from memtui.memory.tokens import Tokenizer
from memtui.service import sync as syncing
from memtui.state.config import load_config
from tests.changes.sync.servers import TOKEN, GitServer
from tests.repos import AGENT_ID, V1, Repo

ADDRESS = f"v1/git/{AGENT_ID}/state.git"


class World:
    """A bare remote, the agent's clone of it (`here`), and someone else's (`there`)."""

    def __init__(self, folder):
        self.folder = folder
        self.remote, self.here, self.there = (Repo(folder / name) for name in (ADDRESS, "here", "there"))

    def publish(self, files, message="feat: learn elsewhere"):
        self.there.commit(files, message)
        self.there.git("push", "-q")
        return self.there.head

    def diverge(self):
        return self.here.commit(self.edit("Porto", "Lisbon")), self.publish(self.edit("green", "black"))

    def edit(self, old, new):
        return {path: text.replace(old, new) for path, text in V1.items() if old in text}

    def hook(self, repo, name, script):
        file = repo.path / ("" if repo is self.remote else ".git") / "hooks" / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)

    def preview(self):
        """Fetches and plans. Returns what finishes that sync."""
        opened = OpenMemory(self.here.memory, load_config(), Measurer(Tokenizer()))
        syncing.fetch_remote(opened, print)
        sync = syncing.plan_sync(opened, {})
        return lambda progress=print: syncing.finish_sync(opened, sync, "why", progress).outcome

    def refused(self, *args):
        """What a sync says, having failed with both sides as they were."""
        before = self.here.head, self.remote.head, self.here.git("status", "--porcelain")
        done = self.here.memtui("sync", *args, status=1)
        assert (self.here.head, self.remote.head, self.here.git("status", "--porcelain")) == before
        return done.stdout + done.stderr

    def assert_in_sync(self):
        assert self.here.head == self.remote.head == self.here.git("rev-parse", "origin/main")
        assert not self.here.git("status", "--porcelain")


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("template"))
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("GIT_")]:
            patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        seed = Repo.create(world.folder / "seed", V1)
        seed.git("clone", "-q", "--template=", "--bare", ".", world.remote.path)
        settings = (f"letta.agentId={AGENT_ID}", "user.name=Testbed", f"user.email={AGENT_ID}@letta.com")
        for clone in (world.here, world.there):
            seed.git(
                "clone", "-q", "--template=", *(f"--config={each}" for each in settings), world.remote.path, clone.path
            )
            clone.git("remote", "set-url", "origin", f"../{ADDRESS}")
    shutil.rmtree(seed.path)
    return world.folder


@pytest.fixture
def world(template, tmp_path, configure):
    configure('[user]\nname = "Ana"\nemail = "ana@example.com"')
    return World(shutil.copytree(template, tmp_path / "world"))


@pytest.fixture
def server(world, monkeypatch):
    """Puts the remote behind a login. The clone is a cloud agent's, with no credential until `store` is called."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = GitServer(world.folder)
    world.here.git("remote", "set-url", "origin", f"{server.url}/{ADDRESS}")
    helper = f'!f() {{ echo "username=letta"; echo "password={TOKEN}"; }}; f'
    server.store = lambda line=helper: world.here.git("config", f"credential.{server.url}.helper", line)
    yield server
    server.stop()
