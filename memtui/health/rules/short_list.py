"""A list of a folder's files that the folder has outgrown."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from memtui import wording
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.prose import is_log_heading
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document
from memtui.memory.facts import Fact, Kind
from memtui.patterns import lazy_pattern

_FILE = lazy_pattern(r"(?<![\w.-])[\w.-]{1,80}\.md\b")
_ENTRIES = (Kind.ITEM, Kind.ROW, Kind.CODE)
_FEWEST, _MOST_OF_IT = 4, 0.7
_Listing = dict[str, Citation]
"""The entries of one list, table or drawn tree, by the name of the file that each gives."""


class ShortList(Rule[list[_Listing]]):
    id = "short-list"

    def note(self, document: Document) -> list[_Listing]:
        listings: dict[Fact | None, _Listing] = defaultdict(dict)
        for fact in document.facts if document.is_prose and document.text.count(".md") >= _FEWEST else ():
            if fact.kind in _ENTRIES and (names := _FILE.findall(fact.text)):
                listings[fact.parent].update(dict.fromkeys(names, Citation.of("", fact)))
        return [
            listing
            for parent, listing in listings.items()
            if len(listing) >= _FEWEST and not (parent and any(map(is_log_heading, (*parent.place, parent.text))))
        ]

    def find(self, survey: Survey, notes: Mapping[str, list[_Listing]]) -> Iterator[Finding]:
        pages = [posixpath.split(path) for path in (survey.files if notes else ()) if path.endswith(".md")]
        times, folders = Counter(name for _, name in pages), defaultdict(set)
        for folder, name in pages:
            # A name that several folders have says nothing of which is meant, and the root holds all sorts.
            if folder and times[name] == 1:
                folders[folder].add(name)
        homes = {name: folder for folder, names in folders.items() for name in names}
        index = survey.layout.write_rules().index_name  # The rule `unlisted` looks after the agent's own indexes.
        for path in (each for each in notes if survey.is_belief(each) and posixpath.basename(each) != index):
            named = {posixpath.basename(path)}.union(*notes[path])
            for listing in notes[path]:
                for folder, count in Counter(homes[name] for name in listing if name in homes).items():
                    is_meant = count >= max(_FEWEST, _MOST_OF_IT * len(folders[folder]))
                    if is_meant and (lacking := sorted(folders[folder] - named)):
                        places = (place.in_file(path) for name, place in listing.items() if homes.get(name) == folder)
                        yield self._short(list(dict.fromkeys(places)), folder, lacking)

    def _short(self, places: list[Citation], folder: str, lacking: list[str]) -> Finding:
        return self.finding(
            "info",
            f"A list of the files in {folder}/ lacks {wording.some(lacking)}",
            places,
            [fixes.edit(places[0]), Fix("It is meant to be short", dismisses=True)],
            "The agent may take it for the whole folder.",
        )
