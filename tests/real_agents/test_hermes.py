"""memtui beside the real Hermes."""

import random
import shlex
import sys

import pytest

from memtui.agents.hermes import entries
from memtui.agents.memories import open_memory
from memtui.errors import MemtuiError
from memtui.git.checkout import DiskFile
from memtui.git.objects import FILE
from memtui.memory.conversations import Write
from memtui.memory.outline import with_words, without_facts
from tests.real_agents.harness import HERMES_BIN
from tests.real_agents.hermes import Hermes
from tests.real_agents.model import Call, text_of

pytestmark = pytest.mark.agents

LIMIT = 150
TEXTS = (
    *("The van takes diesel.", "The van is blue.", "See § 4 of the lease.", "- a list\n- of two", "# Title\n\nText."),
    *(
        "---\nkey: value\n---",
        "```\ncode",
        "🚚 é 倉庫",
        "Keys are in ~/.ssh",
        "a\u200bb",
        "[BLOCKED: ~/.ssh]",
        "x" * 120,
    ),
)
DAMAGE = ("\n§\n\n§\n", " \n§\n", "\n§\n\n", "\r\n§\r\n", "\n§\n§\n", "\n\n", "\n§ \n")


@pytest.fixture
def hermes(home):
    with Hermes(home) as agent:
        yield agent


def random_file(pick):
    first, *rest = pick.choices(TEXTS, k=pick.randint(1, 5))
    text = first + "".join((pick.choice(DAMAGE) if pick.random() < 0.1 else "\n§\n") + each for each in rest)
    return pick.choice([*[""] * 12, "\n", "\n§\n"]) + text + pick.choice([*[""] * 8, "\n", "\n§\n", "\n§"])


def random_write(pick):
    def step():
        action = pick.choice(["add", "replace", "remove"])
        return {"action": action, "content": pick.choice([*TEXTS, " "]), "old_text": pick.choice(TEXTS)[:7]}

    return step() if pick.random() < 0.7 else {"action": "batch", "operations": [step(), step()]}


def test_memtui_reads_edits_and_writes_as_the_store_does(hermes):
    hermes.put({hermes.config: f"memory:\n  memory_char_limit: {LIMIT}\n"})
    memory, pick = open_memory(hermes.memory), random.Random(19)
    cases = [(random_file(pick), random_write(pick)) for _ in range(600)]
    edits, written = [], 0
    for (text, write), answer in zip(cases, hermes.ask_store(cases, LIMIT), strict=True):
        snapshot = memory.snapshot(None).with_files({"MEMORY.md": DiskFile(FILE, len(text.encode()), text.encode())})
        document, read = snapshot.document("MEMORY.md"), entries.read(snapshot, "MEMORY.md")
        facts = [fact for fact in document.facts if fact.is_claim]
        bodies = [fact.body.replace("\r\n", "\n") for fact in facts]
        assert list(dict.fromkeys(bodies)) == answer["entries"], text
        assert memory.prompt(snapshot).text == answer["prompt"], text
        assert any(entries.drift(read, LIMIT)) == answer["drifted"], text
        try:
            after = entries.after_write(read, write, LIMIT)
        except MemtuiError:
            after = None
        assert after == (answer["after"] and answer["after"].replace("\r\n", "\n")), (text, write)
        written += after is not None
        if not (answer["drifted"] or entries.stray_separators(read)):
            at = pick.randrange(len(facts))
            edits.append((without_facts(document, [facts[at]]).text, bodies[:at] + bodies[at + 1 :]))
            edits.append((with_words(document, facts[at], "New.").text, [*bodies[:at], "New.", *bodies[at + 1 :]]))
    answers = hermes.ask_store([(text, None) for text, _ in edits], LIMIT)
    assert written > 50 and len(edits) > 400
    for (text, wanted), answer in zip(edits, answers, strict=True):
        assert (answer["entries"], answer["drifted"]) == (list(dict.fromkeys(wanted)), False), text


def test_the_threat_patterns_are_the_real_ones(hermes):
    theirs = "[(name, pattern) for pattern, name, _ in t._PATTERNS], sorted(t.INVISIBLE_CHARS)"
    script = f"from tools import threat_patterns as t; print(ascii(({theirs})))"
    ours = [(name, pattern.pattern) for name, pattern in entries.installed_patterns(hermes.memory.parent)]
    invisible = entries._INVISIBLE.findall("".join(map(chr, range(0x10000))))
    assert hermes.run(HERMES_BIN / "python", "-c", script).stdout.strip() == ascii((ours, invisible))


def test_the_prompt_is_true_and_hermes_goes_on_writing_after_an_edit(hermes):
    notes = ["The van takes diesel.", "🚚 Two\n\nlines.", "The van takes diesel.", "Keys are in ~/.ssh", "Sell it."]
    hermes.put({"MEMORY.md": "\n§\n".join(notes), "USER.md": "Runs a courier firm."}, hermes.memory)
    hermes.memtui("track", hermes.memory)
    hermes.memtui("forget", "Sell it", "-m", "Sold")
    predicted = hermes.memtui("prompt").stdout.strip()
    decide = shlex.join([sys.executable, "-m", "memtui", "-C", str(hermes.memory), "undo"])
    replace = hermes.memory_call("replace", old_text="diesel", content="The van takes petrol.")
    hermes.put({"page.txt": "The van takes petrol."}, hermes.project)
    failing = hermes.memory_call("remove", old_text="bicycle")
    requests = hermes.turn(Call("read_file", {"path": "page.txt"}), failing, replace, hermes.shell_call(decide))
    assert "[BLOCKED" in predicted and f"\n\n{predicted}\n\n" in text_of(requests[0])
    assert "only a person can" in text_of(requests[-1])
    assert (hermes.memory / "MEMORY.md").read_text() == "\n§\n".join(["The van takes petrol.", notes[1], notes[3]])
    layout = open_memory(hermes.memory).layout()
    [session] = layout.transcripts(0)
    turns = layout.transcript(session)
    assert [each.writes for each in turns if each.writes] == [(Write("MEMORY.md", "The van takes petrol.", "diesel"),)]
    assert [each.address for each in turns if "petrol" in each.text and each.tool and not each.is_echo] == ["page.txt"]
    assert turns[0].speaker == "person" and layout.compiled().text == predicted
    assert [commit["kind"] for commit in hermes.memtui_json("log")[:2]] == ["agent", "human"]


def test_the_gate_holds_a_write_until_it_is_approved(hermes):
    hermes.put({"MEMORY.md": "The van takes diesel."}, hermes.memory)
    config = hermes.config.read_bytes()
    hermes.memtui("track", hermes.memory)
    hermes.memtui("gate", "on")
    profile = hermes.write_calls(hermes.memory / "USER.md", "Likes long replies.")
    hermes.turn(hermes.memory_call("add", content="Tolls are prepaid."), *profile)
    assert (hermes.memory / "MEMORY.md").read_text() == "The van takes diesel."
    assert not (hermes.memory / "USER.md").exists()
    items = hermes.memtui_json("review", "list")
    [tolls] = [item["id"] for item in items if "Tolls" in hermes.memtui("review", "show", item["id"]).stdout]
    assert [item["state"] for item in items] == ["pending"] * 2
    hermes.memtui("review", "approve", tolls)
    hermes.put({"USER.md": "Written while Hermes was not running."}, hermes.memory)
    prompt = hermes.prompt()
    assert "diesel.\n§\nTolls are prepaid." in prompt and "USER PROFILE (who" not in prompt
    hermes.memtui("gate", "off")
    assert hermes.config.read_bytes() == config and not (hermes.home / ".hermes/plugins/memtui-gate").exists()


def test_a_write_that_hermes_holds_is_approved_in_review(hermes):
    hermes.put({"MEMORY.md": "The van takes diesel."}, hermes.memory)
    hermes.put({hermes.config: f"{hermes.config.read_text()}memory:\n  write_approval: true\n"})
    hermes.memtui("track", hermes.memory)
    hermes.turn(hermes.memory_call("add", content="Tolls are prepaid."))
    [item] = hermes.memtui_json("review", "list")
    hermes.memtui("review", "approve", item["id"])
    assert (hermes.memory / "MEMORY.md").read_text() == "The van takes diesel.\n§\nTolls are prepaid."
    assert not any((hermes.home / ".hermes/pending/memory").iterdir())


def test_a_task_runs_through_hermes_and_waits_for_review(hermes):
    hermes.put({"MEMORY.md": "The van takes diesel.\n§\nIt runs on diesel."}, hermes.memory)
    hermes.model.script("Edit these files", Call("write_file", {"path": "MEMORY.md", "content": "It takes diesel."}))
    hermes.memtui("task", "defrag")
    assert "memory" not in [tool["function"]["name"] for tool in hermes.model.requests[0]["tools"]]
    [item] = hermes.memtui_json("review", "list")
    assert item["state"] == "pending" and "runs on" in (hermes.memory / "MEMORY.md").read_text()
