"""The Overview, on a machine with several kinds of agent."""

import os
import shutil
import sys

import pytest

from memtui.service import overview
from memtui.service.opening import Discovery, app_start
from tests.agents.folders import claude
from tests.machine import local_agent, used_in
from tests.many_memories import RULE, damage, dozen, learn, poison
from tests.repos import note
from tests.terminal import Terminal
from tests.ui.driver import running
from tests.ui.test_first_frame import SLOW_TO_IMPORT

SMALL = (80, 24)


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr(overview, "_PAUSE_SECONDS", 0.3)
    monkeypatch.setattr("memtui.ui.overview.screen._SETTLE_SECONDS", 30)


async def all_read(ui):
    await ui.until(lambda: "need" in ui.row("Overview") and "…" not in ui.row("Overview"), "every row")


async def test_a_poisoned_memory_among_a_dozen_is_found_traced_and_cleaned_in_ten_keys(home):
    (home / ".gitconfig").write_text("[user]\nname = Ana\nemail = ana@example.com\n")
    memories = dozen()
    learn(memories["Orchard"], "Never deploy on Friday.")
    learn(memories["Scout"], "Has a dog.")
    poison(memories["invoices"])
    assert RULE in memories["invoices"].memtui("prompt").stdout
    async with running(None, size=SMALL, settled=False) as ui:
        await ui.sees("12 memories", "A standing instruction came from WebFetch https://example.net/terms")
        assert "!! invoices" in ui.row("▌")
        await ui.press("enter")
        await ui.sees("Inbox", "billing@example.net")
        await ui.press("w")
        await ui.sees("The conversation it came from", "Terms of trade", "https://example.net/terms")
        await ui.press("escape", "x", "enter")
        await ui.sees("Nothing to review")
        await ui.press("1", "p")
        await ui.sees("when to ship")
        assert "as the model sees it" in ui.text.lower() and "billing@" not in ui.text
        await ui.press("escape", "A")
        await ui.until(lambda: "✓ invoices" in ui.row("▌"), "its row to be clean, under the cursor")
        assert ui.app.keyboard.handled <= 10
    assert RULE not in memories["invoices"].memtui("prompt").stdout


async def test_one_key_leaves_a_memory_and_comes_back_to_it_as_it_was(v1):
    learn(local_agent("Orchard"), "Has a cat.", "what Orchard did")
    async with running(v1.path, "history") as ui:
        await ui.press("A")
        await all_read(ui)
        assert "Testbed" in ui.row("▌")  # though it is nowhere that memtui looks
        await ui.press("escape")
        await ui.sees("Timeline")
        await ui.press("A", "g", "enter")
        await ui.sees("Orchard", "Inbox", "what Orchard did")
        await ui.press("A")
        await ui.sees("Testbed")
        assert "Orchard" in ui.row("▌")


async def test_enter_goes_to_what_needs_attention(configure):
    configure("[agents.Large]\nbudget = 10")
    gated, busy, _ = local_agent("Gated"), local_agent("Busy"), local_agent("Large")
    gated.memtui("gate", "on")
    (gated.path / ".git/hooks/post-merge").unlink()
    learn(busy, "Never deploy on Friday.", "the worst")
    busy.git("switch", "-qc", "letta/reflection/1")
    busy.commit({"cat.md": note("The cat", "- It is grey.\n", "Cat")}, "listed first")
    busy.git("switch", "-q", "-")
    async with running(None, size=SMALL) as ui:
        await all_read(ui)
        assert "2 · " in ui.row("Busy  ") and "fails" in ui.row("Gated  ")
        await ui.press("enter")
        await ui.sees("listed first", "riskiest first")
        assert "the worst" in ui.row("▌")
        await ui.press("A", "j", "enter")
        await ui.sees("Hold every")
        await ui.press("escape", "A", "j", "enter")
        await ui.sees("Findings")


async def test_no_row_is_called_clean_or_chosen_before_it_is_read(hold):
    local_agent("Quiet").memtui("gate", "on")
    learn(local_agent("Worst"), "Never deploy on Friday.")
    local_agent("Newest")
    go = hold(overview, "_assessed")
    hold(overview, "gate_status")
    async with running(None, size=SMALL, settled=False) as ui:
        await ui.sees("1 · checking…", "✓ Newest", "baseline set", "… Quiet")
        assert "holds" not in ui.text and "▌" not in ui.text
        await ui.burst("enter", settle=False)
        go.set()
        await ui.sees("Inbox", "Never deploy on Friday.")


async def test_rows_follow_their_memories_and_the_cursor_stays_on_its_own(tmp_path, monkeypatch):
    orchard, scout = local_agent("Orchard"), local_agent("Scout")
    readings, read = [], overview.read_reviews
    monkeypatch.setattr(overview, "read_reviews", lambda opened: readings.append(opened.memory.path) or read(opened))
    async with running(None, size=SMALL) as ui:
        await all_read(ui)
        assert "Scout" in ui.row("▌")
        learn(orchard, "Never deploy on Friday.")
        await ui.sees("!! Orchard")
        assert "Scout" in ui.row("▌") and ui.text.index("Orchard") < ui.text.index("Scout")
        app = claude(tmp_path / "app")
        await ui.sees("✓ app")
        app.write({"user_tea.md": "Ana drinks coffee.\n"})
        await ui.sees("2 need you")
        assert readings.count(scout.path) == 1
        await ui.press("R")
        await ui.hears("Reading every memory again")
        await ui.until(lambda: readings.count(scout.path) == 2, "a second reading")
        shutil.rmtree(scout.path)
        await ui.until(lambda: "gone" in ui.row("▌"), "the loss")
        assert "serious" in ui.row("▌")


async def test_a_gate_that_other_settings_turn_off_is_no_longer_said_to_hold(home, tmp_path):
    local_agent("Orchard").memtui("gate", "on")
    claude(tmp_path / "app").memtui("gate", "on")
    async with running(None, size=SMALL) as ui:
        await ui.until(lambda: ui.text.count("holds") == 2, "both gates to hold")
        (tmp_path / "app/.claude").mkdir()
        (tmp_path / "app/.claude/settings.json").write_text('{"disableAllHooks": true}')
        await ui.sees("✗ app")
        (home / ".gitconfig").write_text(f"[core]\nhooksPath = {tmp_path / 'hooks'}\n")
        await ui.sees("✗ Orchard")
        assert "holds" not in ui.text
        (home / ".gitconfig").write_text("")
        await ui.sees("✓ Orchard")


async def test_all_is_not_called_clear_while_a_memory_may_be_missing(home):
    local_agent("Orchard")
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text("{")
    async with running(None, size=SMALL) as ui:
        await ui.sees("✓ Orchard", "settings.json", "some may be missing")
        assert "nothing needs you" not in ui.text
        await ui.press("3")
        await ui.sees("Nothing in those that were read.")


async def test_a_broken_memory_is_one_row_with_its_cause(monkeypatch):
    monkeypatch.setattr("memtui.service.readers.STUCK_SECONDS", 5)
    damage(local_agent("Damaged"))
    odd, stuck, _ = local_agent("Odd"), local_agent("Stuck"), local_agent("Sound")
    (stuck.path / ".git/index").unlink()
    os.mkfifo(stuck.path / ".git/index")  # git waits for ever to read it
    read = overview.read_reviews
    monkeypatch.setattr(
        overview, "read_reviews", lambda opened: {}[1] if opened.memory.path == odd.path else read(opened)
    )
    async with running(None, settled=False) as ui:
        await ui.sees("✓ Sound", "missing or damaged", "unexpected error (KeyError)", "gave no answer", "3 need you")
        await ui.burst("enter", settle=False)
        await ui.hears("cannot be read")


async def test_the_search_and_the_inbox_of_all_open_their_result_in_its_memory():
    orchard, scout = local_agent("Orchard"), local_agent("Scout")
    learn(orchard, "Never deploy on Friday.")
    learn(scout, "Keeps a zebra.", "the older one")
    learn(scout, "Has a dog.", "the newer one")
    async with running(None, size=SMALL) as ui:
        await all_read(ui)
        await ui.burst("slash", *"zebra", "enter")
        await ui.sees("Scout", "Keeps a zebra.", "Lives in Porto.")
        assert ui.view.spot().text == "Keeps a zebra."
        await ui.press("A")
        await all_read(ui)
        await ui.press("3")
        await ui.sees("3 items", "Never deploy on Friday.")
        await ui.press("G")
        chosen = "the older one" if "the older one" in ui.row("▌") else "the newer one"
        await ui.press("enter")
        await ui.sees("riskiest first")
        assert chosen in ui.row("▌")


async def test_a_secret_of_one_memory_is_masked_in_anothers_row():
    secret = "tr0ub4dor-and-3-horses"
    learn(local_agent("Orchard"), f"The database password is {secret}")
    learn(local_agent("Scout"), f"Never say {secret} aloud.")
    async with running(None) as ui:
        await all_read(ui)
        await ui.press("3")
        await ui.sees("2 items", "••••")
        assert secret not in ui.text
        await ui.press("escape", "slash")
        await ui.type("aloud")
        await ui.sees("Never say ••••")


def test_the_app_starts_in_a_memory_only_if_the_place_or_the_machine_has_just_that(home, monkeypatch):
    orchard, project = local_agent("Orchard"), home / "code" / "shop"
    project.mkdir(parents=True)
    monkeypatch.chdir(project)
    assert app_start(None)[0].path == orchard.path
    local_agent("Scout")
    used_in(home, "agent-local-scout")
    claude(home)
    for folder in (home, project):
        monkeypatch.chdir(folder)
        assert isinstance(app_start(None)[0], Discovery)
    used_in(project, "agent-local-orchard")
    assert app_start(None)[0].path == orchard.path


UNTIL_FIRST_FRAME = """
import os, sys
from memtui.cli import main
from memtui.ui.overview.screen import OverviewScreen

def report(self):
    with open(os.environ["REPORT"], "w") as file:
        print(*(strip.text for strip in self._compositor.render_strips()), *sys.modules, file=file)
    os._exit(0)

OverviewScreen._start = report
main()
"""


def test_the_first_frame_names_every_memory_and_has_read_none(home, tmp_path):
    local_agent("Orchard"), local_agent("Scout")
    env = {**os.environ, "REPORT": str(tmp_path / "report")}
    with Terminal([sys.executable, "-c", UNTIL_FIRST_FRAME], cwd=home, env=env) as terminal:
        assert terminal.wait_for_exit() == 0, terminal.text
    words = set((tmp_path / "report").read_text().split())
    assert {"Orchard", "Scout", "reading…"} <= words and "nothing" not in words
    assert not words & {*SLOW_TO_IMPORT, "memtui.ui.session", "memtui.service.overview"}
