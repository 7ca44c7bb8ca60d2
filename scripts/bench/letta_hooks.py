"""The git hooks that the real Letta Code installs, taken once from an agent that it creates offline."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.bench.repositories import CACHE
from tests.letta.harness import PROGRAM, V1, Letta


def letta_hooks():
    """Their folder, or None if Letta is not installed or cannot be cut off from the network."""
    if not PROGRAM.exists():
        return None
    folder = CACHE / f"hooks-{PROGRAM.stat().st_mtime_ns}"
    if not folder.exists():
        python = [sys.executable, "-m"]
        subprocess.run([*python, "tests.letta.confine", *python, __name__, folder], cwd=CACHE.parent, check=False)
    return folder if folder.exists() else None


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, Letta(Path(home)) as letta:
        shutil.copytree(letta.create_agent("bench", V1).repo / ".git" / "hooks", sys.argv[1])
