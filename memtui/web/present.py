"""The parts of a page that describe the memory as it is: its files, and the context window."""

from memtui import cancel, wording
from memtui.agents.window import context_window
from memtui.memory.inventory import Inventory, MemoryFile
from memtui.memory.layout import Tier
from memtui.web.diffs import Data
from memtui.web.limits import Limits, PrivateFiles


def files(inventory: Inventory, private: PrivateFiles, limits: Limits, left_out: list[str]) -> list[Data]:
    """Those in context come first, so they are the last to lose their text."""
    rows, room, missing = [], limits.all_file_text, []
    hidden = private.among(path for path, file in inventory.files.items() if not file.outside)
    listed = (file for path, file in inventory.files.items() if path not in hidden)
    for file in sorted(listed, key=lambda each: (list(Tier).index(each.tier), each.path.split("/"))):
        cancel.check()
        is_committed = file.path in inventory.snapshot.files
        is_on_disk = inventory.layout.reads_disk and file.path in inventory.on_disk.files
        source = inventory.snapshot if is_committed and not is_on_disk else inventory.on_disk
        document = source.find_document(file.path)
        text, notes = document.text if document else None, [file.left_out] if file.left_out else []
        if file.cut:
            notes.append(f"The model never sees {wording.count(len(inventory.unseen(file)), 'fact')}. {file.cut.rule}")
        if file.outside:  # an import can name any file on the machine, and a page gets passed around
            text = None
            notes.append("It loads with the memory but is no part of it, so this page has none of its text.")
        elif text is None:
            notes.append(wording.sentence((file.measure and file.measure.not_text) or "it cannot be read"))
        elif len(text) > (allowed := min(room, limits.file_text)):
            # Whole lines only: half a secret would not be recognised.
            text = text[: text.rfind("\n", 0, allowed) + 1] or None
            notes.append(f"Too large for this page, which has {'only the start' if text else 'none'} of its text.")
            missing.append(file.path)
        room -= len(text or "")
        rows.append(
            {
                "path": file.path,
                "folder": file.path.rpartition("/")[0],
                "tier": file.tier.value,
                "tokens": file.tokens,
                "description": file.description,
                "marks": _marks(file),
                "notes": notes,
                "backlinks": inventory.backlinks.get(file.path, []),
                "text": text,
            }
        )
    if missing:
        left_out.append(
            f"Some or all of the text of {wording.some(missing)}: a page holds {limits.file_text:,} characters "
            f"of one file, and {limits.all_file_text:,} of all."
        )
    edited = [path for path, file in inventory.files.items() if file.uncommitted and path in inventory.snapshot.files]
    if edited and not inventory.layout.reads_disk:
        left_out.append(f"Uncommitted changes to {wording.some(edited)}.")
    return rows


def _marks(file: MemoryFile) -> list[str]:
    marks = {
        "read-only": file.read_only,
        "uncommitted": file.uncommitted,
        "executable": file.executable,
        "over its limit": file.over_limit,
        "truncated": file.truncated,
    }
    return [name for name, applies in marks.items() if applies]


def window(inventory: Inventory) -> Data:
    """Only the figures: nothing that was said in the conversation, not even its title."""
    spent = context_window(inventory)
    conversation = spent.conversation
    return {
        "shares": [dict(vars(share)) for share in spent.shares],
        "used": spent.used,
        "reported": bool(conversation and conversation.reported_tokens),
        "size": conversation and conversation.window,
        "model": conversation and conversation.model,
        "advice": conversation and conversation.stale_advice,
    }
