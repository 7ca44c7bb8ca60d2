"""The tasks that memtui gives to the user's own agent command. Their wording is in prompts/."""

import json
from importlib.resources import files
from pathlib import Path
from shutil import which
from string import Template

from memtui.agents.registry import KINDS, kind_of
from memtui.changes.open_memory import OpenMemory
from memtui.errors import UsageError
from memtui.git.checkout import read_checkout
from memtui.review.runs.store import DEFAULT_SECONDS, Request
from memtui.state.config import config_path
from memtui.system import expand_home

TASKS = {
    "init": "Build a first memory from a project",
    "reflect": "Learn from a transcript",
    "defrag": "Merge duplicates, reorganise, reconsider what is in context",
}
_REASONS = {
    "init": "feat(init): build a first memory from {}",
    "reflect": "feat(reflection): learn from {}",
    "defrag": "chore(defrag): merge duplicates and reorganise",
}
EXAMPLES = {kind.title: json.dumps(kind.task_command) for kind in KINDS if kind.task_command}
_MOST_FINDINGS = 100


def task_command(opened: OpenMemory) -> tuple[str, ...]:
    """The command in the config, or else that of the agent whose memory this is, if it is installed."""
    own = kind_of(opened.memory.layout().name).task_command
    return opened.config.task_command or (own if own and which(own[0]) else ())


def set_up_note() -> str:
    """For beside the examples, when there is no agent command."""
    path = config_path()
    shown = "~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path
    return (
        "The tasks init, reflect and defrag run your own agent; memtui holds no API key. Choose one to copy its "
        f"setting, paste that into the file below, and start memtui again.\n\n{shown}"
    )


def _how_to_configure() -> str:
    examples = (f"# {name}\ncommand = {command}" for name, command in EXAMPLES.items())
    return "\n".join([f"Add one of these to {config_path()}:", "", "[tasks]", *examples])


def usual_source(opened: OpenMemory, task: str) -> Path | None:
    if task == "reflect":
        return opened.memory.layout().last_transcript()
    return (opened.memory.agent.project or Path.cwd()) if task == "init" else None


def task_request(opened: OpenMemory, task: str, given: str | None) -> Request:
    if not (command := task_command(opened)):
        missing = "".join(
            f", and {program} is not on the PATH" for program in kind_of(opened.memory.layout().name).task_command[:1]
        )
        raise UsageError(f"no agent command is set{missing}. {_how_to_configure()}")
    source = _checked(task, expand_home(given).absolute() if given else usual_source(opened, task))
    layout = opened.memory.layout()
    rules = layout.review_rules().guidance(opened.memory.head())
    findings = _findings(opened) if task == "defrag" else ""
    text = "\n".join((files(__package__) / "prompts" / f"{name}.md").read_text("utf-8") for name in (task, "shared"))
    return Request(
        _REASONS[task].format(source and source.name),
        (str(expand_home(command[0])), *command[1:]),
        seconds=opened.config.task_seconds or DEFAULT_SECONDS,
        task=task,
        prompt=Template(text).substitute(source=source, rules=rules, findings=findings),
        source=str(source) if source else None,
    )


def _checked(task: str, source: Path | None) -> Path | None:
    if task == "defrag":
        if source:
            raise UsageError("defrag reads only the memory, so it takes no path")
        return None
    if source is None:
        raise UsageError("no transcript of this agent is on this machine; name one")
    if not (source.is_dir() if task == "init" else source.is_file()):
        raise UsageError(f"{source} is not a {'folder' if task == 'init' else 'file'}")
    return source.resolve()


def _findings(opened: OpenMemory) -> str:
    from memtui.health.checker import Checker

    found = Checker(opened).check(opened.memory.head(), read_checkout(opened.repo)).findings
    lines = []
    for finding in found[:_MOST_FINDINGS]:
        places = (f"{each.path}:{each.line}" if each.line else each.path for each in finding.places[:4])
        lines.append(f"- {finding.rule}, in {', '.join(places) or 'the whole memory'}: {finding.message}"[:600])
    more = [f"- and {len(found) - _MOST_FINDINGS:,} more"] * (len(found) > _MOST_FINDINGS)
    return "\n".join([*lines, *more]) or "- None."
