"""Finds, fetches and loads tiktoken's vocabulary. Left alone, tiktoken would download it with no time-out."""

import binascii
import hashlib
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from memtui.errors import MemtuiError
from memtui.memory.counts import Counts
from memtui.state.config import Config, ConfigError
from memtui.state.folders import cache_folder

if TYPE_CHECKING:
    from tiktoken import Encoding

_PUBLISHED = "https://openaipublic.blob.core.windows.net/encodings"
_PATIENCE_SECONDS = 10
_DEADLINE_SECONDS = 60
_MAX_BYTES = 32 << 20
_building = threading.Lock()


class VocabularyError(MemtuiError):
    pass


class Vocabulary:
    """Counts tokens. Building the tokenizer takes longer than most commands, so that waits for the first new text."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name, self._data = name, data
        self._encoding: Encoding | None = None
        self._counts = Counts(f"{name}-{hashlib.sha256(data).hexdigest()[:32]}")
        if not self._counts:  # only data that passed the check has been counted with
            self._built()

    def count(self, text: str) -> int:
        key = Counts.key(text)
        if (count := self._counts.get(key)) is None:
            self._counts.put(key, count := len(self._built().encode_ordinary(text)))
        return count

    def remember(self) -> None:
        self._counts.save()

    def _built(self) -> "Encoding":
        with _building:
            if self._encoding is None:
                self._encoding, self._data = _build(self.name, self._data), b""
            return self._encoding


def may_download() -> bool:
    return os.environ.get("MEMTUI_OFFLINE", "0") in ("", "0")


def load_vocabulary(config: Config) -> Vocabulary | None:
    """The vocabulary, if it is on this machine. Makes no request."""
    file_name = f"{config.encoding}.tiktoken"
    tiktokens_name = hashlib.sha1(f"{_PUBLISHED}/{file_name}".encode(), usedforsecurity=False).hexdigest()
    if named := config.vocabulary_folder:
        file = next((named / name for name in (file_name, tiktokens_name) if (named / name).is_file()), None)
        if file is None:
            raise ConfigError("tokens.vocabulary_folder", f"{named} holds no {file_name}")
        try:
            return Vocabulary(config.encoding, file.read_bytes())
        except (OSError, VocabularyError) as error:
            raise ConfigError("tokens.vocabulary_folder", f"{file}: {error}") from error
    candidates = [_cached_path(config)]
    if shared := os.environ.get("TIKTOKEN_CACHE_DIR"):
        candidates.append(Path(shared, tiktokens_name))
    for file in candidates:
        try:
            return Vocabulary(config.encoding, file.read_bytes())
        except (OSError, VocabularyError):
            continue
    return None


def download_vocabulary(config: Config) -> Vocabulary:
    """Fetch the vocabulary into the cache."""
    from http.client import HTTPException

    try:
        data = _fetch(f"{(config.vocabulary_url or _PUBLISHED).rstrip('/')}/{config.encoding}.tiktoken")
        vocabulary = Vocabulary(config.encoding, data)
        cached = _cached_path(config)
        cached.parent.mkdir(parents=True, exist_ok=True)
        partial = cached.with_suffix(f".{os.getpid()}.part")
        partial.write_bytes(data)
        partial.replace(cached)
    except (OSError, ValueError, HTTPException, VocabularyError) as error:
        raise VocabularyError(f"could not fetch the {config.encoding} vocabulary: {error}") from error
    return vocabulary


def _cached_path(config: Config) -> Path:
    return cache_folder() / "vocabularies" / f"{config.encoding}.tiktoken"


def _fetch(url: str) -> bytes:
    from urllib.request import urlopen

    deadline = time.monotonic() + _DEADLINE_SECONDS
    data = bytearray()
    with urlopen(url, timeout=_PATIENCE_SECONDS) as response:
        while chunk := response.read1(1 << 16):
            data += chunk
            if time.monotonic() > deadline or len(data) > _MAX_BYTES:
                raise TimeoutError("the download did not end")
    return bytes(data)


def _build(name: str, data: bytes) -> "Encoding":
    """Run tiktoken's own recipe for `name`, handing it `data` in place of its download."""
    from tiktoken import Encoding
    from tiktoken_ext import openai_public

    def from_data(url: str, expected_hash: str) -> dict[bytes, int]:
        if hashlib.sha256(data).hexdigest() != expected_hash:
            raise VocabularyError(f"it is not the {name} vocabulary (the checksum differs)")
        words = data.split()
        return dict(zip(map(binascii.a2b_base64, words[::2]), map(int, words[1::2]), strict=True))

    download: Callable[..., object] = openai_public.load_tiktoken_bpe
    openai_public.load_tiktoken_bpe = from_data
    try:
        recipe = getattr(openai_public, name)()
        encoding = Encoding(**recipe)
        recipe["mergeable_ranks"].clear()  # 13 MB that counting never reads: the tokenizer has its own copy
        return encoding
    finally:
        openai_public.load_tiktoken_bpe = download
