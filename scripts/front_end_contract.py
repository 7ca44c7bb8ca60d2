"""An import-linter contract: a front end may name the core's types and constants, but calls only the service."""

import ast
import dataclasses
import enum
import inspect
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output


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

    def _is_core(self, module: str) -> bool:
        return any(f"{module}.".startswith(f"{package}.") for package in self.core)


def _is_plain_value(kind: type) -> bool:
    return issubclass(kind, tuple | enum.Enum | Exception) or dataclasses.is_dataclass(kind)
