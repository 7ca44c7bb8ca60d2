"""Other agents' folders in the scratch home."""

from pathlib import Path

from memtui.agents.claude_code.places import key_of
from tests.repos import Repo, invoke

NESTED = (
    "---\nname: Tea habits\ndescription: What Ana drinks\nmetadata:\n  type: user\n  originSessionId: abc-123\n---\n"
)
CLAUDE = {
    "MEMORY.md": "# Memory\n\n- [Tea](user_tea.md) - what Ana drinks\n- [Deploys](deploy-rules.md) - when to ship\n",
    "user_tea.md": f"{NESTED}Ana drinks green tea at the café.\n",
    "deploy-rules.md": "---\nname: deploys\ndescription: When: weekdays\ntype: feedback\n---\nNever on Friday.\n",
}
OPENCLAW = {
    "AGENTS.md": "- Be brief.\n",
    "SOUL.md": "I am calm.\n",
    "USER.md": "Ana lives in Porto.\n",
    "MEMORY.md": "- The project uses PostgreSQL 15.\n",
    "TOOLS.md": "- The camera is called porch.\n",
    "memory/2026-03-01.md": "- Moved the project to PostgreSQL 14.\n",
    "skills/tea/SKILL.md": "Brew it.\n",
    "projects/site/README.md": "Not memory.\n",
}
CODEX = {
    "memory_summary.md": "v1\n\n- Ana likes tabs.\n",
    "MEMORY.md": "- Tabs were settled in March.\n",
    "raw_memories.md": "- Said: tabs.\n",
    "skills/tea/SKILL.md": "Brew it.\n",
}


def folder(path, files, tracked=False):
    made = Repo(path)
    made.path.mkdir(parents=True, exist_ok=True)
    made.write(files)
    if tracked:
        invoke("track", path)
    return made


def claude(project, files=CLAUDE, tracked=False):
    project.mkdir(parents=True, exist_ok=True)
    return folder(Path.home() / ".claude" / "projects" / key_of(project) / "memory", files, tracked)


def repository(path, files):
    """One that no agent has configured."""
    made = folder(path, {})
    made.git("init", "-q", "-b", "master")
    made.commit(files, "2026-03-01 12:00")
    return made


def listed(memory, *options):
    return {file["path"]: file for file in memory.json("ls", *options)["files"]}


def tiers(memory):
    return {path: file["tier"] for path, file in listed(memory).items()}


def unseen(memory, path):
    return [fact["text"] for fact in listed(memory)[path]["unseen"]]


def contents(memory):
    return {path: data for path, (data, _) in memory.fingerprint().items() if ".git" not in path.parts}


def items(count, width=0):
    return "".join(f"- Fact {number}.".ljust(width, "x") + "\n" for number in range(1, count + 1))
