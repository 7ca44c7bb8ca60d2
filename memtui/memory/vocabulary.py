"""Finds, fetches and loads tiktoken's vocabulary. Left alone, tiktoken would download it with no time-out."""

import hashlib
import os
import sys
import threading
import time
from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from memtui.errors import MemtuiError
from memtui.state.config import Config, ConfigError
from memtui.state.storage import cache_folder
from memtui.system import replace_file

if TYPE_CHECKING:
    from tiktoken import Encoding

_PUBLISHED = "https://openaipublic.blob.core.windows.net/encodings"
_TIMEOUT_SECONDS = 10
_DEADLINE_SECONDS = 60
_MAX_BYTES = 32 << 20
_CACHE_SETTING = "TIKTOKEN_CACHE_DIR"
_building = threading.Lock()
_this_thread = threading.local()
_COUNTS_FORMAT = 1
_MOST_KEPT = 60_000


class Counts:
    """Token counts kept between runs, so that text which was counted before needs no vocabulary.

    The file holds pairs of 64-bit numbers, a text's digest and its count, and so none of the text.
    """

    def __init__(self, name: str) -> None:
        self._name = f"{name}-{_COUNTS_FORMAT}"
        self._known: dict[int, int] = {}
        self._has_news = False
        with suppress(OSError, ValueError):
            numbers = array("Q", self._file.read_bytes())
            self._known = dict(zip(numbers[::2], numbers[1::2], strict=True))

    @property
    def _file(self) -> Path:
        return cache_folder() / "counts" / self._name

    def __bool__(self) -> bool:
        return bool(self._known)

    @staticmethod
    def key(text: str) -> int:
        return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())

    def get(self, key: int) -> int | None:
        if (count := self._known.pop(key, None)) is not None:
            self._known[key] = count  # the last used are the last to be dropped
        return count

    def put(self, key: int, count: int) -> None:
        self._known[key], self._has_news = count, True

    def save(self) -> None:
        """Only a cache: of two runs the later wins, and a failure costs nothing but time."""
        if not self._has_news:
            return
        known, self._has_news = self._known.copy(), False
        kept = islice(known.items(), max(len(known) - _MOST_KEPT, 0), None)
        with suppress(OSError):
            self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
            replace_file(self._file, array("Q", chain.from_iterable(kept)).tobytes())


class VocabularyError(MemtuiError):
    pass


class _WentOnline(Exception):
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
            self._counts.put(key, count := self.count_afresh(text))
        return count

    def count_afresh(self, text: str) -> int:
        return len(self._built().encode_ordinary(text))

    def remember(self) -> None:
        self._counts.save()

    def _built(self) -> "Encoding":
        with _building:
            if self._encoding is None:
                self._encoding, self._data = _build(self.name, self._data), b""
            return self._encoding


def may_download() -> bool:
    return os.environ.get("MEMTUI_OFFLINE", "0") in ("", "0")


def load_vocabulary(config: Config, strict: bool = False) -> Vocabulary | None:
    """The vocabulary, if it is on this machine. Makes no request. If `strict`, a copy that is no use is an error."""
    file_name, tiktokens_name = f"{config.encoding}.tiktoken", _tiktokens_name(config.encoding)
    if named := config.vocabulary_folder:
        file = next((named / name for name in (file_name, tiktokens_name) if (named / name).is_file()), None)
        if file is None:
            raise ConfigError("tokens.vocabulary_folder", f"{named} holds no {file_name}")
        try:
            return Vocabulary(config.encoding, file.read_bytes())
        except (OSError, VocabularyError) as error:
            raise ConfigError("tokens.vocabulary_folder", f"{file}: {error}") from error
    candidates = [_cached_path(config)]
    if shared := os.environ.get(_CACHE_SETTING):
        candidates.append(Path(shared, tiktokens_name))
    faults = []
    for file in filter(os.path.lexists, candidates):
        try:
            return Vocabulary(config.encoding, file.read_bytes())
        except (OSError, VocabularyError) as error:
            faults.append(f"{file}: {error}")
    if faults and strict:
        raise VocabularyError(faults[0])
    return None


def download_vocabulary(config: Config) -> Vocabulary:
    """Fetch the vocabulary into the cache."""
    from http.client import HTTPException

    try:
        data = _fetch(f"{(config.vocabulary_url or _PUBLISHED).rstrip('/')}/{config.encoding}.tiktoken")
        vocabulary = Vocabulary(config.encoding, data)
        cached = _cached_path(config)
        cached.parent.mkdir(parents=True, exist_ok=True)
        replace_file(cached, data)
    except (OSError, ValueError, HTTPException, VocabularyError) as error:
        raise VocabularyError(f"could not fetch the {config.encoding} vocabulary: {error}") from error
    return vocabulary


def _cached_path(config: Config) -> Path:
    return cache_folder() / "vocabularies" / f"{config.encoding}.tiktoken"


def _fetch(url: str) -> bytes:
    from urllib.request import urlopen

    deadline = time.monotonic() + _DEADLINE_SECONDS
    data = bytearray()
    with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
        while chunk := response.read1(1 << 16):
            data += chunk
            if time.monotonic() > deadline or len(data) > _MAX_BYTES:
                raise TimeoutError("the download did not end")
    return bytes(data)


def _tiktokens_name(encoding: str) -> str:
    """What the vocabulary is called in tiktoken's cache."""
    return hashlib.sha1(f"{_PUBLISHED}/{encoding}.tiktoken".encode(), usedforsecurity=False).hexdigest()


def _build(name: str, data: bytes) -> "Encoding":
    """Have tiktoken load `name` from a cache that holds a copy of `data`. It deletes a file that fails its checksum."""
    from tempfile import TemporaryDirectory

    try:
        from tiktoken import Encoding
        from tiktoken_ext.openai_public import ENCODING_CONSTRUCTORS

        with TemporaryDirectory(prefix="memtui-vocabulary-") as folder, _only_from(folder):
            (copy := Path(folder, _tiktokens_name(name))).write_bytes(data)
            try:
                recipe = ENCODING_CONSTRUCTORS[name]()
            except _WentOnline:
                if copy.exists():
                    raise
                raise VocabularyError(f"it is not the {name} vocabulary (the checksum differs)") from None
        encoding = Encoding(**recipe)
    except (_WentOnline, OSError, ImportError, LookupError, TypeError, ValueError) as error:
        raise VocabularyError(f"the installed tiktoken cannot load the {name} vocabulary: {error}") from error
    recipe["mergeable_ranks"].clear()  # 13 MB that counting never reads: the tokenizer has its own copy
    return encoding


@contextmanager
def _only_from(cache_dir: str) -> Iterator[None]:
    """tiktoken has no offline setting and downloads what its cache lacks, so this thread is denied sockets."""
    _watch_sockets()
    before = os.environ.get(_CACHE_SETTING)
    os.environ[_CACHE_SETTING], _this_thread.offline = cache_dir, True
    try:
        yield
    finally:
        _this_thread.offline = False
        del os.environ[_CACHE_SETTING]
        if before is not None:
            os.environ[_CACHE_SETTING] = before


@cache
def _watch_sockets() -> None:
    def refuse(event: str, _: object) -> None:
        if event.startswith("socket.") and getattr(_this_thread, "offline", False):
            raise _WentOnline("it wants to download another copy")

    sys.addaudithook(refuse)
