"""The user's settings, from config.toml."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from memtui.errors import UsageError
from memtui.state.storage import config_folder
from memtui.system import expand_home
from memtui.wording import suggestion

ENCODINGS = ("cl100k_base", "o200k_base", "p50k_base", "r50k_base")
MODELS = ("english", "multilingual")
HEALTH_RULES = (
    "audit",
    *("secret", "hidden-text", "repository", "encoding", "unreadable", "invalid", "over-budget", "contradiction"),
    *("changed-figure", "broken-link", "missing-path", "stale", "duplicate", "unlisted", "truncated", "untrusted"),
    *("conflict-markers", "saved-twice", "orphaned", "overtaken", "gone-file", "changed-file", "miscount"),
    *("retired", "short-list", "stale-summary"),
)


class Team(NamedTuple):
    share: bool = False
    signing_key: str | None = None
    allowed_signers: Path | None = None


@dataclass(frozen=True)
class Config:
    theme: str = "memtui-dark"
    encoding: str = ENCODINGS[0]
    vocabulary_folder: Path | None = None
    vocabulary_url: str | None = None
    budgets: Mapping[str, int] = field(default_factory=dict)
    """Context budgets in tokens, by an agent's name or id, or a memory's path."""
    keys: Mapping[str, str] = field(default_factory=dict)
    name: str | None = None
    email: str | None = None
    task_command: tuple[str, ...] = ()
    task_seconds: int | None = None
    audit_command: tuple[str, ...] = ()
    audit_seconds: int | None = None
    audit_piece_bytes: int | None = None
    rules_off: frozenset[str] = frozenset()
    """The health rules that are switched off."""
    contexts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Globs for the files that are in context, by a plain memory's name or path."""
    plain_context: tuple[str, ...] | None = None
    team: Team = field(default_factory=Team)
    model: str = MODELS[0]
    model_folder: Path | None = None

    @property
    def path(self) -> Path:
        return config_path()


class ConfigError(UsageError):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{config_path()}: {key}: {problem}")


def config_path() -> Path:
    return config_folder() / "config.toml"


def load_config() -> Config:
    known = ("theme", "user", "tokens", "agents", "plain", "health", "keys", "search", "tasks", "audit", "team")
    top = _Table(_read(), "", known)
    user = top.table("user", ("name", "email"))
    tokens = top.table("tokens", ("encoding", "vocabulary_folder", "vocabulary_url"))
    agents, keys = top.table("agents"), top.table("keys")
    each_agent = {name: agents.table(name, ("budget", "context")) for name in agents.values}
    budgets = {name: table.positive("budget") for name, table in each_agent.items()}
    health = top.table("health", HEALTH_RULES)
    tasks = top.table("tasks", ("command", "timeout"))
    audit = top.table("audit", ("command", "timeout", "piece_bytes"))
    search = top.table("search", ("model", "model_folder"))
    folder, model_folder = tokens.text("vocabulary_folder"), search.text("model_folder")
    return Config(
        theme=top.text("theme") or Config.theme,
        encoding=tokens.text("encoding", ENCODINGS) or Config.encoding,
        vocabulary_folder=config_folder() / expand_home(folder) if folder else None,
        vocabulary_url=tokens.text("vocabulary_url"),
        model=search.text("model", MODELS) or Config.model,
        model_folder=config_folder() / expand_home(model_folder) if model_folder else None,
        budgets={name: budget for name, budget in budgets.items() if budget},
        contexts={name: globs for name, table in each_agent.items() if (globs := table.globs("context")) is not None},
        plain_context=top.table("plain", ("context",)).globs("context"),
        keys={name: key for name in keys.values if (key := keys.text(name))},
        name=user.text("name"),
        email=user.text("email"),
        task_command=tasks.command("command"),
        team=_team(top.table("team", Team._fields)),
        task_seconds=tasks.positive("timeout"),
        audit_command=audit.command("command"),
        audit_seconds=audit.positive("timeout"),
        audit_piece_bytes=audit.positive("piece_bytes"),
        rules_off=frozenset(rule for rule in health.values if not health.switch(rule)),
    )


def _team(table: "_Table") -> Team:
    key, signers = (
        config_folder() / expand_home(text) if (text := table.text(name)) else None
        for name in ("signing_key", "allowed_signers")
    )
    return Team("share" in table.values and table.switch("share"), str(key) if key else None, signers)


def _read() -> dict[str, Any]:
    try:
        data = config_path().read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UsageError(f"cannot read {config_path()}: {error.strerror}") from error
    import tomllib

    import webencodings

    try:
        return tomllib.loads(webencodings.decode(data, webencodings.UTF8, errors="strict")[0])
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{config_path()} is not UTF-8 (line {line}); save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{config_path()} is not valid TOML: {error}") from error


class _Table:
    """One TOML table. Every complaint names the full key."""

    def __init__(self, values: dict[str, Any], prefix: str, known: tuple[str, ...] | None) -> None:
        self.values, self._prefix = values, prefix
        for key in values:
            if known is not None and key not in known:
                raise ConfigError(prefix + key, f"no such setting; {suggestion(key, known)}")

    def table(self, key: str, known: tuple[str, ...] | None = None) -> "_Table":
        value = self.values.get(key, {})
        if not isinstance(value, dict):
            raise ConfigError(self._prefix + key, f"must be a table, such as [{self._prefix}{key}]")
        return _Table(value, f"{self._prefix}{key}.", known)

    def text(self, key: str, choices: tuple[str, ...] | None = None) -> str | None:
        value = self.values.get(key)
        if value is None:
            return None
        if not isinstance(value, str) or not value.strip():
            raise ConfigError(self._prefix + key, "must be text in quotes, and not empty")
        if choices and value not in choices:
            raise ConfigError(self._prefix + key, f"'{value}' is not known; {suggestion(value, choices)}")
        return value

    def switch(self, key: str) -> bool:
        if not isinstance(value := self.values[key], bool):
            raise ConfigError(self._prefix + key, "must be true or false, without quotes")
        return value

    def command(self, key: str) -> tuple[str, ...]:
        value = self.values.get(key)
        if value is None:
            return ()
        if not (isinstance(value, list) and value and value[0] and all(isinstance(word, str) for word in value)):
            raise ConfigError(
                self._prefix + key, 'must be a list of words, such as ["my-agent", "-p"]; no shell runs it'
            )
        return tuple(value)

    def globs(self, key: str) -> tuple[str, ...] | None:
        value = self.values.get(key)
        if value is None:
            return None
        if not (isinstance(value, list) and all(isinstance(each, str) and each for each in value)):
            raise ConfigError(self._prefix + key, 'must be a list of patterns, such as ["MEMORY.md", "core/*"]')
        return tuple(each.removeprefix("./") for each in value)

    def positive(self, key: str) -> int | None:
        value = self.values.get(key)
        if value is not None and (type(value) is not int or value <= 0):
            raise ConfigError(self._prefix + key, "must be a whole number above zero")
        return value
