"""Turns texts into vectors with a sentence-transformers model of the BERT kind. It needs the `meaning` extra."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from threadpoolctl import ThreadpoolController
from tokenizers import Tokenizer, Truncation

from memtui import cancel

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
        """A row of length 1 for each text. The texts' tokens are laid end to end, so none needs padding."""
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
