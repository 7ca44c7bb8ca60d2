"""Prints the figures in docs/contradictions.md: python -m tests.health.contradictions.measure [FOLDER...]

With folders, it times them and counts their findings; --show prints the findings too.
"""

import re
import sys
import time
from pathlib import Path

from memtui.health.contradictions import ClashFinder
from memtui.memory.document import Document
from tests.health.contradictions.cases import files, find, load


def rules(case):
    return bool(find(case.texts))


def sure_rules(case):
    return any(clash.sure for clash in find(case.texts))


def baseline(case):
    """Half of the words are shared, and the numbers or a negation differ."""
    a, b = (set(re.findall(r"[\w']+", text.lower())) for text in (case.first, case.second))
    telling = any(re.search(r"\d|^(not|never|no)$|n't", word) for word in a ^ b)
    return telling and len(a & b) >= min(len(a), len(b)) / 2


def score(cases, method):
    """Clashes found, clashes in all, and false alarms."""
    raised = [case.clashes for case in cases if method(case)]
    return sum(raised), sum(case.clashes for case in cases), raised.count(False)


def report(name, cases, method):
    found, total, false = score(cases, method)
    precision = found / max(found + false, 1)
    print(
        f"{name:32} recall {found}/{total} = {found / total:.0%}  precision {found}/{found + false} = {precision:.0%}"
    )


def survey(folder, show):
    texts = {str(p.relative_to(folder)): p.read_text("utf-8", "replace") for p in folder.rglob("*.md") if p.is_file()}
    facts = sum(fact.is_claim for text in texts.values() for fact in Document(text).facts)
    finder, start = ClashFinder(), time.process_time()
    clashes = finder.find(files(texts))
    full = time.process_time() - start
    path = sorted(texts, key=lambda each: len(texts[each]))[len(texts) * 9 // 10]
    changed, start = files(texts | {path: texts[path] + "\n- The timeout is 5 s.\n"}), time.process_time()
    finder.find(changed)
    again = time.process_time() - start
    sure = sum(clash.sure for clash in clashes)
    print(f"{folder.name}: {facts:,} facts, {len(clashes)} findings ({sure} sure)", end=", ")
    print(f"{full:.2f} s, then {again * 1e3:.0f} ms")
    for clash in clashes if show else ():
        print(f"  {'sure' if clash.sure else 'unsure'}: {clash.why}")
        for place in (clash.first, clash.second):
            print(f"    {place.label[-60:]} {place.text[:160]}")


if __name__ == "__main__":
    folders = [Path(argument) for argument in sys.argv[1:] if argument != "--show"]
    for folder in folders:
        survey(folder, "--show" in sys.argv)
    for part in () if folders else ("tuning", "held_out"):
        for method in (rules, sure_rules, baseline):
            report(f"{part}, {method.__name__}", load(part), method)
