import os
import re
from dataclasses import replace

import pytest

from memtui.changes.open_memory import OpenMemory
from memtui.memory.measure import Measurer
from memtui.memory.tokens import Tokenizer
from memtui.service.export import LIMITS
from memtui.state.config import Config
from memtui.web.page import build_page
from tests.repos import Repo, note
from tests.web.hostile import KEY, KEY_LINES, PASSWORD, PRIVATE_KEY


@pytest.fixture
def file(tmp_path):
    return tmp_path / "page.html"


def exported(repo, file, *options):
    repo.memtui("export", "--html", file, *options)
    return file.read_text()


def limited(repo, **limits):
    return build_page(OpenMemory(repo.memory, Config(), Measurer(Tokenizer())), limits=replace(LIMITS, **limits))


def propose(repo, files, message):
    repo.git("switch", "-qc", "letta/reflection/1")
    repo.commit(files, f"feat(reflection): {message}")
    repo.git("switch", "-q", "main")


def test_it_reports_what_it_wrote_and_warns_of_history(v1, file):
    report = v1.json("export", "--html", file)
    size = file.stat().st_size
    assert report == {"path": str(file), "history": True, "bytes": size, "files": 3, "commits": 1, "left_out": []}
    assert "--no-history" in v1.memtui("export", "--html", file).stdout


def test_only_the_owner_can_read_it_even_over_an_open_file(v1, file):
    file.write_text("old")
    file.chmod(0o666)
    before = os.umask(0)
    try:
        exported(v1, file)
    finally:
        os.umask(before)
    assert file.stat().st_mode & 0o777 == 0o600
    assert sorted(each.name for each in file.parent.iterdir()) == ["page.html", "v1"]


@pytest.mark.parametrize("name", ["v1/page.html", "v1/.git/page.html", "link/page.html", "link.html"])
def test_it_is_never_written_into_the_memory(v1, tmp_path, name):
    (tmp_path / "link").symlink_to(v1.path / "system")
    (tmp_path / "link.html").symlink_to(v1.path / "system/human.md")
    before = v1.fingerprint()
    assert "inside the memory" in v1.memtui("export", "--html", name, cwd=tmp_path, status=1).stderr
    assert v1.fingerprint() == before


@pytest.mark.parametrize(("name", "why"), [(".", "a folder"), ("no/page.html", "no folder"), ("pipe", "ordinary file")])
def test_a_bad_destination_is_explained(v1, tmp_path, name, why):
    os.mkfifo(tmp_path / "pipe")
    assert why in v1.memtui("export", "--html", tmp_path / name, status=1).stderr


@pytest.mark.parametrize("options", [(), ("--no-history",)])
def test_secrets_are_masked_everywhere(v1, file, options):
    v1.commit({"system/keys.md": note("Keys", f"- The old key is {KEY} for now.\n")}, f"store {KEY}")
    v1.commit({"system/keys.md": note(KEY, f"- The new key is {KEY} for now.\n- password: {PASSWORD}\n")})
    v1.commit({"id_rsa": PRIVATE_KEY, "system/pem.md": note("A key", PRIVATE_KEY)}, f"stop using {PASSWORD}")
    v1.commit({"id_rsa": PRIVATE_KEY.replace("VTLw", "XTLw"), f"reference/{KEY}.md": f"[a](https://a.test/?k={KEY})"})
    propose(v1, {"system/more.md": note("More", f"- Never {'ever ' * 12}share {PASSWORD} or {KEY}.\n")}, KEY)
    page = exported(v1, file, *options)
    for secret in (KEY, PASSWORD, *KEY_LINES):
        assert secret[5:14] not in page
    assert "sk-a••••" in page


def test_without_history_no_past_text_is_left(v1, file):
    v1.commit({"system/pet.md": note("Pet", "- Has a quokka.\n- The rent is 7351 euros.\n"), "gone-wombat.md": "x"})
    v1.commit({"system/pet.md": note("Pet", "- The rent is 900 euros.\n"), "gone-wombat.md": None}, "drop the numbat")
    v1.commit({}, "nothing", author="Bilby <b@example.org>")
    propose(v1, {"system/more.md": note("More", "- Wants an echidna.\n")}, "learn of the platypus")
    past = ("quokka", "7351 ", "wombat", "numbat", "Bilby", "echidna", "platypus", "changed-figure")
    whole, bare = exported(v1, file), exported(v1, file, "--no-history")
    assert [word for word in past if word not in whole] == []
    assert [word for word in past if word in bare] == []
    assert "900 euros" in bare


def test_an_unknown_limit_has_no_bar_and_no_percentages(v1, file):
    card = exported(v1, file).partition('id="window"')[2].partition('id="growth"')[0]
    assert "of an unknown limit" in card
    assert ("<svg" in card, "%" in card) == (False, False)


def test_v2_root_files_are_in_context(v2, file):
    assert re.search(r'"path":"human.md","folder":"","tier":"context"', exported(v2, file))


def test_past_each_limit_it_says_what_it_left_out(v1):
    v1.commit({"reference/long.md": note("Long", "- A line.\n" * 100 + "- The end [[nowhere]].\n")})
    v1.commit({"system/new.md": note("New", "- New.\n")})
    propose(v1, {"system/more.md": note("More", "- More.\n")}, "more")
    assert limited(v1).left_out == ()
    for limit, value, words in [
        ("commits", 2, "Commits before the newest 2"),
        ("all_diff_text", 500, "The diffs of the oldest"),
        ("change_text", 10, "Part of the diff of 1 commit"),
        ("fact_text", 20, "Part of the diff of"),
        ("file_text", 500, "the text of reference/long.md"),
        ("all_file_text", 500, "the text of reference/long.md"),
        ("reviews", 0, "after the first 0"),
        ("findings", 0, "after the worst 0"),
    ]:
        page = limited(v1, **{limit: value})
        assert words in " ".join(page.left_out)
        assert words in page.html


def test_a_diff_with_an_overlong_fact_leaves_out_only_that_file(v1):
    v1.commit(
        {"reference/long.md": note("Long", "word " * 100), "reference/short.md": note("Short", "- Owns a goose.")}
    )
    html = limited(v1, fact_text=400).html
    assert "reference/long.md has a fact of over 400 characters." in html
    assert ('"path":"reference/long.md","oldPath"' in html, '"path":"reference/short.md","oldPath"' in html) == (
        False,
        True,
    )


def test_a_memory_with_no_commits_has_a_page(tmp_path, file):
    assert Repo.create(tmp_path / "new").json("export", "--html", file)["commits"] == 0


@pytest.mark.parametrize("name", ["-", "pages/", ""])
def test_what_names_no_file_is_wrong_usage(v1, name):
    v1.memtui("export", "--html", name, status=2)
