"""Drives the real OpenClaw through its gateway, which stays up between turns as it does for users."""

import json
import os
import signal
import socket
import subprocess
from urllib.request import Request, urlopen

from tests.real_agents.harness import NPM_BIN, RealAgent
from tests.real_agents.model import Call

TIMEOUT = 400


class OpenClaw(RealAgent):
    program = NPM_BIN / "openclaw"

    def __init__(self, home):
        super().__init__(home)
        self.memory, self.config = home / ".openclaw/workspace", home / ".openclaw/openclaw.json"
        self.env |= {"OPENCLAW_NO_RESPAWN": "1", "OPENCLAW_DISABLE_BONJOUR": "1", "OPENCLAW_SKIP_CHANNELS": "1"}
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        model = {"id": "scripted", "name": "scripted", "contextWindow": 200_000, "maxTokens": 4096}
        provider = {"baseUrl": self.model.url, "apiKey": "fake", "api": "anthropic-messages", "models": [model]}
        gateway = {"mode": "local", "bind": "loopback", "port": self.port, "auth": {"mode": "token", "token": "fake"}}
        config = {
            "models": {"providers": {"scripted": provider}},
            "agents": {"defaults": {"model": {"primary": "scripted/scripted"}}},
            "memory": {"search": {"provider": "none"}},
            "gateway": gateway | {"http": {"endpoints": {"chatCompletions": {"enabled": True}}}},
            "logging": {"file": str(home / "tmp/openclaw.log")},
        }
        self.put({self.config: json.dumps(config, indent=2)})
        self.log = home / "tmp/gateway.log"

    def __enter__(self):
        with self.log.open("w") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": subprocess.STDOUT}
            command = [self.program, "gateway"]
            self.gateway = subprocess.Popen(command, env=self.env, cwd=self.home, start_new_session=True, **streams)
        try:
            self.wait_for_log("[gateway] ready")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.gateway.poll() is None:
            os.killpg(self.gateway.pid, signal.SIGKILL)
        self.gateway.wait()
        super().__exit__()

    def wait_for_log(self, words, times=1):
        for _ in range(TIMEOUT * 10):
            if self.log.read_text().count(words) >= times:
                return
            try:
                self.gateway.wait(0.1)
            except subprocess.TimeoutExpired:
                continue
            break
        raise AssertionError(f"the gateway never said '{words}':\n{self.log.read_text()}")

    def send(self, message, cwd):
        body = json.dumps({"model": "openclaw", "messages": [{"role": "user", "content": message}]}).encode()
        headers = {"Authorization": "Bearer fake", "Content-Type": "application/json"}
        with urlopen(
            Request(f"http://127.0.0.1:{self.port}/v1/chat/completions", body, headers), None, TIMEOUT
        ) as reply:
            return json.load(reply)["choices"][0]["message"]["content"]

    def command(self, text):
        """A slash command, as the web chat sends it. Returns what the chat then shows."""

        def call(method, **params):
            params = json.dumps({"sessionKey": "main", **params})
            options = "--params", params, "--timeout", "100000", "--json"
            return self.run(self.program, "gateway", "call", method, *options).stdout

        call("chat.send", message=text, idempotencyKey="one")
        for _ in range(10):
            if messages := [each for each in json.loads(call("chat.history"))["messages"] if each["role"] != "user"]:
                return json.dumps(messages)
        raise AssertionError(f"{text} got no answer")

    def write_calls(self, path, text):
        return [Call("write", {"path": str(path), "content": text})]

    def shell_call(self, command):
        return Call("exec", {"command": command})
