import gc
import os
import time

import pytest
from hypothesis import settings

from memtui.masking import MASKER
from memtui.state.config import config_path
from tests.repos import V1, V2, Repo
from tests.vocabulary import VocabularyServer, install_vocabulary

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return (os.cpu_count() or 1) + 1  # each spends part of its time waiting for git


def pytest_collection_finish():
    """As memtui does once it has started."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 50)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A scratch home, no network, and nothing inherited from the shell that runs the tests."""
    folder = tmp_path_factory.mktemp("home")
    inherited = ("XDG_", "GIT_", "LETTA_", "MEMTUI_", "TIKTOKEN_", "TEXTUAL", "AGENT_", "MEMORY_DIR", "NO_COLOR")
    inherited += ("CLAUDE", "CODEX_", "OPENCLAW_", "HERMES_", "COLUMNS", "LINES")
    for name in [name for name in os.environ if name.startswith(inherited)]:
        monkeypatch.delenv(name)
    for name, value in {
        "HOME": str(folder),
        "MEMTUI_OFFLINE": "1",
        "MEMTUI_DEBUG": "1",
        "GIT_CONFIG_NOSYSTEM": "1",
        "TZ": "UTC",
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("memtui.service.tasks.which", lambda _: None)  # or a task would start an installed agent
    time.tzset()
    MASKER.reset()
    return folder


@pytest.fixture
def configure(home):
    """Writes the user's config.toml."""

    def write(text, encoding="utf-8"):
        config_path().parent.mkdir(parents=True, exist_ok=True)
        config_path().write_text(text, encoding)

    return write


@pytest.fixture
def v1(tmp_path):
    return Repo.create(tmp_path / "v1", V1)


@pytest.fixture
def v2(tmp_path):
    return Repo.create(tmp_path / "v2", V2)


@pytest.fixture
def vocabulary(home):
    """Puts the real cl100k_base where memtui looks for it."""
    return install_vocabulary()


@pytest.fixture
def vocabulary_server(configure, monkeypatch):
    """Allows the download, and points it at a server on the loopback interface."""
    with VocabularyServer() as server:
        configure(f'[tokens]\nvocabulary_url = "{server.url}"')
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("MEMTUI_OFFLINE")
        yield server
