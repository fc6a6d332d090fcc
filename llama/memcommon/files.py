"""Writes private files, so that a kill or a power cut leaves each either whole or as it was."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT_SUFFIX = ".draft"


def private(path: str, flags: int) -> int:
    """This is an `opener` for files that only their owner may read."""
    return os.open(path, flags, 0o600)


def write_file(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Replace the file in one step. Derived data need not be `durable`, which saves the wait for the disk."""
    with drafted(path, durable=durable) as draft:
        draft.write_bytes(data)


@contextmanager
def drafted(path: Path, *, overwrite: bool = True, durable: bool = True) -> Iterator[Path]:
    """Give the block an empty file to fill, which then takes the name `path`.

    Only a kill leaves the draft behind, as `.NAME.*.draft` beside `path`.
    """
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(DRAFT_SUFFIX, f".{path.name}.", path.parent)
    os.close(descriptor)
    draft = Path(name)
    try:
        yield draft
        if durable:
            sync(draft)
        if not overwrite:
            path.touch(mode=0o600, exist_ok=False)  # claims the name, also where there are no hard links
        draft.replace(path)
        if durable:
            sync(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
