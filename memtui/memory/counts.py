"""Token counts kept between runs, so that text which was counted before needs no vocabulary."""

import hashlib
from array import array
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from memtui.state.storage import cache_folder
from memtui.system import replace_file

_FORMAT = 1
_MOST_KEPT = 60_000


class Counts:
    """The file holds pairs of 64-bit numbers, a text's digest and its count, and so none of the text."""

    def __init__(self, name: str) -> None:
        self._name = f"{name}-{_FORMAT}"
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
