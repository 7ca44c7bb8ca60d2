"""Says where a fact stands, for the dialogs that show one away from its file."""

from memtui.memory.facts import Place
from memtui.memory.places import short_place
from memtui.ui.draw.line import Line


def shown_place(place: Place) -> str:
    return short_place(place)


def whereabouts(path: str, place: Place) -> str:
    return f"{path} › {shown_place(place)}" if place else path


def nearest(place: Place, width: int) -> Line:
    """What a fact stands directly under, to go before it in a row of this width."""
    if not place:
        return Line()
    line = Line(shown_place(place[-1:]), "muted")
    return line.fit(min(line.width, width // 3)).add(" › ", "muted")
