"""Has the person's own agent read the memory for contradictions and rot."""

import json
import tempfile
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from shutil import which

from memtui import cancel, wording
from memtui.agents.registry import KINDS, kind_of
from memtui.changes.open_memory import RUNNING_AS, OpenMemory
from memtui.errors import MemtuiError, UsageError
from memtui.git.runner import own_environment
from memtui.health.audit.answer import Answer, Quotations, answers_in
from memtui.health.audit.request import ALWAYS_LOADED, Dates, FactLine, cut, lines_of
from memtui.health.audit.store import ClaimStore, Reported
from memtui.health.findings import Report
from memtui.health.marks import read_marks
from memtui.health.rules.audit import Audited
from memtui.history.index import Index
from memtui.memory.document import is_prose
from memtui.memory.facts import Change
from memtui.memory.layout import Tier
from memtui.review.runs.process import Launch, as_plain_text, execute
from memtui.service.search import updated_index
from memtui.state.config import config_path
from memtui.system import expand_home
from memtui.text import decode

_PIECE_BYTES = 100_000
"""With the instructions, this stays under the 128 KiB that Linux allows for one argument."""
_SECONDS = 900
_ROLES = {Tier.CONTEXT: ALWAYS_LOADED, Tier.SKILL: "part of a skill"}
_PROMPT = "{prompt}"
Reporter = Callable[[str], None]


class Audit:
    """One audit of the memory as it is now. Making it sends nothing."""

    def __init__(self, opened: OpenMemory, report: Reporter = lambda _: None, only: range | None = None) -> None:
        """`only` has the numbers of the pieces to read, from 1."""
        if Audited.id in opened.config.rules_off:
            raise UsageError(f"`audit` is switched off under [health] in {config_path()}")
        self._opened, self._store = opened, ClaimStore(opened.memory.state_folder)
        self._store.read()  # a damaged file is better found before the model is paid
        self._snapshot = opened.memory.head()
        self.unread: list[str] = []
        """The prose files that have no text."""
        files = self._lines(report)
        report("Sorting the facts by subject")
        pieces = cut(files, opened.config.audit_piece_bytes or _PIECE_BYTES)
        if not pieces:
            raise MemtuiError("this memory has no facts to audit")
        self.total = len(pieces)
        if only and only[-1] > self.total:
            raise UsageError(f"this memory makes only {wording.count(self.total, 'piece')}")
        chosen, today = {n: pieces[n - 1] for n in only or range(1, self.total + 1)}, date.fromtimestamp(wording.now())
        self.requests = {n: piece.request(n, self.total, today.isoformat()) for n, piece in chosen.items()}
        sent = {line for piece in chosen.values() for line in (*piece.own, *piece.related)}
        self.facts = len({(line.file, line.fact) for line in sent if line.fact.is_claim})
        self.files = len({line.file for line in sent})
        self.tokens = sum(map(opened.measurer.tokenizer.count, self.requests.values()))
        self._quotations = Quotations(line for file in files for line in file)
        self._claims: dict[tuple[str, ...], Reported] = {}
        self.answered: set[int] = set()
        self.dropped = 0

    def _lines(self, report: Reporter) -> list[list[FactLine]]:
        """Of each file. Those that are always loaded come first, and logs last."""
        snapshot, layout = self._snapshot, self._opened.memory.layout(self._snapshot)
        index = updated_index(
            self._opened.memory, lambda at: report(f"Dating the facts: {at.done:,} of {at.total:,} commits")
        )
        paths = [path for path, entry in snapshot.files.items() if is_prose(path) and entry.is_file]
        paths.sort(key=lambda path: (layout.tier(path) is not Tier.CONTEXT, layout.is_log(path), path))
        # Reading a file teaches the masker its secrets, so all are read before any is masked.
        documents = {path: snapshot.find_document(path) for path in paths}
        self.unread = [path for path, document in documents.items() if document is None]

        def role(path: str) -> str:
            return "a log" if layout.is_log(path) else _ROLES.get(layout.tier(path), "read on demand")

        return [lines_of(path, each, role(path), _dates(index, path)) for path, each in documents.items() if each]

    @property
    def extent(self) -> str:
        """How much is sent."""
        pieces = wording.count(self.total, "piece")
        pieces = pieces if len(self.requests) == self.total else f"{len(self.requests):,} of {pieces}"
        unread = f" Left out, as unreadable: {wording.some(self.unread)}." if self.unread else ""
        return (
            f"{wording.count(self.facts, 'fact')} from {wording.count(self.files, 'file')}, in {pieces}: "
            f"{wording.amount(self.tokens, exact=False)} tokens, with secrets masked.{unread}"
        )

    def run(self, command: Sequence[str], report: Reporter) -> None:
        """Each piece's findings are stored as they come, so an audit that is cancelled or fails keeps those."""
        for number, request in self.requests.items():
            report(f"Piece {number} of {self.total}; {wording.count(len(self._claims), 'finding')} so far")
            try:
                answers = answers_in(_ask(self._opened, command, request))
                if any(answer.piece != number for answer in answers):
                    raise MemtuiError("the answer is for another piece")
            except MemtuiError as error:
                raise MemtuiError(f"piece {number} of {self.total} was not audited: {error}{self.so_far}") from error
            self._take(answers)

    def read_answers(self, replies: Sequence[tuple[str, bytes]]) -> None:
        """Each reply comes with its name, and may answer several pieces."""
        answers = []
        for name, data in replies:
            try:
                answers += answers_in(decoded[0] if (decoded := decode(data)) else data.decode(errors="replace"))
            except MemtuiError as error:
                raise MemtuiError(f"{name}: {error}") from error
        if strays := [str(each.piece) for each in answers if each.piece not in self.requests]:
            raise MemtuiError(f"piece {strays[0]} is answered, and is not among the {len(self.requests):,} asked for")
        self._take(answers)
        if missing := [str(number) for number in self.requests if number not in self.answered]:
            raise MemtuiError(f"there is no answer for piece {wording.some(missing)} of {self.total}{self.so_far}")

    def _take(self, answers: Sequence[Answer]) -> None:
        checked = [self._quotations.claim(finding) for answer in answers for finding in answer.findings]
        claims = sorted(filter(None, checked), key=lambda claim: claim.sure)  # so that the surer of two is kept
        fresh = [each for each in claims if each.sure or each.subject not in self._claims]
        self._store.add(fresh, self._snapshot)
        self._claims |= {claim.subject: claim for claim in fresh}
        self.dropped += len(checked) - len(claims)
        self.answered |= {answer.piece for answer in answers}

    @property
    def so_far(self) -> str:
        """To follow the reason why it stopped."""
        left = [number for number in self.requests if number not in self.answered]
        if not (self.answered and left):
            return ""
        done = f"{wording.count(len(self.answered), 'piece')} gave {wording.count(len(self._claims), 'finding')}"
        return f"\n{done}, kept in Health. `memtui audit --pieces {left[0]}-{left[-1]}` reads the rest."

    def report(self) -> Report:
        """This audit's findings. Health has those of earlier ones too."""
        marks, snapshot = read_marks(self._opened), self._snapshot
        findings = Audited().findings(self._claims.values(), snapshot, self._opened.memory.layout(snapshot), marks)
        found = sorted(findings, key=lambda each: each.severity == "info")
        hidden = tuple(each for each in found if marks.hides(each.key, each.where))
        return Report(tuple(each for each in found if each not in hidden), hidden)

    @property
    def outcome(self) -> str:
        found = wording.count(len(self._claims), "finding") if self._claims else "no findings"
        dropped = f"; {self.dropped:,} dropped for a false quotation or a faulty form" * bool(self.dropped)
        return f"The model was given {wording.count(self.facts, 'fact')}: {found}{dropped}. It can miss things."


def _dates(index: Index, path: str) -> Dates:
    """The day on which each fact got its wording."""
    return {
        name: date.fromtimestamp(event.time).isoformat()
        for name, life in index.lives_in(path).items()
        for event in life.events
        if event.change in (Change.ADDED, Change.REWORDED)
    }


def audit_command(opened: OpenMemory, with_examples: bool = True) -> tuple[str, ...]:
    """The config's, or else that of the memory's own agent. No other is chosen, since it would see the memory."""
    if command := opened.config.audit_command:
        return str(expand_home(command[0])), *command[1:]
    own = kind_of(opened.memory.layout().name).audit_command
    if own and which(own[0]):
        return own
    examples = (f"# {kind.title}\ncommand = {json.dumps(kind.audit_command)}" for kind in KINDS if kind.audit_command)
    problem = "no audit command is set" + (f", and {own[0]} is not on the PATH" if own else "")
    if not with_examples:
        raise UsageError(f"{problem}. Run `memtui audit` in a shell to see what to add to {config_path()}")
    raise UsageError("\n".join([f"{problem}. Add one of these to {config_path()}:", "", "[audit]", *examples]))


def _ask(opened: OpenMemory, command: Sequence[str], request: str) -> str:
    """The command runs in an empty folder, which it is told is its memory."""
    with tempfile.TemporaryDirectory(prefix="memtui-audit-", ignore_cleanup_errors=True) as scratch:
        folder, given, said, errors = (Path(scratch, name) for name in ("empty", "request", "answer", "errors"))
        folder.mkdir()
        given.write_bytes(b"" if any(_PROMPT in word for word in command) else request.encode(errors="replace"))
        environment = {
            **own_environment(),
            **opened.memory.layout().review_rules().run_environment(folder),
            **dict.fromkeys(("MEMORY_DIR", "PWD"), str(folder)),
            RUNNING_AS: "An audit <audit@memtui.invalid>",
        }
        words, seconds = [word.replace(_PROMPT, request) for word in command], opened.config.audit_seconds or _SECONDS
        with given.open("rb") as stdin:
            launch = Launch(words, folder, environment, stdin, said, seconds, Path(scratch, "cancel"), errors)
            fault = execute(launch, lambda _: cancel.check())
        answer, complaint = (
            as_plain_text(file.read_text("utf-8", errors="replace")).strip() for file in (said, errors)
        )
    if fault:
        last_words = (text.splitlines()[-1] for text in (complaint, answer) if text)
        raise MemtuiError(": ".join([fault, *(wording.clipped(line, 300) for line in last_words)]))
    return answer
