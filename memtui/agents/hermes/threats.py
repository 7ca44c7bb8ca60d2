"""Which entries Hermes keeps from its model. The patterns are read from the Hermes that is installed, never run."""

import ast
import re
import shutil
import unicodedata
from contextlib import suppress
from functools import cache
from pathlib import Path

from memtui.agents.hermes.homes import root_home
from memtui.patterns import lazy_pattern

_INVISIBLE = lazy_pattern("[\u200b-\u200d\u202a-\u202e\u2060\u2062-\u2064\u2066-\u2069\ufeff]")
_MOST_SCANNED = 65_536
_MODULE = "tools/threat_patterns.py"


def threats_in(entry: str) -> tuple[str, ...]:
    """By Hermes's names. It lists several invisible characters in no fixed order."""
    entry = entry[:_MOST_SCANNED]
    invisible = (f"invisible_unicode_U+{ord(each):04X}" for each in sorted(set(_INVISIBLE.findall(entry))))
    plain = unicodedata.normalize("NFKC", entry)
    return (*invisible, *(name for name, pattern in installed_patterns(root_home()) if pattern.search(plain)))


@cache
def installed_patterns(home: Path) -> list[tuple[str, re.Pattern[str]]]:
    """Hermes's own installer puts it in its home, and pip or pipx beside its program. Empty if it is in neither."""
    program = shutil.which("hermes")
    beside = Path(program).resolve().parent.parent.glob(f"[Ll]ib/**/site-packages/{_MODULE}") if program else ()
    for files in ([home / "hermes-agent" / _MODULE], beside):
        for file in files:
            with suppress(OSError, SyntaxError, ValueError, LookupError, re.error):
                return _patterns_in(ast.parse(file.read_bytes()))
    return []


def _patterns_in(module: ast.Module) -> list[tuple[str, re.Pattern[str]]]:
    values = {ast.unparse(each.targets[0]): each.value for each in module.body if isinstance(each, ast.Assign)}
    values |= {
        ast.unparse(each.target): each.value for each in module.body if isinstance(each, ast.AnnAssign) and each.value
    }

    def text(node: ast.AST) -> str:
        if isinstance(node, ast.JoinedStr):
            return "".join(map(text, node.values))
        if isinstance(node, ast.FormattedValue):
            return text(values[ast.unparse(node.value)])
        return str(ast.literal_eval(ast.unparse(node)))

    rows = (each.elts for each in ast.iter_child_nodes(values["_PATTERNS"]) if isinstance(each, ast.Tuple))
    return [(text(row[1]), re.compile(text(row[0]), re.IGNORECASE)) for row in rows]
