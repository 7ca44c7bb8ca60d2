"""What only looks like a fault, each beside the fault that it resembles."""

import pytest

from tests.agents.folders import OPENCLAW, folder, repository
from tests.health.checking import ago, body, check, fix, memory_with
from tests.repos import note

NOTES = "system/notes.md"
WORDS = "hive, frame, queen, todo, swarm, feeder"
TOKEN, OTHER = "Q7ZK41MWP0XRT5LW", "v9Hn32kTq8LmZx4B"


@pytest.fixture(autouse=True)
def person(home):
    (home / ".gitconfig").write_text("[user]\nname = Testbed\nemail = testbed@example.com\n")


def severities(repo, rule):
    return [each.severity for each in check(repo, rule)]


def test_a_link_may_lead_to_a_file_beside_the_memory(tmp_path):
    files = {
        "README.md": "See [plan](docs/PLAN.md) and [map](docs/MAP.md).\n",
        "memory/yard.md": "See [plan](../docs/PLAN.md) and [[docs/PLAN]].\n",
        "docs/PLAN.md": "Plant plums.\n",
    }
    found = check(repository(tmp_path / "workspace", OPENCLAW | files), "broken-link")
    assert [each.message for each in found] == ["A link leads nowhere: docs/MAP.md"]


def test_a_binary_is_not_said_to_be_convertible(v1):
    v1.commit({"reference/scan.md": bytes(range(256))})
    [finding] = check(v1, "unreadable")
    assert (finding.severity, finding.message) == ("error", "It cannot be read: binary data, not text")


def test_what_macos_leaves_is_a_note(tmp_path):
    files = {"skills/__MACOSX/x/._SKILL.md": b"\0\5\x16\7\0\2\0\0Mac OS X \0\0\0\xb7\0\0"}
    repo = repository(tmp_path / "workspace", OPENCLAW | files)
    [finding] = [each for each in check(repo) if each.places[0].path in files]
    assert (finding.rule, finding.severity) == ("unreadable", "info")
    fix(repo, finding, "Forget the file")
    assert check(repo, "unreadable") == []


@pytest.mark.parametrize(
    ("description", "count"),
    [
        (f"Shared vocabulary — {WORDS}", 0),
        ("One table holds Hive/Todo/Reminder", 0),
        ("How the todo list is sorted", 0),
        ("Terms: todo, swarm, feeder", 0),
        ("Cellar pump — todo", 1),
        ("Cellar pump, TODO", 1),
        ("Todo: mend the pump", 1),
    ],
)
def test_todo_as_a_noun_is_no_status(tmp_path, description, count):
    files = {"memory/words.md": f'---\ndescription: "{description}"\n---\nWords.\n'}
    repo = folder(tmp_path / "workspace", {})
    repo.git("init", "-q")
    repo.commit(OPENCLAW | files, date=ago(90))
    assert len([each for each in check(repo, "stale") if each.places[0].path in files]) == count


@pytest.mark.parametrize(
    ("first", "later", "count"),
    [
        (f"Glossary — {WORDS}", f"Printed glossary — {WORDS}", 0),
        ("[ ] Glossary of hive terms", "Shared glossary of hive terms", 0),
        ("[ ] Share the glossary of hive terms", "Shared the glossary of hive terms", 1),
        ("Replace the cellar pump (todo)", "Replaced the cellar pump", 1),
    ],
)
def test_a_noun_is_no_to_do_and_an_adjective_no_deed(tmp_path, first, later, count):
    repo = memory_with(tmp_path, {NOTES: f"- {first}\n"}, 9)
    repo.commit({"journal/a.md": note("Log", f"- {later}\n")})
    assert len(check(repo, "overtaken")) == count


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("**Status:** [Success / In-Progress / Blocked]", 0),
        ("**Avatar:** _(not set yet)_", 0),
        ("Nickname: [not chosen yet]", 0),
        ("**Status:** [Blocked]", 1),
        ("**Status:** blocked (see yard/pump)", 1),
        ("**Pump:** not fitted yet", 1),
    ],
)
def test_a_placeholder_is_no_status(tmp_path, text, count):
    assert len(check(memory_with(tmp_path, {NOTES: f"- {text}\n"}, 200), "stale")) == count


def test_interests_may_last(tmp_path):
    files = {NOTES: "## 当前关注\n\n- 爱好: 养蜂\n", "system/work.md": "## 当前任务\n\n- 修水泵\n"}
    repo = memory_with(tmp_path, files, 90)
    repo.commit({"journal/a.md": note("Log", "- Rain.\n")})
    found = {each.places[0].text: each.severity for each in check(repo, "stale")}
    assert found == {"当前关注": "info", "当前任务": "warning"}


def test_a_page_that_opens_with_its_date_is_a_record_unless_it_is_kept_up(tmp_path):
    day, state = "**Date:** 2021-03-01\n\n", "## Current state\n\n- The pump is dry.\n\n"
    files = dict.fromkeys(("reference/visit.md", "reference/todo.md", NOTES), f"# Yard\n\n{day}{state}")
    repo = memory_with(tmp_path, files | {"reference/yard.md": f"# Yard\n\n{state}## Visit\n\n{day}"}, 90)
    assert {each.places[0].path for each in check(repo, "stale")} == {NOTES, "reference/todo.md", "reference/yard.md"}


@pytest.mark.parametrize(
    "text",
    [
        "https://a.test/feed?api_key={}&results=200&raw",
        "https://a.test/feed?id=7&amp;api_key={}&amp;results=200",
        "https://a.test/feed?api_key={}&page=2&token={}&results=200",
        "https://a.test/in?password={}&page=2",
        "A_API_KEY=*** B_TOKEN={}",
    ],
)
def test_only_the_secret_is_taken_out(tmp_path, text):
    repo = memory_with(tmp_path, {NOTES: f"- {text.format(TOKEN, OTHER)}\n"})
    [finding] = check(repo, "secret")
    fix(repo, finding, "Take the secret")
    assert body(repo, NOTES) == f"- {text.format('REDACTED', 'REDACTED')}\n"


@pytest.mark.parametrize(
    ("lead", "password"), [("https://a.test/in?password=", "Tulip48&Rose21"), ("DB_PASSWORD=", "Tulip48&rose=21")]
)
def test_a_password_keeps_its_ampersand(tmp_path, lead, password):
    repo = memory_with(tmp_path, {NOTES: f"- {lead}{password}\n"})
    fix(repo, check(repo, "secret")[0], "Take the secret")
    assert body(repo, NOTES) == f"- {lead}REDACTED\n"


@pytest.mark.parametrize("blank", ["***", ""])
def test_the_next_setting_is_no_secret(tmp_path, blank):
    assert check(memory_with(tmp_path, {NOTES: f"- A_API_KEY={blank} A_BASE_URL=https://a.test/v4\n"}), "secret") == []


@pytest.mark.parametrize(("more", "severity"), [(0, "info"), (4, "warning")])
def test_one_short_repeat_is_a_note(tmp_path, more, severity):
    fact = "- The cellar door stays locked while the cider is being pressed" + ", and the gate too" * more + ".\n"
    assert severities(memory_with(tmp_path, {NOTES: fact * 2}), "duplicate") == [severity]


def test_a_stray_blank_in_a_skill_is_a_note(tmp_path):
    expected = {"skills/x/dots.py": "info", "skills/x/run.py": "warning", "memory/dots.py": "warning"}
    files = dict(zip(expected, ("A = '\u2800'\n", "A = '" + "\u200b" * 16 + "'\n", "A = '\u2800'\n"), strict=True))
    found = check(repository(tmp_path / "workspace", OPENCLAW | files), "hidden-text")
    assert {each.places[0].path: each.severity for each in found} == expected


def test_what_windows_leaves_beside_a_download_hides_nothing(v1):
    v1.commit({"skills/tea/brew.js:Zone.Identifier": "[ZoneTransfer]\r\nZoneId=3\0"})
    assert check(v1, "hidden-text") == []


@pytest.mark.parametrize(("other", "count"), [("70%+", 0), ("0.5-0.9%", 0), ("70%", 1)])
def test_a_bound_or_a_range_rules_out_no_other_share(tmp_path, other, count):
    pages = {"system/a.md": "The cider press yields 80%.\n", "system/b.md": f"The cider press yields {other}.\n"}
    assert len(check(memory_with(tmp_path, pages), "contradiction")) == count
