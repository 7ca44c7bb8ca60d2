"""Seeded histories whose true lineage is known, and the share of it that the index gets right."""

import random
import re
import textwrap
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

from tests.repos import AGENT

PEOPLE = "Ana Bruno Chen Dara Emil Farah Goran Hana Ivo Jun Kofi Lena Mateo Noor Oskar Priya"
SERVICES = "billing gateway search mailer ledger catalog scheduler uploads metrics checkout accounts reports"
VERBS = "prefers avoids reviews maintains documents questions schedules tests owns approves archives monitors"
QUALITIES = "weekly manual shared urgent legacy nightly public signed small remote quarterly draft encrypted spare"
THINGS = (
    "invoices backups releases dashboards migrations contracts interviews alerts budgets sketches recipes tickets "
    "manuals licences forecasts photos seedlings orders surveys rotas receipts lectures parcels samples"
)
TAILS = (
    "before lunch|on Fridays|after each outage|during the harvest|without asking anyone|when travelling|"
    "in the old warehouse|for the Lisbon office|unless the client objects|with the night shift|by phone|twice a year"
)
TEMPLATES = (
    "The {service} service listens on port {number} in staging.",
    "{person} prefers to be reached at extension {number} for urgent matters.",
    "Ticket {number} about {thing} is assigned to {person} and is still open.",
    "{person}'s desk is number {number} on the second floor.",
)
ACTIONS = {"add": 26, "reword": 22, "remove": 9, "move": 8, "move_and_reword": 7, "swap_lookalike": 7}
ACTIONS |= {"swap_unrelated": 5, "bring_back": 4, "reorder": 3, "reflow": 3, "rename": 3, "split": 2}


class NoFact(Exception):
    """No fact is free for this action."""


@dataclass(frozen=True)
class Note:
    path: str
    text: str
    position: float


@dataclass
class State:
    notes: dict[int, Note] = field(default_factory=dict)
    widths: dict[str, int] = field(default_factory=dict)

    def copy(self):
        return State(dict(self.notes), dict(self.widths))

    def files(self):
        bodies = {}
        for note in sorted(self.notes.values(), key=lambda note: note.position):
            width = self.widths.get(note.path, 500)
            line = textwrap.fill(note.text, width, initial_indent="- ", subsequent_indent="  ")
            bodies[note.path] = bodies.get(note.path, "# Notes\n\n") + line + "\n"
        return bodies


class Story:
    """Writes the history into `repo`. `truth` holds each fact's events as (mark, change, path, text)."""

    def __init__(self, repo, seed, commits=120):
        self.random, self.truth, self.used, self.removed = random.Random(seed), {}, set(), {}
        self.stream, self.mark, self.busy, self.paths = [], 0, set(), 5
        state = State()
        for number in range(40):
            self.add(state, path=f"notes/topic-{number % 5}.md")
        tip = self.commit(State(), state, [])
        while self.mark < commits:
            state, tip = self.merge(state, tip) if self.random.random() < 0.12 else self.step(state, tip)
            self.busy.clear()
        marks = repo.path / ".git" / "marks"
        repo.git("fast-import", "--quiet", "--force", f"--export-marks={marks}", input="".join(self.stream).encode())
        self.ids = {int(mark[1:]): commit for mark, commit in map(str.split, marks.read_text().splitlines())}

    def score(self, index):
        """Events that are right in commit, change, path, text and life; and all events, true or invented."""
        right, counted, misses = 0, 0, []
        for events in self.truth.values():
            true = Counter((self.ids[mark], *rest) for mark, *rest in events)
            mark, _, path, text = events[-1]
            life = index.life_of(path, text, self.ids[mark])
            found = Counter(
                (each.commit, "returned" if each.returned else each.change, each.path, each.text)
                for each in (life.events if life else ())
            )
            right, counted = right + (true & found).total(), counted + (true | found).total()
            if true != found:
                misses.append((list(true), list(found)))
        return right, counted, misses

    def step(self, before, tip, whole_files=True):
        state = before.copy()
        for action in self.random.choices(list(ACTIONS), list(ACTIONS.values()), k=self.random.randint(1, 4)):
            if whole_files or action not in ("rename", "split", "bring_back"):
                with suppress(NoFact):
                    getattr(self, action)(state)
        return state, self.commit(before, state, [tip])

    def merge(self, base, tip):
        """Two lines of work on different facts, often of the same files."""
        sides = []
        for _ in range(2):
            state, end = base, tip
            for _ in range(self.random.randint(1, 2)):
                state, end = self.step(state, end, whole_files=False)
            sides.append((state, end))
        (ours, first), (theirs, second) = sides
        notes = {key: note for key, note in ours.notes.items() if key in theirs.notes or key not in base.notes}
        notes |= {key: note for key, note in theirs.notes.items() if note != base.notes.get(key)}
        merged = State(notes, ours.widths)
        return merged, self.commit(ours, merged, [first, second])

    def commit(self, before, after, parents):
        self.mark += 1
        who = f"{AGENT} {1_700_000_000 + 60 * self.mark} +0000"
        self.stream.append(f"commit refs/heads/main\nmark :{self.mark}\ncommitter {who}\ndata 6\nupdate\n")
        self.stream += [f"{word} :{parent}\n" for word, parent in zip(("from", "merge"), parents, strict=False)]
        self.stream.append("deleteall\n")
        self.stream += [f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in after.files().items()]
        for key in (before.notes | after.notes) if len(parents) < 2 else ():
            old, new = before.notes.get(key), after.notes.get(key)
            if not old:
                change = "returned" if key in self.truth else "added"
            elif not new:
                change, self.removed[key] = "removed", old
            else:
                change = "reworded" if old.text != new.text else "moved" if old.path != new.path else None
            if change:
                self.truth.setdefault(key, []).append((self.mark, change, (new or old).path, (new or old).text))
        return self.mark

    def add(self, state, path=None, position=None, template=None):
        template = template or (self.random.choice(TEMPLATES) if self.random.random() < 0.3 else None)
        text = self.fresh(lambda: self.filled(template or "{person} {verb} {quality} {thing} {tail}."))
        self.busy.add(key := len(self.used))
        state.notes[key] = Note(path or self.some_path(state), text, position or self.random.random())

    def reword(self, state, key=None):
        key = key or self.pick(state)
        state.notes[key] = replace(note := state.notes[key], text=self.fresh(lambda: self.reworded(note.text)))

    def remove(self, state):
        del state.notes[self.pick(state)]

    def move(self, state):
        key = self.pick(state)
        state.notes[key] = replace(state.notes[key], path=self.some_path(state))
        return key

    def move_and_reword(self, state):
        self.reword(state, self.move(state))

    def swap_lookalike(self, state):
        """One fact goes, and another of the same template takes its place."""
        marks = dict(zip(("listens on", "reached at", "assigned to", "second floor"), TEMPLATES, strict=True))
        old = state.notes.pop(self.pick(state, lambda note: any(mark in note.text for mark in marks)))
        template = next(marks[mark] for mark in marks if mark in old.text)
        subject = re.search(r"{\w+}", template)[0]
        while (other := self.filled(subject)) in old.text:
            pass  # with the same subject it would be a rewording
        self.add(state, old.path, old.position, template.replace(subject, other))

    def swap_unrelated(self, state):
        old = state.notes.pop(self.pick(state))
        self.add(state, old.path, old.position)

    def bring_back(self, state):
        if self.removed:
            note = self.removed.pop(key := self.random.choice(list(self.removed)))
            state.notes[key] = replace(note, path=self.random.choice([note.path, self.some_path(state)]))
            self.busy.add(key)

    def reorder(self, state):
        key = self.pick(state)
        state.notes[key] = replace(state.notes[key], position=self.random.random())

    def reflow(self, state):
        state.widths[self.some_path(state)] = self.random.choice([30, 45, 500])

    def rename(self, state, share=1.0):
        old, self.paths = self.some_path(state), self.paths + 1
        for key, note in state.notes.items():
            if note.path == old and self.random.random() < share:
                state.notes[key] = replace(note, path=f"notes/topic-{self.paths}.md")

    def split(self, state):
        self.rename(state, share=0.5)

    def pick(self, state, fits=lambda note: True):
        keys = [key for key, note in state.notes.items() if key not in self.busy and fits(note)]
        if not keys:
            raise NoFact
        self.busy.add(key := self.random.choice(keys))
        return key

    def some_path(self, state):
        return self.random.choice(sorted({note.path for note in state.notes.values()}))

    def fresh(self, make):
        while (text := make()) in self.used:
            pass
        self.used.add(text)
        return text

    def filled(self, template):
        lists = {"person": PEOPLE, "service": SERVICES, "verb": VERBS, "quality": QUALITIES, "thing": THINGS}
        slots = {name: self.random.choice(words.split()) for name, words in lists.items()}
        return template.format(**slots, tail=self.random.choice(TAILS.split("|")), number=self.random.randint(10, 9999))

    def reworded(self, text):
        words, choose = text.rstrip(".").split(), self.random.choice
        style = choose(["value", "value", "value", "grow", "shrink", "insert", "turn", "hedge"])
        if style == "value":
            options = [
                (at, str(self.random.randint(10, 9999)) if word.isdigit() else choose(kind.split()))
                for at, word in enumerate(words)
                for kind in (VERBS, QUALITIES, THINGS)
                if (word.isdigit() and words[at - 1] != "Ticket") or word in kind.split()
            ]
            at, word = choose(options or [(-1, "elsewhere")])
            words[at] = word
        elif style == "grow":
            words += ["and", *self.filled("{verb} {thing}").split()]
        elif style == "shrink" and len(words) > 6:
            del words[-2:]
        elif style == "turn" and len(words) > 5:
            words = [words[-2].capitalize(), words[-1].rstrip(",") + ",", *words[:-2]]
        elif style == "hedge":
            words = [choose(["Reportedly,", "Since March,", "As agreed,"]), *words]
        else:
            words.insert(self.random.randint(1, len(words)), choose(["usually", "now", "never", "still", "only"]))
        return " ".join(words) + "."
