"""Logins, prompts, silence and secrets."""

import threading

import pytest

from memtui import cancel
from memtui.git import transfer
from memtui.git.remote import last_fetch
from tests.changes.sync.servers import BASIC, TOKEN


def script(file, text):
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)
    return str(file)


def test_a_cloud_clone_syncs_with_its_stored_credential(world, server):
    server.store()
    world.diverge()
    lines = []
    world.preview()(lines.append)
    world.assert_in_sync()
    assert any(line.startswith("Writing objects") for line in lines)
    assert TOKEN not in "".join(lines)


def test_without_a_credential_nothing_prompts_and_the_next_step_is_lettas(world, server, tmp_path, monkeypatch):
    asker = script(tmp_path / "ask", f"touch {tmp_path}/asked")
    monkeypatch.setenv("GIT_ASKPASS", asker)
    monkeypatch.setenv("SSH_ASKPASS", asker)
    world.here.git("config", "core.askPass", asker)
    said = world.refused()
    assert "wants a login" in said
    assert "after the agent's next turn" in said
    assert not (tmp_path / "asked").exists()


@pytest.mark.parametrize("place", ["helper", "broken helper", "url", "header"])
def test_a_refused_login_shows_no_secret(world, server, place, monkeypatch):
    server.login = "another"
    monkeypatch.setenv("GIT_TRACE", "1")
    if place == "helper":
        server.store()
    elif place == "broken helper":
        server.store(f'!f() {{ echo "password={TOKEN}" ( }}; f')
    elif place == "url":
        url = world.here.git("remote", "get-url", "origin")
        world.here.git("remote", "set-url", "origin", url.replace("://", f"://letta:{TOKEN}@"))
    else:
        world.here.git("config", "http.extraHeader", f"Authorization: Basic {BASIC}")
    said = world.refused() + world.here.memtui("status", "--json").stdout
    assert "login" in said
    assert TOKEN not in said
    assert BASIC not in said


def test_a_rejection_that_repeats_the_token_hides_it(world, server):
    server.store()
    world.here.commit({})
    world.hook(world.remote, "pre-receive", f"echo 'over quota for {TOKEN} ({BASIC})'; exit 1")
    assert "over quota for [hidden] ([hidden])" in world.refused()


def test_offline_and_only_a_successful_fetch_counts(world, server):
    repo = world.here.memory.repo
    cloned = last_fetch(repo)
    assert cloned
    world.refused()
    assert last_fetch(repo) == cloned
    server.store()
    world.here.memtui("sync")
    fetched = last_fetch(repo)
    assert fetched > cloned
    server.stop()
    assert "cannot reach origin" in world.refused()
    world.here.git("fetch", check=False)
    assert last_fetch(repo) == fetched


def test_a_silent_server_times_out(world, server, monkeypatch):
    server.hangs = True
    monkeypatch.setenv("MEMTUI_SYNC_TIMEOUT", "0.4")
    assert "timed out" in world.refused()
    monkeypatch.setenv("MEMTUI_SYNC_TIMEOUT", "soon")
    assert "number of seconds" in world.here.memtui("sync", status=2).stderr


def test_cancelling_stops_git_and_its_helper(world, server):
    server.hangs = True
    scope = cancel.Scope()
    threading.Thread(target=lambda: server.asked.wait(5) and scope.cancel()).start()
    with scope.entered(), pytest.raises(cancel.Cancelled):
        transfer.fetch(world.here.memory.repo, "origin", print)
    assert server.hung_up.wait(2)


@pytest.mark.parametrize(
    ("complaint", "advice"),
    [("Host key verification failed.", "check the key"), ("git@host: Permission denied (publickey).", "ssh-add")],
)
def test_ssh_has_no_way_to_ask(world, tmp_path, complaint, advice):
    can_ask = 'if (: </dev/tty) 2>/dev/null || [ "$SSH_ASKPASS_REQUIRE" != never ]; then exit 1; fi'
    world.here.git(
        "config", "core.sshCommand", script(tmp_path / "ssh", f"{can_ask}\necho '{complaint}' >&2; exit 255")
    )
    world.here.git("remote", "set-url", "origin", "git@127.0.0.1:memory.git")
    assert advice in world.refused()
