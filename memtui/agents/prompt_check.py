"""Compares the prompt that the agent last really compiled with the one that memtui predicts for that commit."""

from itertools import zip_longest
from typing import Literal, NamedTuple

from memtui import wording
from memtui.masking import masked
from memtui.memory.memory import Memory

_LEAD, _QUOTED = 20, 70


class PromptCheck(NamedTuple):
    outcome: Literal["same", "different", "unknown"]
    message: str


def check_prompt(memory: Memory) -> PromptCheck:
    layout = memory.layout()
    if (compiled := layout.compiled()) is None:
        return PromptCheck("unknown", "No prompt that this agent compiled is kept on this machine.")
    commit = compiled.commit[:7] if compiled.commit else "today's files"
    if compiled.commit and not memory.repo.has(compiled.commit):
        return PromptCheck("unknown", f"The agent's last prompt is of the commit {commit}, which is no longer here.")
    snapshot = memory.at(compiled.commit) if compiled.commit else memory.head().with_disk(layout.prompt_paths())
    lengths = layout.recorded_lengths(snapshot)
    if lengths == compiled.text:
        return PromptCheck("same", "Each file has the length that the agent recorded for its last prompt.")
    ours = memory.prompt(snapshot).text if lengths is None else lengths
    if ours == compiled.text:
        return PromptCheck("same", f"memtui's prompt for {commit} equals the one that the agent last compiled.")
    if doubt := layout.why_outdated(compiled):
        return PromptCheck("unknown", f"{doubt} A new conversation gives a prompt to compare with.")
    return PromptCheck(
        "different",
        f"memtui's prompt for {commit} is not the one that the agent compiled, so its budget may be wrong. "
        f"{_first_difference(compiled.text, ours)} A newer memtui may know this version of the agent.",
    )


def _first_difference(theirs: str, ours: str) -> str:
    pairs = enumerate(zip_longest(theirs.split("\n"), ours.split("\n")))
    index, pair = next((index, pair) for index, pair in pairs if pair[0] != pair[1])
    column = next((at for at, (a, b) in enumerate(zip_longest(*(line or "" for line in pair))) if a != b), 0)
    start = column - _LEAD if column > _QUOTED - _LEAD else 0

    def quoted(text: str, line: str | None) -> str:
        if line is None:
            return "no more lines"
        offset = sum(len(each) + 1 for each in text.split("\n")[:index])
        shown = masked(text)[offset + start : offset + len(line)]  # a secret may span lines
        return f"'{'…' * bool(start)}{wording.clipped(shown, _QUOTED)}'"

    return f"In line {index + 1:,} the agent has {quoted(theirs, pair[0])} and memtui has {quoted(ours, pair[1])}."
