"""Drive the real Letta Code offline. Only the model is scripted: repositories, hooks, locks and merges are Letta's."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.letta import model
from tests.letta.chat import TIMEOUT, Chat
from tests.letta.confine import is_confined

INSTALLS = Path(__file__).parents[2] / ".venv-letta"
OLD, NEW = "0.34.12", "0.34.98"
PROGRAM = INSTALLS / os.environ.get("LETTA_UNDER_TEST", NEW) / "bin" / "letta"
_PACKAGE = PROGRAM.parents[1] / "node_modules" / "@letta-ai" / "letta-code" / "package.json"
VERSION = json.loads(_PACKAGE.read_bytes())["version"] if _PACKAGE.exists() else PROGRAM.parents[1].name
"""The release that this run drives. Tests expect any but OLD to behave as NEW does."""
V1, V2 = LAYOUTS = ("letta-system", "letta-root")

SWITCHES = {
    "LETTA_CODE_TELEM": "0",
    "DO_NOT_TRACK": "1",
    "DISABLE_AUTOUPDATER": "1",
    "LETTA_CODE_OFFLINE": "1",
    "LETTA_SKIP_KEYCHAIN_CHECK": "1",
    "LETTA_DISABLE_LSP_DOWNLOAD": "1",
    "LETTA_DISABLE_CRON_SCHEDULER": "1",
    "LETTA_LOCAL_BACKEND_EXPERIMENTAL": "1",
}

# The agent's commit, as Letta's prompt tells the model to write it.
AGENT_SUBJECT = "feat: update memory"
AGENT_COMMIT = f'git commit --author="$AGENT_NAME <$AGENT_ID@letta.com>" -m "{AGENT_SUBJECT}"'

# What Letta says when a reflection is over, by the name that its source gives the outcome.
OUTCOMES = {
    "merged": "Dreamed and made some memories",
    "no_changes": "no memory changes were needed",
    "parent_dirty": "parent memory had uncommitted changes",
    "merge_conflict": "conflicted with newer changes",
    "dirty_uncommitted": "were not committed cleanly",
    "invalid": "Memory constraints failed",
    "not_merged": "did not merge the reflection branch",
    "failed": "Tried to reflect",
}


class Letta:
    """One user's Letta Code: a home folder, the scripted model, and any number of agents."""

    def __init__(self, home, **environment):
        assert PROGRAM.exists() and is_confined(), "run `make test-letta`: it installs Letta and cuts off the network"
        self.home = home
        self.store = home / ".letta" / "lc-local-backend"
        self.model = model.ScriptedModel()
        self.environment = {
            "HOME": str(home),
            "PATH": f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}",  # with the Node that Letta needs
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "GIT_CONFIG_NOSYSTEM": "1",
            "NODE_COMPILE_CACHE": str(INSTALLS / "compiled"),  # spares each start the parsing of 25 MB of JavaScript
            **environment,
        }
        self.call(PROGRAM, "connect", "openai-compatible", "--base-url", self.model.url, "--api-key", "unused")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.model.close()

    def create_agent(self, name, layout):
        create = ["agents", "create", "--name", name, "--model", f"openai-compatible/{model.NAME}"]
        agent_id = json.loads(self.call(PROGRAM, "--backend", "local", *create).stdout)["id"]
        agent = Agent(self, agent_id, name, layout)
        agent.project.mkdir(parents=True)
        agent.converse()
        if layout == V1:
            _convert_to_v1(agent)
        return agent

    def memtui(self, *arguments, cwd=None, env=None, check=True):
        """Run memtui as this user, by default in the home folder. Output is bytes."""
        env = {"MEMTUI_OFFLINE": "1", **(env or {})}
        return self.call(sys.executable, "-m", "memtui", *arguments, cwd=cwd, env=env, check=check)

    def memtui_json(self, *arguments, **options):
        return json.loads(self.memtui(*arguments, "--json", **options).stdout)

    def call(self, *command, cwd=None, env=SWITCHES, check=True):
        done = subprocess.run(
            command, cwd=cwd or self.home, env=self.environment | env, input=b"", capture_output=True, timeout=TIMEOUT
        )
        output = (done.stdout + done.stderr).decode(errors="replace")
        assert not (check and done.returncode), f"{command} exited with {done.returncode}:\n{output}"
        return done


@dataclass
class Reflection:
    """A reflection that has made its commit. `outcome` is a key of OUTCOMES once Letta has finished with it."""

    worktree: Path
    branch: str
    commit: str
    agent_id: str
    chat: Chat
    outcome: str | None = None

    def abandon(self):
        """Kill Letta before it has finished."""
        self.chat.__exit__()
        self.outcome = "abandoned"


class Agent:
    def __init__(self, letta, agent_id, name, layout):
        self.letta, self.id, self.name, self.layout = letta, agent_id, name, layout
        self.repo = letta.store / "memfs" / agent_id / "memory"
        self.project = letta.home / "projects" / name
        self.command = [PROGRAM, "--backend", "local", "--agent", agent_id, "--yolo"]

    def in_context(self, name):
        """The path at which this layout loads a file into the prompt."""
        return f"system/{name}" if self.layout == V1 else name

    def memtui(self, *arguments, **options):
        return self.letta.memtui("-C", self.repo, *arguments, **options)

    def memtui_json(self, *arguments, **options):
        return self.letta.memtui_json("-C", self.repo, *arguments, **options)

    def git(self, *arguments, cwd=None):
        return self.letta.call("git", *arguments, cwd=cwd or self.repo).stdout.decode().strip()

    def commit(self, files, message="Change memory from outside", *, verify=True):
        """Commit {path: text, bytes or a Path to link to} from outside Letta, and return the commit's id."""
        for name, content in files.items():
            path = self.repo / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                path.symlink_to(content)
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.git("add", "--all")
        self.git("commit", "--verify" if verify else "--no-verify", "--message", message)
        return self.git("rev-parse", "HEAD")

    def pre_commit(self, revision="HEAD"):
        """Run Letta's own hook on the change that a commit made, away from the checkout; return the ended process."""
        commit = self.git("rev-parse", revision)
        worktree = self.project.with_suffix(".hook")
        self.git("worktree", "add", "--detach", worktree, f"{commit}^")
        try:
            self.git("read-tree", "--reset", "-u", commit, cwd=worktree)
            return self.letta.call(self.repo / ".git" / "hooks" / "pre-commit", cwd=worktree, check=False)
        finally:
            self.git("worktree", "remove", "--force", worktree)

    @contextmanager
    def restored(self):
        """Lend the agent to a test, and put the whole home back afterwards. That costs far less than a new agent."""
        letta, environment = self.letta, dict(self.letta.environment)
        with tempfile.TemporaryDirectory(dir=letta.home.parent) as folder:
            saved = shutil.copytree(letta.home, Path(folder, "saved"), symlinks=True)
            try:
                yield Agent(letta, self.id, self.name, self.layout)
            finally:
                letta.environment = environment
                letta.model.forget_scripts()
                letta.home.rename(Path(folder, "used"))
                saved.rename(letta.home)

    def edit_record(self, **fields):
        """Change what Letta has stored about the agent."""
        records = {file: json.loads(file.read_bytes()) for file in (self.letta.store / "agents").glob("*.json")}
        (file,) = (file for file, record in records.items() if record["id"] == self.id)
        file.write_text(json.dumps(records[file] | fields))

    def converse(self):
        """Take one turn in a new conversation, in the agent's project folder; return the conversation's id."""
        done = self.letta.call(*self.command, "--new", "--output-format", "json", "-p", "hello", cwd=self.project)
        return json.loads(done.stdout)["conversation_id"]

    def prompt(self):
        """The memory that Letta compiles for a new conversation, without v1's reminder line and metadata."""
        key = base64.urlsafe_b64encode(f"conversation:{self.converse()}".encode()).decode().rstrip("=")
        compiled = json.loads((self.letta.store / "conversations" / key / "system-prompt.json").read_bytes())
        v1 = re.fullmatch(r"Reminder: [^\n]*\n\n(.*)\n\n<memory_metadata>\n.*", compiled["coreMemory"], re.DOTALL)
        return v1[1] if v1 else compiled["coreMemory"]

    def run(self, shell):
        """Have the agent run a shell command in its memory folder and commit; return the commit's id."""
        script = self.letta.model.script("agent", _in_memory(shell, AGENT_COMMIT))
        self.converse()
        script.check()
        return self.git("rev-parse", "HEAD")

    @contextmanager
    def reflecting(self, shell):
        """Hold a reflection after it has run a shell command in its worktree and committed.

        Leaving the block lets it finish, and waits until Letta has merged or discarded it.
        """
        worktrees = self.repo.parent / "memory-worktrees"
        earlier = set(worktrees.glob("*"))
        script = self.letta.model.script("reflection", _in_memory(shell, model.REFLECTION_COMMIT), hold=True)
        with Chat(self) as chat:
            try:
                chat.say("hello")
                chat.submit("/reflect")
                chat.wait(script.ran.is_set, "the reflection to run its script")
                script.check()
                (worktree,) = set(worktrees.glob("*")) - earlier
                commit, address = self.git("log", "-1", "--format=%H %ae", cwd=worktree).split()
                branch = self.git("branch", "--show-current", cwd=worktree)
                reflection = Reflection(worktree, branch, commit, address.partition("@")[0], chat)
                yield reflection
            finally:
                script.released.set()
            reflection.outcome = chat.wait(lambda: reflection.outcome or _outcome(chat.screen), "Letta to finish")

    def reflect(self, shell):
        with self.reflecting(shell) as reflection:
            return reflection


def _in_memory(shell, commit):
    return f'cd "$MEMORY_DIR" && {{ {shell}\n}} && git add -A && {commit}'


def _outcome(screen):
    return next((outcome for outcome, message in OUTCOMES.items() if message in screen), None)


def _convert_to_v1(agent):
    """This Letta creates only v2 memories, but keeps an existing v1 memory as it is."""
    (agent.repo / "MEMORY.md").unlink()
    (agent.repo / ".git" / "letta-memory-layout-policy").unlink()
    moved = {}
    for path in agent.repo.glob("*.md"):
        moved[f"system/{path.name}"] = re.sub(r"(?m)^name:.*\n", "", path.read_text(), count=1)
        path.unlink()
    agent.commit(moved, "chore: use the system layout", verify=False)
