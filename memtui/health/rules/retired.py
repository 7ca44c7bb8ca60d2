"""A note that still speaks of something which a later note says is gone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from memtui import cancel, wording
from memtui.credentials import secret_spans
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.origins import is_no_newer
from memtui.health.prose import statements
from memtui.health.rule import Rule, Survey
from memtui.memory.document import Document
from memtui.patterns import lazy_pattern

_GONE = (
    r"(?i:removed|deleted|retired|deprecated|uninstalled|decommissioned|discontinued|entfernt|gelöscht|supprimée?"
    r"|eliminad[oa]|removid[oa]|удал[её]н[ао]?)\b|已(?:[删刪移]除|[废廢][弃棄]|卸[载載]|下[线線])|削除済み|廃止"
)
_NAME = r"`(?P<quoted>[\w@][\w@./:-]{3,60})`|(?P<bare>[A-Za-z](?=[\w.:-]{0,40}(?:\d|[a-z][A-Z]))[\w.:-]{3,60}(?<=\w))"
"""A name as code has it. A plain word means too many things."""
_ENDS = r"[* ]*(?:$|[(（,，;。—–]|[.:-](?: |$))"
"""What was only removed from somewhere is still there."""
_NOTICES = (
    lazy_pattern(rf"[^\w`]*(?:{_GONE})[*:： ]{{1,5}}(?:{_NAME}){_ENDS}"),
    lazy_pattern(rf"[^\w`]*(?:{_NAME})[*:： —–-]{{1,6}}(?:(?:is|was|has been) )?(?:now )?\**(?:{_GONE}){_ENDS}"),
)
_AWARE = lazy_pattern(
    rf"{_GONE}|(?i:\b(?:was|were|old|legacy|former\w*|previous\w*|replac\w+|instead|no longer|not|never|remov\w+"
    r"|delet\w+|migrat\w+|redirect\w*|broken)\b)|n't|~~|→|->"
)
"""A fact that tells of the change, or warns against the thing, misleads nobody."""
_WORD = lazy_pattern(r"[A-Za-z0-9_@][A-Za-z0-9_@./:-]*(?<=\w)")
_LONGEST, _LONGEST_NOTICE, _MOST_USES = 600, 120, 12
_Note = list[Citation]


class Retired(Rule[_Note]):
    id = "retired"

    def note(self, document: Document) -> _Note:
        return [Citation.of("", each) for each in statements(document, with_stamped=True)]

    def find(self, survey: Survey, notes: Mapping[str, _Note]) -> Iterator[Finding]:
        paths = sorted(filter(survey.is_belief, notes), key=lambda path: (not survey.in_context(path), path))
        # Only what the agent always reads speaks for the whole memory. Another page may mean its own project.
        notices = {
            notice["quoted"] or notice["bare"]: fact.in_file(path)
            for path in filter(survey.in_context, paths)
            for fact in notes[path]
            for pattern in _NOTICES
            if (notice := pattern.match(fact.text, 0, _LONGEST_NOTICE))
        }
        uses: dict[str, list[Citation]] = defaultdict(list)
        for path in paths if notices else ():
            cancel.check()
            for fact in notes[path]:
                for name in notices.keys() & _WORD.findall(fact.text, 0, _LONGEST):
                    if not any(_AWARE.search(text, 0, _LONGEST) for text in (fact.text, *fact.under[-1:])):
                        uses[name].append(fact.in_file(path))
        for name, places in sorted(uses.items()):
            # A thing may be brought back.
            memory = survey.opened.memory
            if older := [place for place in places[:_MOST_USES] if is_no_newer(memory, place, notices[name])]:
                yield self._outlived(survey, name, older, notices[name])

    def _outlived(self, survey: Survey, name: str, places: list[Citation], notice: Citation) -> Finding:
        what = "Something" if any(secret_spans(notice.text)) else name
        return self.finding(
            "warning" if survey.in_context(places[0].path) else "info",
            f"{what} is gone by one note, and still there by {wording.count(len(places), 'other')}",
            [*places, notice],
            [fixes.edit(places[0], "Edit the first"), Fix("They are still true", dismisses=True)],
            "The agent may try to use it.",
        )
