"""Which embedding model is in use, where its files are, and fetching them. It imports nothing of the extra."""

import hashlib
import os
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from memtui.errors import MemtuiError
from memtui.memory.vocabulary import may_download
from memtui.state.config import Config
from memtui.state.storage import cache_folder, make_private

FILES = ("config.json", "tokenizer.json", "model.safetensors")
_EXTRA = ("huggingface_hub", "numpy", "safetensors", "threadpoolctl", "tokenizers")


class ModelRelease(NamedTuple):
    name: str
    revision: str
    megabytes: int

    @property
    def repository(self) -> str:
        return f"sentence-transformers/{self.name}"


RELEASES = {
    "english": ModelRelease("all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 90),
    "multilingual": ModelRelease(
        "paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", 480
    ),
}


class Model(NamedTuple):
    folder: Path
    release: ModelRelease | None = None
    """None for a folder that the user chose."""

    @classmethod
    def chosen(cls, config: Config) -> "Model":
        if config.model_folder:
            return cls(config.model_folder)
        release = RELEASES[config.model]
        return cls(cache_folder() / "models" / release.name, release)

    @property
    def missing(self) -> list[str]:
        return [name for name in FILES if not os.path.isfile(self.folder / name)]  # noqa: PTH113

    @property
    def is_wanted(self) -> bool:
        """Whether the user has asked for it, by naming a folder or by fetching it."""
        return not (self.release and self.missing)

    @property
    def stamp(self) -> str:
        """A digest that changes with the model's files, since vectors from different models cannot be compared."""
        found = [(info.st_size, info.st_mtime_ns) for info in ((self.folder / name).stat() for name in FILES)]
        return hashlib.sha256(repr(found).encode()).hexdigest()

    def require(self) -> None:
        """Raises MemtuiError unless it is there or can be fetched."""
        if not all(map(find_spec, _EXTRA)):
            raise MemtuiError("search by meaning needs an extra: install memtui again as `memtui[meaning]`")
        if (missing := self.missing) and not self.release:
            raise MemtuiError(f"search.model_folder: {self.folder} has no {', '.join(missing)}")
        if missing and not may_download():
            raise MemtuiError(
                "the model is not here, and MEMTUI_OFFLINE forbids fetching it; unset that, or set search.model_folder"
            )

    def fetch(self) -> None:
        """The library draws the progress bars, and gives a file its name only once it is whole."""
        from huggingface_hub import hf_hub_download

        release = self.release
        assert release
        try:
            make_private(self.folder)
            for name in self.missing:
                hf_hub_download(release.repository, name, revision=release.revision, local_dir=self.folder, token=False)
        except Exception as error:  # The library's HTTP clients have no narrower error class in common.
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise MemtuiError(f"cannot fetch {release.repository}: {cause}") from error
