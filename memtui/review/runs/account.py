"""The agent's own account of what it kept, summarised and discarded, why, and how sure it is."""

import re

from memtui import wording
from memtui.git.objects import Commit
from memtui.masking import for_the_record
from memtui.words import content_words

RUN_TRAILER = "Memtui-Run"
_MARKER = re.compile(r"^\W*MEMTUI ACCOUNT\W*$", re.MULTILINE)
_BULLET = r"(?:[ \t]*\d+[.)])?[-+*•> \t]*"
_ENTRY = re.compile(rf"^{_BULLET}(kept|summari[sz]ed|discarded|confidence)\**:\**[ \t]*(\S.*)$", re.MULTILINE | re.I)
_MOST_ENTRIES, _LONGEST = 60, 500


def entries(text: str) -> list[tuple[str, str]]:
    found = ((key.capitalize().replace("z", "s"), value.strip()) for key, value in _ENTRY.findall(text))
    return list(dict.fromkeys(found))


def about(commit: Commit, fact: str) -> list[tuple[str, str]]:
    """The entry that shares most words with a fact, if any does, and the confidence in the whole."""
    found, words = entries(commit.body), set(content_words(fact))
    shared = {each: len(words.intersection(content_words(each[1]))) for each in found if each[0] != "Confidence"}
    nearest = sorted(filter(shared.__getitem__, shared), key=lambda each: -shared[each])[:1]
    return [*nearest, *(each for each in found if each not in shared)]


def from_output(output: str) -> list[tuple[str, str]]:
    """Only what follows the last marker counts: the output may quote the prompt, or the memory."""
    *before, last = _MARKER.split(output)
    found = entries(last) if before else []
    # The overall confidence comes last, and must survive the cut.
    kept = found if len(found) <= _MOST_ENTRIES else [*found[: _MOST_ENTRIES - 1], found[-1]]
    return [(key, wording.clipped(for_the_record(value).replace("\0", ""), _LONGEST)) for key, value in kept]
