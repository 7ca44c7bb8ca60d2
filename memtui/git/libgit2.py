"""Starts libgit2, set up for reading one repository from disk."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

__all__ = ["pygit2"]


@contextmanager
def _without_certificates() -> Iterator[None]:
    """pygit2 parses the system's certificates as it is imported. Only the git program goes online here."""
    none = {"SSL_CERT_FILE": os.devnull, "SSL_CERT_DIR": str(Path(__file__).parent)}
    before = {name: os.environ[name] for name in none if name in os.environ}
    os.environ.update(none)
    try:
        yield
    finally:
        for name in none:
            del os.environ[name]
        os.environ.update(before)


with _without_certificates():
    import pygit2

# The defaults would keep most of a large repository in memory.
pygit2.settings.cache_max_size(8 << 20)
pygit2.settings.mwindow_size = 4 << 20
pygit2.settings.mwindow_mapped_limit = 16 << 20
