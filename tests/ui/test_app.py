import os

from tests.ui.driver import running


async def test_remapped_keys_work_and_show_in_the_footer_help_and_palette(v1, configure):
    configure('theme = "memtui-light"\n[keys]\nsort = "C"\ndown = "J"\nquit = "Q"\nsearch = "ctrl+f"')
    async with running(v1.path) as driver:
        assert not driver.app.current_theme.dark
        await driver.press("S", "j", "q")
        assert driver.view.files.cursor == 0
        await driver.sees("by name", "ctrl+f search")
        await driver.press("C", "J", "question_mark")
        assert driver.view.files.cursor == 1
        assert " C " in driver.row("Sort by name, cost or age")
        await driver.press("escape")
        await driver.sees("by cost")
        await driver.press("colon")
        await driver.type("sort")
        await driver.sees("C  Sort by name")
        await driver.press("enter")
        await driver.sees("by age")
        await driver.pilot.press("Q")
    assert driver.app.return_code == 0


async def test_counts_are_estimates_until_the_vocabulary_arrives(v1, vocabulary_server):
    vocabulary_server.ready.clear()
    async with running(v1.path, settled=False) as driver:
        await driver.sees("≈ is an estimate", "≈26")
        vocabulary_server.ready.set()
        await driver.sees("cl100k_base", "may not be the model's own")
        assert "≈" not in driver.row("In context")
    assert vocabulary_server.requests == ["/cl100k_base.tiktoken"]


async def test_a_failed_download_is_told_and_offline_means_no_request(v1, vocabulary_server, monkeypatch):
    vocabulary_server.body = b"something else"
    async with running(v1.path) as driver:
        await driver.hears("Token counts stay estimates")
    monkeypatch.setenv("MEMTUI_OFFLINE", "1")
    async with running(v1.path) as driver:
        await driver.sees("≈ is an estimate")
    assert len(vocabulary_server.requests) == 1


async def test_browsing_changes_nothing(v1):
    v1.write({"draft.md": "new"})
    os.utime(v1.path / "system/human.md", (1, 1))  # a plain `git status` would now rewrite the index
    before = v1.fingerprint()
    async with running(v1.path) as driver:
        await driver.press("j", "j", "S", "S", "R", "H", "t", "3", "4")
    # Review protects the unmerged commits that it has seen from garbage collection.
    kept = v1.path / ".git/refs/memtui/keep"
    assert {path: state for path, state in v1.fingerprint().items() if path.parent != kept} == before
