"""A command's FILE. The name - is stdin or stdout, which is how files reach a container."""

import io
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import click

from memcommon.files import drafted
from memstore.errors import BadInput, MemstoreError


def label(name: str) -> str:
    return "standard input" if name == "-" else name


def read(name: str, limit: int) -> bytes:
    """Stop just past the limit, which is enough to refuse the file."""
    content = io.BytesIO()
    try:
        with click.open_file(name, "rb") as file:
            for piece in iter(partial(file.read, 2**20), b""):
                content.write(piece)
                if content.tell() > limit:
                    break
        return content.getvalue()
    except FileNotFoundError:
        raise BadInput(f"there is no file {name} (a container gets yours on standard input: - < FILE)") from None
    except OSError as error:
        raise BadInput(f"cannot read {label(name)}: {error.strerror}") from error


def write(name: str, pieces: Iterable[bytes]) -> None:
    """A file is new and private, and is on disk in full when this returns."""
    try:
        if name == "-":
            for piece in pieces:
                sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()
        else:
            _write_new_file(Path(name), pieces)
    except FileExistsError:
        raise BadInput(f"{name} exists already, and was left untouched: choose a new name") from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise MemstoreError(f"cannot write {'standard output' if name == '-' else name}: {error.strerror}") from error


def _write_new_file(path: Path, pieces: Iterable[bytes]) -> None:
    with drafted(path, overwrite=False) as draft, draft.open("wb") as file:
        file.writelines(pieces)
