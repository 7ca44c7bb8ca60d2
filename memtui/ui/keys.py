"""Every key, by the id that the config remaps. It runs a widget's `action_<id>`, or a function in `handlers.py`."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import Any, NamedTuple

from textual.binding import Binding, BindingType
from textual.keys import Keys, key_to_character
from textual.screen import Screen

from memtui.state.config import ConfigError
from memtui.ui.textual_private import key_of_character
from memtui.wording import suggestion

MOVING, ANYWHERE, MEMORY, HISTORY, REVIEW = "Moving", "Anywhere", "Memory", "History", "Review"
HEALTH = "Health"
DIALOGS, SEARCH = "In dialogs", "In the search"
BRANCHES, BISECTING = "In the list of branches", "When judging a state"


class Key(NamedTuple):
    keys: str
    help: str
    places: tuple[str, ...]
    hint: str = ""
    """A word or two for the footer. `selections.py` says when it shows there."""
    spare: str | None = None
    """For a config that uses `keys` for something else: a key that no such config can have taken, or "" for none."""
    follows: str = ""
    """The action whose keys it takes, if the config remaps only that one."""


KEYS = {
    "down": Key("j,down", "Down", (MOVING,)),
    "up": Key("k,up", "Up", (MOVING,)),
    "page_down": Key("pagedown,ctrl+d", "Down a page", (MOVING,)),
    "page_up": Key("pageup,ctrl+u", "Up a page", (MOVING,)),
    "first": Key("g,home", "To the top", (MOVING,)),
    "last": Key("G,end", "To the end", (MOVING,)),
    "open": Key("enter", "Open what is selected, or follow its link", (MOVING,), "open"),
    "back": Key("escape", "Go back, or clear the filter", (MOVING,)),
    "next_pane": Key("tab", "Next pane", (MOVING,)),
    "previous_pane": Key("shift+tab", "Previous pane", (MOVING,)),
    "approve": Key("a", "Approve the item, or what is picked of it", (REVIEW,), "approve"),
    "reject": Key("x,delete", "Reject the item; take it back if it is applied", (REVIEW,), "reject"),
    "fix": Key("a", "Choose a fix for the finding", (HEALTH,), "fix"),
    "dismiss": Key("x,delete", "Dismiss it until its facts change, or take that back", (HEALTH,), "dismiss"),
    "cost": Key("c", "Show the context's growth, and what is relevant", (HEALTH,), "cost"),
    "fit": Key("dollar_sign", "Fit the context to a budget", (HEALTH,), "fit to budget", spare="b"),
    "dismissed": Key("t", "Show what you dismissed, or the findings", (HEALTH,), "dismissed"),
    "check_paths": Key(
        "d", "Check that the paths named in facts are still on disk", (HEALTH,), "check paths", spare="p"
    ),
    "audit": Key("Q", "Have your agent read the memory for contradictions and rot", (HEALTH,), "audit", spare=""),
    "its_commit": Key("H", "Show the commit that brought it", (HEALTH,), "commit"),
    "move": Key("m", "Move into or out of context", (MEMORY,), "move"),
    "edit": Key("e", "Edit the file; in Review, the fact", (MEMORY, REVIEW, HEALTH), "edit"),
    "edit_outside": Key("E", "Edit in $EDITOR", (MEMORY,), "$EDITOR"),
    "forget": Key("x,delete", "Forget the file, or in the reader the fact", (MEMORY, DIALOGS), "forget"),
    "new": Key("C", "Create a file", (MEMORY,), "new file", spare="n"),
    "rename": Key("r", "Rename, or move to another folder", (MEMORY,), "rename"),
    "unpack": Key("less_than_sign", "Move a folder's contents up one level", (MEMORY,), "unpack"),
    "lock": Key("L", "Lock or unlock against the agent", (MEMORY,), "lock"),
    "revert": Key("x,delete", "Revert the commit, or what is picked of it", (HISTORY,), "revert"),
    "restore": Key("B", "Bring a file, or everything, back to this point", (HISTORY, DIALOGS), "restore"),
    "pick": Key("space", "Pick a file, an item or a fact", (MEMORY, HISTORY, REVIEW, DIALOGS), "pick"),
    "pick_group": Key("asterisk", "Pick the whole group", (REVIEW,), "pick group"),
    "edit_whole": Key("E", "Edit the proposed file", (REVIEW,), "edit file"),
    "next_item": Key("n", "Next item", (REVIEW,), "next"),
    "gate": Key("W", "Choose whether reflections wait for you", (REVIEW,), "gate"),
    "rejected": Key("t", "Show what you rejected, or the inbox", (REVIEW,), "rejected"),
    "task": Key(
        "exclamation_mark", "Run a task with your agent: init, reflect or defrag", (REVIEW,), "task", spare="r"
    ),
    "run": Key("J", "A run's output; cancel, retry or discard it", (REVIEW,), "output", spare="L"),
    "older": Key("ctrl+o", "Review the history from before the baseline", (REVIEW,), "older", spare=""),
    "refusals": Key("minus", "List the facts that you refused, and lift one", (REVIEW,), "refused", spare=""),
    "fetch": Key("F", "Look for newer changes on the remote", (REVIEW,), "fetch"),
    "purge": Key("X", "Take back all from one agent id, transcript or time", (HISTORY, REVIEW), "take back"),
    "pin": Key("P", "Pin or unpin the fact", (MEMORY,), "pin"),
    "undo": Key("u,z", "Undo your last change", (ANYWHERE,), "undo"),
    "search": Key("slash", "Search what the agent knows, or ever knew", (ANYWHERE,), "search"),
    "lineage": Key("i", "Trace the fact: its life, and its confidence", (MEMORY, HISTORY, REVIEW, HEALTH), "trace"),
    "transcript": Key(
        "w", "Open the transcript that it came from", (MEMORY, HISTORY, REVIEW, DIALOGS, HEALTH), "conversation"
    ),
    "confirm": Key("a", "Record that the fact is still true", (MEMORY, DIALOGS), "confirm"),
    "gutter": Key("Y", "Show or hide each fact's age and author", (MEMORY,), "ages"),
    "fates": Key("K", "Show what it kept, summarised and discarded", (HISTORY, REVIEW), "fates"),
    "forgotten": Key("Z", "List what is forgotten", (ANYWHERE,), "forgotten"),
    "widen": Key("tab", "Search: widen to all history, or narrow again", (SEARCH,)),
    "correct": Key("ctrl+y", "Search: replace these words everywhere", (SEARCH,), spare=""),
    "redo": Key("U", "Redo", (ANYWHERE,)),
    "operations": Key("O", "List what you did", (ANYWHERE,)),
    "drafts": Key("D", "List unfinished drafts", (ANYWHERE,)),
    "replace": Key("percent_sign", "Replace across the whole memory", (ANYWHERE,), "replace"),
    "erase": Key("ctrl+e", "Erase a secret from the memory and from memtui", (ANYWHERE,), spare=""),
    "track": Key("ctrl+t", "Start keeping a history of this folder", (ANYWHERE,)),
    "sync": Key("s", "Sync with the remote", (ANYWHERE,), "sync"),
    "browser": Key("o", "Open the memory as a page in the browser", (ANYWHERE,), "browser"),
    "save": Key("ctrl+s", "Finish editing", (DIALOGS,)),
    "is_pattern": Key("f2", "Replace: find by pattern", (DIALOGS,)),
    "ignore_case": Key("f3", "Replace: ignore case", (DIALOGS,)),
    "whole_words": Key("f4", "Replace: whole words only", (DIALOGS,)),
    "expand": Key("l,right", "Open the folder", (MEMORY,)),
    "collapse": Key("h,left", "Close the folder", (MEMORY,)),
    "filter": Key("f", "Filter as you type", (MEMORY, HISTORY, HEALTH), "filter"),
    "filter_inbox": Key("f", "Filter as you type", (REVIEW,), "filter", spare="", follows="filter"),
    "sort": Key("S", "Sort by name, cost or age", (MEMORY,), "sort"),
    "source": Key("v", "Show the source, or the rendered text", (MEMORY,), "source"),
    "prompt": Key("p", "Show the memory as the model sees it", (MEMORY,), "prompt"),
    "window": Key("c", "Show the context window", (MEMORY,)),
    "links": Key("b", "List the links to and from this file", (MEMORY,), "links"),
    "file_history": Key("H", "Show the history of this file or folder", (MEMORY,), "history"),
    "tag": Key("t", "Show one tag at a time", (HISTORY,), "tag"),
    "next_change": Key("right_square_bracket", "Next change", (HISTORY, REVIEW), "next change"),
    "previous_change": Key("left_square_bracket", "Previous change", (HISTORY, REVIEW), "previous change"),
    "split": Key("v", "Show old and new side by side, or in one column", (HISTORY, REVIEW), "view"),
    "unfold": Key("full_stop", "Show or fold unchanged text", (HISTORY, REVIEW), "unfold"),
    "travel": Key("at", "Go to a commit, a date or a branch", (MEMORY, HISTORY), "go to"),
    "visit": Key("V", "View the whole memory as of this commit", (HISTORY,), "visit"),
    "earlier": Key("left_square_bracket", "Step back in time", (MEMORY,), "earlier"),
    "later": Key("right_square_bracket", "Step forward in time", (MEMORY,), "later"),
    "resume": Key("B", "Resume from this past state, as a new commit", (MEMORY,), "resume"),
    "compare": Key("equals_sign", "Compare this point with another", (MEMORY, HISTORY, BRANCHES), "compare"),
    "branches": Key("M", "List the branches, to compare or merge", (MEMORY, HISTORY), "branches"),
    "new_branch": Key("N", "Start a branch here", (MEMORY, HISTORY, BRANCHES), "branch"),
    "merge": Key("a", "Merge the branch", (BRANCHES,), spare="m"),
    "delete_branch": Key("x,delete", "Delete the branch, recoverably", (BRANCHES,)),
    "bisect": Key("I", "Bisect: find when it went wrong", (MEMORY, HISTORY), "bisect"),
    "good": Key("a", "It is good", (BISECTING,), spare="y"),
    "bad": Key("x", "It is bad", (BISECTING,), spare="n"),
    "skip": Key("n", "Skip it, and go to the next", (BISECTING,), spare="S"),
    "copy": Key("y", "Copy the path, fact or id", (MEMORY, HISTORY), "copy"),
    "show_memory": Key("1", "Go to Memory", (ANYWHERE,)),
    "show_history": Key("2", "Go to History", (ANYWHERE,)),
    "show_review": Key("3", "Go to Review", (ANYWHERE,)),
    "show_health": Key("4", "Go to Health", (ANYWHERE,)),
    "switch_agent": Key("A", "Go to the Overview of all memories, or back", (ANYWHERE,), "overview"),
    "zoom": Key("plus", "Let this pane fill the screen", (ANYWHERE,)),
    "reload": Key("R", "Read the repository again", (ANYWHERE,)),
    "light_or_dark": Key("T", "Switch between light and dark", (ANYWHERE,)),
    "show_secrets": Key("ctrl+r", "Show or mask secrets", (ANYWHERE,), spare=""),
    "menu": Key("comma", "List all that can be done to what is selected", (ANYWHERE,), "menu", spare=""),
    "palette": Key("colon,ctrl+p", "Open the command palette", (ANYWHERE,)),
    "help": Key("question_mark,f1", "Show the keys", (ANYWHERE,), "help"),
    "quit": Key("q", "Quit", (ANYWHERE,), "quit"),
}
_NAMES = {
    "at": "@",
    "slash": "/",
    "plus": "+",
    "minus": "-",
    "escape": "esc",
    "down": "↓",
    "up": "↑",
    "left": "←",
    "right": "→",
    "pagedown": "pgdn",
    "pageup": "pgup",
}


def bindings(*ids: str, namespace: str = "") -> list[BindingType]:
    return [Binding(KEYS[each].keys, namespace + each, KEYS[each].help, show=False, id=each) for each in ids]


def change_bindings(*ids: str) -> list[BindingType]:
    """For keys that `handlers.for_changes` has a function for."""
    return _handler_bindings("change", ids)


def changing_keys(bound: Iterable[BindingType]) -> set[str | None]:
    """The ids of those that `change_bindings` made."""
    return {each.id for each in bound if isinstance(each, Binding) and each.action.startswith("screen.change(")}


def trace_bindings(*ids: str) -> list[BindingType]:
    """For keys in `handlers.for_tracing`."""
    return _handler_bindings("trace", ids)


def travel_bindings(*own: str) -> list[BindingType]:
    """For keys in `handlers.for_travel`: a screen's own, and those that Memory and History share."""
    return _handler_bindings("travel", (*own, "travel", "compare", "branches", "new_branch", "bisect"))


def answer_bindings(*ids: str) -> list[BindingType]:
    """For keys that close a dialog. Its `action_answer` gets the id."""
    return _handler_bindings("answer", ids)


def _handler_bindings(action: str, ids: tuple[str, ...]) -> list[BindingType]:
    return [
        Binding(KEYS[each].keys, f"screen.{action}('{each}')", KEYS[each].help, show=False, id=each) for each in ids
    ]


def display(key: str) -> str:
    character = key_to_character(key)
    return _NAMES.get(key) or (character if character and character.isprintable() and character != " " else key)


async def press(screen: Screen[Any], key_id: str) -> None:
    """Do what the key with this id does, if it works right now."""
    if keys := live_keys(screen).get(key_id):
        active = screen.active_bindings[keys[0]]
        await screen.app.run_action(active.binding.action, active.node)


def live_keys(screen: Screen[Any]) -> dict[str, list[str]]:
    """The keys that work right now, by id, in the order of `KEYS`."""
    found: dict[str, list[str]] = {key_id: [] for key_id in KEYS}
    for key, active in screen.active_bindings.items():
        if key and active.binding.id in found:
            found[active.binding.id].append(key)
    return {key_id: keys for key_id, keys in found.items() if keys}


_MODIFIERS = ("ctrl", "alt", "shift", "meta", "super")


def checked_keymap(remapped: Mapping[str, str]) -> dict[str, str]:
    """The keys to use in place of the defaults. Refuses an unknown id or key, and a key with two meanings."""
    keymap = {key_id: _key_names(key_id, text) for key_id, text in remapped.items()}
    keymap = {key_id: keymap[key.follows] for key_id, key in KEYS.items() if key.follows in keymap} | keymap
    settled = set(remapped)
    while keymap and (clashes := list(_clashes(keymap))):
        clashing = {key_id for *pair, _ in clashes for key_id in pair} - settled
        spares = {key_id: spare for key_id in clashing if (spare := KEYS[key_id].spare) is not None}
        if not spares:
            *pair, key = clashes[0]
            first, second = sorted(pair, key=lambda each: each not in remapped)
            raise ConfigError(f"keys.{first}", f"{display(key)} is also the key of {second}; remap that too")
        # One that follows a key of the user's own choosing gives way last.
        spares = {key_id: spare for key_id, spare in spares.items() if KEYS[key_id].follows not in remapped} or spares
        keymap |= spares
        settled |= spares.keys()
    return keymap


def _clashes(keymap: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    """Two actions that can be on one screen, and a key that both have."""
    used = {key_id: set(keymap.get(key_id, key.keys).split(",")) - {""} for key_id, key in KEYS.items()}
    for first, second in combinations(KEYS, 2):
        if shared := used[first] & used[second]:
            places = set(KEYS[first].places), set(KEYS[second].places)
            meet = places[0] & places[1] or {MOVING, ANYWHERE} & (places[0] | places[1])
            if meet and {SEARCH} not in places:
                yield first, second, min(shared)


def _key_names(key_id: str, text: str) -> str:
    if key_id not in KEYS:
        raise ConfigError(f"keys.{key_id}", f"no such action; {suggestion(key_id, tuple(KEYS))}")
    return ",".join(_key_name(key_id, each.strip()) for each in ([text] if text == "," else text.split(",")))


def _key_name(key_id: str, text: str) -> str:
    if len(text) == 1:
        return key_of_character(text)
    *modifiers, base = text.split("+")
    named = {key.value for key in Keys} | {key_of_character(chr(code)) for code in range(33, 127)}
    if all(each in _MODIFIERS for each in modifiers) and base in named:
        return text
    raise ConfigError(f"keys.{key_id}", f"'{text}' is not a key; write it like x, X, ctrl+x, f5 or pagedown")
