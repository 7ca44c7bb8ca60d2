"""What the person's own agent found in an audit, for as long as those facts are unchanged."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date

from memtui.health import fixes
from memtui.health.audit.store import KINDS, ClaimStore, Reported, standing
from memtui.health.findings import Citation, Finding, Fix
from memtui.health.rule import Rule, Survey
from memtui.memory.layout import Layout, Tier
from memtui.memory.snapshot import Snapshot
from memtui.state.marks import Marks


class Audited(Rule[None]):
    id = "audit"
    about_content = False

    def find(self, survey: Survey, notes: Mapping[str, None]) -> Iterator[Finding]:
        claims = ClaimStore(survey.opened.memory.state_folder).read()
        return self.findings(claims, survey.snapshot, survey.layout, survey.marks)

    def findings(
        self, claims: Iterable[Reported], snapshot: Snapshot, layout: Layout, marks: Marks
    ) -> Iterator[Finding]:
        """One cause gives one warning, on a fact in context if there is one."""
        warned = set[str]()
        nearest_first = sorted(claims, key=lambda each: layout.tier(each.facts[0].path) is not Tier.CONTEXT)
        for claim, finding in self._findings(nearest_first, snapshot):
            yield replace(finding, severity="info") if claim.cause in warned else finding
            if claim.sure and claim.cause and not marks.hides(finding.key, finding.where):
                warned.add(claim.cause)

    def _findings(self, claims: Iterable[Reported], snapshot: Snapshot) -> Iterator[tuple[Reported, Finding]]:
        for claim, facts in standing(claims, snapshot):
            places = [Citation.of(path, fact) for path, fact in facts]
            doubted = places[: 2 if claim.kind == "contradiction" else 1]
            names = list(zip(("the first", "the second") if len(places) > 1 else ("it",), doubted, facts, strict=False))
            finding = self.finding(
                "warning" if claim.sure else "info",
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
            yield claim, finding
