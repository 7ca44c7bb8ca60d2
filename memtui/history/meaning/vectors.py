"""Turns a memory's facts into vectors, and stores them by a digest of the text. It needs the `meaning` extra."""

import hashlib
import json
import sqlite3
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from threadpoolctl import ThreadpoolController
from tokenizers import Tokenizer, Truncation

from memtui import cancel
from memtui.errors import MemtuiError
from memtui.history.index.values import Progress
from memtui.history.meaning.model import Model
from memtui.state.storage import make_private

Floats = NDArray[np.float32]
_MOST_TOKENS, _MOST_CHARACTERS = 128, 1000
_WORDS = "embeddings.word_embeddings.weight"


class Encoder:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
            raise ValueError("it is not a BERT model")
        self.width: int = config["hidden_size"]
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._file = cast(Any, safe_open(folder / "model.safetensors", "numpy"))
        # The table of words is most of the file, so only the rows that a text needs are read.
        self._words = self._file.get_slice(_WORDS)
        self._weights = {name: self._file.get_tensor(name) for name in {*self._file.keys()} - {_WORDS}}
        # With more threads, the work is many times slower on a busy machine, and takes the cores from the keys.
        ThreadpoolController().limit(limits=1, user_api="blas")

    def encode(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text. The texts' tokens are laid end to end, so none needs padding."""
        valid = (text[:_MOST_CHARACTERS].encode(errors="replace").decode() for text in texts)
        tokens = [self._tokenizer.encode(text).ids for text in valid]
        ends = np.cumsum([len(each) for each in tokens])[:-1]
        positions = np.concatenate([np.arange(len(each)) for each in tokens])
        state = np.concatenate([self._words[token : token + 1] for each in tokens for token in each])
        state += self._weights["embeddings.position_embeddings.weight"][positions]
        state += self._weights["embeddings.token_type_embeddings.weight"][0]
        state = self._normal(state, "embeddings")
        for number in range(self._layers):
            cancel.check()
            state = self._layer(state, ends, f"encoder.layer.{number}")
        means = np.stack([each.mean(axis=0) for each in np.split(state, ends)])
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True), np.float32)

    def _layer(self, state: Floats, ends: NDArray[np.int64], name: str) -> Floats:
        parts = (self._dense(state, f"{name}.attention.self.{part}") for part in ("query", "key", "value"))
        attended = np.concatenate(list(map(self._attention, *(np.split(part, ends) for part in parts))))
        state = self._normal(
            state + self._dense(attended, f"{name}.attention.output.dense"), f"{name}.attention.output"
        )
        wide = self._dense(state, f"{name}.intermediate.dense")
        wide *= 0.5 + 0.5 * np.tanh(wide * (0.7978846 + 0.0356774 * wide * wide))  # GELU
        return self._normal(state + self._dense(wide, f"{name}.output.dense"), f"{name}.output")

    def _attention(self, *parts: Floats) -> Floats:
        query, key, value = (part.reshape(len(part), self._heads, -1).swapaxes(0, 1) for part in parts)
        scores = query @ key.swapaxes(1, 2) * query.shape[2] ** -0.5
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        return np.asarray(shares / shares.sum(axis=2, keepdims=True) @ value).swapaxes(0, 1).reshape(-1, self.width)

    def _dense(self, state: Floats, name: str) -> Floats:
        return np.asarray((self._weights[f"{name}.weight"] @ state.T).T + self._weights[f"{name}.bias"], order="C")

    def _normal(self, state: Floats, name: str) -> Floats:
        state = (state - state.mean(axis=1, keepdims=True)) / np.sqrt(state.var(axis=1, keepdims=True) + self._epsilon)
        return np.asarray(state * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"])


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
        """Store a vector for each of these texts, and drop the others. If it is stopped, the finished work is kept."""
        try:
            try:
                yield from self._update(texts)
            except (sqlite3.DatabaseError, ValueError) as error:
                if isinstance(error, sqlite3.OperationalError):
                    raise  # The file is not damaged. `erase` may have deleted it, and then it must not be rebuilt.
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
