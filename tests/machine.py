"""Letta's files in the scratch home, as letta 0.34 lays them out."""

import base64
import json
from pathlib import Path

from tests.repos import AGENT_ID, V1, V2, Repo


def store():
    return Path.home() / ".letta" / "lc-local-backend"


def write_json(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def _file_name(key):
    return base64.urlsafe_b64encode(key.encode()).decode().rstrip("=")


def local_agent(name, files=V2, agent_id=None, **record):
    agent_id = agent_id or f"agent-local-{name.lower()}"
    write_json(store() / "agents" / f"{_file_name(agent_id)}.json", {"id": agent_id, "name": name, **record})
    return Repo.create(store() / "memfs" / agent_id / "memory", files, agent_id, "Letta Code")


def cloud_agent(name, agent_id, files=V1, folder="memory"):
    return Repo.create(Path.home() / ".letta" / "agents" / agent_id / folder, files, agent_id, name)


def runs_release(version, agent_id=AGENT_ID, home=None):
    settings = {"agents": [{"agentId": agent_id, "systemPromptVersion": version}]}
    write_json((home or Path.home() / ".letta") / "settings.json", settings)


def used_in(project, agent_id):
    sessions = {f"local:{store()}": {"agentId": agent_id, "conversationId": "default"}}
    write_json(project / ".letta" / "settings.local.json", {"sessionsByServer": sessions})


def conversation(agent_id, memory, core_memory=None, total_tokens=None):
    """A 100-token system prompt holding `memory`, and 20 tokens of messages still in context, as bytes/4."""
    folder = store() / "conversations" / _file_name(f"default:{agent_id}")
    record = {"id": "default", "agent_id": agent_id, "in_context_message_ids": ["m2", "m3"]}
    write_json(folder / "conversation.json", record)
    write_json(folder / "system-prompt.json", {"content": "s" * 400 + memory, "coreMemory": core_memory or memory})
    messages = [{"id": f"m{n}", "content": [{"type": "text", "text": "m" * 40}]} for n in (1, 2, 3)]
    messages[-1]["usage"] = {"totalTokens": total_tokens}
    write_json(folder / "messages.jsonl", {"type": "session"}, *({"type": "message", "message": m} for m in messages))
    return folder


def runs_on(agent_id, version):
    write_json(
        Path.home() / ".letta" / "settings.json", {"agents": [{"agentId": agent_id, "systemPromptVersion": version}]}
    )


def compiled(repo, text=None, commit=None, versions=None):
    """A prompt of 1 February 2026, by default the right one for HEAD. `versions` joined the conversation, by date."""
    folder = conversation(repo.git("config", "letta.agentId"), text := text or repo.memory.prompt().text)
    stored = {"content": text, "coreMemory": text, "memfsRevision": commit or repo.head, "compiledAt": "2026-02-01"}
    write_json(folder / "system-prompt.json", stored)
    joined = (
        {"timestamp": date, "message": {"role": "user", "content": f"\n- **Letta Code version**: {version}\n"}}
        for date, version in (versions or {}).items()
    )
    write_json(folder / "messages.jsonl", *joined)
    return folder
