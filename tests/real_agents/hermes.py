"""Drives the real Hermes, and its MemoryStore alone."""

import json

from tests.real_agents.harness import HERMES_BIN, RealAgent
from tests.real_agents.model import Call

# For each case: what the store makes of the files, and of one write to them.
_ORACLE = """
import json, sys
from tools.memory_tool import MemoryStore, apply_memory_pending, get_memory_dir

answers, file = [], get_memory_dir() / "MEMORY.md"
for text, write in json.load(open(sys.argv[1])):
    file.write_bytes(text.encode())
    store = MemoryStore(memory_char_limit=int(sys.argv[2]))
    store.load_from_disk()
    answer = {"entries": list(store.memory_entries), "prompt": store.format_for_system_prompt("memory") or ""}
    answer["drifted"] = bool(store._detect_external_drift("memory"))
    done = write and apply_memory_pending(write, store)["success"]
    answer["after"] = file.read_bytes().decode() if done else None
    answers.append(answer)
print(json.dumps(answers))
"""


class Hermes(RealAgent):
    program = HERMES_BIN / "hermes"

    def __init__(self, home):
        super().__init__(home)
        self.memory, self.config = home / ".hermes/memories", home / ".hermes/config.yaml"
        self.memory.mkdir(parents=True)
        model = f"  default: scripted\n  provider: custom\n  base_url: {self.model.url}/v1\n  api_key: fake\n"
        self.put(
            {self.config: f"# Mine.\nmodel:\n{model}  context_length: 200000\nsecurity:\n  tirith_enabled: false\n"}
        )
        self.env["HERMES_DISABLE_LAZY_INSTALLS"] = "1"
        # Where its own installer would have put it.
        (home / ".hermes/hermes-agent").mkdir()
        (home / ".hermes/hermes-agent/tools").symlink_to(next(HERMES_BIN.parent.glob("lib/*/site-packages/tools")))

    def send(self, message, cwd):
        self.run(self.program, "--toolsets", "memory,file,terminal", "--oneshot", message, cwd=cwd)

    def memory_call(self, action, **arguments):
        return Call("memory", {"action": action, "target": "memory", **arguments})

    def write_calls(self, path, text):
        return [Call("write_file", {"path": str(path), "content": text})]

    def shell_call(self, command):
        return Call("terminal", {"command": command})

    def ask_store(self, cases, limit):
        self.put({"cases.json": json.dumps(cases)})
        return json.loads(self.run(HERMES_BIN / "python", "-c", _ORACLE, self.home / "cases.json", str(limit)).stdout)
