"""Codex's gate.

Codex reads the summary before SessionStart runs, and its consolidation runs no Stop hook. So the summary is held after
each tool call. The other files, which the model reads on demand, are held when a turn ends or a session starts.
"""

import hashlib
import json
import re
import tomllib
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from memtui.agents.hook_settings import Hook, HookSettings, changing, command_hook, read_config, write_config
from memtui.agents.settings import Settings, as_object
from memtui.errors import MemtuiError
from memtui.memory.gate import GateHooks, HookCall, Obstacle

_WORKING_FILES = (
    *("raw_memories.md", "rollout_summaries/*", "phase2_workspace_diff.md"),
    *(".codex-baseline/*", "extensions/*/instructions.md"),
)


class CodexGate(GateHooks):
    limits = (
        "The gate cannot hold text that is already in a running conversation, AGENTS.md, or the files that Codex "
        "rebuilds from its database. Codex reads its summary before any hook runs, so an edit that you make to it "
        "outside memtui reaches one conversation, and is held then."
    )
    setup = "Its three hooks, and no others, are marked as trusted in Codex's config.toml."

    def __init__(self, home: Path, is_read: bool) -> None:
        self._hooks, self._config, self._is_read = home / "hooks.json", home / "config.toml", is_read

    def lets_pass(self, path: str) -> bool:
        """Consolidation reads these, and would find nothing to do without them."""
        return any(fnmatchcase(path, pattern) for pattern in _WORKING_FILES)

    def install(self, call: HookCall) -> None:
        self._set(call, _hooks(call))

    def remove(self, call: HookCall) -> None:
        self._set(call, {})

    def fault(self, call: HookCall) -> str | None:
        if not self._is_read:
            return Obstacle("No Codex on this machine reads this folder; `memtui gate off` removes the gate.")
        settings = HookSettings(self._hooks)
        config = Settings(self._parsed(read_config(self._config, "")[0]))
        if config.get("features", "hooks") is False:
            return Obstacle(f"Its hooks are not run, because hooks are turned off in {self._config}; turn them on.")
        if fault := settings.fault(call, _hooks(call)):
            return fault
        for hook in settings.hooks(call.is_in):
            state = as_object(config.get("hooks", "state", self._key(hook)))
            if state.get("enabled") is False:
                return f"Its {hook.event} hook is disabled in Codex."
            if state.get("trusted_hash") != _hash(hook):
                return f"Codex does not trust its {hook.event} hook, and so does not run it."
        return None

    def _set(self, call: HookCall, wanted: Mapping[str, object]) -> None:
        """Codex keeps a hook's trust under its place in the file. So ours go last, and trust follows what moves up."""

        def others(settings: HookSettings) -> list[str]:
            return [self._key(hook) for hook in settings.hooks(lambda command: not call.is_in(command))]

        with changing(self._hooks) as settings:
            before, encoding = read_config(self._config, "")
            self._parsed(text := before)
            old, places = settings.hooks(call.is_in), others(settings)
            settings.set_hooks(call.is_in, wanted, last=True)
            new, moved = settings.hooks(call.is_in), dict(zip(places, others(settings), strict=True))
            for key in {self._key(hook) for hook in (*old, *new)} - moved.keys():
                text = _without_table(text, key)
            text = _renamed(text, lambda key: moved.get(key, key))
            for hook in new:
                text += f'\n{_header(self._key(hook))}\ntrusted_hash = "{_hash(hook)}"\n'
            self._parsed(text)
            if text != before and (text or self._config.is_symlink()):
                write_config(self._config, encoding.encode(text))
            elif text != before:
                self._config.unlink()

    def _parsed(self, text: str) -> dict[str, Any]:
        try:
            return tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise MemtuiError(f"{self._config} cannot take the hooks, so it was left alone: {error}") from error

    def _key(self, hook: Hook) -> str:
        return f"{self._hooks}:{_label(hook)}:{hook.group}:{hook.place}"


def _hooks(call: HookCall) -> Mapping[str, object]:
    calls = {"SessionStart": call, "PostToolUse": call.mid_turn, "Stop": call}
    return {event: command_hook(each.shell_line, each.seconds) for event, each in calls.items()}


def _label(hook: Hook) -> str:
    return re.sub(r"\B[A-Z]", r"_\g<0>", hook.event).lower()


def _hash(hook: Hook) -> str:
    """Codex's digest of a hook that has no matcher."""
    identity = {"event_name": _label(hook), "hooks": [{"async": False, **hook.entry}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def _header(key: str) -> str:
    return f"[hooks.state.{json.dumps(key, ensure_ascii=False)}]"


def _without_table(text: str, key: str) -> str:
    pattern = rf"(?m)\n?^{re.escape(_header(key))}.*\n?(?:(?:trusted_hash|enabled) *=.*\n?)*"
    if not (table := re.search(pattern, text)):
        return text
    before, after = text[: table.start()], text[table.end() :]
    return before + "\n" * bool(before and after and not (before.endswith("\n") or after.startswith("\n"))) + after


def _renamed(text: str, new_key: Callable[[str], str]) -> str:
    def header(match: re.Match[str]) -> str:
        key = next(iter(tomllib.loads(f"{match[1]} = 0")))
        return match[0] if new_key(key) == key else _header(new_key(key))

    return re.sub(r'(?m)^\[hooks\.state\.("(?:[^"\\\n]|\\.)*")]', header, text)
