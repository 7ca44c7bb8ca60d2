"""A run from start to end, and what can be done about one afterwards."""

import json
import math
import secrets
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memtui import cancel, wording
from memtui.changes.open_memory import RUNNING_AS, OpenMemory
from memtui.errors import MemtuiError, UsageError, on_os_error
from memtui.git import log, processes
from memtui.git.objects import identity
from memtui.git.refs import add_worktree, remove_worktree, set_branch
from memtui.git.runner import own_environment
from memtui.history.comparison import Comparison
from memtui.memory.memory import Memory
from memtui.patterns import lazy_pattern
from memtui.review.ledger import Ledger
from memtui.review.runs.finish import finish
from memtui.review.runs.process import CANCELLED, Launch, execute
from memtui.review.runs.store import OUTPUT_BYTES, Ending, Outcome, Request, Run, Runs, item_id, run_item
from memtui.state.storage import write_private
from memtui.system import is_terminal, memtui_command

CANCEL_DONE = "Cancelled. Its work is kept, and not saved."
OnOutput = Callable[[str], object]
_PLACEHOLDER = lazy_pattern(r"\{(prompt|memory|source)\}")
_CANCEL_SECONDS = 10


class RunEntry(NamedTuple):
    """A run, with where to find it in Review and on disk."""

    run: Run
    item_id: str
    worktree: Path


def list_runs(memory: Memory) -> list[RunEntry]:
    """Those that are at work or have work kept, oldest first."""
    runs = Runs(memory)
    return [RunEntry(run, item_id(run), runs.worktree(run)) for run in runs.all()]


def find_run(memory: Memory, name: str) -> RunEntry:
    """By its id or that of its item in Review, the start of either, or its branch."""
    matches = [
        each
        for each in list_runs(memory)
        if name == each.run.branch
        or (len(name) >= 4 and (each.run.id.startswith(name) or each.item_id.startswith(name)))
    ]
    if len(matches) != 1:
        raise UsageError(f"{len(matches) or 'no'} runs have the id '{name}'; `memtui runs` lists them")
    return matches[0]


def run_output(memory: Memory, run: Run, most_bytes: int = OUTPUT_BYTES) -> str:
    return Runs(memory).output(run, most_bytes)


def run_changes(memory: Memory, run: Run) -> Comparison:
    return run_item(memory, run).comparison


def starting_commit(opened: OpenMemory, request: Request) -> str:
    """Where a run would start. Raises if it could not."""
    if not request.reason.strip():
        raise UsageError("the reason is empty; every change needs one")
    if not request.command[0]:
        raise UsageError("the command is empty")
    if not math.isfinite(request.seconds):
        raise UsageError("the time limit must be a number of seconds")
    if opened.repo.location.history == "none":
        command = opened.repo.location.track_command
        raise MemtuiError(f"{opened.memory.path} has no history to keep a proposal in; track it first (`{command}`)")
    if (base := opened.repo.head()) is None:
        raise MemtuiError("this memory has no commit to start from; make one, if only with `git commit --allow-empty`")
    return base


def propose_run(opened: OpenMemory, request: Request, on_output: OnOutput) -> tuple[Run, Ending]:
    """Run the command to its outcome. `on_output` is given its output as it comes."""
    base = starting_commit(opened, request)
    author = opened.calling_agent() or opened.memory.layout().review_rules().proposer(opened.memory.agent)
    run, runs = Run(secrets.token_hex(5), request, base, author, wording.now()), Runs(opened.memory)
    with runs.owning(run):
        runs.save(run)
        return run, _conclude(opened, run, lambda: _work(opened, run, on_output))


def retry_run(opened: OpenMemory, run: Run, on_output: OnOutput) -> tuple[Run, Ending]:
    """Start afresh from today's memory. The kept work goes only once the new run has done better."""
    _require_ended(run)
    new, ending = propose_run(opened, run.request, on_output)
    if not ending.outcome.keeps_work:
        with suppress(MemtuiError):  # it may have been discarded meanwhile
            discard_run(opened, run)
    return new, ending


def submit_run(opened: OpenMemory, run: Run) -> Ending:
    """Propose kept work as it now is on disk. That never merges it."""
    _require_ended(run)
    with Runs(opened.memory).taking_over(run):
        return _conclude(opened, run, lambda: finish(opened, run, as_it_is=True))


def discard_run(opened: OpenMemory, run: Run) -> None:
    opened.require_person("discard a run's work")
    _require_ended(run)
    with Runs(opened.memory).taking_over(run):
        _clear_away(opened.memory, run, with_branch=True)


def cancel_run(memory: Memory, run: Run) -> Run:
    """Cancel a run, whichever memtui has it, and wait for its end."""
    runs, deadline = Runs(memory), time.monotonic() + _CANCEL_SECONDS
    if run.outcome:
        raise MemtuiError(f"run {run.id} has already ended: {run.message}")
    with suppress(FileNotFoundError):
        runs.cancel_marker(run).touch()
    while now := runs.get(run.id):
        if now.outcome:
            return now
        if time.monotonic() > deadline:
            raise MemtuiError(f"run {run.id} was told to stop, but has not yet ended")
        cancel.check()
        time.sleep(0.05)
    raise MemtuiError(f"run {run.id} finished before it could be cancelled")


def _require_ended(run: Run) -> None:
    if run.outcome is None:
        raise MemtuiError(f"run {run.id} is still at work; cancel it first")


def _work(opened: OpenMemory, run: Run, on_output: OnOutput) -> Ending:
    runs, request = Runs(opened.memory), run.request
    with runs.one_at_a_time():
        add_worktree(opened.repo, runs.worktree(run), run.branch, run.base)
    folder = runs.worktree(run) / opened.repo.location.prefix
    with ExitStack() as files:
        command, prompt = _filled_in(request, folder)
        piped = None if request.prompt is None and not is_terminal(0) else subprocess.DEVNULL
        if prompt is not None:
            write_private(runs.folder(run) / "prompt", prompt.encode(errors="replace"))
        stdin = piped if prompt is None else files.enter_context((runs.folder(run) / "prompt").open("rb"))
        environment = _environment(opened.memory, run, folder)
        launch = Launch(command, folder, environment, stdin, runs.log(run), request.seconds, runs.cancel_marker(run))
        fault = execute(launch, on_output)
    return Ending(Outcome.FAILED, fault) if fault else finish(opened, run)


def _filled_in(request: Request, folder: Path) -> tuple[list[str], str | None]:
    """A task's command, and its prompt unless the command has a place for that."""
    if request.prompt is None:
        return list(request.command), None
    source = Path(request.source or folder)
    prompt = request.prompt.replace("{memory}", str(folder))
    values = {"prompt": prompt, "memory": str(folder), "source": str(source if source.is_dir() else source.parent)}
    command = [_PLACEHOLDER.sub(lambda match: values[match[1]], word) for word in request.command]
    return command, None if any("{prompt}" in word for word in request.command) else prompt


def _environment(memory: Memory, run: Run, folder: Path) -> dict[str, str]:
    name, email = run.author
    return {
        **own_environment(),
        **memory.layout().review_rules().run_environment(folder),
        **identity(run.author),
        "MEMORY_DIR": str(folder),
        "PWD": str(folder),
        RUNNING_AS: f"{name} <{email}>",
    }


def _conclude(opened: OpenMemory, run: Run, work: Callable[[], Ending]) -> Ending:
    try:
        ending = work()
    except KeyboardInterrupt:
        ending = Ending(Outcome.FAILED, CANCELLED)
    except (MemtuiError, OSError) as error:
        ending = Ending(Outcome.FAILED, str(error))
    if ending.outcome.keeps_work:
        Runs(opened.memory).save(replace(run, outcome=ending.outcome, message=ending.message))
        return ending._replace(id=item_id(run), kept_in=Runs(opened.memory).worktree(run))
    waits = ending.outcome in (Outcome.PROPOSED, Outcome.CONFLICT)
    if waits and ending.id:
        Ledger(opened.memory).hold(ending.id, log.commit(opened.repo, ending.id).parent or run.base, run.branch)
    _clear_away(opened.memory, run, with_branch=not waits)
    return ending


def _clear_away(memory: Memory, run: Run, with_branch: bool) -> None:
    runs, repo = Runs(memory), memory.repo
    with runs.one_at_a_time():
        remove_worktree(repo, runs.worktree(run))
        if with_branch and (tip := repo.target(f"refs/heads/{run.branch}")):
            runs.retire(each.id for each in log.walk(repo, tip, f"^{repo.head() or run.base}"))
            set_branch(repo, run.branch, None)
    runs.remove(run)


class BackgroundRun:
    """A run in a memtui of its own, so that it goes on after the app has quit."""

    def __init__(self, memory: Memory, command: list[str], *operands: str) -> None:
        program = [*memtui_command(), "-C", str(memory.path)]
        program += ["--layout", memory.forced] if memory.forced else []
        with on_os_error("the run could not be started"):
            self._output = tempfile.TemporaryFile()  # noqa: SIM115 (closed in `report`)
            self._process = subprocess.Popen(
                [*program, *command, "--json", "--quiet", "--", *operands],
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                start_new_session=True,
                creationflags=processes.APART,
            )

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def report(self) -> str:
        """How it ended, in a sentence."""
        with self._output:
            self._output.seek(0)
            said = self._output.read().decode(errors="replace").strip()
        try:
            ending = json.loads(said)
        except ValueError:
            raise MemtuiError(said.removeprefix("memtui: ")[-600:] or "the run was stopped") from None
        return wording.sentence(f"Run {ending['outcome']}: {ending['message']}")


def start_task(memory: Memory, task: str, source: str | None) -> BackgroundRun:
    return BackgroundRun(memory, ["task"], task, *filter(None, [source]))


def start_retry(memory: Memory, run: Run) -> BackgroundRun:
    return BackgroundRun(memory, ["runs", "retry"], run.id)
