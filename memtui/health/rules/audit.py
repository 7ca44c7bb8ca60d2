"""What the person's own agent found in an audit, for as long as those facts are unchanged."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date

from memtui.health import fixes
from memtui.health.audit.store import KINDS, ClaimStore, Reported, standing
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.rule import Rule, Survey
from memtui.memory.snapshot import Snapshot


class Audited(Rule[None]):
    id = "audit"
    about_content = False

    def find(self, survey: Survey, notes: Mapping[str, None]) -> Iterator[Finding]:
        return self.findings(ClaimStore(survey.opened.memory.state_folder).read(), survey.snapshot)

    def findings(self, claims: Iterable[Reported], snapshot: Snapshot) -> Iterator[Finding]:
        warned = set[str]()
        for claim, facts in standing(claims, snapshot):
            is_repeat = claim.cause in warned
            warned |= {claim.cause} if claim.sure and claim.cause else set()
            places = [Citation.of(path, fact) for path, fact in facts]
            doubted = places[: 2 if claim.kind == "contradiction" else 1]
            names = list(zip(("the first", "the second") if len(places) > 1 else ("it",), doubted, facts, strict=False))
            yield self.finding(
                "warning" if claim.sure and not is_repeat else "info",
                f"The model {'sees' if claim.sure else 'suspects'} {KINDS.get(claim.kind, 'a fault')}: {claim.why}",
                places,
                [
                    *(fixes.forget([place], f"Forget {name}") for name, place, (_, fact) in names if fact.is_claim),
                    *(fixes.edit(place, f"Edit {name}") for name, place, _ in names),
                    Fix("The model is wrong", dismisses=True),
                ],
                f"From an audit on {date.fromtimestamp(claim.time)}. memtui checked the quotations, not the reasoning.",
                about=claim.subject,
            )
