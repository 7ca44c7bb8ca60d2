"""What memtui must keep to when it changes an OpenClaw workspace."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from memtui.agents.folder_layout import FolderWriteRules
from memtui.agents.openclaw.provenance import Provenance
from memtui.agents.openclaw.store import StoreError
from memtui.agents.openclaw.workspaces import AgentFolder
from memtui.errors import MemtuiError
from memtui.git.repository import Repository
from memtui.memory.rules import Distrust, Revision
from memtui.memory.snapshot import Snapshot


class OpenClawWriteRules(FolderWriteRules):
    persona = "SOUL.md"
    setup_files = ("BOOTSTRAP.md",)

    def __init__(self, repo: Repository, workspace: AgentFolder) -> None:
        super().__init__(repo)
        self._injected, self._provenance = workspace.injected, Provenance(workspace)

    def destination(self, path: str, into_context: bool) -> str:
        if not into_context:
            return f"memory/{path}"
        if (name := posixpath.basename(path)) in self._injected:
            return name
        raise MemtuiError(f"OpenClaw loads only {', '.join(self._injected)}; put what matters of {path} in MEMORY.md")

    def main_file(self, in_context: Sequence[str]) -> str:
        return "MEMORY.md"

    def overflow(self, path: str) -> str:
        return f"memory/{path.removesuffix('.md').lower()}-overflow.md"

    def when_seen(self) -> str:
        return "The agent sees it when it next loads its workspace."

    def write_refusals(self, revision: Revision) -> Iterator[str]:
        return self._provenance.refusals(revision)

    def before_write(self, after: Snapshot, paths: Collection[str], journal: Path) -> None:
        self._provenance.take_out(after, paths, journal)

    def after_write(self, journal: Path) -> None:
        with suppress(StoreError):  # A missing record harms nothing, and the next write tries again.
            self._provenance.put_back(journal)

    def distrusted(self) -> Iterator[Distrust]:
        with suppress(StoreError):  # The layout's notices report that.
            yield from self._provenance.distrusted()

    def trust(self, shown: Snapshot, path: str) -> None:
        self._provenance.trust(shown, path)
