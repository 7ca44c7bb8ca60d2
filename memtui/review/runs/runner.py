"""A run from start to end, and what can be done about one afterwards."""

import math
import re
import secrets
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from memtui import cancel, wording
from memtui.changes.open_memory import RUNNING_AS, OpenMemory
from memtui.errors import MemtuiError, UsageError
from memtui.git import log
from memtui.git.files import is_terminal
from memtui.git.refs import add_worktree, remove_worktree, set_branch
from memtui.git.runner import own_environment
from memtui.memory.memory import Memory
from memtui.review.ledger import Ledger
from memtui.review.runs.finish import finish
from memtui.review.runs.process import CANCELLED, Launch, execute
from memtui.review.runs.run import Ending, Outcome, Request, Run
from memtui.review.runs.store import Runs, item_id
from memtui.state.storage import write_private

Heard = Callable[[str], object]
_PLACEHOLDER = re.compile(r"\{(prompt|memory|source)\}")
_CANCEL_SECONDS = 10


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


def propose(opened: OpenMemory, request: Request, heard: Heard) -> tuple[Run, Ending]:
    """Run the command to its outcome. `heard` is given its output as it comes."""
    base = starting_commit(opened, request)
    author = opened.calling_agent() or opened.memory.layout().review_rules().proposer(opened.memory.agent)
    run, runs = Run(secrets.token_hex(5), request, base, author, wording.now()), Runs(opened.memory)
    with runs.owning(run):
        runs.save(run)
        return run, _conclude(opened, run, lambda: _work(opened, run, heard))


def retry(opened: OpenMemory, run: Run, heard: Heard) -> tuple[Run, Ending]:
    """Start afresh from today's memory. The kept work goes only once the new run has done better."""
    _require_ended(run)
    new, ending = propose(opened, run.request, heard)
    if not ending.outcome.keeps_work:
        with suppress(MemtuiError):  # it may have been discarded meanwhile
            discard(opened, run)
    return new, ending


def submit(opened: OpenMemory, run: Run) -> Ending:
    """Propose kept work as it now is on disk. That never merges it."""
    _require_ended(run)
    with Runs(opened.memory).taking_over(run):
        return _conclude(opened, run, lambda: finish(opened, run, as_it_is=True))


def discard(opened: OpenMemory, run: Run) -> None:
    opened.require_person("discard a run's work")
    _require_ended(run)
    with Runs(opened.memory).taking_over(run):
        _clear_away(opened.memory, run, with_branch=True)


def stop(memory: Memory, run: Run) -> Run:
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


def _work(opened: OpenMemory, run: Run, heard: Heard) -> Ending:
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
        fault = execute(launch, heard)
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
        **{f"GIT_{role}_NAME": name for role in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{role}_EMAIL": email for role in ("AUTHOR", "COMMITTER")},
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
        return ending._replace(id=item_id(run))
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
