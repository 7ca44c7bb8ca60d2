"""What the agents share that simply read a folder: no commits of their own, no proposals, no validation."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from memtui.git.objects import Commit
from memtui.git.repository import Repository
from memtui.memory.document import is_prose
from memtui.memory.facts import normalise
from memtui.memory.layout import Attribution, Layout, Tag, memtuis_tag
from memtui.memory.links import Link, Resolver, resolve_link
from memtui.memory.rules import PROPOSER_ADDRESS, ReviewRules, Revision, WriteRules
from memtui.memory.snapshot import Snapshot

_DATED = r"\d{4}-\d\d-\d\d"


class FolderLayout(Layout):
    reads_disk = True

    def __init__(self, repo: Repository, all_layouts: Sequence[type[Layout]]) -> None:
        super().__init__(repo, all_layouts)
        self._signatures = "|".join(layout.signature for layout in all_layouts if layout.signature)
        self.folder = repo.location.folder
        self._declared_names: dict[str, str] = {}

    def fits(self, snapshot: Snapshot) -> bool:
        return True

    def owns_repository(self) -> bool:
        return False

    def attribute(self, commit: Commit) -> Attribution:
        """An agent usually commits under its owner's name, so a person's name proves nothing."""
        if len(commit.parents) > 1:
            return Attribution(Tag.MERGE)
        trailers = commit.trailers
        if commit.author.email == PROPOSER_ADDRESS:
            task = re.match(r"\w+\((reflection|defrag|init)\)", commit.subject)
            return Attribution(Tag(task[1]) if task else Tag.AGENT, transcript=trailers.get("session-id"))
        signatures = (*commit.author, trailers.get("co-authored-by", ""))
        if any(re.search(self._signatures, each, re.IGNORECASE) for each in signatures):
            return Attribution(Tag.AGENT, transcript=trailers.get("session-id"))
        return Attribution(memtuis_tag(commit) or Tag.UNKNOWN)

    def is_log(self, path: str) -> bool:
        return bool(re.match(_DATED, posixpath.basename(path)))

    def review_rules(self) -> ReviewRules:
        return _ReviewRules()

    def resolver(self, snapshot: Snapshot) -> Resolver:
        return _ByName(snapshot, self._declared_names)


class FolderWriteRules(WriteRules):
    def __init__(self, repo: Repository) -> None:
        self._location = repo.location

    def violations(self, revision: Revision) -> Iterator[str]:
        for path in revision.paths:
            if not self._location.includes(path):
                yield f"{path} would be outside this memory, which is {', '.join(self._location.names)}"

    def when_seen(self) -> str:
        return "The agent sees it in its next session."


class _ReviewRules(ReviewRules):
    def is_code(self, path: str) -> bool:
        return path.startswith("skills/")


class _ByName:
    """A `[[link]]` that is no path names a file by its stem or its `name:`, with - and _ alike."""

    def __init__(self, snapshot: Snapshot, declared_names: dict[str, str]) -> None:
        self._snapshot, self._declared = snapshot, declared_names

    def __call__(self, link: Link, source: str) -> str | None:
        if (path := resolve_link(link, source, self._snapshot.files)) or not link.is_wiki:
            return path
        key = _key(link.target.strip().removesuffix(".md"))
        return self._stems.get(key) or self._names.get(key)

    @cached_property
    def _paths(self) -> list[str]:
        """Of two that answer to one name, the later wins: that nearer the top."""
        return sorted(filter(is_prose, self._snapshot.files), key=lambda path: (path.count("/"), path), reverse=True)

    @cached_property
    def _stems(self) -> dict[str, str]:
        return {_key(posixpath.basename(path).rpartition(".")[0]): path for path in self._paths}

    @cached_property
    def _names(self) -> dict[str, str]:
        names = {}
        for path in self._paths:
            if (content := self._snapshot.files[path].id) not in self._declared:
                document = self._snapshot.find_document(path)
                self._declared[content] = _key(document.frontmatter.get("name")) if document else ""
            if name := self._declared[content]:
                names[name] = path
        return names


def _key(name: str) -> str:
    return normalise(name).casefold().replace("_", "-").replace(" ", "-")
