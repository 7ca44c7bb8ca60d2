from memtui.ui import prompt_watch
from tests.machine import compiled, local_agent
from tests.ui.driver import running


async def test_a_prompt_that_differs_is_reported_on_opening():
    compiled(repo := local_agent("Ada"), "other")
    async with running(repo.path, size=(80, 24)) as app:
        await app.until(lambda: "real prompt" in app.text)
        assert "memtui doctor" in app.notices[0] and "/recompile" not in app.text


async def test_each_new_prompt_is_compared(monkeypatch):
    monkeypatch.setattr(prompt_watch, "_POLL_SECONDS", 0.02)
    compiled(repo := local_agent("Ada"))
    async with running(repo.path) as app:
        assert not app.notices
        compiled(repo, "other")
        await app.until(lambda: "real prompt" in app.text)
        compiled(repo)
        await app.until(lambda: app.view.session.prompt_watch.warning is None)
