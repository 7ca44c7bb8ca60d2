"""Files that the agent distrusts, or will after its next write. Only a person who has read one can vouch for it."""

from collections.abc import Iterator, Mapping
from functools import partial

from memtui.changes.plan import Intent
from memtui.changes.staging import Staging
from memtui.errors import MemtuiError
from memtui.health import fixes
from memtui.health.findings import Citation, Finding, Fix, Severity
from memtui.health.rule import Rule, Survey
from memtui.memory.layout import Tier
from memtui.memory.snapshot import Snapshot
from memtui.state.operations import FINAL, TRUSTS


class Untrusted(Rule[None]):
    id = "untrusted"
    about_content = False

    def find(self, survey: Survey, notes: Mapping[str, None]) -> Iterator[Finding]:
        for path, why, is_marked in survey.layout.write_rules().distrusted():
            on_disk = survey.snapshot.with_disk([path])
            document, version = on_disk.find_document(path), _version(on_disk, path)
            places = [Citation.of(path, fact) for fact in (document.facts if document else ()) if fact.text]
            options = [Fix("I have read it: trust it as it is", partial(trust, path=path, version=version))]
            severity: Severity = "info"
            message = f"The agent {'does not trust' if is_marked else 'is about to distrust'} {path}"
            if version and survey.layout.tier(path) is Tier.CONTEXT:
                severity = "error" if is_marked else "warning"
                message += ", so it is not loading" if is_marked else ", which would then stop loading"
            if version and is_marked:
                options.append(fixes.edit(Citation(path), "Take out what you do not trust"))
            yield self.finding(
                severity,
                message,
                places or [Citation(path if version else "")],
                options,
                f"{why} Read all of it before you trust it." if version else f"{why} The file is gone.",
                about=[path, version, why],
            )


def trust(stage: Staging, path: str, version: str) -> Intent:
    stage.use_disk([path])
    if _version(stage.before, path) != version:
        raise MemtuiError(f"{path} has changed since the check; read it again")
    stage.warnings.append(f"The agent will trust all that {path} says now. This cannot be undone.")
    return Intent("trust", f"Trust {path}", details={TRUSTS: path, FINAL: True})


def _version(snapshot: Snapshot, path: str) -> str:
    return snapshot.files[path].id if path in snapshot.files else ""
