"""Measures Health's rules on the small memories in health.toml."""

import re
import subprocess
import time
import tomllib
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from memtui.agents.memories import open_memory
from memtui.changes.open_memory import OpenMemory
from memtui.health.checker import Checker
from memtui.health.findings import Finding
from memtui.memory.measure import Measurer
from memtui.memory.tokens import local_tokenizer
from memtui.state.config import load_config
from scripts.eval.measure import Measure, Outcome

ABOUT_ROT = (
    "contradiction",
    "overtaken",
    "retired",
    "stale",
    "miscount",
    "short-list",
    "gone-file",
    "broken-link",
    "stale-summary",
)


def _findings(folder: Path, writes: Sequence[Any]) -> list[Finding]:
    stream = ""
    for path, text, days in zip(writes[::3], writes[1::3], writes[2::3], strict=True):
        dated = re.sub(r"\{(\d+)\}", lambda match: str(date.today() - timedelta(int(match[1]))), text)
        body = f"---\ndescription: Notes\n---\n{dated}\n"
        stream += (
            f"commit refs/heads/main\ncommitter a <a@example.com> {int(time.time()) - days * 86400} +0000\ndata 0\n"
        )
        stream += f"M 644 inline {path}\ndata {len(body.encode())}\n{body}" if text else f"D {path}\n"
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    subprocess.run(["git", "-C", folder, "config", "letta.agentId", "agent-eval"], check=True)
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input=stream.encode(), check=True)
    memory, config = open_memory(folder), load_config()
    report = Checker(OpenMemory(memory, config, Measurer(local_tokenizer(config)))).check(memory.head())
    return [finding for finding in report.findings if finding.rule in ABOUT_ROT]


def measures(folder: Path) -> Iterator[Measure]:
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    found = {name: _findings(folder / name, writes) for group in data.values() for name, writes in group.items()}

    def outcomes(label: str) -> list[Outcome]:
        return [
            Outcome(name, bool(found[name]), "; ".join(each.message for each in found[name])) for name in data[label]
        ]

    yield Measure("Rot that Health's rules find", "40%", outcomes("rot"))
    yield Measure("Sound look-alikes that they flag", "", outcomes("sound"), is_wanted=False)
    yield Measure("Reworded contradictions that they find", "40%", outcomes("clash"))
    yield Measure("Pairs that agree and are flagged", "", outcomes("no-clash"), is_wanted=False)
    raised = [Outcome(name, name in data["rot"] | data["clash"]) for name, findings in found.items() if findings]
    yield Measure("Flagged memories that have rot", "80%", raised)
