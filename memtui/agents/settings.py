"""Reads another program's settings and records. Broken settings are reported, and the defaults stand in for them."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from memtui.text import EncodingError, require_text

_DEEPEST = 100
_TOO_DEEP = f"it is nested more than {_DEEPEST} deep"


@dataclass(frozen=True)
class Settings:
    values: dict[str, Any] = field(default_factory=dict)
    fault: str | None = None
    """What is wrong with the file."""

    @property
    def problem(self) -> str | None:
        """The fault as a notice, for a reader that goes on without the file."""
        return self.fault and f"{self.fault}, so memtui assumes the defaults."

    def get(self, *keys: str) -> object:
        value: object = self.values
        for key in keys:
            value = as_object(value).get(key)
        return value


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def parse_json(value: object) -> object:
    """What a text of JSON stands for, or None if it is damaged. Anything else is taken as already parsed."""
    try:
        return json.loads(value) if isinstance(value, str | bytes) else value
    except (ValueError, RecursionError):
        return None


def parse_object(value: object) -> dict[str, Any]:
    return as_object(parse_json(value))


def opening_records(file: Path, count: int, mark: bytes = b"") -> Iterator[dict[str, Any]]:
    """Of the first `count` lines of JSON, those that hold `mark`. A damaged one ends them."""
    with suppress(OSError, ValueError, RecursionError), file.open("rb") as lines:
        yield from (as_object(json.loads(line)) for line in islice(lines, count) if mark in line)


def read_settings(path: Path, form: str = "JSON") -> Settings:
    """`form` is JSON, JSON5, TOML or YAML. A missing file is an empty one."""
    try:
        text = require_text(path.read_bytes())[0]
        values = parse_settings(text, form) if text.strip() else {}
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except OSError as error:
        fault = f"cannot be read ({error.strerror})"
    except EncodingError as error:
        fault = f"is {error} and must be saved as UTF-8"
    except json.JSONDecodeError as error:
        fault = f"is not valid {form} (line {error.lineno}: {error.msg})"
    except ValueError as error:
        fault = f"is not valid {form} ({error})"
    else:
        if isinstance(values, dict):
            return Settings(values)
        fault = "does not hold an object"
    return Settings(fault=f"{path} {fault}")


def sqlite_uri(file: Path, write: bool = False) -> str:
    """For opening a database that its program may be using. The file is never created."""
    # Even a reader would leave a -wal and a -shm file beside a database that nobody has open.
    mode = "mode=rw" if write else "mode=ro" if os.path.lexists(f"{file}-wal") else "immutable=1"
    return f"{file.absolute().as_uri()}?{mode}"


def modified(*paths: Path) -> float:
    """When the newest of these was last written."""
    newest = 0.0
    for path in paths:
        with suppress(OSError):
            newest = max(newest, path.stat().st_mtime)
    return newest


def parse_settings(text: str, form: str = "strict JSON") -> object:
    """Raises ValueError, also for what is nested so deeply that printing it could exhaust the stack."""
    try:
        values = _parse(text, form)
    except RecursionError as error:
        raise ValueError(_TOO_DEEP) from error
    level = [values]
    for _ in range(_DEEPEST + 1):
        nests = [each for each in level if isinstance(each, dict | list)]
        if not nests:
            return values
        level = [inner for each in nests for inner in (each.values() if isinstance(each, dict) else each)]
    raise ValueError(_TOO_DEEP)


def _parse(text: str, form: str) -> object:
    if form == "TOML":
        import tomllib

        return tomllib.loads(text)
    if form == "YAML":
        import yaml

        try:
            return yaml.safe_load(text) or {}
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", None) or "it has a character that YAML forbids"
            raise json.JSONDecodeError(problem, text, mark.index if mark else 0) from error
    if form == "JSON5":
        import pyjson5

        try:
            return pyjson5.decode(text, maxdepth=_DEEPEST + 1)
        except pyjson5.Json5NestingTooDeep as error:
            raise ValueError(_TOO_DEEP) from error
        except pyjson5.Json5Exception as error:
            # The library counts characters, and a person needs the line.
            message = str(error.message)
            near = re.search(r"(?: starting)? near (\d+)", message)
            message = re.sub(r"\bb'(.*?)'", r"\1", message.replace(near[0], "") if near else message)
            raise json.JSONDecodeError(message, text, int(near[1]) if near else 0) from error
    return json.loads(text, strict=form == "strict JSON")


def seconds(stamp: object) -> float:
    try:
        return datetime.fromisoformat(str(stamp)).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0
