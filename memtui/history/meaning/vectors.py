"""The vectors of a memory's facts, stored by a digest of the text. It needs the `meaning` extra."""

import hashlib
import sqlite3
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from memtui.errors import MemtuiError
from memtui.history.index.values import Progress
from memtui.history.meaning.encoder import Encoder
from memtui.history.meaning.model import Model
from memtui.state.storage import make_private

_AT_ONCE = 16
_STORED = np.float16


class Vectors:
    """One thread may update it while others ask."""

    def __init__(self, model: Model, path: Path) -> None:
        self.model, self.path = model, path
        try:
            self._stamp, self._encoder = model.stamp, Encoder(model.folder)
            self._encoder.encode(["A trial finds a file that does not fit the others."])
        except Exception as error:  # The libraries that read its files raise plain Exceptions.
            cure = "; delete that folder, and `memtui search --meaning` fetches it again" * bool(model.release)
            raise MemtuiError(f"cannot use the model in {model.folder}: {error}{cure}") from error
        self._known: tuple[Sequence[str], np.ndarray] = (), np.zeros((0, self._encoder.width), np.float32)

    def nearest(self, question: str, count: int) -> dict[str, float]:
        """The closest texts, each with its cosine. One that has no vector yet scores 0."""
        texts, rows = self._known
        scores = rows @ self._encoder.encode([question])[0]
        return {texts[at]: float(scores[at]) for at in np.argsort(-scores)[:count]}

    def update(self, texts: Sequence[str]) -> Generator[Progress, None, None]:
        """Make these the texts that it knows. It may be stopped at any step; what was done is kept."""
        try:
            try:
                yield from self._update(texts)
            except (sqlite3.DatabaseError, ValueError) as error:
                if isinstance(error, sqlite3.OperationalError):
                    raise  # Not damage. If `erase` deleted the file, these texts must not be stored again.
                self.path.unlink(missing_ok=True)
                yield from self._update(texts)
        except (OSError, sqlite3.Error) as error:
            raise MemtuiError(f"cannot write {self.path}: {getattr(error, 'strerror', None) or error}") from error

    def _update(self, texts: Sequence[str]) -> Iterator[Progress]:
        keys = list(map(self._key, texts))
        wanted = {key: at for at, key in enumerate(keys)}
        rows = np.zeros((len(texts), self._encoder.width), np.float32)
        make_private(self.path.parent)
        self.path.touch(0o600)
        with closing(sqlite3.connect(self.path)) as db:
            db.executescript(
                """PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;
                CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, vector BLOB)"""
            )
            gone = []
            for key, vector in db.execute("SELECT key, vector FROM vectors").fetchall():
                if key in wanted:
                    rows[wanted.pop(key)] = np.frombuffer(vector, _STORED)
                else:
                    gone.append((key,))
            with db:
                db.executemany("DELETE FROM vectors WHERE key = ?", gone)
            self._known, missing = (texts, rows), list(wanted.values())
            for start in range(0, len(missing), _AT_ONCE):
                yield Progress(len(texts) - len(missing) + start, len(texts))
                some = missing[start : start + _AT_ONCE]
                rows[some] = made = self._encoder.encode([texts[at] for at in some]).astype(_STORED)
                with db:
                    pairs = ((keys[at], vector.tobytes()) for at, vector in zip(some, made, strict=True))
                    db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", pairs)
        yield Progress(len(texts), len(texts))

    def _key(self, text: str) -> int:
        digest = hashlib.blake2b(f"{self._stamp}{text}".encode(errors="surrogatepass"), digest_size=8).digest()
        return int.from_bytes(digest, signed=True)
