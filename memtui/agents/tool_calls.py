"""Turns a recorded tool call into turns: what it wrote or read in a memory, and what came back. Nothing is ever run."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice, pairwise, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from memtui import cancel, wording
from memtui.agents.settings import as_list, as_object
from memtui.memory.conversations import Turn, Write
from memtui.patterns import lazy_pattern

_PATHS = ("file_path", "path")
_ADDRESSES = ("url", *_PATHS, "query", "cmd", "command", "pattern", "description")
_QUESTIONS = ("AskUserQuestion", "request_user_input")
"""The result of these tools is the person's answer."""
_HEREDOC = lazy_pattern(r"<<-? *(['\"]?)(\w{1,40})\1([^\n]*)\n(.*?)^\t*\2$", re.DOTALL | re.MULTILINE)
_PATCHED_FILE = lazy_pattern(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_FOUND_FILE = lazy_pattern(r'(?:^|"path": ?")([^\n:"]{1,500}?\.md)(?=[:"#]|-\d|$)', re.MULTILINE)
_READERS = ("cat", "head", "tail", "sed", "awk", "nl", "less", "more", "bat", "Get-Content", "type")
_SEARCHERS = ("grep", "egrep", "rg", "ag")
_LONGEST_COMMAND, _MOST_FILES = 200_000, 200


class Call(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    cwd: str = ""

    def text(self, *keys: str) -> str:
        """The first of these arguments that it has."""
        value = next((self.arguments[key] for key in keys if self.arguments.get(key)), "")
        if isinstance(value, list):  # a command as its words, most often `bash -lc SCRIPT`
            words = list(map(str, value))
            return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)
        return value if isinstance(value, str) else ""


class MemoryCalls:
    """Reads calls as they bear on the memory in `folder`, which the agent's shell may know as `variable`."""

    def __init__(self, folder: Path, variable: str = "") -> None:
        self._folder, self._variable = Path(os.path.realpath(folder)), variable

    def turns(self, call: Call, result: str, writes: Sequence[Write], time: float) -> Iterator[Turn]:
        detail = wording.clipped(f"{call.tool} {json.dumps(call.arguments, ensure_ascii=False)}", 200)
        if writes:
            written = "\n".join(each.text for each in writes).strip() or "(It only removed text.)"
            paths = ", ".join(dict.fromkeys(each.path for each in writes))
            yield Turn("agent", written, f"{call.tool} {paths}", writes=tuple(writes), time=time)
        if result.strip() and call.tool in _QUESTIONS:
            yield Turn("person", result, time=time)
        elif result.strip():
            is_echo = bool(writes) or self.reads_memory(call)
            reads, address = () if writes else self.reads(call, result), call.text(*_ADDRESSES)
            yield Turn("tool", result, detail * bool(call.tool), call.tool, address, is_echo, time=time, reads=reads)

    def inner(self, path: str, cwd: str) -> str | None:
        """The path within the memory, if it is there."""
        if self._variable:
            path = re.sub(rf"^\$\{{?{self._variable}\}}?", lambda _: str(self._folder), path)
        with suppress(ValueError, OSError, RuntimeError):
            whole = Path(cwd, Path(re.sub(r"^\$\{?HOME\}?", "~", path)).expanduser())
            if path and whole.is_absolute():
                return Path(os.path.realpath(whole)).relative_to(self._folder).as_posix()
        return None

    def reads_memory(self, call: Call) -> bool:
        if call.tool.lower().startswith("memory"):
            return True
        if not (command := call.text("cmd", "command")):
            return bool(self.inner(call.text(*_PATHS), call.cwd))
        if "://" in command or not self._may_touch(command, call.cwd):
            return False
        return any(self.inner(word, call.cwd) for word in re.split(r"[\s'\";&|<>()]+", command)[:200])

    def reads(self, call: Call, result: str) -> tuple[str, ...]:
        """The paths that it read, or in which it found what it searched for. To list a folder is not to read it."""
        tool, named, script = call.tool.lower(), call.text(*_PATHS), call.text("cmd", "command")
        paths: Iterable[str | None] = ()
        if "grep" in tool or ("search" in tool and "web" not in tool):
            paths = self.inner(named, call.cwd), *self._found(result, [call.cwd, str(Path(call.cwd, named))])
        elif named and script in ("", "view") and ("read" in tool or tool in ("memory", "memory_get")):
            paths = [self.inner(named, call.cwd)]
        elif script and not named:
            paths = self._shell_reads(script, result, call.cwd)
        return tuple(dict.fromkeys(path for path in paths if path and path != "."))

    def _found(self, result: str, folders: Sequence[str]) -> Iterator[str | None]:
        for name in islice(dict.fromkeys(_FOUND_FILE.findall(result)), _MOST_FILES):
            yield next(filter(None, (self.inner(name, folder) for folder in folders)), None)

    def _shell_reads(self, script: str, result: str, cwd: str) -> Iterator[str | None]:
        if len(script) > _LONGEST_COMMAND or not self._may_touch(script, cwd):
            return
        for words, _, _ in _commands(script):
            name, *arguments = [*takewhile(lambda word: ">" not in word, words[:_MOST_FILES])] or [""]
            files = [each for each in arguments if not each.startswith("-")]
            if name == "cd" and files:
                cwd = self._entered(files[0], cwd)
            elif name in _READERS and not any(each.startswith("-i") for each in arguments):
                yield from (self.inner(each, cwd) for each in files)
            elif name in _SEARCHERS and "--files" not in arguments:
                yield from self._found(result, [cwd])
                if len(files) == 2 and "*" not in files[1]:  # a search of one file does not name it
                    yield self.inner(files[1], cwd)

    def _entered(self, folder: str, cwd: str) -> str:
        inside = self.inner(folder, cwd)
        return str(self._folder / inside if inside else Path(cwd, os.path.expanduser(folder)))  # noqa: PTH111

    def writes(self, call: Call) -> list[Write]:
        """Going by its arguments, for a call that succeeded."""
        if (patch := call.text("input", "patch")).lstrip().startswith("*** Begin Patch"):
            return list(self._patch(patch, call.cwd))
        if not (named := call.text(*_PATHS)):
            return list(self._shell(call.text("cmd", "command"), call.cwd))
        if not (path := self.inner(named, call.cwd)):
            return []
        if "content" in call.arguments or "file_text" in call.arguments:
            return [Write(path, call.text("content", "file_text"), is_whole=True)]
        listed = call.arguments.get("edits")
        edits = [Call("", as_object(each)) for each in listed] if isinstance(listed, list) else [call]
        made = (Write(path, each.text("new_string", "insert_text"), each.text("old_string")) for each in edits)
        return [each for each in made if each.text or each.replaced]

    def _may_touch(self, command: str, cwd: str) -> bool:
        return any(name and name in command for name in (self._folder.name, self._variable)) or bool(
            self.inner(".", cwd)
        )

    def _patch(self, patch: str, cwd: str) -> Iterator[Write]:
        parts = _PATCHED_FILE.split(patch)[1:]
        for action, named, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            if path := self.inner(named.strip(), cwd):
                changes = diff_writes(path, body.split("\n"))
                whole = Write(path, "\n".join(each.text for each in changes), is_whole=True)
                yield from changes if action == "Update" else [whole]

    def _shell(self, script: str, cwd: str) -> Iterator[Write]:
        """Only where the command itself spells out the text: echo, printf, cat, tee, rm and apply_patch."""
        if len(script) > _LONGEST_COMMAND or not self._may_touch(script, cwd):
            return
        piped: str | None = None
        for words, given, is_piped in _commands(script):
            ends = [at for at, word in enumerate(words) if word in (">", ">>")]
            name, *arguments = words[: ends[0] if ends else None] or [""]
            given = piped if given is None else given
            output, files = _output(name, arguments, given), [each for each in arguments if not each.startswith("-")]
            targets = [(target, sign == ">") for sign, target in pairwise(words) if sign in (">", ">>")]
            if name == "cd" and files:
                cwd = self._entered(files[0], cwd)
            elif name == "apply_patch":
                yield from self._patch(given or "".join(files), cwd)
            elif name == "tee":
                targets += [(each, "-a" not in arguments) for each in files]
            elif name == "rm":
                output, targets = "", [(each, True) for each in files]
            for target, is_whole in targets:
                if output is not None and (path := self.inner(target, cwd)):
                    yield Write(path, output, is_whole=is_whole)
            piped = output if is_piped else None


def _commands(script: str) -> Iterator[tuple[list[str], str | None, bool]]:
    """Each one's words, its here-document, and whether its output goes to the next."""
    documents: dict[str, str] = {}

    def set_aside(match: re.Match[str]) -> str:
        documents[key := f"\0{len(documents)}"] = match[4]
        return f" {key} {match[3]}"

    if script.count("<<") > 50:
        return
    lexer = shlex.shlex(_HEREDOC.sub(set_aside, script).replace("\\\n", ""), posix=True, punctuation_chars=";&|<>()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    given = None
    with suppress(ValueError):  # an unclosed quotation
        for word in (*lexer, ";"):
            if word in documents:
                given = documents[word]
            elif not word or word.strip(";&|()\n"):
                words += [word] * (bool(words) or word not in ("{", "}"))
            else:
                yield words, given, word == "|"
                words, given = [], None


def _output(name: str, arguments: list[str], given: str | None) -> str | None:
    """What the command prints, if that is known."""
    if name == "tee" or (name == "cat" and not arguments):
        return given
    if name == "echo":
        options = arguments[0] if arguments and re.fullmatch(r"-[neE]+", arguments[0]) else ""
        text = " ".join(arguments[bool(options) :])
        return text.replace("\\n", "\n") if "e" in options else text
    if name == "printf" and (arguments := arguments[arguments[:1] == ["--"] :]):
        form, values = arguments[0].replace("\\n", "\n"), arguments[1:]
        count = form.count("%s")
        with suppress(TypeError, ValueError):
            rounds = [values[at : at + count] for at in range(0, len(values), count)] if count else [[]]
            return "".join(re.sub(r"%%|%(?!s)", "%%", form) % tuple(each) for each in rounds)
    return None


def diff_writes(path: str, lines: Sequence[str]) -> list[Write]:
    """One for each run of lines that begin with + or -."""
    runs = (list(run) for is_change, run in groupby(lines, lambda line: line.startswith(("+", "-"))) if is_change)

    def side(run: list[str], sign: str) -> str:
        return "\n".join(line[1:] for line in run if line[0] == sign)

    return [Write(path, side(run, "+"), side(run, "-")) for run in runs]


def records(file: Path, *marks: bytes) -> Iterator[dict[str, Any]]:
    """The lines of JSON that hold one of the `marks`."""
    with suppress(OSError), file.open("rb") as lines:
        for line in lines:
            cancel.check()
            if any(mark in line for mark in marks):
                with suppress(ValueError, RecursionError):  # the last line of a running session may be half written
                    yield as_object(json.loads(line))


def blocks(content: object) -> list[dict[str, Any]]:
    if isinstance(content, str):
        return [{"text": content}]
    return [as_object(each) for each in as_list(content)]


def text_of(content: object) -> str:
    return "\n".join(str(each.get("text", "")) for each in blocks(content))


_INSERTED = lazy_pattern(
    r"(<(system-reminder|task-notification|local-command-stdout|bash-stdout|bash-stderr)>.*?(?:</\2>|\Z))", re.DOTALL
)


def user_turns(text: str, time: float) -> Iterator[Turn]:
    """A harness puts notes of its own in the person's messages."""
    for at, part in enumerate(_INSERTED.split(text)):
        if at % 3 < 2 and part.strip():
            yield Turn("system" if at % 3 else "person", part.strip(), time=time)
