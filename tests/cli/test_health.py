import pytest

from tests.changes.helpers import USER
from tests.health.checking import KEY
from tests.repos import AGENT_ID, Repo, note

LEAK = {"system/notes.md": note("Notes", f"- The key is {KEY}.\n")}


@pytest.fixture(autouse=True)
def person(configure):
    configure(USER)


def test_check_reports_and_fix_mends(v1):
    said = v1.memtui("check").stdout
    assert said.startswith(f"No findings.\nChecked {len(v1.git('ls-files').splitlines())} files by ")
    assert "dates" in said
    assert "project" not in said
    commit = v1.commit(LEAK)
    [finding] = v1.json("check", status=1)["findings"]
    expected = {"rule": "secret", "severity": "error", "path": "system/notes.md", "line": 4, "related": []}
    assert finding.items() >= (expected | {"commit": commit}).items()
    printed = v1.memtui("check", status=1).stdout
    assert commit[:7] in printed
    assert KEY not in printed + str(finding)
    assert "choose a fix" in v1.memtui("fix", finding["id"], status=2).stderr
    assert "no finding has the id" in v1.memtui("fix", "zz", "1", status=2).stderr
    v1.memtui("fix", finding["id"], "1")
    assert KEY not in v1.read("system/notes.md") + v1.git("log", "--format=%B")
    v1.memtui("check")


def test_only_a_person_dismisses(v1):
    v1.commit(LEAK)
    name = v1.json("check", status=1)["findings"][0]["id"]
    v1.memtui("dismiss", name, env={"LETTA_AGENT_ID": AGENT_ID}, status=1)
    v1.memtui("dismiss", name)
    assert v1.json("check") == {"findings": [], "dismissed": 1}
    assert [each["id"] for each in v1.json("check", "--dismissed")["findings"]] == [name]
    v1.memtui("dismiss", "--undo", name)
    v1.memtui("check", status=1)


def test_a_rule_can_be_switched_off(v1, configure):
    v1.commit(LEAK)
    configure("[health]\nsecret = false\nstale = true")
    assert v1.json("check")["findings"] == []
    configure("[health]\nsecrets = false")
    assert "did you mean secret?" in v1.memtui("check", status=2).stderr
    configure('[health]\nsecret = "no"')
    assert "true or false" in v1.memtui("check", status=2).stderr


def test_a_proposal_shows_the_findings_that_it_would_add(v1):
    v1.git("switch", "-qc", "letta/reflection/1")
    v1.commit({"system/notes.md": note("Notes", "- See [[nowhere.md]].\n")})
    v1.git("switch", "-q", "main")
    [item] = [each for each in v1.json("review", "list") if each["state"] == "pending"]
    assert [each["rule"] for each in v1.json("review", "show", item["id"])["findings"]] == ["broken-link"]
    assert "A link leads nowhere" in v1.memtui("review", "show", item["id"]).stdout


def test_fit_and_growth(v1):
    v1.commit({"system/big.md": note("Big", "word " * 200)})
    assert "already fits" in v1.memtui("fit", "9000").stdout
    assert "No longer seen unasked: Big (1 fact)" in v1.memtui("fit", "1", "--dry-run").stdout
    v1.memtui("fit", "1", "--only", "9", status=2)
    done = v1.json("fit", "1", "--only", "1")
    assert done["moves"] == {"system/big.md": "reference/big.md"}
    assert done["steps"][0]["saves"] == done["tokens_before"] - done["tokens_after"]
    assert v1.json("growth")["points"][-1]["tokens"] == done["tokens_after"]
    assert "Added most" in v1.memtui("growth").stdout


def test_a_memory_without_commits(tmp_path):
    repo = Repo.create(tmp_path / "empty")
    assert repo.json("check")["findings"] == repo.json("growth")["points"] == []
    assert "no commits" in repo.memtui("growth").stdout


def test_a_fix_does_not_print_the_secret(v1):
    v1.commit(LEAK)
    [name] = (row.split()[0] for row in v1.memtui("check", status=1).stdout.splitlines() if " secret: " in row)
    for flags in (["--dry-run"], ["--dry-run", "--json"], []):
        printed = v1.memtui("fix", name, "1", *flags).stdout
        assert "sk_l•" in printed.replace("\\u2022", "•") and KEY not in printed
