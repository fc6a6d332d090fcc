"""The folder in which the proposer's files wait to be loaded."""

from pathlib import Path
from typing import NamedTuple

from memcommon.folder_lock import locked_folder
from memstore.entries import Draft
from memstore.errors import BadInput, MemstoreError
from memstore.exchange import FILE_LIMITS, Limits, read_proposals
from memstore.store import Loaded, Store


class Waiting(NamedTuple):
    name: str
    proposals: int
    problem: str = ""  # why it cannot be loaded


class Inbox:
    def __init__(self, folder: Path, limits: Limits = FILE_LIMITS) -> None:
        self.folder = folder.expanduser()
        self._limits = limits

    def names(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("proposals*.json") if path.is_file())

    def waiting(self) -> list[Waiting]:
        found = []
        for name in self.names():
            try:
                found.append(Waiting(name, len(self._read(name))))
            except BadInput as error:
                found.append(Waiting(name, 0, str(error)))
        return found

    def load(self, name: str, store: Store) -> Loaded:
        """Store a file's proposals, then remove it: left there, it would bring back what is later forgotten."""
        if name not in self.names():
            raise BadInput(f"no file named {name!r} is waiting in {self.folder}")
        with locked_folder(self.folder):  # A running proposer adds to its file.
            loaded = store.propose(self._read(name))
            try:
                (self.folder / name).unlink(missing_ok=True)
            except OSError as error:
                raise MemstoreError(f"{name} was loaded, but cannot be removed: {error.strerror}") from error
        return loaded

    def _read(self, name: str) -> list[Draft]:
        try:
            with (self.folder / name).open("rb") as file:
                return read_proposals(file.read(self._limits.size + 1), name, self._limits)
        except OSError as error:
            raise BadInput(f"cannot read {name}: {error.strerror}") from error
