"""Writes that a kill or a power cut leaves either whole or undone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memproposer.errors import ProposerError


@contextmanager
def explained(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ProposerError(f"cannot {action}: {error.strerror or error}") from error


def private(path: str, flags: int) -> int:
    """An `opener` for files that only their owner may read."""
    return os.open(path, flags, 0o600)


@contextmanager
def drafted(draft: Path, text: str) -> Iterator[None]:
    """Put the text safely on disk as `draft`, for the block to rename. Whatever happens, no draft stays."""
    try:
        with open(draft, "w", encoding="utf-8", opener=private) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        yield
        sync_folder(draft.parent)
    finally:
        draft.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
