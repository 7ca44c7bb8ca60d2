"""Failures that a person can act on. The front ends show the message, never a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class MemtuiError(Exception):
    """Something was refused or could not be done; the message names the cause."""

    exit_status = 1


class UsageError(MemtuiError):
    """The request names something that does not exist, or is malformed."""

    exit_status = 2


class Nothing(MemtuiError):
    """There was nothing to do, which is no fault."""


@contextmanager
def on_os_error(problem: str, kind: type[MemtuiError] = MemtuiError) -> Iterator[None]:
    """Turn an OSError into a failure that says `problem`, followed by the system's reason."""
    try:
        yield
    except OSError as error:
        raise kind(f"{problem}: {error.strerror}") from error
