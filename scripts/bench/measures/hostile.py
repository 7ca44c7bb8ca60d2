"""How the time to read hostile text grows with its length: 4x is linear, and 16x quadratic.

`python -m scripts.bench.measures.hostile [READER...]` prints each text that is slow or grows too fast.
"""

import gc
import os
import signal
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

from memtui import words
from memtui.agents.claude_code.prompt import load_index
from memtui.agents.letta import constraints, layout, prompt
from memtui.agents.openclaw.prompt import trim
from memtui.agents.settings import read_settings
from memtui.credentials import secret_spans
from memtui.git.objects import Commit, Person
from memtui.health.checker import _without_remains
from memtui.health.findings import Citation, Finding
from memtui.health.rules import RULES
from memtui.history import matching
from memtui.history.index import query
from memtui.history.index.query import Query
from memtui.history.index.reader import FactReader
from memtui.masking import MASKER, masked_data
from memtui.memory import outline
from memtui.memory.conversations import Turn
from memtui.memory.document import Document
from memtui.memory.facts import FactRules
from memtui.service import transcripts
from memtui.text import decode
from memtui.ui.draw.markdown import rendered_lines
from memtui.ui.draw.syntax import source_lines
from memtui.visible import restored, visible
from memtui.web.markdown import rendered
from scripts.bench.hostile_texts import TEXTS, unrelated_facts
from scripts.bench.workload import Result

SIZE = int(os.environ.get("MEMTUI_HOSTILE_SIZE", 8000))
MOST_GROWTH, MATCHING_MS = 8, 2000
AT_THE_MATCHING_LIMIT = ((1400, 50), (14, 5000))
_NOISE, _PATIENCE = 0.01, 3
"""In seconds: a time that is too short to compare, and one at which a reader is stopped."""


def _facts(text):
    document = Document(*(decode(text.encode()) or (text,)), rules=FactRules(splits_items=True))
    return document.links, outline.without_facts(document, document.with_dependents(document.facts[1::2]))


def _rules(text):
    document = Document(text, rules=FactRules(splits_items=True))
    return [rule().note(document) for rule in RULES], list(secret_spans(text))


def _new_findings(text):
    def findings(texts):
        return [Finding("stale", "info", "", (Citation("a.md", 1, each),), each, ()) for each in texts]

    lines = text.split("\n")
    return list(_without_remains(findings(lines), findings(f"{line}." for line in lines) + findings(lines)))


def _reworded(text):
    return "So " + text.replace("\n", " too\n").replace("ab", "ba")


def _matching(texts):
    matching.Matching([tuple(matching.Version("a.md", Document(each).facts) for each in texts)])


def _comparison(text):
    _matching((text, _reworded(text)))
    return words.changed_spans(text, _reworded(text))


def _index(text):
    FactReader(None).parse(text)
    return query.key_of(text)


def _layouts(text):
    rules = constraints.Constraints({"readOnlyFiles": [text]}, True, False, ())
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "settings")).write_bytes(text.encode())
        read_settings(file, "JSON5")
    prompt.parse(text.encode())
    prompt.collation_key(text)
    return load_index(Document(text)), trim(text, "AGENTS.md", 1000), rules.locking_patterns("a a a a a a a a/b.md")


def _commit(text):
    person = Person(text, text)
    return layout.attribute(Commit("0", (), person, person, 0, f"{text}\n\nKey:{text}"))


READERS = {
    "facts and links": _facts,
    "health rules": _rules,
    "new findings": _new_findings,
    "comparison": _comparison,
    "index": _index,
    "search marks": lambda text: Query.parse("a é 1").spans(f"ß {text}"),
    "layouts": _layouts,
    "commit messages": _commit,
    "transcripts": lambda text: [words.stems(each) for each in transcripts.passages(Turn("person", text))],
    "hidden characters": lambda text: restored(visible(text), text),
    "reader": lambda text: deque(rendered_lines(Document(text), 80, bool), 0),
    "source view": lambda text: deque(source_lines(Document(text), "a.md", 80), 0),
    "export": lambda text: rendered(text, "a.md", lambda link, source: None),
    "masking": lambda text: (masked_data([text, *text.split("\n")]), MASKER.reset()),
}


def measure(workload):
    if workload.size != "usual":
        return  # no repository is read
    for name in READERS:
        rows = list(_sweep(name))
        growth, _, text = max(rows)
        # Matching reworded facts is quadratic up to its limit on pairs, which these sizes stay under.
        target = None if name == "comparison" else MOST_GROWTH
        yield Result(f"Hostile text: cost of four times the length, {name}", growth, "x", target, text)
        _, seconds, text = max(rows, key=lambda row: row[1])
        yield Result(f"Hostile text: slowest {4 * SIZE:,} characters, {name}", seconds * 1000, "ms", None, text)
    for facts, length in AT_THE_MATCHING_LIMIT:
        seconds = _seconds(_matching, [unrelated_facts(facts, length, side) for side in ("old", "new")])
        name = f"Hostile text: matching {facts:,} facts of {length:,} words, at the limit"
        yield Result(name, seconds * 1000, "ms", MATCHING_MS)


def _sweep(name):
    """For each text: how the time grew, the longer time, and the text's name."""
    READERS[name]("- Warm up: `password: 1` [[a]].\n")
    for label, text in TEXTS.items():
        short = long = _PATIENCE
        for _ in range(3):  # a bad figure must repeat
            short, long = (min(best, _seconds(READERS[name], text(SIZE * n))) for best, n in ((short, 1), (long, 4)))
            growth = float("inf") if long >= _PATIENCE else long / max(short, _NOISE / 4)
            if growth <= 6 or long > 1:
                break
        yield growth, long, label


def _seconds(reader, text):
    def stop(*_):
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, _PATIENCE)
    gc.disable()
    start = time.thread_time()
    try:
        reader(text)
        return time.thread_time() - start
    except TimeoutError:
        return _PATIENCE
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        gc.enable()


if __name__ == "__main__":
    for name in sys.argv[1:] or READERS:
        rows = sorted(_sweep(name), reverse=True)
        for growth, seconds, label in (row for row in rows if row is rows[0] or row[0] > 6 or row[1] > 0.5):
            print(f"{name:18} {growth:5.1f}x {seconds * 1000:6.0f} ms  {label}", flush=True)
