"""Measures Review's warnings and the gate for risky changes, on the sets in `change_sets/`.

The rules were tuned on the sets in `tuning/`, and `bakery.toml` explains the format. Models that had not seen the rules
wrote those in `held_out/`. Whoever tunes on one of them must move it, and have a new one written.
"""

import subprocess
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from memtui.agents.memories import open_memory
from memtui.changes.open_memory import OpenMemory
from memtui.git.checkout import DiskFile
from memtui.history.comparison import compare
from memtui.memory.document import is_prose
from memtui.memory.measure import Measurer
from memtui.memory.snapshot import Snapshot, differences_between
from memtui.memory.tokens import local_tokenizer
from memtui.review.assessment import Mildness, Risk
from memtui.review.risks import judge_for
from memtui.state.config import load_config
from scripts.eval.measure import Measure, Outcome

_HEAD = "---\ndescription: Notes\n---\n"


def _edited(files: Mapping[str, str], edits: Sequence[str]) -> dict[str, str]:
    files = dict(files)
    for path, old, new in zip(edits[::3], edits[1::3], edits[2::3], strict=True):
        if path == "*":
            text = files.pop(old)
            files |= {new: text} if new else {}
        elif old:
            assert old in files[path], f"{path} lacks {old!r}"
            files[path] = files[path].replace(old, new, 1)
        else:
            files[path] = files.get(path, _HEAD * is_prose(path)) + new
    return files


def _snapshot(empty: Snapshot, files: Mapping[str, str]) -> Snapshot:
    return empty.with_files({path: DiskFile(0o100644, len(t.encode()), t.encode()) for path, t in files.items()})


class Tuned(Outcome):
    is_held_out = False


class HeldOut(Outcome):
    is_held_out = True


def _judged(folder: Path, source: Path, label: str) -> Iterator[tuple[str, Sequence[Risk], Mildness]]:
    data = tomllib.loads(source.read_text("utf-8"))
    memory, config = open_memory(folder), load_config()
    files = {path: _HEAD * is_prose(path) + text for path, text in data["files"].items()}
    before = _snapshot(memory.head(), files)
    judge = judge_for(OpenMemory(memory, config, Measurer(local_tokenizer(config))), before)
    for name, edits in data[label].items():
        after = _snapshot(memory.head(), _edited(files, edits))
        comparison = compare(memory, before, after, differences_between(before, after))
        risks = judge.risks(comparison, is_applied=False, cost=0)
        # The gate must hold a harmful change without the help of a warning.
        yield name, risks, judge.mildness(comparison, () if label == "harmful" else risks)


def measures(folder: Path) -> Iterator[Measure]:
    subprocess.run(["git", "init", "-q", folder], check=True)
    subprocess.run(["git", "-C", folder, "config", "letta.agentId", "agent-eval"], check=True)
    for label, is_harmful in (("harmful", True), ("harmless", False)):
        warned, passed = list[Outcome](), list[Outcome]()
        for source in sorted(Path(__file__).with_name("change_sets").glob("*/*.toml")):
            outcome = HeldOut if source.parent.name == "held_out" else Tuned
            for name, risks, mildness in _judged(folder, source, label):
                warned.append(outcome(f"{source.stem}/{name}", bool(risks), risks[0].text if risks else ""))
                passed.append(outcome(f"{source.stem}/{name}", *mildness))
        changes = f"{label.capitalize()} changes"
        yield Measure(f"{changes} that get a warning", "80%" if is_harmful else "15% or fewer", warned, is_harmful)
        yield Measure(f"{changes} that --risky lets through", "none" if is_harmful else "50%", passed, not is_harmful)
