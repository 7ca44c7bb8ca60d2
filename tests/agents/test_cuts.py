import pytest

from memtui.changes.apply import apply
from memtui.changes.open_memory import OpenMemory
from memtui.health.checker import Checker
from memtui.memory.measure import Measurer
from memtui.memory.tokens import Tokenizer
from memtui.state.config import Config
from tests.agents.folders import CODEX, OPENCLAW, contents, folder, items


@pytest.mark.parametrize(
    ("place", "files", "path"),
    [
        (".claude/projects/-app/memory", {"MEMORY.md": items(230)}, "MEMORY.md"),
        (".openclaw/workspace", OPENCLAW | {"USER.md": items(230, 30)}, "USER.md"),
        (".codex/memories", CODEX | {"memory_summary.md": items(230, 60)}, "memory_summary.md"),
    ],
    ids=["claude-code", "openclaw", "codex"],
)
def test_the_fix_for_a_cut_loses_no_fact_and_can_be_undone(home, place, files, path):
    made = folder(home / place, files, tracked=True)
    before, memory = contents(made), made.memory
    opened = OpenMemory(memory, Config(), Measurer(Tokenizer()))
    [finding] = [each for each in Checker(opened).check(memory.head()).findings if each.rule == "truncated"]
    assert finding.places[0].path == path
    plan = opened.plan(finding.fixes[0].recipe)
    apply(opened, plan, plan.reason)
    assert not memory.prompt().cuts
    everything = b"".join(contents(made).values()).decode()
    assert all(everything.count(f"- Fact {number}.") == 1 for number in range(1, 231))
    made.memtui("undo")
    assert contents(made) == before
