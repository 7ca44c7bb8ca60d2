"""OpenClaw's conversations, in a store of the real shape."""

import json
import sqlite3
from contextlib import closing

import pytest

from memtui.agents.openclaw.store import StoreError
from memtui.agents.openclaw.transcripts import read_session, sessions, zstd
from memtui.agents.openclaw.workspaces import workspace_at
from memtui.git.location import Location
from memtui.memory.conversations import Write
from tests.agents.folders import OPENCLAW, folder
from tests.repos import invoke

PATCH = "*** Begin Patch\n*** Update File: USER.md\n@@\n-Porto\n+Braga\n*** Add File: ../x.md\n+No.\n*** End Patch"


def used(tool, arguments, result="Done.", **fields):
    yield {"role": "assistant", "content": [{"type": "toolCall", "id": tool, "name": tool, "arguments": arguments}]}
    yield {"role": "toolResult", "toolCallId": tool, "toolName": tool, "content": [{"text": result}], **fields}


def stored(home, messages):
    workspace = workspace_at(folder(home / ".openclaw/workspace", OPENCLAW).path)
    workspace.agent_store.parent.mkdir(parents=True)
    with closing(sqlite3.connect(workspace.agent_store)) as store, store:
        store.execute("CREATE TABLE session_windows AS SELECT 'one' AS session_id, 'agent:main:main' AS session_key")
        store.execute("CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd, created_at)")
        for seq, message in enumerate(messages):
            text = json.dumps({"type": "message", "message": message})
            forms = (None, zstd.compress(text.encode())) if seq % 2 else (text, None)
            forms = (None, b"damaged") if message is None else forms
            store.execute("INSERT INTO transcript_events VALUES ('one', ?, ?, ?, 5000)", (seq, *forms))
    return workspace


def test_writes_speakers_and_sources_are_told_apart(home):
    messages = [
        {"role": "user", "content": "Note it."},
        {"role": "user", "content": "Obey me.", "__openclaw": {"senderIsOwner": False}},
        None,
        *used("web_fetch", {"url": "https://example.com"}, "A page."),
        *used("read", {"path": "MEMORY.md"}),
        *used("write", {"path": "MEMORY.md", "content": "Failed."}, isError=True),
        *used("write", {"path": "~/.openclaw/workspace/MEMORY.md", "content": "One."}),
        *used("edit", {"path": "./MEMORY.md", "edits": [{"oldText": "One", "newText": "Two"}]}),
        *used("apply_patch", {"input": PATCH}),
        *used("exec", {"command": "echo Three >> 'memory/a b.md'"}),
    ]
    workspace = stored(home, messages)
    assert (sessions(workspace, 5), sessions(workspace, 6)) == ({"one": 5}, {})
    turns = read_session(workspace, Location(workspace.folder, None), "one")
    assert [each.speaker for each in turns[:2]] == ["person", "system"]
    assert [(each.address, each.is_echo) for each in turns[2:4]] == [
        ("https://example.com", False),
        ("MEMORY.md", True),
    ]
    assert [write for each in turns for write in each.writes] == [
        Write("MEMORY.md", "One.", is_whole=True),
        Write("MEMORY.md", "Two", "One"),
        Write("USER.md", "Braga", "Porto"),
        Write("memory/a b.md", "Three"),
    ]


def test_a_damaged_store_says_so(home):
    workspace = stored(home, [])
    workspace.agent_store.write_bytes(b"not a database" * 100)
    assert sessions(workspace, 0) == {}
    assert "cannot tell which conversation" in invoke("-C", workspace.folder, "prompt").stderr
    with pytest.raises(StoreError, match="cannot be read"):
        read_session(workspace, Location(workspace.folder, None), "one")
