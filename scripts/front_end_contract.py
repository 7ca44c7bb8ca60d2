"""An import-linter contract: a front end may name the core's types and constants, but calls only the service."""

import ast
import dataclasses
import enum
import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output

from memtui.changes.open_memory import OpenMemory
from memtui.health.checker import Checker
from memtui.history.index import Index
from memtui.memory.layout import Layout
from memtui.memory.memory import Memory
from memtui.state.drafts import Draft

_WORKERS = {kind.__name__.lower(): kind for kind in (Memory, Layout, Index, Checker, Draft)}
_WORKERS |= {"line": Memory, "opened": OpenMemory, "own": OpenMemory}
"""What reaches git or the disk, by the last word of the name that front ends give it."""
_LOOKUPS = {"attribute", "tier", "agent_link"}
"""These methods of a Layout only interpret their argument."""
_STORES = {"repo", "log", "drafts", "state_folder", "work_folder"}


class FrontEndContract(Contract):
    front_ends = fields.ListField(subfield=fields.StringField())
    core = fields.ListField(subfield=fields.StringField())

    def check(self, graph: ImportGraph, verbose: bool) -> ContractCheck:
        files = [file for package in self.front_ends for file in Path(*package.split(".")).rglob("*.py")]
        faults = [f"{file}:{line}: {fault}" for file in sorted(files) for line, fault in self._faults(file)]
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check: ContractCheck) -> None:
        for fault in check.metadata["faults"]:
            output.print_error(fault)

    def _faults(self, file: Path) -> Iterator[tuple[int, str]]:
        nodes, working_types = list(ast.walk(ast.parse(file.read_bytes()))), set()
        for node in nodes:
            if isinstance(node, ast.Import):
                yield from ((node.lineno, f"imports {each.name}") for each in node.names if self._is_core(each.name))
            elif isinstance(node, ast.ImportFrom) and self._is_core(node.module or ""):
                for each in node.names:
                    thing = getattr(import_module(node.module or ""), each.name, None)
                    if thing is None or inspect.ismodule(thing) or inspect.isroutine(thing):
                        yield node.lineno, f"imports {node.module}.{each.name}, which is no type"
                    elif inspect.isclass(thing) and not _is_plain_value(thing):
                        working_types.add(each.asname or each.name)
        for node in nodes:
            if isinstance(node, ast.Call) and (name := ast.unparse(node.func).partition(".")[0]) in working_types:
                yield node.lineno, f"makes a {name}, which is no plain value"
            elif isinstance(node, ast.Attribute) and _does_work(node):
                yield node.lineno, f"uses {ast.unparse(node)}, which belongs in the service"

    def _is_core(self, module: str) -> bool:
        return any(f"{module}.".startswith(f"{package}.") for package in self.core)


def _does_work(node: ast.Attribute) -> bool:
    kind = _WORKERS.get(re.split(r"[._]", ast.unparse(node.value).removesuffix("()"))[-1])
    if kind is None:
        return node.attr == "repo"
    return node.attr in _STORES or (inspect.isfunction(getattr(kind, node.attr, None)) and node.attr not in _LOOKUPS)


def _is_plain_value(kind: type) -> bool:
    return issubclass(kind, tuple | enum.Enum | Exception) or dataclasses.is_dataclass(kind)
