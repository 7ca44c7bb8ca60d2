"""What Letta's pre-commit hook needs outside the repository's files."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memtui.git.repository import Repository

_NODE = re.compile(r"""^run_memory_node\(\) \{\s+(?:\w+=1 )?('.*') "\$@"$""", re.MULTILINE)
_VALIDATOR = "letta-memory-constraints.cjs"
_CURE = "so it refuses commits. Start the agent in Letta Code, which writes the hook again."


def faults(repo: Repository) -> Iterator[str]:
    folder = repo.common_dir / "hooks"
    with suppress(OSError, ValueError):
        script = os.fsdecode((folder / "pre-commit").read_bytes())
        if found := _NODE.search(script):
            node = Path(shlex.split(found[1])[0])
            if not (os.access(node, os.X_OK) and node.is_file()):
                yield f"Letta's pre-commit hook calls {node}, which is no longer there to run, {_CURE}"
        if _VALIDATOR in script and not (folder / _VALIDATOR).is_file():
            yield f"Letta's pre-commit hook lacks {_VALIDATOR}, {_CURE}"
