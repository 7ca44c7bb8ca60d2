"""What breaks the layout's rules, in the layout's own words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from memtui.git.objects import Entry
from memtui.health import fixes
from memtui.health.findings import Finding, Fix, Place
from memtui.health.rule import Rule, Survey
from memtui.memory.layouts.writing import Fault

_MANY = 4


class Invalid(Rule[None]):
    id = "invalid"

    def __init__(self) -> None:
        self._judged: dict[tuple[str, str, Entry], tuple[Fault, ...]] = {}

    def find(self, survey: Survey, notes: Mapping[str, None]) -> Iterator[Finding]:
        rules, snapshot = survey.layout.write_rules(), survey.snapshot
        keys = {path: (survey.layout.title, path, entry) for path, entry in survey.files.items()}
        judged = {key: self._judged[key] for key in keys.values() if key in self._judged}
        new = [path for path, key in keys.items() if key not in judged and path not in survey.failures]
        judged |= {keys[path]: () for path in new}
        for fault in rules.file_faults(snapshot, new):
            judged[keys[fault.path]] += (fault,)
        self._judged = judged

        by_path = defaultdict(list)
        for fault in (*(fault for faults in judged.values() for fault in faults), *rules.tree_faults(snapshot)):
            by_path[fault.path].append(fault)
        alike = defaultdict(list)
        for path, faults in by_path.items():
            alike["; ".join(fault.text for fault in faults)].append(path)
        for text, paths in alike.items():
            for group in [paths] if len(paths) >= _MANY else [[path] for path in paths]:
                subject = f"{len(group):,} files each break" if len(group) > 1 else "Breaks"
                yield self.finding(
                    "error",
                    f"{subject} the rules of {survey.layout.title}: {text}",
                    map(Place, group),
                    [*_repairs(group, by_path[group[0]]), fixes.edit(Place(group[0]))],
                    " ".join(dict.fromkeys(fault.cost for fault in by_path[group[0]] if fault.cost)),
                    about=[text, *group],
                )
        for path, why in survey.desk.memory.prompt(snapshot).left_out.items():
            if path not in survey.failures and not any(fault.text in why for fault in by_path.get(path, ())):
                yield self.finding(
                    "warning", f"The model never gets this file. {why}", [Place(path)], about=[path, why]
                )


def _repairs(paths: list[str], faults: list[Fault]) -> Iterator[Fix]:
    if unlisted := [each for fault in faults for each in fault.unlisted]:
        yield fixes.list_in_index("Create the index", unlisted)
    if any(fault.lacks_fields for fault in faults):
        yield Fix("Complete the frontmatter", partial(fixes.complete_headers, paths=paths))
