"""Reads another program's settings file. A broken one is reported, and the defaults stand in for it."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memtui.memory.encoding import decode

# What is never closed runs to the end: looking again from each later opening would take quadratic time.
_JSON5_PIECE = (
    r"""(?s)"(?:[^"\\]|\\.)*+(?:"|(?P<open>\\?\Z))|'(?:[^'\\]|\\.)*+(?:'|(?P<single>\\?\Z))"""
    r"|//[^\n]*+|/\*.*?(?:\*/|(?P<comment>\Z))"
    r"|[+-]?(?:0[xX][\da-fA-F]++|\.?\d[\d.]*+(?:[eE][+-]?\d++)?)|[\w$]++"
)
_TRAILING_COMMA = r'(?s)("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[\]}])'
_DEEPEST = 100
_TOO_DEEP = f"it is nested more than {_DEEPEST} deep"


@dataclass(frozen=True)
class Settings:
    values: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None

    def get(self, *keys: str) -> object:
        value: object = self.values
        for key in keys:
            value = as_object(value).get(key)
        return value


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def read_settings(path: Path, form: str = "JSON") -> Settings:
    """`form` is JSON, JSON5 or TOML. A missing file is an empty one."""
    try:
        text = (decode(path.read_bytes()) or ("\0",))[0]
        values = parse_settings(text, form) if text.strip() else {}
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except OSError as error:
        fault = f"cannot be read ({error.strerror})"
    except json.JSONDecodeError as error:
        fault = f"is not valid {form} (line {error.lineno}: {error.msg})"
    except ValueError as error:
        fault = f"is not valid {form} ({error})"
    else:
        if isinstance(values, dict):
            return Settings(values)
        fault = "does not hold an object"
    return Settings(problem=f"{path} {fault}, so memtui assumes the defaults.")


def modified(*paths: Path) -> float:
    """When the newest of these was last written."""
    newest = 0.0
    for path in paths:
        try:
            newest = max(newest, path.stat().st_mtime)
        except OSError:
            continue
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
    if form == "JSON5":
        text = re.sub(_TRAILING_COMMA, lambda match: match[1] or "", re.sub(_JSON5_PIECE, _as_json, text))
    return json.loads(text, strict=form == "strict JSON")


def _as_json(match: re.Match[str]) -> str:
    piece = match[0]
    if match.lastgroup:
        return piece  # never closed, which JSON's parser reports
    if piece[0] == "/":
        return "\n" * piece.count("\n")
    if piece[0] in "\"'":
        return '"' + re.sub(r'(?s)\\\r\n|\\.|"', _escape, piece[1:-1]) + '"'
    if piece[0] in "+-.0123456789":
        return str(int(piece, 16)) if "x" in piece.lower() else repr(float(piece))
    return piece if piece in ("true", "false", "null") else f'"{piece}"'


def _escape(match: re.Match[str]) -> str:
    last = match[0][-1]
    return f"\\{last}" if last in '"\\/bfnrtu' else last.strip("\r\n")
