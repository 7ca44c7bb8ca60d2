"""The Health screen, from its keys to its commits."""

import pytest

from tests.changes.helpers import USER
from tests.repos import V1, note
from tests.review.reflecting import HUMAN, adding, propose
from tests.ui.driver import running

DB = "reference/db.md"
KEY = "sk_live_" + "FAKEtestKey0NotReal12345"
CLASH = "The project uses PostgreSQL 16."
OLD = {"GIT_AUTHOR_DATE": "2020-01-01T12:00", "GIT_COMMITTER_DATE": "2020-01-01T12:00"}


@pytest.fixture(autouse=True)
def person(configure):
    configure(USER)


def rules(ui):
    return [finding.rule for finding in ui.view.findings.items]


async def test_a_commit_brings_a_contradiction_which_is_settled_undone_and_dismissed(v1):
    async with running(v1.path, "health", (80, 24)) as ui:
        await ui.sees("No findings", "Checked", "tokens in context")
        await ui.press("a")
        await ui.hears("no finding here")
        v1.commit(adding(v1, CLASH))
        await ui.sees("disagree", "by Testbed")
        await ui.press("a")
        await ui.sees("Which is true?", "PostgreSQL 15.", "PostgreSQL 16.", "Both are true")
        await ui.press("j", "enter", "enter")
        await ui.sees("No findings")
        assert (CLASH in v1.read(HUMAN), "15" in v1.read(DB)) == (True, False)
        await ui.press("u", "enter")
        await ui.sees("disagree")
        await ui.press("a", "j", "j", "enter")
        await ui.sees("1 dismissed")
        await ui.press("t", "x", "t")
        assert rules(ui) == ["contradiction"]
        await ui.press("x")
        assert rules(ui) == []
        v1.commit({HUMAN: v1.read(HUMAN).replace("16", "17")})
        await ui.until(lambda: "contradiction" in rules(ui))


async def test_a_secret_is_masked_wherever_its_finding_leads(v1):
    v1.commit(adding(v1, f"The card reader uses the key `{KEY}`."), f"note {KEY}")
    async with running(v1.path, "health") as ui:
        await ui.sees("4 Health (1)")
        for keys in ((), ("a",), ("a", "enter"), ("i",), ("i", "x"), ("c",)):
            await ui.press(*keys)
            await ui.sees("sk_l••••")
            assert KEY[8:16] not in ui.text, keys
            await ui.press("escape", "escape")
        await ui.press("a", "enter", "enter")
        assert KEY not in v1.read(HUMAN) + v1.git("log", "-1", "--format=%B")


async def test_the_agents_shell_cannot_dismiss(v1, monkeypatch):
    v1.commit(adding(v1, CLASH))
    monkeypatch.setenv("CODEX_THREAD_ID", "0199")
    async with running(v1.path, "health") as ui:
        await ui.press("x")
        await ui.hears("Only a person")
        assert rules(ui) == ["contradiction"]


async def test_a_stale_fact_is_confirmed_and_paths_are_checked(v1, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    v1.commit(adding(v1, "The sample arrives next week.", "Billing is in src/billing.py."))
    v1.git("reset", "-q", "--hard", v1.git("commit-tree", "HEAD^{tree}", "-m", "start", env=OLD))
    tip = v1.head
    async with running(v1.path, "health") as ui:
        await ui.burst("f", *"next week", "enter")
        assert rules(ui) == ["stale"]
        await ui.press("a", "enter")
        assert (rules(ui), v1.head) == ([], tip)
        await ui.press("escape", "d", "enter")
        await ui.sees("The project has no src/billing.py", "paths checked in")
        await ui.press("d")
        assert "missing-path" not in rules(ui)


async def test_fit_to_budget_applies_the_picked_steps(v1):
    v1.commit({"system/old.md": note("Old notes", "".join(f"- Shelf {n} holds jam.\n" for n in range(30)))})
    async with running(v1.path, "health", (80, 24)) as ui:
        await ui.press("$", "x")
        await ui.sees("Type the number")
        await ui.press("backspace", "1")
        await ui.sees("over the target", "no longer see unasked")
        assert "keep" in ui.row("persona.md")
        assert "saves ≈" in ui.row("old.md")
        await ui.press("tab")
        await ui.press(*("j",) * (ui.app.screen._steps.current.path != HUMAN), "space", "enter", "enter")
        assert (v1.read(HUMAN), (v1.path / "system/old.md").exists()) == (V1[HUMAN], False)
        await ui.press("u", "enter")
        assert (v1.path / "system/old.md").exists()


async def test_review_shows_the_findings_that_a_proposal_adds(v1):
    propose(v1, "upgrade", adding(v1, CLASH))
    async with running(v1.path, "review") as ui:
        await ui.sees("Adds  Two facts", "one says 15")


async def test_health_is_about_the_agents_present_and_tracing_knows_a_branch(v1):
    v1.commit({HUMAN: V1[HUMAN].replace("green tea", "strong green tea") + f"- {CLASH}\n"}, "upgrade")
    tip = v1.head
    async with running(v1.path) as ui:
        await ui.burst("[", "/", *"Porto", "enter")
        await ui.press("i", "x")
        await ui.sees("This is the past")
        await ui.press("escape", "escape", "4")
        await ui.hears("that is what Health is about")
        assert ("PAST" in ui.text, rules(ui)) == (False, ["contradiction"])
        await ui.burst("1", "[", "N", *"try", "enter")
        await ui.burst("/", *"Porto", "enter")
        await ui.press("k", "i")
        await ui.sees("The life of a fact", "strong green tea", "the agent's own branch, not this one")
        await ui.press("enter")
        await ui.hears("Back on the agent's own branch")
        assert ("BRANCH" in ui.text, "upgrade" in ui.text, v1.head) == (False, True, tip)


async def test_the_files_costs_stand_in_one_column(v1):
    async with running(v1.path, "health") as ui:
        await ui.press("c")
        assert ui.row("system/human.md").index("tokens") == ui.row("system/persona.md").index("tokens")
