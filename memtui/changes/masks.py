"""Refuses to write a mask into a file, as a script would that edits what memtui printed."""

from collections.abc import Iterator

from memtui.changes.plan import Intent
from memtui.masking import MASKER
from memtui.memory.layouts.writing import Revision

_TAKES_TEXT = ("edit", "new", "replace")


def written_masks(intent: Intent, revision: Revision) -> Iterator[str]:
    for path in revision.paths if intent.action in _TAKES_TEXT else ():
        documents = [side.find_document(path) for side in (revision.before, revision.after)]
        before, after = (MASKER.count_masks(each.text) if each else 0 for each in documents)
        if after > before:
            yield f"{path} would get a mask in place of a secret; read the text again with --show-secrets"
