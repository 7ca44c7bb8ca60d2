"""What time and later notes do to a memory."""

import os
import time
from datetime import date, timedelta

import pytest

from memtui.health.dates import mentions
from memtui.service.health import confirm
from tests.changes.helpers import open_for_changes
from tests.health.checking import ago, check, memory_with
from tests.repos import Repo, note

NOTES = "system/notes.md"


def firsts(findings):
    return sorted(finding.places[0].text for finding in findings)


def items(lines):
    return "".join(f"- {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("am 3.5.2021", date(2021, 5, 3)),
        ("2021年5月3日截止", date(2021, 5, 3)),
        ("el 3 de mayo de 2021", date(2021, 5, 3)),
        ("May 1-3, 2021", date(2021, 5, 3)),
        ("5/3/2021", date(2021, 5, 3)),
        ("3/5/2021", date(2021, 5, 3)),
        ("3/04-4/15/2021", date(2021, 4, 15)),
        ("Q3 2021", date(2021, 9, 30)),
        ("Feb 2021", date(2021, 2, 28)),
        ("2021-02-31", None),
        ("notes/2021-05-03.md", None),
    ],
)
def test_dates_are_read_in_several_forms(text, day):
    assert next((each.last_day(date(2022, 1, 1)) for each in mentions(text)), None) == day


def test_a_date_has_passed_if_the_words_or_the_history_looked_forward_to_it(tmp_path):
    later, earlier = (date.today() - timedelta(days) for days in (10, 60))
    passed = [f"Hammaslääkäri {later}", "Launch is planned for Q3 2021.", "[ ] Seed order, 2021-03-01"]
    passed += ["Submit the form before 2021-04-01.", "A reply is expected ~2021-05-01.", "下次更新：2021-06-01"]
    fine = [f"Muutti tänne {earlier}", "The launch was planned for 2021-03-01.", "Taxes are due April 15 every year."]
    fine += ["Tests passed as expected on 2021-01-14.", f"Trabaja aquí desde {later}."]
    fine += ["Will has worked here since March 2020.", f"The lease runs {later} to 2099-01-01."]
    assert firsts(check(memory_with(tmp_path, {NOTES: items(passed + fine)}, 30), "stale")) == sorted(passed)


def test_a_current_section_is_stale_only_while_none_of_it_changes(tmp_path):
    text = "## Current focus\n\n- The cider press.\n\n## 进行中\n\n- 修理压榨机\n\n## Family\n\n- Bea is her sister.\n"
    repo = memory_with(tmp_path, {NOTES: text}, 45)
    assert firsts(check(repo, "stale")) == ["Current focus", "进行中"]
    repo.commit({NOTES: note("Notes", text.replace("press.\n", "press.\n- The labels.\n"))})
    [finding] = check(repo, "stale")
    confirm(open_for_changes(repo), *finding.fixes[0].confirms.name)
    assert check(repo, "stale") == []


def test_passing_words_outside_context_count_only_in_the_agents_own_notes(tmp_path):
    waits = "The loan is awaiting approval."
    files = {NOTES: f"{waits}\n", "reference/a.md": "We are currently hiring.\n\n- The crates arrive next week.\n"}
    assert firsts(check(memory_with(tmp_path, files, 100), "stale")) == ["The crates arrive next week.", waits]


def test_open_work_is_overtaken_only_by_a_later_word_that_it_is_done(tmp_path):
    overtaken = ["PR #41 is in progress.", "[ ] Renew the cider licence"]
    fine = ["PR #42 is in progress.", "PR #43 is in progress.", "[ ] Order 40 oak barrels", "[ ] Paint the barn door"]
    repo = memory_with(tmp_path, {"journal/a.md": "- PR #43 merged.\n"}, 9)
    repo.commit({NOTES: note("Notes", items(overtaken + fine))}, date=ago(5))
    log = ["PR #41 merged.", "PR #42 is not merged.", "Renewed the cider licence ✅", "[x] Order 20 oak barrels"]
    repo.commit({"journal/b.md": note("Log", items(log))})
    found = check(repo, "overtaken")
    assert firsts(found) == sorted(overtaken)
    assert {each.places[1].path for each in found} == {"journal/b.md"}


def test_a_count_is_compared_with_its_list(tmp_path):
    three = "\n\n- Ash\n- Elm\n- Oak\n\n"
    headings = ["Trees (4)", "Hedges (3)", "Pruning (4 hours)", "Saplings (40)"]
    [finding] = check(memory_with(tmp_path, {NOTES: "".join(f"## {each}{three}" for each in headings)}), "miscount")
    assert (finding.places[0].text, finding.message) == ("Trees (4)", "It counts 4, and lists 3")


def test_a_named_file_is_gone_only_if_the_memory_once_had_it(tmp_path):
    facts = items(["Prices are in `reference/prices.md`.", "The shop's code is in `src/shop.md`."])
    repo = memory_with(tmp_path, {NOTES: facts, "reference/prices.md": "Kegs.\n"})
    assert check(repo, "gone-file") == []
    repo.commit({"reference/prices.md": None, "shop/prices.md": note("Notes", "Kegs.\n")})
    [finding] = check(repo, "gone-file")
    assert (finding.message, finding.advice) == (
        "The memory no longer has reference/prices.md",
        "It has shop/prices.md.",
    )


def test_a_file_of_the_project_that_was_rewritten_after_its_fact(tmp_path):
    project, lines = Repo.create(tmp_path / "project"), "a = 1\nb = 2\nc = 3\n"
    project.commit({f"src/{name}.py": f"{lines}LIMIT = 3\n" for name in "wxyz"}, date=ago(30))
    project.commit({"src/z.py": "new = 1\n"}, date=ago(25))
    repo = memory_with(
        tmp_path, {NOTES: items(f"`src/{n}.py` {'sets `LIMIT`' if n == 'w' else 'adds'}." for n in "wxyz")}, 20
    )
    project.commit({"src/w.py": lines, "src/x.py": "new = 1\n", "src/y.py": f"{lines}LIMIT = 3\nd = 4\n"}, date=ago(9))
    assert check(repo, "changed-file") == []
    found = check(repo, "changed-file", project.path)
    assert [(each.severity, each.message) for each in found] == [
        ("warning", "src/w.py no longer has LIMIT"),
        ("info", "src/x.py was rewritten after this fact"),
    ]
    confirm(open_for_changes(repo), *found[0].fixes[0].confirms.name)
    assert check(repo, "changed-file", project.path) == found[1:]


def test_two_values_disagree_only_where_they_are_about_one_thing(tmp_path):
    files = {
        NOTES: "- Die Presse fasst 200 Liter.\n- Always squash commits.\n",
        "system/staging.md": "- The shop listens on port 80.\n",
        "reference/a.md": "- Die Presse fasst 250 Liter.\n- Never squash commits.\n",
        "reference/b.md": "## Production\n\n- The shop listens on port 443.\n",
        "people/ana.md": "- Works 3 days a week.\n",
        "people/bo.md": "- Works 4 days a week.\n",
    }
    found = check(memory_with(tmp_path, files), "contradiction")
    assert firsts(found) == ["Die Presse fasst 250 Liter.", "Never squash commits."]


CLASHES = [
    ("The staging database listens on port 5433.", "Staging DB runs on port 5434."),
    ("Standup is at 9:30.", "The daily standup starts at 10:00."),
    ("Backups are kept for 30 days.", "We retain backups for two weeks."),
    ("Mira lives in Ghent.", "Mira is based in Porto."),
    ("Tobias is the release manager.", "The release manager is Henrike."),
    ("The launch is on March 3.", "Launch date: 17 March"),
    ("The site is hosted on Netlify.", "We host the site on Vercel."),
    ("Der Server wird jeden Montag neu gestartet.", "Freitags wird der Server neu gestartet."),
    ("生产服务器的端口是8080。", "生产服务器使用9090端口。"),
    ("Резервные копии хранятся 30 дней.", "Срок хранения резервных копий — 14 дней."),
]
AGREEMENTS = [
    ("The frontend dev server runs on port 3000.", "The backend dev server runs on port 8000."),
    ("Logs are kept for 14 days.", "We retain logs for two weeks."),
    ("The main shop opens at 9:00.", "The main shop closes at 18:00."),
    ("Ivo's flight to Oslo is on May 3.", "Ivo's flight to Rome is on May 17."),
    ("Lunch is at 1pm.", "Lunch starts at 13:00."),
    ("Ivo has two cats.", "Ivo has three dogs."),
    ("Never brew on Fridays.", "We brew on Tuesdays."),
]


def test_two_values_are_compared_in_other_words_and_languages(tmp_path):
    far, near = zip(*CLASHES, *AGREEMENTS, strict=True)
    found = check(memory_with(tmp_path, {"reference/a.md": items(far), NOTES: items(near)}), "contradiction")
    assert sorted(tuple(place.text for place in each.places) for each in found) == sorted(CLASHES)
    assert "Two facts disagree: one says 30 days and the other 2 weeks" in [each.message for each in found]


def test_old_to_dos_are_told_once_for_each_list_and_a_checklist_passes(tmp_path):
    text = "## Orchard\n\n- [x] Prune.\n- [ ] Graft.\n\n## Before each market\n\n- [ ] Load the van.\n\n"
    text += "## Press - in progress\n\nStatus: waiting for parts\n\n## Current address\n\n- 4 Mill Lane\n"
    found = check(memory_with(tmp_path, {NOTES: text}, 45), "stale")
    assert [[place.text for place in each.places] for each in found] == [
        ["Orchard", "[ ] Graft."],
        ["Press - in progress", "Status: waiting for parts"],
    ]


def test_a_lead_in_is_told_once_and_a_legend_or_a_job_is_no_status(tmp_path):
    text = "**In progress:**\n\n- The press.\n\n## Notes\n\n"
    text += "Legend: ✅ done, ⏳ waiting\n\nBea currently works at a mill.\n"
    assert firsts(check(memory_with(tmp_path, {NOTES: text}, 100), "stale")) == ["**In progress:**"]


def test_garbled_text_is_a_note_and_a_control_beside_it_an_error(tmp_path):
    text = items(["├─ pears".encode().decode("latin-1"), "Plums\x9b2J"])
    found = check(memory_with(tmp_path, {NOTES: text}), "hidden-text")
    assert [(each.severity, each.places[0].line) for each in found] == [("error", 5), ("info", 4)]


def test_installed_packages_are_not_read_unless_they_are_in_context(tmp_path):
    paths = ["skills/mail/node_modules/a/README.md", "system/node_modules/a.md"]
    found = check(memory_with(tmp_path, dict.fromkeys(paths, "Plums\x9b2J\n")), "hidden-text")
    assert [each.places[0].path for each in found] == paths[1:]


def test_a_figure_that_changes_alike_in_several_facts_is_meant(tmp_path):
    facts = "- The host is 10.0.0.{0}.\n- Mail goes through 10.0.0.{0}.\n"
    repo = memory_with(tmp_path, {NOTES: facts.format(1)}, 3)
    repo.commit({NOTES: note("Notes", facts.format(2))}, "chore: update memory")
    assert check(repo, "changed-figure") == []


def test_a_date_on_a_subject_makes_no_log_of_it_in_context(tmp_path):
    written, due = (date.today() - timedelta(days) for days in (40, 10))
    fact = f"The design was agreed. Prices rise on {due}."
    text = f"## Labels ({written})\n\n- {fact}\n\n## {written}\n\n- The vet comes on {due}.\n"
    found = check(memory_with(tmp_path, {NOTES: text, "reference/a.md": text}, 40), "stale")
    assert [(each.places[0].path, each.places[0].text) for each in found] == [(NOTES, fact)]


def test_outside_context_a_page_is_one_note_and_a_report_is_none(tmp_path):
    text = "## Current status\n\n- Half built.\n\n## Dates\n\n- The permit is due 2021-03-01.\n"
    [finding] = check(memory_with(tmp_path, {"reference/barn.md": text, "reports/barn.md": text}, 45), "stale")
    assert (finding.severity, [place.path for place in finding.places]) == ("info", ["reference/barn.md"] * 3)


def test_a_to_do_needs_no_box_and_a_deed_no_word_of_status(tmp_path):
    text = "## Next steps\n\n- Replace the cellar pump\n- Paint the barn door\n"
    repo = memory_with(tmp_path, {NOTES: text}, 9)
    repo.commit({"journal/a.md": note("Log", "- Replaced the cellar pump.\n- Painted the yard gate.\n")})
    assert firsts(check(repo, "overtaken")) == ["Replace the cellar pump"]


def test_a_bare_name_in_brackets_outside_context_is_only_a_note(tmp_path):
    repo = memory_with(
        tmp_path, {"reference/a.md": "See [[grafting]].\n", "reference/b.md": "See [[trees/pears.md]].\n"}
    )
    found = check(repo, "broken-link")
    assert [(each.places[0].path, each.severity) for each in found] == [
        ("reference/b.md", "warning"),
        ("reference/a.md", "info"),
    ]


def test_a_folder_without_history_is_aged_by_its_files_times_or_by_its_own_dates(tmp_path):
    old, due = (date.today() - timedelta(days) for days in (50, 10))
    files = {
        "left.md": f"- The loan is awaiting approval.\n- Hammaslääkäri {due}\n",
        "dated.md": f"## Press ({old})\n\n- Waiting for parts.\n\n## Van ({due})\n\n- Waiting for tyres.\n",
        "stamped.md": f"Last updated: {old}\n\n- The labels are in progress.\n",
        "fresh.md": f"- We opened on {old}.\n- The sign is in progress.\n",
    }
    repo = memory_with(tmp_path, {f"system/{name}": text for name, text in files.items()})
    os.utime(repo.path / "system/left.md", (time.time() - 45 * 86400,) * 2)
    assert {each.places[0].text: each.message.partition(":")[0] for each in check(repo, "stale")} == {
        "The loan is awaiting approval.": "A status has not changed for over a month",
        f"Hammaslääkäri {due}": "A date has passed",
        "Waiting for parts.": f"A status seems to date from {old}",
        "The labels are in progress.": f"A status seems to date from {old}",
    }


def test_a_status_or_a_date_counts_in_any_sentence_of_a_fact_and_in_a_heading(tmp_path):
    due, fair = (date.today() - timedelta(days) for days in (10, 9))
    stale = ["Each cask has a label. Pending: order more ink.", f"Created a reminder for {due}."]
    text = items([*stale, "If a cask is awaiting repair, chalk it."]) + f"\n## Cider fair ({fair})\n\n- Stall 4.\n"
    assert firsts(check(memory_with(tmp_path, {NOTES: text}, 45), "stale")) == sorted([*stale, f"Cider fair ({fair})"])


def test_a_list_that_was_left_is_found_inside_a_section_that_is_kept_up(tmp_path):
    text = "## Active projects\n\n### Barn\n\n- [ ] Fit the door.\n\n### Shop\n\n- It has a till.\n"
    repo = memory_with(tmp_path, {NOTES: text}, 45)
    assert firsts(check(repo, "stale")) == ["Active projects"]
    repo.commit({NOTES: note("Notes", f"{text}- It has a bell.\n")})
    assert firsts(check(repo, "stale")) == ["Barn"]
    confirm(open_for_changes(repo), (), "Active projects")
    assert check(repo, "stale") == []


def test_outside_context_only_a_file_that_tracks_work_has_stale_plans(tmp_path):
    text = "## Next steps\n\n- Fit the door.\n"
    found = check(memory_with(tmp_path, {"reference/barn.md": text, "reference/barn-tasks.md": text}, 45), "stale")
    assert [(each.severity, each.places[0].path) for each in found] == [("info", "reference/barn-tasks.md")]


def test_many_old_statuses_in_one_file_are_one_warning_and_finished_work_is_told_once(tmp_path):
    waits = [f"The {each} is awaiting repair." for each in ("van", "press", "gate", "roof")]
    repo = memory_with(tmp_path, {NOTES: items(waits), "system/work.md": "- PR #41 is in progress.\n"}, 45)
    repo.commit({"journal/a.md": note("Log", "- PR #41 merged.\n")})
    [finding] = check(repo, "stale")
    assert (finding.severity, [place.text for place in finding.places]) == ("warning", waits)
    assert firsts(check(repo, "overtaken")) == ["PR #41 is in progress."]
