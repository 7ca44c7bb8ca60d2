"""Tells who made a commit, from its trailers, its address and Letta's conventions together."""

import re

from memtui.git.objects import Commit
from memtui.memory.layouts.base import Attribution, Tag, memtuis_tag

_AGENT_ADDRESS = re.compile(r"(agent-[\w-]+)@letta\.(?:com|ai)", re.IGNORECASE)
_HARNESS_ADDRESS = "noreply@letta.com"
_SERVER_USER = re.compile(r"user-[\w-]+@letta\.(?:com|ai)", re.IGNORECASE)
_NOT_A_PERSON = re.compile(
    r"^[^@]*$|\[bot\]|^(?:root|noreply|no-reply|bot|ci|actions?|github-actions)@|@localhost|\(none\)$", re.IGNORECASE
)
_CONVENTIONS = (
    (Tag.REFLECTION, re.compile(r"^\w+\(reflection\)|^reflection:|🔮", re.IGNORECASE)),
    (Tag.DEFRAG, re.compile(r"^\w+\(defrag\w*\)|^(?:\w+: )?defrag", re.IGNORECASE)),
    (Tag.INIT, re.compile(r"^\w+\((?:init|history-analyzer)\)|^(?:chore: )?initiali[sz]e (?:\w+ ){0,2}memory", re.I)),
)
_SUBAGENTS = {"Reflection Subagent": Tag.REFLECTION, "History Analyzer": Tag.INIT}
_APP_EDIT = re.compile(r"(?:Update|Delete) memory file \S+$")
_TRANSCRIPT = re.compile(r"^Reviewed(?: t|-T)ranscripts?:[ \t]*(?:\n[ \t]*[-*] +)?(\S.*)", re.MULTILINE)
_TRANSCRIPT_OWNER = re.compile(r"[/\\](agent-[\w-]+)[/\\][^/\\]+[/\\][^/\\]+\.jsonl?$")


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
