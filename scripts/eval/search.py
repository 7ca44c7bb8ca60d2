"""Measures search on the questions in search.toml: by words alone, and with each model, which it fetches once."""

import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

from memtui.agents.memories import open_memory
from memtui.errors import MemtuiError
from memtui.history.meaning.model import RELEASES, Model
from memtui.history.meaning.vectors import Vectors
from memtui.service.search import updated_index
from memtui.state.config import Config
from scripts.eval.measure import Measure, Outcome


def measures(folder: Path) -> Iterator[Measure]:
    files = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["files"]
    for path, rows in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text("".join(f"- {row[len(row) > 1]}\n" for row in rows), "utf-8")
    for command in ("init -q", "add .", "-c user.name=Eval -c user.email=eval@memtui.invalid commit -qm Notes"):
        subprocess.run(["git", "-C", folder, *command.split()], check=True)
    index = updated_index(open_memory(folder))
    questions = [row for rows in files.values() for row in rows if len(row) > 1]
    for name in ("words", *RELEASES):
        vectors = None
        if name in RELEASES:
            model = Model.chosen(Config(model=name))
            try:
                model.require()
                model.fetch()
            except MemtuiError as error:
                print(f"The {name} model is not measured: {error}", file=sys.stderr)
                continue
            vectors = Vectors(model, folder / f"{name}.vectors")
            list(vectors.update(index.texts()))
        outcomes, foreign, first = [], [], []
        for language, fact, question in questions:
            texts = [hit.text for hit in index.search(question, limit=5, vectors=vectors)]
            outcomes.append(Outcome(question, fact in texts, fact))
            if language != "en":
                foreign.append(outcomes[-1])
                first.append(Outcome(question, texts[:1] == [fact], fact))
        yield Measure(f"Questions answered in the first five: {name}", "50%" if vectors else "", outcomes)
        yield Measure("  of those not in English", "", foreign)
        yield Measure("  of those, by the first result", "", first)
