"""Keeps claims packed for as long as nothing can clash with them.

Most claims have the usual value of their kind, such as "yes". They matter only once another value shares a block.
"""

import pickle
import zlib
from array import array
from collections.abc import Iterator

from memtui import cancel
from memtui.health.contradictions.blocking import keys_of
from memtui.health.contradictions.claims import YES, Claim


class Reserve:
    def __init__(self) -> None:
        self._files: dict[str, tuple[array[int], bytes]] = {}
        """The hashes of the held claims' keys, and those claims."""
        self._usual = {YES.kind: YES.key}
        """For each other kind, the first value that was seen."""
        self._contested: set[int] = set()
        self._newly_contested: set[int] = set()

    def sift(self, path: str, claims: list[Claim]) -> list[Claim]:
        """Holds back those of a file's claims that nothing contests, and returns the others."""
        unusual = (claim for claim in claims if not self._is_usual(claim))
        contested = {hash(key) for claim in unusual for key in keys_of(claim)} - self._contested
        self._contested |= contested
        self._newly_contested |= contested
        open_claims, held, hashes = [], [], array("q")
        for claim in claims:
            if self._is_usual(claim) and self._contested.isdisjoint(own := list(map(hash, keys_of(claim)))):
                held.append(claim)
                hashes.extend(own)
            else:
                open_claims.append(claim)
        self.forget(path)
        if held:
            self._files[path] = hashes[:], zlib.compress(pickle.dumps(held), 1)  # a copy has no spare room
        return open_claims

    def forget(self, path: str) -> None:
        self._files.pop(path, None)

    def release(self) -> Iterator[tuple[str, list[Claim]]]:
        """The held claims that have been contested since, by file."""
        for path, (hashes, packed) in list(self._files.items()) if self._newly_contested else ():
            if not self._newly_contested.isdisjoint(hashes):
                cancel.check()
                yield path, self.sift(path, pickle.loads(zlib.decompress(packed)))
        self._newly_contested.clear()

    def _is_usual(self, claim: Claim) -> bool:
        return self._usual.setdefault(claim.value.kind, claim.value.key) == claim.value.key
