import re
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from memtui.demo import build_demo
from memtui.health.checker import Checker, _without_remains
from memtui.health.findings import Citation, Finding
from memtui.health.origins import Origins, origin
from memtui.health.rules import RULES
from memtui.history.index import Index
from memtui.history.index.store import Store
from memtui.memory.facts import FactRules
from memtui.memory.snapshot import Snapshot
from memtui.service.health import dismiss
from memtui.state.config import HEALTH_RULES
from tests.changes.helpers import open_for_changes
from tests.health.checking import KEY, check
from tests.repos import V1, Repo, note

BROKEN = note("Notes", "- See [[nowhere.md]].\n")


def test_every_rule_has_a_switch_and_an_entry_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/health.md").read_text(encoding="utf-8")
    section = manual.partition("\n## Rules\n")[2].partition("\n## ")[0]
    assert ["unreviewed", *(rule.id for rule in RULES)] == re.findall(r"(?m)^- `(.+?)`:", section)
    assert {rule.id for rule in RULES} == set(HEALTH_RULES)


def test_the_demo_shows_its_planted_faults_and_no_others(tmp_path):
    build_demo(tmp_path / "demo")
    expected = ["secret", "hidden-text", "invalid", "over-budget", "contradiction", "changed-figure", "broken-link"]
    expected += ["stale", "duplicate"]
    assert sorted(each.rule for each in check(Repo(tmp_path / "demo"))) == sorted(expected)


def test_an_unreadable_file_is_a_finding_and_the_rest_is_checked(v1):
    v1.commit({"system/lost.md": "gone\n", "reference/binary.md": bytes(range(256)), "system/notes.md": BROKEN})
    v1.commit({"reference/logo.png": bytes(range(255))})
    blob = v1.git("rev-parse", "HEAD:system/lost.md")
    (v1.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert [(each.rule, each.places[0].path) for each in check(v1)] == [
        ("unreadable", "system/lost.md"),
        ("unreadable", "reference/binary.md"),
        ("broken-link", "system/notes.md"),
    ]


def test_a_second_check_reads_only_what_changed_and_agrees_with_a_fresh_one(v1):
    v1.commit({f"reference/{n}.md": note("Notes", f"Page {n}.\n") for n in range(5)})
    checker = Checker(open_for_changes(v1))
    checker.check(v1.memory.head(), None)
    v1.commit({"reference/new.md": BROKEN})
    with patch.object(Snapshot, "document", autospec=True, side_effect=Snapshot.document) as read:
        report = checker.check(checker.opened.memory.head(), None)
    assert [call.args[1] for call in read.call_args_list if call.args[1].startswith("ref")] == ["reference/new.md"]
    assert list(report.findings) == check(v1)


def test_a_dismissal_follows_a_move_and_ends_when_the_fact_changes(v1):
    v1.commit({"system/notes.md": BROKEN})
    dismiss(open_for_changes(v1), *check(v1))
    v1.commit({"system/notes.md": None, "reference/other.md": BROKEN + "- More.\n"})
    assert check(v1) == []
    v1.commit({"reference/other.md": BROKEN.replace("See", "Read")})
    assert len(check(v1)) == 1


def test_would_add_leaves_out_what_was_already_wrong(v1):
    fact = "- Run the full test suite before every deploy.\n"
    before = v1.commit({"system/notes.md": BROKEN + fact * 3})
    v1.commit({"system/notes.md": BROKEN + fact * 2 + f"- The key is {KEY}.\n"})
    checker = Checker(open_for_changes(v1))
    assert [each.rule for each in checker.would_add(v1.memory.at(before), v1.memory.head())] == ["secret"]


def test_the_origin_is_the_same_from_git_and_from_the_index(v1):
    text = V1["reference/db.md"] + "- Restores take four minutes.\n"
    wrote = v1.commit({"reference/db.md": text}, author="Bea <bea@example.com>")
    v1.commit({"reference/db.md": None, "system/db.md": text})
    memory, place = v1.memory, Citation("system/db.md", 6, "Restores take four minutes.")
    index = Index(memory)
    list(index.update(v1.head))
    found = origin(memory, None, place)
    assert (found.commit, found.author, found) == (wrote, "Bea", origin(memory, index, place))
    assert origin(memory, None, Citation("system/db.md")).commit == v1.head
    assert origin(memory, None, Citation("")) is None


def test_the_origin_is_found_on_the_branch_that_was_merged(v1):
    v1.pad_history(40)
    v1.git("switch", "-qc", "side")
    wrote = v1.commit({"system/notes.md": BROKEN})
    v1.commit({"system/notes.md": BROKEN + "- More.\n"})
    v1.git("switch", "-q", "main")
    v1.git("merge", "-q", "--no-ff", "-m", "merge", "side")
    v1.pad_history(40)
    assert origin(v1.memory, None, Citation("system/notes.md", 4, "See [[nowhere.md]].")).commit == wrote


def counted(owner, name):
    return patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


def many_repeats(count):
    return "".join(f"- The ferry to island {n} leaves from the north pier.\n" for n in range(count))


def test_the_origins_of_all_findings_are_one_question_to_the_index(v1):
    commit = v1.commit({f"reference/{n}.md": note("Links", f"- See [[nowhere{n}]].\n") for n in range(5)})
    index, findings = Index(v1.memory), check(v1, "broken-link")
    list(index.update(commit))
    with counted(Store, "reading") as opened:
        origins = Origins(v1.memory, index, findings)
        assert [origins.brought_by(each).commit for each in findings] == [commit] * 5
    assert opened.call_count == 1


def test_a_dismissal_does_not_make_a_check_read_a_file_for_each_place(tmp_path):
    repo = Repo.create(tmp_path / "memory")
    repo.commit({"MEMORY.md": many_repeats(20) * 2 + "- See [[nowhere]].\n"})
    opened = open_for_changes(repo)
    checker, head = Checker(opened), replace(opened.memory.head(), fact_rules=FactRules(splits_items=True))
    findings = {each.rule: each for each in checker.check(head).findings}
    assert len(findings["duplicate"].places) == 40
    with counted(Snapshot, "document") as before:
        checker.check(head)
    dismiss(opened, findings["broken-link"])
    with counted(Snapshot, "document") as after:
        assert checker.check(head).dismissed == (findings["broken-link"],)
    assert after.call_count == before.call_count


def test_what_a_partial_fix_leaves_is_not_new():
    def finding(texts, rule="duplicate"):
        return Finding(rule, "info", texts, tuple(Citation("a.md", 1, text) for text in texts), texts, ())

    old = [finding("ab"), finding("aabc"), finding("xyz", "stale")]
    new = list(map(finding, ["aab", "c", "aaa", "abcc", "aabc", "ad", "xy"]))
    assert [each.message for each in _without_remains(new, old)] == ["aaa", "abcc", "aabc", "ad", "xy"]
