"""What a commit did to the cost of the context."""

from collections.abc import Mapping

from memtui.git.objects import Commit
from memtui.git.repository import EntryPair
from memtui.memory.memory import Memory
from memtui.memory.snapshot import Snapshot
from memtui.memory.tokens import Tokenizer


def context_tokens(memory: Memory, snapshot: Snapshot, tokenizer: Tokenizer) -> int:
    return tokenizer.count_parts(memory.prompt(snapshot).parts)


def context_change(memory: Memory, commit: Commit, tokenizer: Tokenizer) -> int:
    """Tokens in context after the commit, less those at its first parent."""
    old, new = memory.snapshot(commit.parent), memory.snapshot(commit.id)
    return context_change_between(memory, old, new, memory.repo.differences(commit.parent, commit.id), tokenizer)


def context_change_between(
    memory: Memory, old: Snapshot, new: Snapshot, differences: Mapping[str, EntryPair], tokenizer: Tokenizer
) -> int:
    sides = [old, new]
    needs = memory.layout(new).prompt_needs()
    if needs is not None and all(map(all, differences.values())):
        # No file came or went, so the unchanged files cost the same on both sides and need not be read.
        sides = [
            side.only(
                {path: side.files[path] for path in needs if path in side.files}
                | {path: entry for path, pair in differences.items() if (entry := pair[index])}
            )
            for index, side in enumerate(sides)
        ]
    before, after = (context_tokens(memory, side, tokenizer) for side in sides)
    return after - before
