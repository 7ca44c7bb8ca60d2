"""How each kind of change is marked, by a sign as well as a colour."""

from memtui.history.comparison import Change

CHANGE_INKS = {Change.ADDED: "good", Change.REWORDED: "warning", Change.REMOVED: "bad", Change.MOVED: "accent"}
SIGNS = {Change.ADDED: "+", Change.REWORDED: "~", Change.REMOVED: "−", Change.MOVED: "»"}
