"""Letta's three layouts, and who made a commit in them."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from memtui.agents.letta import conversations, prompt, releases, store
from memtui.agents.letta.constraints import INDEX, Constraints, read_policy
from memtui.git.objects import Commit, Person
from memtui.memory.conversations import Compiled, Conversation, ReflectionStatus, Turn
from memtui.memory.inventory import MANY_FILES
from memtui.memory.layout import Agent, Attribution, Budget, Layout, Program, Prompt, Tag, Tier, memtuis_tag
from memtui.memory.rules import FileRules, ReviewRules, WriteRules
from memtui.memory.snapshot import Snapshot
from memtui.patterns import lazy_pattern
from memtui.system import is_terminal

_WARNING_TOKENS = 30_000
_STORES = {"memfs", ".letta"}
_AGENT_ADDRESS = lazy_pattern(r"(agent-[\w-]+)@letta\.(?:com|ai)", re.IGNORECASE)
_HARNESS_ADDRESS = "noreply@letta.com"
_SERVER_USER = lazy_pattern(r"user-[\w-]+@letta\.(?:com|ai)", re.IGNORECASE)
_NOT_A_PERSON = lazy_pattern(
    r"^[^@]*$|\[bot\]|^(?:root|noreply|no-reply|bot|ci|actions?|github-actions)@|@localhost|\(none\)$", re.IGNORECASE
)
_CONVENTIONS = (
    (Tag.REFLECTION, lazy_pattern(r"^\w+\(reflection\)|^reflection:|🔮", re.IGNORECASE)),
    (Tag.DEFRAG, lazy_pattern(r"^\w+\(defrag\w*\)|^(?:\w+: )?defrag", re.IGNORECASE)),
    (Tag.INIT, lazy_pattern(r"^\w+\((?:init|history-analyzer)\)|^(?:chore: )?initiali[sz]e (?:\w+ ){0,2}memory", re.I)),
)
_SUBAGENTS = {"Reflection Subagent": Tag.REFLECTION, "History Analyzer": Tag.INIT}
_APP_EDIT = lazy_pattern(r"(?:Update|Delete) memory file \S+$")
_TRANSCRIPT = lazy_pattern(r"^Reviewed(?: t|-T)ranscripts?:[ \t]*(?:\n[ \t]*[-*] +)?(\S.*)", re.MULTILINE)
_TRANSCRIPT_OWNER = lazy_pattern(r"[/\\](agent-[\w-]+)[/\\][^/\\]+[/\\][^/\\]+\.jsonl?$")


def attribute(commit: Commit) -> Attribution:
    trailers = commit.trailers
    address = _AGENT_ADDRESS.fullmatch(commit.author.email)
    transcript = named[1].rstrip() if (named := _TRANSCRIPT.search(commit.message)) else None
    # Where no trailer names the parent, the transcript does: it lies in that agent's folder.
    owner = _TRANSCRIPT_OWNER.search(transcript or "")
    return Attribution(
        _tag(commit, trailers, bool(address)),
        trailers.get("agent-id") or (address[1] if address else None),
        trailers.get("parent-agent-id") or (owner[1] if owner else None),
        transcript,
    )


def _tag(commit: Commit, trailers: dict[str, str], has_agent_address: bool) -> Tag:
    if len(commit.parents) > 1:
        return Tag.MERGE
    name, email = commit.author
    subject = commit.subject
    convention = next((tag for tag, pattern in _CONVENTIONS if pattern.search(subject)), None)
    if subject.startswith("Revert "):
        convention = None  # it quotes another commit's subject
    generator = trailers.get("generated-by", "").lower()
    signed_by_letta = "agent-id" in trailers or "letta" in generator or generator == "reflection"
    co_authored = _HARNESS_ADDRESS in trailers.get("co-authored-by", "")
    if name in _SUBAGENTS:
        return _SUBAGENTS[name]
    if has_agent_address or signed_by_letta or co_authored or email == _HARNESS_ADDRESS:
        if "reflection-subagent-id" in trailers or generator == "reflection":
            return Tag.REFLECTION
        # Letta's apps commit a person's edit under the agent's name.
        return convention or (Tag.UNKNOWN if _APP_EDIT.match(subject) else Tag.AGENT)
    if tag := memtuis_tag(commit):
        return tag
    if _SERVER_USER.fullmatch(email):
        return Tag.HUMAN if commit.parents else Tag.INIT
    return Tag.UNKNOWN if _NOT_A_PERSON.search(email) or "[bot]" in name else Tag.HUMAN


class _Letta(Layout):
    family = "letta"
    signs = (INDEX, "system/persona.md")

    def owns_repository(self) -> bool:
        return bool(self.repo.setting("letta.agentId") or read_policy(self.repo))

    @classmethod
    def claims(cls, folder: Path) -> bool:
        return folder.name == "memory" and folder.parent.name.startswith("agent-") and bool(_STORES & {*folder.parts})

    @classmethod
    def calling_agent(cls, on_own_memory: bool) -> Person | None:
        # Other programs set AGENT_ID too. Letta's shell has no terminal, but the app that /memory opens has one.
        agent_id = os.environ.get("LETTA_AGENT_ID") or (on_own_memory and os.environ.get("AGENT_ID"))
        if not agent_id or is_terminal(0):
            return None
        return Person(os.environ.get("AGENT_NAME") or "Letta Agent", f"{agent_id}@letta.com")

    def agent(self) -> Agent:
        return store.agent_of(self.repo)

    def tier(self, path: str) -> Tier:
        if path.startswith("skills/"):
            return Tier.SKILL
        return Tier.CONTEXT if path.endswith(".md") and self._is_core(path) else Tier.EXTERNAL

    def _is_core(self, path: str) -> bool:
        return False

    def budget(self, snapshot: Snapshot, tokens: int) -> Budget:
        return Budget(tokens, _WARNING_TOKENS, "token", "Letta's warning")

    def conditions(self) -> tuple[object, ...]:
        return releases.release_of(self.repo), read_policy(self.repo), self.repo.setting("core.quotepath")

    def attribute(self, commit: Commit) -> Attribution:
        return attribute(commit)

    def notices(self) -> Iterator[str]:
        head = self.repo.head()
        snapshot = Snapshot(self.repo, head, self.repo.files(head))
        # Asking for the size of every file would hold up each listing of a large memory. Health asks for them all.
        paths: Iterable[str] = snapshot.files
        if any(islice(self.repo.walk(head), MANY_FILES, None)):
            nearby = self.repo.walk(head, lambda folder: self._is_core(f"{folder}any.md"))
            snapshot = snapshot.only(dict(nearby))
            paths = filter(self._is_core, snapshot.files)
        for path, why in islice(prompt.fatal_files(snapshot, paths), 3):
            yield f"The agent is stopped: Letta can start no conversation until {path} is mended; {why}."

    def program(self) -> Program:
        return releases.program_of(self.repo)

    def write_rules(self) -> WriteRules:
        from memtui.agents.letta.rules import LettaWriteRules, RootWriteRules, SystemWriteRules

        return {LettaSystem: SystemWriteRules, LettaRoot: RootWriteRules}.get(type(self), LettaWriteRules)(self.repo)

    def review_rules(self) -> ReviewRules:
        from memtui.agents.letta.rules import LettaReviewRules

        return LettaReviewRules(self.repo)

    def skills_prompt(self, snapshot: Snapshot) -> str:
        return prompt.skills_prompt(snapshot)

    def conversation(self, prompt: Prompt) -> Conversation | None:
        return conversations.latest(self.repo, prompt)

    def compiled(self) -> Compiled | None:
        return None if isinstance(self, LettaShared) else conversations.last_compiled(self.repo)

    def why_outdated(self, compiled: Compiled) -> str | None:
        return conversations.why_outdated(self.repo, compiled, self.program())

    def hook_faults(self) -> Iterator[str]:
        from memtui.agents.letta.validation import faults

        return faults(self.repo)

    def transcript(self, name: str) -> tuple[Turn, ...] | None:
        from memtui.agents.letta.reflections import read_transcript
        from memtui.agents.letta.transcripts import read_conversation

        return read_conversation(self.repo, name) or read_transcript(self.repo, name)

    def transcripts(self, since: float) -> dict[str, float]:
        from memtui.agents.letta.transcripts import conversations

        return conversations(self.repo, since)

    def reflection_status(self) -> ReflectionStatus | None:
        from memtui.agents.letta.reflections import reflection_status

        agent_id = store.owner_id(self.repo)
        if not agent_id or isinstance(self, LettaShared):
            return None
        return reflection_status(agent_id, store.letta_home(self.repo))

    def agent_link(self, agent_id: str) -> str | None:
        return store.agent_link(agent_id)

    def _headers(self, snapshot: Snapshot) -> Iterator[set[str]]:
        """The frontmatter keys of the first few files in context, but for the index, where Letta allows none."""
        core = (path for path in snapshot.files if self._is_core(path) and path.endswith(".md") and path != INDEX)
        documents = filter(None, map(snapshot.find_document, islice(core, 20)))
        return ({field.key for field in document.frontmatter.fields} for document in documents)


class LettaSystem(_Letta):
    name = "letta-system"
    title = "Letta v1"

    @classmethod
    def discover(cls) -> Iterator[Agent]:
        # For all three layouts, which share one store.
        yield from store.discover(store.letta_home())
        if store.letta_home() != store.usual_home():
            yield from store.discover(store.usual_home(), lambda repo: not releases.release_of(repo).reads_config_dir)

    @classmethod
    def last_used(cls, folder: Path) -> tuple[str, Path] | None:
        return store.last_used(folder)

    def fits(self, snapshot: Snapshot) -> bool:
        return True

    def resembles(self, snapshot: Snapshot) -> bool:
        return "system/persona.md" in snapshot.files or any("description" in keys for keys in self._headers(snapshot))

    def _is_core(self, path: str) -> bool:
        return path.startswith("system/")

    def prompt(self, snapshot: Snapshot) -> Prompt:
        return prompt.system_prompt(snapshot)

    def prompt_needs(self) -> tuple[str, ...]:
        return ()

    def file_rules(self, snapshot: Snapshot) -> Constraints:
        return Constraints.of(snapshot, root_layout=False)


class LettaRoot(_Letta):
    name = "letta-root"
    title = "Letta v2"

    def fits(self, snapshot: Snapshot) -> bool:
        return INDEX in snapshot.files

    def resembles(self, snapshot: Snapshot) -> bool:
        location = self.repo.location
        is_inner_folder = bool(location.prefix) and (location.folder.parent / INDEX).exists()
        headers = [keys - {"read_only"} for keys in self._headers(snapshot)]
        is_typed = any(keys & {"type", "metadata"} for keys in headers)  # Letta allows neither; Claude Code writes them
        return not (is_inner_folder or is_typed) and {"name", "description"} in headers

    def _is_core(self, path: str) -> bool:
        return "/" not in path

    def prompt(self, snapshot: Snapshot) -> Prompt:
        return prompt.root_prompt(snapshot)

    def prompt_needs(self) -> tuple[str, ...]:
        return (INDEX,)

    def budget(self, snapshot: Snapshot, tokens: int) -> Budget:
        rules = self.file_rules(snapshot)
        return Budget(rules.core_characters(snapshot), rules.max_core_characters, "character", "Letta's limit")

    def file_rules(self, snapshot: Snapshot) -> Constraints:
        return Constraints.of(snapshot, root_layout=True)


class LettaShared(_Letta):
    """A repository that several cloud agents share. They read it on demand."""

    name = "letta-root"
    title = "Letta shared"

    def fits(self, snapshot: Snapshot) -> bool:
        return read_policy(self.repo) == "shared-memory"

    def resembles(self, snapshot: Snapshot) -> bool:
        return False

    def prompt(self, snapshot: Snapshot) -> Prompt:
        return Prompt()

    def file_rules(self, snapshot: Snapshot) -> FileRules:
        return Constraints.of(snapshot, root_layout=False)
