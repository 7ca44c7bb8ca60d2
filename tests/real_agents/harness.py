"""Drives the real agents offline. Only the model is scripted: tools, hooks, settings and transcripts are theirs."""

import json
import re
import subprocess
import sys
import uuid
from pathlib import Path

from tests.letta.confine import is_confined
from tests.real_agents.model import Call, Model, text_of

INSTALLS = Path(__file__).parents[2] / ".venv-agents"
NPM_BIN, HERMES_BIN = INSTALLS / "npm" / "bin", INSTALLS / "hermes" / "bin"
TIMEOUT = 120


class RealAgent:
    """One user's agent: a scratch home, a git project in it, and the scripted model."""

    program: Path
    memory: Path

    def __init__(self, home):
        assert self.program.exists() and is_confined(), "run `make test-agents`: it installs them and cuts the network"
        self.home, self.project, self.model = home, home / "project", Model()
        self.env = {
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "PATH": f"{self.program.parent}:{NPM_BIN}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "DO_NOT_TRACK": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
            "MEMTUI_OFFLINE": "1",
        }
        (home / "tmp").mkdir(parents=True, exist_ok=True)
        self.put({".gitconfig": "[user]\nname = Ana\nemail = ana@example.com\n"})
        self.run("git", "init", "-q", "-b", "main", self.project, cwd=home)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.model.close()

    def put(self, files, under=None):
        """Writes files as a person would, by their paths from the home folder or from `under`."""
        for name, content in files.items():
            path = (under or self.home) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def run(self, *command, cwd=None, check=True):
        options = {"env": self.env, "cwd": cwd or self.project, "timeout": TIMEOUT}
        done = subprocess.run(command, input="", text=True, capture_output=True, **options)
        assert not (check and done.returncode), f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        return done

    def memtui(self, *arguments, **options):
        """Runs memtui on this agent's memory, as the same user."""
        return self.run(sys.executable, "-m", "memtui", "-C", self.memory, *arguments, **options)

    def memtui_json(self, *arguments, **options):
        return json.loads(self.memtui(*arguments, "--json", **options).stdout)

    def turn(self, *calls, say="", cwd=None):
        """One turn of a new conversation, in which the model makes these calls. Returns the requests that it got."""
        cue = f"This is turn {uuid.uuid4().hex[:8]}."
        self.model.script(cue, *calls)
        self.send(f"{say} {cue}".strip(), cwd)
        assert self.model.requests and not self.model.calls, "the agent did not finish its turn"
        return self.model.requests

    def prompt(self, cwd=None):
        """All the text that the model receives in a new conversation."""
        return text_of(self.turn(cwd=cwd)[0])

    def write(self, path, text, **options):
        """A turn in which the agent makes `text` the whole of that file in its memory."""
        return self.turn(*self.write_calls(self.memory / path, text), **options)

    def send(self, message, cwd):
        raise NotImplementedError

    def write_calls(self, path, text):
        raise NotImplementedError


class ClaudeCode(RealAgent):
    program = NPM_BIN / "claude"

    def __init__(self, home):
        super().__init__(home)
        self.memory = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(self.project)) / "memory"
        self.memory.mkdir(parents=True, exist_ok=True)
        self.options = []
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "fake",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def send(self, message, cwd):
        self.run(self.program, "-p", message, *self.options, cwd=cwd)

    def write_calls(self, path, text):
        # It refuses to overwrite a file that it has not read.
        read = [Call("Read", {"file_path": str(path)})] if path.exists() else []
        return [*read, Call("Write", {"file_path": str(path), "content": text})]

    def shell_call(self, command):
        """Most commands need `agent.options += ["--allowedTools", "Bash"]`."""
        return Call("Bash", {"command": command})


class Codex(RealAgent):
    program = NPM_BIN / "codex"

    def __init__(self, home):
        super().__init__(home)
        self.memory = home / ".codex/memories"
        self.memory.mkdir(parents=True, exist_ok=True)
        self.options = []
        self.configure()

    def configure(self, top="", tables=""):
        """Writes config.toml, with more top-level keys or more tables."""
        provider = f'name = "scripted"\nbase_url = "{self.model.url}/v1"\nwire_api = "responses"'
        config = f'model = "scripted"\nmodel_provider = "scripted"\n{top}\n[features]\nmemories = true\n'
        self.put({".codex/config.toml": f"{config}[model_providers.scripted]\n{provider}\n{tables}\n"})

    def send(self, message, cwd):
        sandbox = "--sandbox", "workspace-write", "--add-dir", self.memory
        self.run(self.program, "exec", *sandbox, *self.options, message, cwd=cwd)

    def write_calls(self, path, text):
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        return [
            self.shell_call(f"apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\nEOF")
        ]

    def shell_call(self, command):
        return Call("exec_command", {"cmd": command})
