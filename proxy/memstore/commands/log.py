"""`memstore log`: the proxies' detailed log."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from memcommon.profiles import PROFILES
from memstore.commands.display import hint
from memstore.copies import log_files
from memstore.store import Store

_POLL_SECONDS = 0.2
_TIME_CHARS = len("2027-01-04 17:00:00")


@click.command()
@click.argument("profile", type=click.Choice([*PROFILES]), required=False)
@click.option("-f", "--follow", is_flag=True, help="Go on showing new lines, until Ctrl-C.")
@click.option("--last", type=click.IntRange(min=0), default=50, show_default=True, metavar="N", help="How many lines.")
@click.pass_obj
def log(store: Store, profile: str | None, follow: bool, last: int) -> None:
    """Show the detailed log of both proxies, or of one: questions, what was sent, stages' output and replies.

    Lines that hold your text are marked with |. A forget erases all of those.
    """
    folder = log_files.folder_for(store.database.path)
    profiles = [profile] if profile else [*PROFILES]
    readers = {name: _Reader(log_files.path_for(folder, name)) for name in profiles}
    lines = _new_lines(readers)
    if not lines:
        hint(f"No proxy has written a log in {folder} yet.")
    _show(lines[max(len(lines) - last, 0) :])
    with suppress(KeyboardInterrupt):
        while follow:
            time.sleep(_POLL_SECONDS)
            _show(_new_lines(readers))


class _Reader:
    """Follows a log through its rotations and through forgets. It keeps no file open, which would keep erased text."""

    def __init__(self, path: Path) -> None:
        self._paths = [log_files.older(path), path]
        self._sizes: list[int] = []
        self._seen: list[bytes] = []

    def new_lines(self) -> list[str]:
        sizes = [*self._file_sizes()]
        if sizes == self._sizes:
            return []
        self._sizes = sizes
        lines = [line for line in self._read().splitlines(keepends=True) if line.endswith(b"\n")]
        new = lines[self._count_seen(lines) :]
        self._seen = lines
        return [line.decode(errors="replace") for line in new]

    def _count_seen(self, lines: list[bytes]) -> int:
        if lines[: len(self._seen)] == self._seen:
            return len(self._seen)
        seen = set(self._seen)
        return max((number for number, line in enumerate(lines, 1) if line in seen), default=0)

    def _file_sizes(self) -> Iterator[int]:
        for path in self._paths:
            with suppress(FileNotFoundError):
                yield path.stat().st_size

    def _read(self) -> bytes:
        data = b""
        for path in self._paths:
            with suppress(FileNotFoundError):
                data += path.read_bytes()
        return data


def _new_lines(readers: dict[str, _Reader]) -> list[str]:
    """Merge the profiles' lines in order of time, each with its profile's name after the time."""
    lines = [
        f"{line[:_TIME_CHARS]} {profile:3}{line[_TIME_CHARS:]}"
        for profile, reader in readers.items()
        for line in reader.new_lines()
    ]
    return sorted(lines, key=lambda line: line[:_TIME_CHARS])


def _show(lines: list[str]) -> None:
    click.echo("".join(lines), nl=False)
