import json

from tests.agents.folders import CLAUDE, claude, folder, items
from tests.ui.driver import running


async def test_the_reader_draws_the_cut_and_a_memory_leads_to_its_conversation(tmp_path):
    memory = claude(tmp_path / "app", CLAUDE | {"MEMORY.md": items(202)})
    folder(tmp_path / "app", {"CLAUDE.md": "Use tabs.\n"})
    said = {"type": "user", "message": {"content": "Ana drinks green tea"}}
    (memory.path.parent / "abc-123.jsonl").write_text(json.dumps(said))
    async with running(memory.path) as app:
        await app.sees("Claude Code", "202 / 200 lines")
        await app.select("CLAUDE.md")
        await app.sees("Use tabs.", "read-only here")
        await app.select("user_tea")
        await app.press("w")
        await app.sees("The conversation it came from", "Ana drinks green tea")
        await app.press("escape")
        await app.select("MEMORY.md")
        await app.sees("never sees 2 facts, from line 201", "✂")
        await app.press("enter", "end")
        await app.sees("Cut: the model never sees this")
        assert ["┆" in app.row(f"Fact {number}.") for number in (200, 201)] == [False, True]
