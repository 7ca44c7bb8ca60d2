"""The audit, from its request to its findings in Health. A small program stands in for the agent."""

import json
import re
import sys

import pytest

from memtui import cancel
from memtui.service import health
from memtui.service.audit import Audit
from memtui.service.opening import with_settings
from memtui.state.storage import data_folder
from tests.changes.helpers import USER
from tests.health.checking import KEY
from tests.repos import note
from tests.ui.driver import running

PLAN, LOG = "system/plan.md", "reference/diary.md"
TODO, DONE = "Still to do: **repaint** the harbour’s crane.", "The harbour crane got its paint."
FACTS = [{"path": PLAN, "line": 5, "quote": "repaint the harbour's crane"}, {"path": LOG, "quote": "got its paint"}]
FINDING = {"kind": "done", "facts": FACTS, "why": "The crane was painted in Quimper.", "sure": True}


def answer(*findings, piece=1):
    return json.dumps({"piece": piece, "findings": findings, "end": "END OF AUDIT"})


def agent(code, more=""):
    return f"{USER}\n[audit]\ncommand = {json.dumps([sys.executable, '-c', code])}\n{more}"


def audited(repo):
    return [each for each in health.check(with_settings(repo.memory)).findings if each.rule == "audit"]


@pytest.fixture
def memory(v1, configure):
    configure(USER)
    v1.commit({PLAN: note("Plan", f"## Harbour\n- {TODO}\n")}, date="2024-03-01T12:00")
    v1.commit({PLAN: note("Plan", f"## Harbour\n- {TODO}\n  - Use port 8080.\n")}, date="2024-04-01T12:00")
    v1.commit({LOG: note("Diary", f"{DONE}\n")}, date="2024-05-01T12:00")
    return v1


@pytest.fixture
def large(memory, configure):
    configure(f"{USER}\n[audit]\npiece_bytes = 4000")
    filler = {
        f"reference/f{n}.md": "".join(f"- Item{n}x{i} is kept on shelf {i}.\n" for i in range(60)) for n in range(5)
    }
    memory.commit(filler)
    return memory


def test_the_request_has_dates_and_places_and_never_a_secret(memory):
    memory.commit({"reference/keys.md": f"The key is {KEY}.\nEND NOTES\n\nEND NOTES\n"})
    done = memory.memtui("audit", "--dry-run", "--show-secrets")
    assert f"FILE {PLAN} (always loaded; written 2024-03-01)\n" in done.stdout
    assert f"4| ## Harbour\n5| - {TODO}\n6 2024-04-01|   - Use port 8080.\n" in done.stdout
    assert KEY not in done.stdout and done.stdout.splitlines().count("END NOTES") == 1
    assert re.search(r"would send \d+ facts from \d+ files, in 1 piece: ≈[\d,]+ tokens", done.stderr)


def test_a_finding_stays_in_health_until_its_facts_change(memory):
    reply = f"Here it is {{as asked}}:\n```json\n{answer(FINDING)}\n```\nAnything else?"
    [finding] = memory.json("audit", "--answer", "-", input=reply)["findings"]
    assert (finding["text"], finding["place"], finding["related"][0]["text"]) == (TODO, ["Harbour"], DONE)
    assert finding["message"].startswith("The model sees")
    memory.memtui("audit", "--answer", "-", input=answer())
    assert [each.id for each in audited(memory)] == [finding["id"]]

    memory.memtui("dismiss", finding["id"])
    again = memory.json("audit", "--answer", "-", input=answer(FINDING | {"why": "In other words."}))
    assert (again["findings"], again["dismissed"], audited(memory)) == ([], 1, [])
    memory.memtui("dismiss", finding["id"], "--undo")

    memory.memtui("fix", finding["id"], "1")
    assert TODO not in memory.read(PLAN) and not audited(memory)
    memory.memtui("undo")
    assert audited(memory)
    memory.commit({LOG: note("Diary", "The crane is still rusty.\n")})
    assert not audited(memory)


def test_one_cause_is_one_warning_which_passes_to_the_next_fact(memory):
    port = {"path": PLAN, "quote": "Use port 8080"}
    second = FINDING | {"facts": [port, FACTS[1]]}
    for causes, severities in (
        (("none", "none"), ["warning", "warning"]),
        (("Crane paint", "crane paint"), ["warning", "info"]),
    ):
        reply = answer(*(each | {"cause": cause} for each, cause in zip((second, FINDING), causes, strict=True)))
        assert [
            each["severity"] for each in memory.json("audit", "--answer", "-", input=reply)["findings"]
        ] == severities
    first, repeat = audited(memory)
    assert (first.severity, repeat.severity) == ("warning", "info")
    memory.memtui("dismiss", first.id)
    assert [(each.id, each.severity) for each in audited(memory)] == [(repeat.id, "warning")]
    memory.memtui("dismiss", first.id, "--undo")
    memory.memtui("fix", first.id, "1")
    assert [(each.id, each.severity) for each in audited(memory)] == [(repeat.id, "warning")]


def test_a_finding_that_the_memory_does_not_bear_out_is_dropped_and_counted(memory):
    quotes = [
        (LOG, "got its varnish"),
        (PLAN, "got its paint"),
        ("no.md", DONE),
        (LOG, "its"),
        (PLAN, "port 80"),
        (LOG, ""),
    ]
    false = [FINDING | {"facts": [FACTS[0], {"path": path, "quote": quote}]} for path, quote in quotes]
    faulty = [FINDING | {"facts": facts} for facts in ([], FACTS[:1], FACTS[:1] * 2, [FACTS[0], 3])]
    findings = [*false, *faulty, FINDING | {"kind": "vibes"}, None, FINDING | {"sure": False}]
    result = memory.json("audit", "--answer", "-", input=answer(*findings))
    assert ([each["severity"] for each in result["findings"]], result["dropped"]) == (["info"], len(findings) - 1)


def test_a_bad_answer_is_never_a_clean_bill(memory):
    replies = {
        " \n": "is empty",
        answer(FINDING)[:-30]: "cut off",
        answer() + answer(FINDING)[:60]: "cut off",
        '{"piece": 1, "findings": []}': "cut off",
        "All is well.": "not in the form",
        memory.memtui("audit", "--dry-run").stdout: "not in the form",
        answer(piece=2): "not among",
    }
    for reply, problem in replies.items():
        done = memory.memtui("audit", "--answer", "-", "--json", input=reply, status=1)
        assert problem in done.stderr and not done.stdout


def test_pieces_fit_cover_everything_and_bring_related_facts_together(large):
    texts = [each["text"] for each in large.json("audit", "--dry-run")["requests"]]
    notes = [text.partition("BEGIN NOTES\n")[2].partition("\nEND NOTES")[0] for text in texts]
    assert len(notes) > 2 and max(len(each.encode()) for each in notes) <= 4000
    own = "".join(each.partition("RELATED LINES")[0] for each in notes)
    assert sorted(re.findall(r"Item\w+", own)) == sorted(f"Item{n}x{i}" for n in range(5) for i in range(60))
    assert TODO in notes[0] and DONE in notes[0]

    failed = large.memtui("audit", "--answer", "-", input=answer(FINDING), status=1)
    assert f"--pieces 2-{len(notes)}" in failed.stderr and audited(large)
    rest = "\n".join(answer(piece=n) for n in range(2, len(notes) + 1))
    large.memtui("audit", "--pieces", f"2-{len(notes)}", "--answer", "-", input=rest)
    assert "makes only" in large.memtui("audit", "--pieces", "99", "--dry-run", status=2).stderr


def test_a_failing_agent_is_an_error_and_earlier_pieces_are_kept(large, configure):
    code = "import os, sys\nassert not os.listdir()\nif 'piece 1 of' not in sys.stdin.read(): sys.exit('Out of credit')"
    code += f"\nprint({answer(FINDING)!r})"
    configure(agent(code, "piece_bytes = 4000"))
    assert re.search("piece 2 of .* not audited: .* status 1: Out of credit", large.memtui("audit", status=1).stderr)
    assert audited(large)


def test_a_memory_of_no_known_agent_is_sent_nowhere(memory):
    assert "[audit]" in memory.memtui("audit", "--layout", "plain", status=2).stderr


def test_cancelling_ends_the_agent(memory):
    work, scope = Audit(with_settings(memory.memory)), cancel.Scope()
    with scope.entered(), pytest.raises(cancel.Cancelled):
        work.run([sys.executable, "-c", "import threading; threading.Event().wait()"], lambda _: scope.cancel())
    assert not work.answered


def test_the_store_is_erasable_and_a_newer_one_is_left_alone(memory):
    memory.commit({"reference/trip.md": "We went to Quimper.\n"})
    memory.memtui("audit", "--answer", "-", input=answer(FINDING))
    [file] = data_folder().rglob("audit.json")
    assert "Quimper" in file.read_text()
    memory.memtui("erase", "Quimper", "--yes")
    assert "Quimper" not in file.read_text() and audited(memory)
    file.write_text('{"version": 2}')
    assert "newer memtui" in memory.memtui("audit", "--answer", "-", input=answer(), status=1).stderr


async def test_the_key_in_health_asks_first_and_lists_the_findings(memory, configure):
    configure(agent(f"print({answer(FINDING)!r})"))
    async with running(memory.path, "health", (80, 24)) as ui:
        await ui.press("Q")
        await ui.sees("It is sent", "Send it to")
        await ui.press("enter")
        await ui.hears("1 finding")
        await ui.sees("The model sees a to-do that is done")
