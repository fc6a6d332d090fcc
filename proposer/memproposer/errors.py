"""Failures that the operator can act on. Each message names its cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class ProposerError(Exception):
    """The run cannot go on."""


class BadTranscript(Exception):
    """One file cannot be read. The others still are."""


class BadReply(Exception):
    """The model answered, and the answer cannot be used."""


@contextmanager
def explained(action: str) -> Iterator[None]:
    """Turn the system's error into one that says what could not be done."""
    try:
        yield
    except OSError as error:
        raise ProposerError(f"cannot {action}: {error.strerror or error}") from error
