"""Which keys apply to each kind of selection, most useful first. The footer shows the first few, and the menu all."""

from typing import NamedTuple


class Offer(NamedTuple):
    key_id: str
    hint: str = ""
    """A word or two for the footer, where the key's own would not fit this selection."""
    help: str = ""
    """The same for the menu."""


class Selection(NamedTuple):
    title: str
    offers: tuple[Offer, ...]


def selection(title: str, *offers: Offer | str) -> Selection:
    """Put `open` first: its key runs the menu's current row, and the menu opens on the first."""
    return Selection(title, tuple(Offer(each) if isinstance(each, str) else each for each in offers))


_FORGET_FILE = Offer("forget", help="Forget the file")
_EDIT_FILE = Offer("edit", help="Edit the file")
_EDIT_HERE = Offer("edit", help="Edit the file at this line")
_COPY_PATH = Offer("copy", help="Copy the path")
_PICK_MORE = Offer("pick", help="Pick it, to act on several at once")
_ON_A_FACT = (
    _EDIT_HERE,
    Offer("forget", help="Forget the fact"),
    "lineage",
    "transcript",
    "confirm",
    "pin",
    Offer("copy", help="Copy the fact"),
    "file_history",
    "source",
    "gutter",
    "edit_outside",
)
_IN_A_DIFF = ("next_change", "previous_change", "unfold", "split")

FILE = selection(
    "This file",
    Offer("open", "read", "Read it, fact by fact"),
    *(_EDIT_FILE, "move", _FORGET_FILE, "file_history", "links", "rename", _PICK_MORE, "lock", "source"),
    *(_COPY_PATH, "edit_outside", "new"),
)
FOLDER = selection(
    "This folder",
    Offer("open", help="Open or close it"),
    *("move", "new", "rename", "file_history", Offer("forget", help="Forget the folder and all that is in it")),
    *(_PICK_MORE, "unpack", "lock", _COPY_PATH),
)
PICKED_FILES = selection(
    "The picked files",
    *("move", Offer("forget", help="Forget them"), Offer("rename", help="Move them to another folder"), "lock"),
    Offer("pick", help="Pick or unpick the one under the cursor"),
)
WHOLE_MEMORY = selection(
    "This memory",
    *("search", "prompt", "filter", "new", "undo", "sort", "travel", "earlier", "later", "resume", "replace"),
    *("forgotten", "browser", "sync", "compare", "branches", "new_branch", "bisect"),
)
HEADING = selection(
    "This heading",
    Offer("move", "move section", "Move the section into or out of context"),
    *(_EDIT_HERE, Offer("forget", help="Forget the heading and all that is under it")),
    *("file_history", Offer("copy", help="Copy the heading"), "source", "edit_outside"),
)
FACT = selection("This fact", *_ON_A_FACT)
FACT_WITH_LINK = selection("This fact", Offer("open", "follow", "Follow its link"), *_ON_A_FACT)
FILE_TEXT = selection("This file", _EDIT_HERE, "source", "file_history", "links", "search", "edit_outside")
RECENT_COMMIT = selection("This commit", Offer("open", help="Show it in History"), "file_history", "search", "undo")

COMMIT = selection(
    "This commit",
    Offer("open", "facts", "Go to the facts that it changed"),
    *("revert", "restore", "transcript", "filter", "visit", "fates", Offer("copy", help="Copy one of its ids")),
    *("compare", "new_branch", "purge", "bisect", "unfold", "split", "tag"),
)
_PICK_TO_REVERT = Offer("pick", help="Pick it, to revert only what is picked")
COMMIT_FACT = selection("This fact", _PICK_TO_REVERT, "revert", "lineage", "transcript", *_IN_A_DIFF, "restore")
COMMIT_TEXT = selection("This commit", _PICK_TO_REVERT, "revert", "restore", *_IN_A_DIFF, "transcript")
NO_COMMIT = selection("History", "filter", "tag", "search", "undo", "travel", "branches")

_REVIEW = ("filter_inbox", "gate", "rejected", "task", "fetch", "refusals", "older")
_PICK_TO_APPROVE = Offer("pick", help="Pick or unpick it; only what is picked is approved")
ITEM = selection(
    "This item",
    Offer("open", "facts", "Go to its facts, to pick, edit or trace them"),
    *("approve", "reject", "transcript", _PICK_MORE, "next_item", "pick_group", "edit_whole", "fates", "purge"),
    *("unfold", "split", *_REVIEW),
)
PICKED_ITEMS = selection(
    "The picked items",
    *(Offer("approve", help="Approve them"), Offer("reject", help="Reject them; take back those that are applied")),
    *(Offer("pick", help="Pick or unpick the one under the cursor"), "pick_group"),
)
ITEM_FACT = selection(
    "This fact",
    *("approve", "reject", _PICK_TO_APPROVE, Offer("edit", help="Reword the fact before you approve it")),
    *("transcript", "lineage", "next_item", *_IN_A_DIFF, "edit_whole"),
)
ITEM_TEXT = selection("This item", "approve", "reject", _PICK_TO_APPROVE, "next_item", *_IN_A_DIFF, "edit_whole")
RUN = selection("This run", Offer("open", "facts", "Go to what it has changed"), "run", "next_item", *_REVIEW)
NO_ITEM = selection("Review", "gate", "task", "rejected", "undo", "search", "fetch", "refusals", "older")

_HEALTH = ("cost", "fit", "audit", "dismissed", "check_paths")
_ON_A_FINDING = ("fix", "dismiss", _EDIT_HERE, "lineage", "transcript", "its_commit")
FINDING = selection("This finding", *_ON_A_FINDING[:3], "filter", *_HEALTH[:1], *_ON_A_FINDING[3:], *_HEALTH[1:])
EVIDENCE = selection("This evidence", Offer("open", "show", "Show it in Memory"), *_ON_A_FINDING)
NO_FINDING = selection("Health", *_HEALTH, "undo", "search")
