"""Files that are not UTF-8: nothing is guessed, and one fix converts them."""

import json
import os

import pytest

from memtui.agents.claude_code.prompt import quoted
from tests.agents.folders import OPENCLAW, repository
from tests.changes.helpers import USER, open_for_changes
from tests.health.checking import check, fix
from tests.repos import invoke, memtui, note
from tests.ui.driver import running

RUSSIAN = "- Отчёты отправляются по понедельникам, а счета оплачиваются в конце месяца.\n"
TEXTS = {
    "cp1251": RUSSIAN,
    "cp1252": "- Zoë’s café opens at nine, and the crème brûlée is gone by noon.\n",
    "gbk": "- 每周一发送报告，月底支付发票，会议室在三楼。\n",
    "shift_jis": "- アプリの更新は毎週月曜日に行います。担当はチーム A です。\n",
    "utf-16-le": "- Prefers green tea.\n",
    "utf-16-be": "- Prefers green tea.\n",
    "utf-32": "- Prefers green tea.\n",
}
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture(autouse=True)
def person(configure, home):
    (home / ".gitconfig").write_text("[user]\nname = Testbed\nemail = testbed@example.com\n")
    configure(USER)


@pytest.fixture
def repo(tmp_path):
    return repository(tmp_path / "plain", {"MEMORY.md": "- Builds run nightly.\n"})


def run(repo, *args, **options):
    return invoke("-C", str(repo.path), *args, **options)


def data(repo, path="notes.md"):
    return (repo.path / path).read_bytes()


@pytest.mark.parametrize("codec", TEXTS)
def test_the_fix_converts_and_undo_restores_the_bytes(repo, codec):
    repo.commit({"notes.md": TEXTS[codec].encode(codec)})
    [finding] = check(repo)
    assert (finding.rule, finding.places[0].path) == ("encoding", "notes.md")
    fix(repo, finding, finding.fixes[0].label)
    assert (data(repo), check(repo)) == (TEXTS[codec].encode(), [])
    run(repo, "undo")
    assert data(repo) == TEXTS[codec].encode(codec)


def test_a_guess_is_shown_but_not_applied_where_nobody_is_asked(repo):
    repo.commit({"notes.md": RUSSIAN.encode("cp1251")})
    [finding] = check(repo)
    shown = run(repo, "fix", finding.id, "--yes", status=1)
    assert "понедельникам" in shown.stdout and "--encoding Windows-1251" in shown.stderr
    assert "no encoding" in run(repo, "fix", finding.id, "--encoding", "base64", status=2).stderr
    assert "cannot be read as ascii" in run(repo, "fix", finding.id, "--encoding", "ascii", status=1).stderr
    assert data(repo) == RUSSIAN.encode("cp1251")
    run(repo, "fix", finding.id, "--encoding", "windows-1251")
    assert data(repo) == RUSSIAN.encode()


def test_damaged_utf8_keeps_its_good_letters(repo):
    repo.commit({"notes.md": "- Café ".encode() + b"\xff\n"})
    assert "in 1 place" in run(repo, "fix", check(repo)[0].id, "--encoding", "utf-8").stdout
    assert data(repo) == "- Café \ufffd\n".encode()


def test_a_letta_file_from_windows_is_converted_to_what_its_hook_takes(v1):
    text = note("Notes", RUSSIAN)
    v1.commit({"system/notes.md": text.replace("\n", "\r\n").encode("cp1251")})
    run(v1, "fix", check(v1, "encoding")[0].id, "--encoding", "cp1251")
    assert data(v1, "system/notes.md") == text.encode()


async def test_the_app_previews_the_guess_and_takes_another_encoding(repo):
    repo.commit({"notes.md": RUSSIAN.encode("cp1251")})
    async with running(repo.path, "health", (80, 24)) as ui:
        await ui.sees("seems to be Windows-1251")
        await ui.press("a", "j", "enter")
        await ui.sees("Which encoding")
        await ui.press(*"cp866", "enter")
        await ui.sees("from cp866", RUSSIAN.encode("cp1251").decode("cp866")[2:8])
        await ui.press("escape", "a", "enter")
        await ui.sees("from Windows-1251", "Reason", "понедельникам")
        assert data(repo) == RUSSIAN.encode("cp1251")
        await ui.press("enter")
        await ui.sees("No findings")
    assert data(repo) == RUSSIAN.encode()


@pytest.mark.parametrize("codec", ["cp1251", "utf-16-le"])
def test_no_change_rewrites_it_and_each_says_so(repo, codec):
    saved = (RUSSIAN + "- See [builds](builds.md).\n").encode(codec)
    repo.commit({"notes.md": RUSSIAN, "builds.md": "- Отчёты ночью.\n"})
    repo.commit({"notes.md": saved})
    [shown] = json.loads(run(repo, "log", "-n", "1", "--json").stdout)
    assert "could not be compared" in run(repo, "show", shown["id"]).stdout
    assert "notes.md is left out (not UTF-8" in run(repo, "replace", "Отчёты", "Сводки").stdout
    assert "notes.md is left out" in run(repo, "forget", "счета", status=1).stderr
    assert "notes.md is left out" in run(repo, "search", "xylophone").stderr
    assert "notes.md stay as they are" in run(repo, "mv", "builds.md", "ci.md").stdout
    assert "not UTF-8" in run(repo, "edit", "notes.md", "--from", "-", input="- New.\n", status=1).stderr
    assert data(repo) == saved


@pytest.mark.parametrize("codec", ["gbk", "utf-16"])
@pytest.mark.parametrize("layout", ["plain", "claude-code", "openclaw"])
def test_the_prompt_holds_what_the_agent_reads(repo, layout, codec):
    saved = TEXTS["gbk"].encode(codec)
    repo.commit({"MEMORY.md": saved})
    read = saved.decode(errors="replace").strip()
    assert (quoted(read) if layout == "claude-code" else read) in run(repo, "--layout", layout, "prompt").stdout


def test_a_file_that_the_agent_loads_from_disk_is_named(tmp_path):
    repo = repository(tmp_path / "workspace", OPENCLAW)
    repo.write({"USER.md": "- Prefers tea.\n".encode("utf-16")})
    [finding] = check(repo, "encoding")
    assert (finding.places[0].path, finding.fixes) == ("USER.md", ())


def test_a_draft_from_before_the_conversion_is_kept_and_can_be_saved_after_it(repo):
    text = TEXTS["cp1252"]
    repo.commit({"notes.md": text.encode("cp1252")})
    opened, editor = open_for_changes(repo), {"EDITOR": "true", "VISUAL": ""}
    opened.drafts.start("notes.md", opened.repo.head(), data(repo), text + "- More.\n")
    assert "offers to convert it" in run(repo, "edit", "notes.md", env=editor, status=1).stderr
    run(repo, "fix", check(repo)[0].id, "--encoding", "cp1252")
    run(repo, "edit", "notes.md", "--on-conflict", "take", env=editor)
    assert data(repo) == (text + "- More.\n").encode()


def test_a_draft_that_the_editor_saved_in_another_encoding_is_kept(repo, tmp_path):
    (tmp_path / "saved").write_bytes(RUSSIAN.encode("cp1251"))
    said = run(repo, "edit", "MEMORY.md", env={"EDITOR": f"cp {tmp_path / 'saved'}", "VISUAL": ""}, status=1).stderr
    assert "not UTF-8 (byte 0xCE on line 1)" in said and "The draft is kept" in said
    assert [draft.read() for draft in open_for_changes(repo).drafts.all()] == [RUSSIAN.encode("cp1251")]


def test_an_argument_that_is_not_utf8_is_not_written(repo):
    assert "not UTF-8" in run(repo, "replace", "nightly", os.fsdecode(b"caf\xe9"), status=1).stderr
    assert data(repo, "MEMORY.md") == b"- Builds run nightly.\n"


def test_an_ascii_locale_changes_nothing(tmp_path):
    repo = repository(tmp_path / "mémoire", {"café.md": "- The café opens at nine.\n"})
    memtui("-C", str(repo.path), "replace", "café", "crêperie", "-m", "Renommé", env=ASCII_LOCALE)
    memtui("-C", str(repo.path), "mv", "café.md", "crêpe.md", env=ASCII_LOCALE)
    assert data(repo, "crêpe.md") == "- The crêperie opens at nine.\n".encode()
    assert "Renommé" in repo.git("log", "--format=%B")
    assert "crêpe.md" in memtui("-C", str(repo.path), "search", "crêperie", env=ASCII_LOCALE).stdout
